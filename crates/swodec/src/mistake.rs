//! Explains a call that the parser refuses: what was most likely meant.

use std::fs::File;
use std::io::Read;
use std::path::Path;

use clap::Command;
use swo_analysis::words::most_alike;

use crate::output::safe::shell_word;

fn takes_value(command: &Command, flag: &str) -> bool {
    let is_it = |argument: &clap::Arg| match flag.strip_prefix("--") {
        Some(long) => argument.get_long() == Some(long),
        None => argument.get_short().is_some_and(|short| flag == format!("-{short}")),
    };
    command.get_arguments().any(|argument| is_it(argument) && argument.get_action().takes_values())
        || command.get_subcommands().any(|inner| takes_value(inner, flag))
}

/// The places of the words that are neither flags nor their values.
fn bare_places(cli: &Command, words: &[String]) -> Vec<usize> {
    let is_value = |place: usize| place > 0 && takes_value(cli, &words[place - 1]);
    (0..words.len()).filter(|&place| !words[place].starts_with('-') && !is_value(place)).collect()
}

fn is_elf(path: &str) -> bool {
    let mut start = [0; 4];
    let is_read = Path::new(path).is_file()
        && File::open(path).and_then(|mut file| file.read_exact(&mut start)).is_ok();
    if is_read { start == *b"\x7fELF" } else { path.ends_with(".elf") }
}

fn call(words: &[String]) -> String {
    let words: Vec<_> = words.iter().map(|word| shell_word(word)).collect();
    format!("swodec {}", words.join(" "))
}

/// What was probably meant by this program's arguments, which do not work as they are.
pub fn explain(cli: &Command) -> Option<String> {
    let arguments = std::env::args_os().skip(1);
    let mut words: Vec<String> = arguments.map(|word| word.to_string_lossy().into()).collect();
    let bare = bare_places(cli, &words);
    let first = *bare.first()?;
    let has_command = cli.find_subcommand(&words[first]).is_some();
    if has_command && first > 0 {
        words[..=first].rotate_right(1);
        return Some(format!("put the command first: {}", call(&words)));
    }
    let (mut called, mut files) = (cli, &bare[..]);
    while let Some(inner) = files.first().and_then(|&it| called.find_subcommand(&words[it])) {
        (called, files) = (inner, &files[1..]);
    }
    let room = called.get_positionals().count();
    let takes_elf = called.get_arguments().any(|flag| flag.get_id() == "elf");
    if let Some(&elf) =
        files.iter().find(|&&it| takes_elf && files.len() > room && is_elf(&words[it]))
    {
        words.insert(elf, "--elf".into());
        return Some(format!("an ELF file needs --elf: {}", call(&words)));
    }
    let word = &words[*files.first()?];
    let is_path = word.contains(['.', '/']) || Path::new(word).exists();
    if is_path && called.find_subcommand("inspect").is_some() {
        words.insert(files[0], "inspect".into());
        Some(format!("say what to do with the file: {}", call(&words)))
    } else if !is_path && !has_command {
        let name = most_alike(word, cli.get_subcommands().map(Command::get_name))?;
        Some(format!("there is no command or file `{word}`; did you mean `swodec {name}`?"))
    } else {
        None
    }
}
