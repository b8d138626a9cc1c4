//! The shape of the help: commands by question, a short `-h`, and what each column means.

mod columns;

use std::fmt::Write;

use clap::{Arg, Command};

/// Each question, with the commands that answer it.
const QUESTIONS: [(&str, &[&str]); 9] = [
    ("How do I begin?", &["init"]),
    ("Why is my trace empty or garbled?", &["doctor", "probes", "setup"]),
    ("What is my chip doing?", &["report", "top", "text", "data"]),
    ("What happened, and when?", &["events", "timeline", "instructions"]),
    ("Where does the time go?", &["profile", "threads", "calls", "tags", "counters"]),
    ("Are my interrupts on time?", &["exceptions"]),
    ("How do I catch a rare glitch?", &["record"]),
    ("What do my saved results say?", &["diff", "gmon"]),
    ("How do I get more help?", &["man", "completions"]),
];

/// A call of each command, which begins with its name.
const EXAMPLES: &[&str] = &[
    "doctor --uart /dev/ttyUSB0 --baud 2M",
    "text --tcp localhost:3443 --until PASS --duration 30s",
    "events --elf app.elf --clock 72M --from 1.2s --to 1.21s capture.bin",
    "profile --elf app.elf --flamegraph app.svg capture.bin",
    "exceptions --elf app.elf --clock 72M capture.bin",
    "threads --elf app.elf --clock 72M capture.bin",
    "calls --elf app.elf --flamegraph calls.svg capture.bin",
    "instructions --elf app.elf --path capture.bin | tail",
    "tags --names tags.txt capture.bin",
    "data --comparator 0=speed:f32 --elf app.elf capture.bin",
    "counters capture.bin",
    "timeline --clock 72M -o run.pftrace capture.bin",
    "record --probe auto --trace auto --elf app.elf --trigger fault -o glitch.bin",
    "report --elf app.elf --clock 72M -o run.html capture.bin",
    "diff before.json after.json",
    "top --elf app.elf --probe auto --trace auto",
    "init",
    "gmon inspect gmon.out",
    "setup --emit openocd --chip stm32f407 --clock 168M --baud 2M --trace text,pc",
    "probes",
    "man ~/.local/share/man/man1",
];

/// The shared flags that `-h` shows, by their IDs. A flag is shared if it stands under a heading.
const COMMON: [&str; 8] = ["file", "uart", "tcp", "probe", "elf", "clock", "baud", "trace"];
/// The headings whose flags are a command's own after all.
const OWN_HEADINGS: [(&str, &str); 2] = [("setup", "Target set-up"), ("threads", "Threads")];

const MORE_IN_LONG_HELP: &str = "--help shows every flag, and explains the output.";

/// Every command with all of its help, for man pages and completions.
pub fn described(cli: Command) -> Command {
    describe(cli).mut_subcommands(describe)
}

/// The same, for a terminal: the list of commands gives way to the questions.
pub fn for_terminal(cli: Command) -> Command {
    let command = described(cli);
    let template = format!(
        "{{about-with-newline}}\n{{usage-heading}} {{usage}}\n\n{}{{all-args}}{{after-help}}",
        questions(&command)
    );
    command
        .mut_subcommands(|inner| inner.hide(true))
        .override_usage("swodec <COMMAND> [OPTIONS] [FILE]\n       swodec [OPTIONS] [FILE]")
        .help_template(template)
}

fn questions(command: &Command) -> String {
    let styles = command.get_styles();
    let (heading, literal) = (styles.get_header(), styles.get_literal());
    let mut text = String::new();
    for (question, names) in QUESTIONS {
        // Writing to a `String` cannot fail.
        _ = writeln!(text, "{heading}{question}{heading:#}");
        for inner in names.iter().filter_map(|name| command.find_subcommand(name)) {
            let about = inner.get_about().map(ToString::to_string).unwrap_or_default();
            _ = writeln!(text, "  {literal}{:12}{literal:#}  {about}", inner.get_name());
        }
        text.push('\n');
    }
    text
}

fn describe(command: Command) -> Command {
    let name = command.get_name().to_owned();
    let is_rare = |flag: &Arg| {
        let is_shared = flag
            .get_help_heading()
            .is_some_and(|heading| !OWN_HEADINGS.contains(&(&name, heading)));
        is_shared && !COMMON.contains(&flag.get_id().as_str())
    };
    let has_rare = command.get_arguments().any(is_rare);
    let call = EXAMPLES.iter().find(|call| call.split(' ').next() == Some(&name));
    let own = || command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let example = call.map_or_else(own, |call| format!("Example:\n  swodec {call}"));
    let command =
        command.mut_args(|flag| if is_rare(&flag) { flag.hide_short_help(true) } else { flag });
    match columns::of(&name) {
        None if !has_rare => command.after_help(example),
        None => {
            command.after_help(format!("{example}\n\n{MORE_IN_LONG_HELP}")).after_long_help(example)
        }
        Some(columns) => command
            .after_help(format!("{example}\n\n{MORE_IN_LONG_HELP}"))
            .after_long_help(format!("{columns}\n\n{example}")),
    }
}

#[test]
fn every_command_answers_one_question() {
    let mut listed: Vec<_> =
        QUESTIONS.iter().flat_map(|(_, names)| names.iter().copied()).collect();
    let command = <crate::cli::Cli as clap::CommandFactory>::command();
    let mut all: Vec<_> = command.get_subcommands().map(Command::get_name).collect();
    listed.sort_unstable();
    all.sort_unstable();
    assert_eq!(listed, all);
}
