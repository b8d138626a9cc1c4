//! Each report's table as cells of text.

use swo_analysis::caveat::{Caveat, Code};
use swo_analysis::overview::{Group, Report};
use swo_analysis::table::{self as rows, Column, Table, Tabular, Unit};
use swo_analysis::{About, Window};

use super::privacy::shorten;
use crate::output::safe::printable;
use crate::output::{hints, table, units};

const LONGEST_TEXT: usize = 400;

pub(super) struct Cell {
    pub(super) text: String,
    /// What it is sorted by, if it is a number.
    pub(super) number: Option<f64>,
    /// Where the truth lies, if it is not exact.
    pub(super) bounds: Option<String>,
    pub(super) moment: Option<Window>,
    /// From 0 to 100, for a share.
    pub(super) bar: Option<u8>,
}

pub(super) struct Sheet {
    pub(super) id: &'static str,
    pub(super) title: &'static str,
    /// What it shows or, if it has no rows, how to get some.
    pub(super) lead: &'static str,
    /// The name comes first.
    pub(super) columns: Vec<Column>,
    pub(super) rows: Vec<Vec<Cell>>,
    pub(super) hidden: usize,
    pub(super) caveats: Vec<String>,
    /// The tracks whose histograms belong to it.
    pub(super) group: Option<Group>,
}

