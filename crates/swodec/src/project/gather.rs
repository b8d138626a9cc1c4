//! What `report` takes from the tables of other commands: their checks, and the names that those need.

use super::file::{Fault, Setting, Value};
use crate::output::note;

pub(super) const REPORT: &str = "report";

/// The commands whose checks it runs.
const CHECKED: [&str; 7] = ["profile", "exceptions", "threads", "tags", "calls", "data", "text"];
/// These mean the same to every command.
const SHARED: [&str; 14] = [
    "until",
    "names",
    "comparator",
    "tag-port",
    "call-port",
    "defmt",
    "threads",
    "thread-names",
    "thread-state",
    "kernel",
    "ram",
    "svd",
    "elf",
    "clock",
];
/// With one of these, a table's checks are on other figures than those of a report.
const NARROWING: [&str; 6] = ["from", "to", "range", "rate", "etm", "as"];

fn words(setting: &Setting) -> &[String] {
    match &setting.value {
        Value::Words(words) => words,
        Value::Switch(_) => &[],
    }
}

/// The key and the words that `setting`, of the table of `command`, is for a report.
fn translate<'a>(command: &str, setting: &'a Setting) -> Option<(&'a str, Vec<String>)> {
    let same = || words(setting).to_vec();
    Some(match (command, setting.key.as_deref()?) {
        (_, "assert") => {
            ("assert", words(setting).iter().map(|it| format!("{command}:{}", it.trim())).collect())
        }
        (_, "allow-gaps") if matches!(setting.value, Value::Switch(true)) => {
            ("allow-gaps-in", vec![command.into()])
        }
        ("tags", "port") => ("tag-port", same()),
        ("calls", "port") => ("call-port", same()),
        (_, key @ ("port" | "fail-on")) => (key, same()),
        (_, key) if SHARED.contains(&key) => (key, same()),
        _ => return None,
    })
}

fn refuse_narrowed(settings: &[Setting]) -> Result<(), Fault> {
    for setting in settings {
        let ([command], Some(key)) = (&setting.table[..], setting.key.as_deref()) else { continue };
        let is_check = |other: &Setting| {
            other.table == setting.table
                && matches!(other.key.as_deref(), Some("assert" | "until" | "fail-on"))
        };
        let regroups = command == "profile" && key == "by" && words(setting) != ["function"];
        let narrows = NARROWING.contains(&key) && !matches!(setting.value, Value::Switch(false));
        if !settings.iter().any(is_check) {
            continue;
        } else if CHECKED.contains(&command.as_str()) && (narrows || regroups) {
            return Err(setting.fault(format!(
                "the checks of [{command}] depend on `{key}`, so a report cannot run them; move that key to the top, or give it as a flag to `swodec {command}`"
            )));
        } else if command == "diff" && key == "assert" {
            note("the checks of [diff] are not run; `swodec diff` runs them");
        }
    }
    Ok(())
}

/// Adds them to its own table. Checks add up, and for any other key its own table wins.
pub(super) fn for_report(settings: &mut Vec<Setting>) -> Result<(), Fault> {
    refuse_narrowed(settings)?;
    let mut gathered: Vec<Setting> = Vec::new();
    let (own, others): (Vec<_>, Vec<_>) = settings.iter().partition(|it| it.table == [REPORT]);
    for setting in own.into_iter().chain(others) {
        let is_sum = |key: &str| ["assert", "fail-on", "allow-gaps-in"].contains(&key);
        let found = match (&setting.table[..], setting.key.as_deref()) {
            ([command], _) if CHECKED.contains(&command.as_str()) => translate(command, setting),
            ([], Some(key)) if is_sum(key) => Some((key, words(setting).to_vec())),
            ([command], Some(key)) if command == REPORT && !words(setting).is_empty() => {
                Some((key, words(setting).to_vec()))
            }
            _ => None,
        };
        let Some((key, new)) = found else { continue };
        match gathered.iter_mut().find(|it| it.key.as_deref() == Some(key)) {
            Some(Setting { value: Value::Words(old), .. }) if is_sum(key) => old.extend(new),
            Some(_) => {}
            None => gathered.push(Setting {
                table: vec![REPORT.into()],
                key: Some(key.into()),
                value: Value::Words(new),
                line: setting.line,
            }),
        }
    }
    settings.retain(|it| it.table != [REPORT] || words(it).is_empty());
    settings.extend(gathered);
    Ok(())
}
