//! What `report` takes from the tables of other commands: their checks, and the names that those need.
//!
//! A check must come out as it does in its own command. So a table with checks is refused if any key would
//! make that command read the stream in another way than the report does.

use swo_analysis::budget::Check;
use swo_analysis::diff::DEFAULT_FIELD;

use super::file::{Fault, Setting, Value};
use crate::output::note;

pub(super) const REPORT: &str = "report";
const DIFF: &str = "diff";

/// The commands whose checks it runs.
const CHECKED: &str = "profile exceptions threads tags calls data text diff";
const CHECKS: &str = "assert fail-on until";
/// These add up.
const SUMS: &str = "assert fail-on allow-gaps-in";
/// The report takes these from any of those tables.
const ADOPTED: &str = "until fail-on port names comparator tag-port call-port defmt threads thread-names \
                       thread-state kernel ram svd elf clock watch interval";
/// These choose what is captured or how it is shown, and not how it is read.
const HARMLESS: &str = "format limit runs histogram timestamps wall-clock arcs baseline allow-gaps \
                        allow-gaps-in trace duration probe uart tcp input-file follow \
                        baud chip reset speed reconnect trace-clock manchester dtr";

fn is_among(word: &str, list: &str) -> bool {
    list.split(' ').any(|listed| listed == word)
}

/// A setting of the report or of a checked command, under the key that the report has for it.
struct Entry<'a> {
    /// Empty at the top.
    command: &'a str,
    key: &'a str,
    setting: &'a Setting,
}

impl<'a> Entry<'a> {
    fn of(setting: &'a Setting) -> Option<Self> {
        let command = setting.table.first().map_or("", String::as_str);
        let key = match (command, setting.key.as_deref()?) {
            ("tags", "port") => "tag-port",
            ("calls", "port") => "call-port",
            (_, key) => key,
        };
        let is_read = command.is_empty() || command == REPORT || is_among(command, CHECKED);
        is_read.then_some(Self { command, key, setting })
    }

    fn words(&self) -> Vec<String> {
        match &self.setting.value {
            Value::Words(words) => words.clone(),
            Value::Switch(is_on) => Vec::from_iter(is_on.then(|| "true".into())),
        }
    }
}

struct Project<'a>(Vec<Entry<'a>>);

