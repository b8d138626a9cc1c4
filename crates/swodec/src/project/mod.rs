//! `swodec.toml`: flags that need not be typed.
//!
//! A key is a long flag, and is looked up among the flags that the parser has. So a flag needs no
//! second definition. The settings that apply are added to the command line.

mod choose;
mod file;
mod find;
mod gather;
mod keys;

use std::ffi::OsString;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use anyhow::{Context, Result};
use clap::{ArgMatches, Command};
use swo_analysis::files::read_text;

pub use self::find::FILE_NAME;
use crate::failure::usage;
use crate::output::note;

const LARGEST_MIB: u64 = 1;

/// The project file, if one was used.
static USED: OnceLock<Used> = OnceLock::new();

struct Used {
    path: PathBuf,
    /// The flags that came from it, each with its line.
    flags: Vec<(String, usize)>,
    only_describes: bool,
}

#[derive(clap::Args)]
#[command(next_help_heading = "Project file")]
pub struct ProjectArgs {
    /// Take the flags that are not given from this file [default: swodec.toml, here or above in this repository]
    #[arg(long, value_name = "FILE", global = true)]
    config: Option<PathBuf>,
    /// Read no project file
    #[arg(long, global = true, conflicts_with = "config")]
    no_config: bool,
}

/// The project file, if one was used.
pub fn path() -> Option<&'static Path> {
    USED.get().map(|used| used.path.as_path())
}

/// Whether `flag`, such as `--baud`, came from the project file.
pub fn has_set(flag: &str) -> bool {
    place_of(flag).is_some()
}

/// The file and the line that `flag` came from, if it was not typed.
pub fn place_of(flag: &str) -> Option<String> {
    let Used { path, flags, .. } = USED.get()?;
    let (_, line) = flags.iter().find(|(set, _)| set == flag)?;
    Some(format!("{}, line {line}", path.display()))
}

/// Whether `--trace` and `--watch` came from the project file, and only say what the target sends.
pub fn only_describes() -> bool {
    USED.get().is_some_and(|used| used.only_describes)
}

/// Says that `flag` does nothing here. A project file has settings for many uses, so one from there
/// is no mistake.
pub fn note_idle(flag: &str, reason: impl std::fmt::Display) {
    if !has_set(flag) {
        note(format_args!("{flag} has no effect {reason}"));
    }
}

/// The names that lead to the command that was called, and what that was given.
fn called(mut matches: &ArgMatches) -> (Vec<&str>, &ArgMatches) {
    let mut names = Vec::new();
    while let Some((name, inner)) = matches.subcommand() {
        names.push(name);
        matches = inner;
    }
    (names, matches)
}

/// Adds the project file's settings to `arguments`, in which `cli` has found these `matches`.
pub fn complete(
    mut arguments: Vec<OsString>,
    mut cli: Command,
    matches: &ArgMatches,
) -> Result<Vec<OsString>> {
    let (names, given) = called(matches);
    // `init` writes the file, and must be able to replace a broken one.
    let is_refused =
        names == ["init"] || given.try_get_one("no_config").ok().flatten() == Some(&true);
    let named = given.try_get_one::<PathBuf>("config").ok().flatten();
    cli.build();
    let command = names.iter().try_fold(&cli, |outer, name| outer.find_subcommand(name));
    let command = command.filter(|command| !is_refused && keys::has_any(command));
    let Some((command, path)) =
        command.and_then(|command| Some((command, named.cloned().or_else(find::nearest)?)))
    else {
        return Ok(arguments);
    };

    let text = File::open(&path).and_then(|it| read_text(it, LARGEST_MIB, "is it the right file?"));
    let text = text.with_context(|| format!("cannot read {}", path.display()))?;
    let wrong = |fault: file::Fault| {
        usage(format!("{}, line {}: {}", path.display(), fault.line, fault.cause))
    };
    let mut settings = file::parse(&text).map_err(wrong)?;
    settings.iter().try_for_each(|setting| keys::check(setting, &cli)).map_err(wrong)?;
    if names == [gather::REPORT] {
        gather::for_report(&mut settings, given.contains_id("baseline")).map_err(wrong)?;
    }
    let choice = choose::choose(&settings, &names, command, given).map_err(wrong)?;
    let folder = path.parent().unwrap_or(Path::new(""));
    let mut added = Vec::new();
    let mut flags = Vec::new();
    let mut source =
        String::from(if choice.stdin_wins { ", but stdin in place of its source" } else { "" });
    for (setting, flag) in choice.settings {
        let words = keys::words(setting, flag, folder).map_err(wrong)?;
        if choose::is_source(flag) {
            let typed = words.iter().map(|word| word.to_string_lossy().replacen('=', " ", 1));
            source = format!(", which chooses {}", typed.collect::<String>());
        }
        added.extend(words);
        flags.extend(flag.get_long().map(|long| (format!("--{long}"), setting.line)));
    }
    if !added.is_empty() {
        note(format_args!("using {}{source}", path.display()));
        USED.get_or_init(|| Used {
            path: path.clone(),
            flags,
            only_describes: choice.only_describes,
        });
    }
    let is_command = |pair: &[OsString]| {
        names.last().is_some_and(|name| pair[1] == *name) && pair[0] != "--config"
    };
    let last_name = arguments.windows(2).position(is_command);
    let place = last_name.map_or(1, |place| place + 2).min(arguments.len());
    arguments.splice(place..place, added);
    Ok(arguments)
}
