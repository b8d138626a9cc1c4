//! Explains a call whose command is misspelt or comes after its flags.

use std::path::Path;

use clap::{Command, CommandFactory};

use crate::cli::Cli;

/// How alike, from 0 to 1, a word and a command must be for a suggestion.
const ALIKE: f64 = 0.85;

/// The one of `known` that `word` is a likely misspelling of.
pub fn most_alike<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_lowercase();
    let scored = known.map(|name| (strsim::jaro_winkler(&word, &name.to_lowercase()), name));
    let best = scored.filter(|(score, _)| *score >= ALIKE).max_by(|a, b| a.0.total_cmp(&b.0));
    best.map(|(_, name)| name)
}

fn takes_value(command: &Command, flag: &str) -> bool {
    let is_it = |argument: &clap::Arg| match flag.strip_prefix("--") {
        Some(long) => argument.get_long() == Some(long),
        None => argument.get_short().is_some_and(|short| flag == format!("-{short}")),
    };
    command.get_arguments().any(|argument| is_it(argument) && argument.get_action().takes_values())
        || command.get_subcommands().any(|inner| takes_value(inner, flag))
}

/// What was probably meant by this program's arguments, which do not work as they are.
pub fn explain() -> Option<String> {
    let arguments = std::env::args_os().skip(1);
    let mut words: Vec<String> = arguments.map(|word| word.to_string_lossy().into()).collect();
    let cli = Cli::command();
    let mut place = 0;
    while words.get(place)?.starts_with('-') {
        place += 1 + usize::from(takes_value(&cli, &words[place]));
    }
    let word = words.remove(place);
    if cli.find_subcommand(&word).is_some() {
        let rest = words.join(" ");
        return (place > 0).then(|| format!("put the command first: swodec {word} {rest}"));
    }
    if word.contains(['.', '/']) || Path::new(&word).exists() {
        return None;
    }
    let name = most_alike(&word, cli.get_subcommands().map(Command::get_name))?;
    Some(format!("there is no command or file `{word}`; did you mean `swodec {name}`?"))
}