/// A table's ID, its title, what it shows, and how to get it.
type Words = [&'static str; 4];

const EXCEPTIONS: Words = [
    "exceptions",
    "Interrupts",
    "How often each interrupt's handler ran, and for how long.",
    "Capture with --trace exc,timestamps.",
];
const THREADS: Words = [
    "threads",
    "Threads",
    "Which thread had the processor, and how long each was without it.",
    "Under a kernel, capture with --elf and --trace threads,timestamps.",
];
const PROFILE: Words = [
    "profile",
    "Functions",
    "The chip reports at fixed intervals where it is running. A function's share of those samples is its share of the time.",
    "Capture with --trace pc, and give --elf for names.",
];
const TAGS: Words = [
    "tags",
    "Tags",
    "Activities that the firmware marks itself.",
    "Mark activities with swo_tag.h, and capture with --trace text,timestamps.",
];
const CALLS: Words = [
    "calls",
    "Calls",
    "Every call of a function that was compiled with hooks.",
    "Build with swo_calls.h and -finstrument-functions.",
];
const DATA: Words = [
    "data",
    "Watched variables",
    "The values that were read or written. A variable without a name is called after the comparator that watches it.",
    "Capture with --watch VARIABLE.",
];
const WRITERS: Words = [
    "writers",
    "Who wrote there",
    "The functions that wrote to each watched variable, the rarest first.",
    "Capture with --watch VARIABLE.",
];
const COUNTERS: Words = [
    "counters",
    "Stalls and overhead",
    "Cycles that the core's own counters have added up.",
    "Capture with --trace counters,timestamps.",
];
const INSTRUCTIONS: Words = [
    "instructions",
    "Instructions",
    "Every instruction that ran, by function.",
    "On a chip with an ETM, capture with --trace etm, and give --elf.",
];

fn cell<R: Tabular>(row: &R, column: &Column, clock: Option<u64>) -> Cell {
    let number = row.cell(column.key).number();
    let show = |number: f64| match column.unit {
        Unit::Share => units::percent(Some(number)),
        Unit::Time => units::span(Some(number), clock),
        _ => ((number * 1e3).round() / 1e3).to_string(),
    };
    let text = match (column.key, row.cell(column.key), row.cell("line").number()) {
        ("file", rows::Cell::Text(file), Some(line)) => format!("{}:{line}", shorten(&file)),
        ("name", ..) if row.cell("meaning") != rows::Cell::Unknown => format!(
            "{}: {}",
            row.name(),
            table::figure(row, &Column::new("meaning", Unit::Text, ""), None)
        ),
        _ if column.unit == Unit::Number => table::marked(row, column, show),
        _ => table::figure(row, column, clock),
    };
    let bounds = row.bounds().get(column.key).filter(|_| column.unit != Unit::Moment).map(|it| {
        match [it.low, it.high].map(|end| end.is_finite().then(|| show(end))) {
            [Some(low), Some(high)] => format!("from {low} to {high}"),
            [Some(low), None] => format!("at least {low}"),
            [None, high] => high.map_or("not known".into(), |high| format!("at most {high}")),
        }
    });
    Cell {
        text: printable(&text).chars().take(LONGEST_TEXT).collect(),
        number,
        bounds,
        moment: Window::of_figure(row, column.key),
        bar: number.filter(|_| column.unit == Unit::Share).map(|it| (100.0 * it).min(100.0) as u8),
    }
}

fn sheet<R: Tabular>(
    [id, title, shown, remedy]: Words,
    rows: impl Iterator<Item = R> + Clone,
    about: &About,
    (stream, limit): (&About, usize),
) -> Sheet {
    let mut columns = table::shown(R::COLUMNS);
    let first = rows.clone().take(limit);
    let has_values = |key| first.clone().any(|row| row.cell(key) != rows::Cell::Unknown);
    columns.retain(|column| has_values(column.key));
    // The longest period says more of a late interrupt than the jitter does.
    columns.extend(R::column("period_max").filter(|it| has_values(it.key)).map(|it| {
        let mut column = *it;
        column.heading = "max period";
        column
    }));
    columns.sort_by_key(|column| column.key != "name");
    let cells = |row: R| columns.iter().map(|column| cell(&row, column, about.clock)).collect();
    let shown_rows: Vec<_> = first.map(cells).collect();
    // What holds for the whole stream is said once.
    let is_own = |it: &&Caveat| it.code != Code::Empty && !stream.caveats.contains(it);
    let caveats = about.caveats.iter().filter(is_own);
    Sheet {
        id,
        title,
        lead: if shown_rows.is_empty() { remedy } else { shown },
        hidden: rows.count().saturating_sub(limit),
        caveats: caveats.map(|it| printable(&hints::caveat(it)).into()).collect(),
        columns,
        rows: shown_rows,
        group: None,
    }
}

/// Every table, with no more than `limit` rows.
pub(super) fn all(report: &Report, limit: usize) -> Vec<Sheet> {
    let Report { exceptions, threads, profile, tags, calls, data, writers, counters, .. } = report;
    // Noise decodes as anything.
    if report.doctor.caveats.iter().any(|caveat| caveat.code == Code::Noise) {
        return Vec::new();
    }
    let bounds = (&report.doctor.about, limit);
    let with = |group, sheet| Sheet { group: Some(group), ..sheet };
    let instructions = report.instructions.as_ref();
    let executed = instructions.map_or(&[][..], |report| &report.rows);
    let has_threads = !threads.rows.is_empty();
    // Sleep may take most samples, and must not be among the rows that are left out.
    let others = profile.other_rows().into_iter().filter(|row| row.samples > 0);
    let mut functions: Vec<_> =
        profile.all_rows().take(limit.min(profile.rows.len())).chain(others).collect();
    functions.sort_by_key(|row| std::cmp::Reverse(row.samples));
    let hidden = profile.rows.len().saturating_sub(limit);
    vec![
        with(
            Group::Handler,
            sheet(EXCEPTIONS, exceptions.gravest_first().into_iter(), exceptions, bounds),
        ),
        with(
            Group::Thread,
            sheet(THREADS, threads.all_rows().filter(|_| has_threads), threads, bounds),
        ),
        Sheet { hidden, ..sheet(PROFILE, functions.iter(), profile, (&report.doctor, usize::MAX)) },
        with(Group::Tag, sheet(TAGS, tags.all_rows().filter(|_| tags.has_tags()), tags, bounds)),
        sheet(CALLS, calls.all_rows(), calls, bounds),
        sheet(WRITERS, writers.all_rows(), writers, bounds),
        sheet(DATA, data.all_rows(), data, bounds),
        sheet(COUNTERS, counters.rows().into_iter().filter(|row| row.wraps > 0), counters, bounds),
        sheet(
            INSTRUCTIONS,
            executed.iter(),
            instructions.map_or(&report.doctor, |it| &it.about),
            bounds,
        ),
    ]
}
