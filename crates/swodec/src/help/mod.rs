//! The shape of the help: commands by question, a short `-h`, and what each column means.

mod columns;

use std::fmt::Write;

use clap::{Arg, Command};

/// Each question, with the commands that answer it.
const QUESTIONS: [(&str, &[&str]); 7] = [
    ("Why is my trace empty or garbled?", &["doctor", "probes", "setup"]),
    ("What is my chip doing?", &["top", "text", "data"]),
    ("What happened, and when?", &["events", "timeline", "instructions"]),
    ("Where does the time go?", &["profile", "threads", "calls", "tags", "counters"]),
    ("Are my interrupts on time?", &["exceptions"]),
    ("What do my saved results say?", &["diff", "gmon"]),
    ("How do I get more help?", &["man", "completions"]),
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
    let example = command.get_after_help().map(ToString::to_string).unwrap_or_default();
    let command =
        command.mut_args(|flag| if is_rare(&flag) { flag.hide_short_help(true) } else { flag });
    match columns::of(&name) {
        None if !has_rare => command,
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