impl Project<'_> {
    fn own(&self, command: &str, key: &str) -> Option<&Entry<'_>> {
        self.0.iter().find(|entry| entry.command == command && entry.key == key)
    }

    /// What `command` has for `key`, from its table or else from the top.
    fn value(&self, command: &str, key: &str) -> Vec<String> {
        self.own(command, key).or(self.own("", key)).map(Entry::words).unwrap_or_default()
    }

    fn has_checks(&self, command: &str) -> bool {
        is_among(command, CHECKED) && CHECKS.split(' ').any(|key| self.own(command, key).is_some())
    }

    /// The setting of `key` that the report uses.
    fn adopted(&self, key: &str) -> Option<&Entry<'_>> {
        let others = self.0.iter().filter(|it| it.key == key && is_among(it.command, CHECKED));
        let other = others.min_by_key(|entry| !self.has_checks(entry.command));
        self.own(REPORT, key).or(other.filter(|_| is_among(key, ADOPTED))).or(self.own("", key))
    }

    fn is_by_writer(&self) -> bool {
        self.value("data", "by").concat().eq_ignore_ascii_case("writer")
    }

    fn refuse_differences(&self) -> Result<(), Fault> {
        let checked = CHECKED.split(' ').filter(|command| self.has_checks(command));
        // `diff` reads no stream, so none of its keys can conflict.
        let checked = checked.filter(|&command| command != DIFF);
        for (command, Entry { key, setting, .. }) in
            checked.flat_map(|it| self.0.iter().map(move |entry| (it, entry)))
        {
            let own = self.value(command, key);
            let differs = match (command, *key) {
                (_, key) if is_among(key, HARMLESS) || is_among(key, SUMS) => false,
                ("profile", "by") => !own.is_empty() && own != ["function"],
                ("profile", "range" | "rate") | ("calls", "etm") | ("text", "as") => {
                    !own.is_empty()
                }
                (_, "by" | "range" | "rate" | "etm" | "as") => false,
                (_, "port" | "until") if command != "text" => false,
                (_, key) if own.is_empty() && key != "port" && is_among(key, ADOPTED) => false,
                _ => own != self.adopted(key).map(Entry::words).unwrap_or_default(),
            };
            if differs {
                return Err(setting.fault(format!(
                    "the checks of [{command}] need another `{key}` than a report has; move that key to the top, or give it as a flag"
                )));
            }
        }
        Ok(())
    }

    /// A `check` of `diff`, with the field that it compares before its own.
    fn of_change(&self, check: &str) -> String {
        let compared = self.value(DIFF, "field").pop().unwrap_or_else(|| DEFAULT_FIELD.into());
        let Ok(Check { name, .. }) = check.parse() else { return check.into() };
        check.replacen(&name, &format!("{name}.{compared}"), 1)
    }

    /// The words of all checks of one kind, each with its table.
    fn checks(&self, key: &str) -> Vec<String> {
        let aimed = |entry: &Entry<'_>| {
            let table = match entry.command {
                _ if key != "assert" => "",
                DIFF => return entry.words().iter().map(|check| self.of_change(check)).collect(),
                "data" if self.is_by_writer() => "writers",
                "data" => "variables",
                REPORT => "",
                command => command,
            };
            let colon = if table.is_empty() { "" } else { ":" };
            let aim = move |check: String| format!("{table}{colon}{check}");
            entry.words().into_iter().map(aim).collect::<Vec<_>>()
        };
        self.0.iter().filter(|entry| entry.key == key).flat_map(aimed).collect()
    }

    /// The report's own key waives nothing in a table that has checks.
    fn tables_that_allow_gaps(&self) -> Vec<String> {
        let allows = |command: &&str| {
            let is_own = self.has_checks(command) || self.own(command, "allow-gaps").is_some();
            !self.value(if is_own { command } else { REPORT }, "allow-gaps").is_empty()
        };
        let tables = CHECKED.split(' ').filter(allows).map(String::from);
        tables.chain(self.checks("allow-gaps-in")).collect()
    }

    fn settings(&self) -> Vec<Setting> {
        let keys = ADOPTED.split(' ').filter(|key| !is_among(key, SUMS)).chain(SUMS.split(' '));
        let setting = |key: &str| {
            let words = match key {
                "allow-gaps-in" => self.tables_that_allow_gaps(),
                _ if is_among(key, SUMS) => self.checks(key),
                _ => self.adopted(key)?.words(),
            };
            let origin = self.adopted(key).or(self.0.iter().find(|it| key.starts_with(it.key)))?;
            let is_switch = key == "defmt";
            (!words.is_empty()).then(|| Setting {
                table: vec![REPORT.into()],
                key: Some(key.into()),
                value: if is_switch { Value::Switch(true) } else { Value::Words(words) },
                line: origin.setting.line,
            })
        };
        keys.filter_map(setting).collect()
    }
}

/// Moves the checks of other commands, and the keys that they need, into the table `[report]`.
/// `has_baseline` says that `--baseline` was typed.
pub(super) fn for_report(settings: &mut Vec<Setting>, has_baseline: bool) -> Result<(), Fault> {
    let mut project = Project(settings.iter().filter_map(Entry::of).collect());
    // The run that makes the baseline must be able to pass.
    if !has_baseline && project.value(REPORT, "baseline").is_empty() {
        if project.has_checks(DIFF) {
            note("the checks of [diff] are not run, as there is no --baseline");
        }
        project.0.retain(|entry| entry.command != DIFF);
    }
    project.refuse_differences()?;
    let gathered = project.settings();
    let is_replaced = |key: &Option<String>| {
        key.as_deref() == Some("allow-gaps") || gathered.iter().any(|it| it.key == *key)
    };
    settings.retain(|setting| !is_replaced(&setting.key));
    settings.extend(gathered);
    Ok(())
}
