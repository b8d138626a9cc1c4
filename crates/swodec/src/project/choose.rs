//! Which of a project file's settings apply to a call.

use std::cmp::Reverse;

use clap::parser::ValueSource;
use clap::{Arg, ArgMatches, Command};

use super::file::{Fault, Setting};
use super::keys::{self, LISTING};

/// The flags that say where trace comes from, by their IDs. Only one can be given.
const SOURCES: [&str; 5] = ["file", "input_file", "uart", "tcp", "probe"];
/// What is done to the target, which takes a probe.
const SET_UP: [&str; 8] =
    ["etm_from", "etm_to", "chip", "manchester", "trace_clock", "speed", "pcsr", "reset"];
/// With a probe, these set the target up. With any other source, they say what its comparators hold.
const TRACED: [&str; 2] = ["trace", "watch"];
/// A call with one of these means the probe, whatever its stdin is.
const NEEDS_PROBE: [&str; 2] = ["reset", "flash"];
/// Checks add up, wherever they stand, so that none can switch another off.
const CHECKS: [&str; 2] = ["checks", "fail_on"];
/// The listing has no names and no times.
const NOT_FOR_LISTING: [&str; 5] = ["from", "to", "svd", "thread_names", "ram"];

pub(super) struct Choice<'a> {
    pub(super) settings: Vec<(&'a Setting, &'a Arg)>,
    /// The file has a source, but trace comes on stdin.
    pub(super) stdin_wins: bool,
    /// The file's `trace` and `watch` set nothing up.
    pub(super) only_describes: bool,
}

fn is_among(flag: &Arg, ids: &[&str]) -> bool {
    ids.contains(&flag.get_id().as_str())
}

pub(super) fn is_source(flag: &Arg) -> bool {
    is_among(flag, &SOURCES)
}

/// Whether the two cannot both be given.
fn excludes(command: &Command, a: &Arg, b: &Arg) -> bool {
    let conflicts = |a, b| command.get_arg_conflicts_with(a).contains(&b);
    a == b || is_source(a) && is_source(b) || conflicts(a, b) || conflicts(b, a)
}

/// Whether stdin is a file or a pipe, and not a terminal or `/dev/null`.
#[cfg(unix)]
fn stdin_has_trace() -> bool {
    use std::os::unix::fs::FileTypeExt;
    let metadata = same_file::Handle::stdin().and_then(|stdin| stdin.as_file().metadata());
    metadata.is_ok_and(|metadata| !metadata.file_type().is_char_device())
}

#[cfg(not(unix))]
fn stdin_has_trace() -> bool {
    !std::io::IsTerminal::is_terminal(&std::io::stdin())
}

/// A typed flag beats the command's table, and that beats the top of the file.
pub(super) fn choose<'a>(
    all: &'a [Setting],
    names: &[&str],
    command: &'a Command,
    given: &ArgMatches,
) -> Result<Choice<'a>, Fault> {
    let is_listing = names.is_empty();
    let names = if is_listing { &[LISTING] } else { names };
    let is_for_it = |setting: &&Setting| names.iter().take(setting.table.len()).eq(&setting.table);
    let offered = all
        .iter()
        .filter(is_for_it)
        .filter_map(|setting| Some((setting, keys::flag(command, setting)?)));
    let mut offered: Vec<_> = offered.collect();
    offered.sort_by_key(|(setting, _)| Reverse(setting.table.len()));

    let is_typed =
        |flag: &&Arg| given.value_source(flag.get_id().as_str()) == Some(ValueSource::CommandLine);
    let typed: Vec<&Arg> = command.get_arguments().filter(is_typed).collect();
    let typed_source = typed.iter().copied().find(|flag| is_source(flag));
    let own_source = offered.iter().map(|&(_, flag)| flag).find(|flag| is_source(flag));
    let has_typed = |ids: &[&str]| typed.iter().any(|flag| is_among(flag, ids));
    let stdin_wins = own_source.is_some()
        && typed_source.is_none()
        && !has_typed(&NEEDS_PROBE)
        && stdin_has_trace();
    let is_beaten = stdin_wins || own_source.is_some() && typed_source.is_some();
    let reads_trace = command.get_arguments().any(|flag| flag.get_id() == "probe");
    let has_probe = typed_source.or(own_source).is_some_and(|source| source.get_id() == "probe");
    let sets_up = !reads_trace || has_probe && !is_beaten;
    let only_describes = !sets_up && !has_typed(&TRACED) && !has_typed(&["etm_from"]);
    let applies = |flag: &Arg| match flag.get_id().as_str() {
        id if SOURCES.contains(&id) || id == "follow" => !is_beaten,
        "thread_state" if is_listing => sets_up,
        id if TRACED.contains(&id) => sets_up || only_describes && !is_listing,
        id if SET_UP.contains(&id) || is_listing && id == "elf" => sets_up,
        id => !(is_listing && NOT_FOR_LISTING.contains(&id)),
    };

    let mut settings: Vec<(&Setting, &Arg)> = Vec::new();
    for (setting, flag) in offered.into_iter().filter(|&(_, flag)| applies(flag)) {
        let rival = settings.iter().find(|&&(_, chosen)| excludes(command, chosen, flag));
        match rival {
            _ if is_among(flag, &CHECKS) => settings.push((setting, flag)),
            _ if typed.iter().any(|typed| excludes(command, typed, flag)) => {}
            Some((rival, _)) if rival.table == setting.table => {
                return Err(
                    setting.fault(format!("this cannot go with line {}; keep one", rival.line))
                );
            }
            Some(_) => {}
            None => settings.push((setting, flag)),
        }
    }
    Ok(Choice { settings, stdin_wins, only_describes })
}
