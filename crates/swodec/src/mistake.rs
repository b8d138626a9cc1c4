//! Explains a call whose command is misspelt or comes after its flags.

use std::path::Path;

use clap::Command;
use swo_analysis::words::most_alike;

fn takes_value(command: &Command, flag: &str) -> bool {
    let is_it = |argument: &clap::Arg| match flag.strip_prefix("--") {
        Some(long) => argument.get_long() == Some(long),
        None => argument.get_short().is_some_and(|short| flag == format!("-{short}")),
    };
    command.get_arguments().any(|argument| is_it(argument) && argument.get_action().takes_values())
        || command.get_subcommands().any(|inner| takes_value(inner, flag))
}

/// What was probably meant by this program's arguments, which do not work as they are.
pub fn explain(cli: &Command) -> Option<String> {
    let arguments = std::env::args_os().skip(1);
    let mut words: Vec<String> = arguments.map(|word| word.to_string_lossy().into()).collect();

    let mut place = 0;
    while words.get(place)?.starts_with('-') {
        place += 1 + usize::from(takes_value(cli, &words[place]));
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
