//! What the output of each command means. The rows' own columns explain themselves.

use swo_analysis::table::{Column, Tabular};
use swo_analysis::{calls, counters, data, diff, exceptions, instructions, profile, tags, threads};

use crate::output::table::shown;

const SIGNS: &str = "
A figure after ≥ or ≤ is a bound, and one after ~ may be off either way. JSON has the bounds.";

const DOCTOR: &str = "\
Columns:
  packets  How many packets of this kind came
  bytes    How many bytes they took
  share    Those bytes, as a share of the stream
  kind     The kind, as --filter of the listing names it

Each finding under the table has a code, says what was seen, and says what to try.";

const EVENTS: &str = "\
Each line has the time, the time since the line before, and what happened. It is indented by the
handlers that are open. An exit also says how long its handler ran.";

const PROFILE: &str = "
Rows of their own:
  [sleep]    The core was asleep
  [outside]  The address is in no function of the ELF file, or beyond --range
  [suspect]  The sample came just before damage, and may be wrong";

const EXCEPTIONS: &str = "
With --runs a line is one run: its time of entry, its total and self, and the period before it.";

const THREADS: &str = "
Rows of their own:
  [handlers]        All exception handlers
  [idle in PendSV]  PendSV ran with no thread to run, which is how ThreadX idles
  [no thread]       The kernel's pointer was NULL
  [unknown]         Before the first switch, and from a gap to the next switch

With --runs a line is one run: when it began, its length, and the time away and ready before it.";

const CALLS: &str = "
In the tree, a function is indented under its caller, and its share is that of its total. The calls
are - where they were not seen.";

const INSTRUCTIONS: &str = "
With --path a line has an address and what happened there, indented by the calls that are open.";

const TAGS: &str = "
Names come from --names. The row [unknown] is the time across gaps.";

const DATA: &str = "\
Each line has the time, whether the variable was read or written, its name and its value. Where the
target sends it, the address of the accessing instruction follows, with its function.";

/// The columns of the table, and then the other fields that JSON has and checks take.
fn explain(columns: &[Column], rest: &str) -> String {
    let mut in_table = shown(columns);
    in_table.retain(|column| !column.heading.is_empty());
    let table = in_table.iter().map(|column| {
        let Column { heading, key, .. } = column;
        let meaning = column.meaning();
        (
            *heading,
            if heading == key { meaning.into() } else { format!("{meaning} (field: {key})") },
        )
    });
    let others = columns.iter().filter(|column| !in_table.contains(column));
    let others =
        list("\nMore fields, for JSON and checks:", others.map(|it| (it.key, it.meaning().into())));
    format!("{}{others}{SIGNS}\n{rest}", list("Columns:", table)).trim_end().into()
}

/// Names and their meanings under a title, or nothing if there are none.
fn list(title: &str, entries: impl Iterator<Item = (&'static str, String)> + Clone) -> String {
    let Some(width) = entries.clone().map(|(name, _)| name.len()).max() else {
        return String::new();
    };
    let lines = entries.map(|(name, meaning)| format!("  {name:width$}  {meaning}\n"));
    format!("{title}\n{}", lines.collect::<String>())
}

/// `None` for a command whose output explains itself.
pub(super) fn of(command: &str) -> Option<String> {
    Some(match command {
        "doctor" => DOCTOR.into(),
        "events" => EVENTS.into(),
        "data" => {
            let [writers, variables] =
                [data::WriterRow::COLUMNS, data::VariableRow::COLUMNS].map(|it| explain(it, ""));
            format!("{DATA}\n\nWith --by writer:\n{writers}\n\nWith --by variable:\n{variables}")
        }
        "profile" => {
            explain(&[profile::Row::COLUMNS, &[profile::SECONDS, profile::RANGE]].concat(), PROFILE)
        }
        "exceptions" => explain(exceptions::Row::COLUMNS, EXCEPTIONS),
        "threads" => explain(threads::Row::COLUMNS, THREADS),
        "calls" => explain(calls::Row::COLUMNS, CALLS),
        "instructions" => explain(instructions::Row::COLUMNS, INSTRUCTIONS),
        "tags" => explain(tags::Row::COLUMNS, TAGS),
        "counters" => explain(counters::Row::COLUMNS, ""),
        "diff" => explain(diff::Row::COLUMNS, ""),
        _ => return None,
    })
}
