//! Which flag a key stands for, and the words that its value becomes.

use std::any::TypeId;
use std::error::Error;
use std::ffi::OsString;
use std::path::{Path, PathBuf};

use clap::{Arg, ArgAction, Command};

use super::file::{BACKSLASHES, Fault, Setting, Value};
use swo_analysis::words::most_alike;

/// The table of the command that has no name.
pub(super) const LISTING: &str = "listing";

/// The flags that name a file to read. Any other path is one to write.
const READ_PATHS: [&str; 7] =
    ["baseline", "elf", "svd", "names", "thread-names", "ram", "input-file"];
/// A project file may come with somebody else's code, so it cannot ask for these either.
const ONLY_TYPED: [&str; 5] = ["force", "flash", "share", "serve", "no-config"];

fn is_allowed(flag: &Arg, long: &str) -> bool {
    let is_path = flag.get_value_parser().type_id() == TypeId::of::<PathBuf>();
    (!is_path || READ_PATHS.contains(&long)) && !ONLY_TYPED.contains(&long)
}

fn flags(command: &Command) -> impl Iterator<Item = (&str, &Arg)> {
    let is_setting = |flag: &&Arg| {
        matches!(flag.get_action(), ArgAction::Set | ArgAction::Append | ArgAction::SetTrue)
    };
    command.get_arguments().filter(is_setting).filter_map(|flag| Some((flag.get_long()?, flag)))
}

/// Whether a project file could mean anything to `command`.
pub(super) fn has_any(command: &Command) -> bool {
    flags(command).any(|(long, flag)| is_allowed(flag, long))
}

/// An older spelling may mean something else to another command, so it counts only in a table.
pub(super) fn flag<'a>(command: &'a Command, setting: &Setting) -> Option<&'a Arg> {
    let key = setting.key.as_deref()?;
    let has_alias =
        |flag: &Arg| flag.get_all_aliases().is_some_and(|aliases| aliases.contains(&key));
    let is_it =
        |&(long, flag): &(&str, &Arg)| long == key || !setting.table.is_empty() && has_alias(flag);
    flags(command).find(is_it).map(|(_, flag)| flag)
}

fn with_subcommands(command: &Command) -> Vec<&Command> {
    [command].into_iter().chain(command.get_subcommands().flat_map(with_subcommands)).collect()
}

fn suggestion<'a>(word: &str, known: impl Iterator<Item = &'a str>, otherwise: &str) -> String {
    most_alike(word, known).map_or(otherwise.into(), |known| format!("did you mean `{known}`?"))
}

/// Refuses a table that is no command, and a key that is no flag or cannot be in a file.
pub(super) fn check(setting: &Setting, cli: &Command) -> Result<(), Fault> {
    let commands = if setting.table == [LISTING] {
        vec![cli]
    } else {
        let mut command = cli;
        for name in &setting.table {
            command = command.find_subcommand(name).ok_or_else(|| {
                let known = command.get_subcommands().map(Command::get_name);
                let remedy = suggestion(name, known, "`swodec --help` lists them");
                setting.fault(format!("there is no command `{name}`; {remedy}"))
            })?;
        }
        with_subcommands(command)
    };
    let Some(key) = &setting.key else { return Ok(()) };
    let Some(found) = commands.iter().find_map(|command| flag(command, setting)) else {
        let known = commands.iter().flat_map(|command| flags(command)).map(|(long, _)| long);
        let remedy = suggestion(key, known, "keys are the long flags that --help lists");
        let place = setting.table.iter().map(|name| format!(" for `{name}`")).next_back();
        return Err(setting
            .fault(format!("there is no setting `{key}`{}; {remedy}", place.unwrap_or_default())));
    };
    if !is_allowed(found, key) {
        return Err(setting.fault(format!(
            "a project file cannot name anything to write, to run, to listen on, or to take settings from; give --{key} as a flag"
        )));
    }
    Ok(())
}

/// Why `flag` would refuse `word`, if it would.
fn refusal(flag: &Arg, word: &OsString) -> Option<String> {
    let alone = Arg::new("value")
        .value_parser(flag.get_value_parser().clone())
        .value_delimiter(flag.get_value_delimiter())
        .ignore_case(flag.is_ignore_case_set());
    let words = ["swodec".as_ref(), "--".as_ref(), word.as_os_str()];
    let error = Command::new("swodec").arg(alone).try_get_matches_from(words).err()?;
    let choices: Vec<_> =
        flag.get_possible_values().iter().map(|value| value.get_name().to_owned()).collect();
    Some(match error.source() {
        Some(cause) => cause.to_string(),
        None if choices.is_empty() => "it must not be empty".into(),
        None => format!("expected one of: {}", choices.join(", ")),
    })
}

/// The path that `value` names in a project file in `folder`, on any system.
fn path_of(value: &str, folder: &Path) -> PathBuf {
    let value = value.replace('\\', "/");
    // A shell would have put the home folder in the place of `~`.
    match value.strip_prefix("~/").zip(std::env::home_dir()) {
        Some((rest, home)) => home.join(rest),
        None => folder.join(value),
    }
}

/// The setting as it would be typed. Paths are relative to `folder`.
pub(super) fn words(setting: &Setting, flag: &Arg, folder: &Path) -> Result<Vec<OsString>, Fault> {
    let long = flag.get_long().unwrap_or_default();
    let values = match (&setting.value, flag.get_action()) {
        (Value::Switch(is_on), ArgAction::SetTrue) => {
            return Ok(is_on.then(|| format!("--{long}").into()).into_iter().collect());
        }
        (_, ArgAction::SetTrue) => {
            return Err(setting.fault(format!("`{long}` must be true or false")));
        }
        (Value::Switch(_), _) => {
            return Err(setting.fault(format!("`{long}` needs a value, as --{long} does")));
        }
        (Value::Words(values), ArgAction::Append) => values.clone(),
        (Value::Words(values), _) => vec![values.join(",")],
    };
    let typed = |value: &String| {
        let word: OsString = if !READ_PATHS.contains(&long) {
            value.into()
        } else if value.contains(char::is_control) {
            return Err(setting.fault(BACKSLASHES));
        } else {
            path_of(value, folder).into()
        };
        if let Some(cause) = refusal(flag, &word) {
            return Err(setting.fault(format!("`{long}` cannot be {value:?}: {cause}")));
        }
        Ok([format!("--{long}=").into(), word].into_iter().collect())
    };
    values.iter().map(typed).collect()
}
