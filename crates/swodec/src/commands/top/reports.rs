//! Turns the reports of the analyses into tables.

use std::cmp::Reverse;

use swo::ExceptionNumber;
use swo_analysis::exceptions::is_fault;
use swo_analysis::profile::{self, By};
use swo_analysis::{Labels, Settings, Value};

use super::model::{Model, Shown};
use super::table::{Cell, Column, Row, Table};
use crate::commands::exceptions::summary;
use crate::commands::threads::all_rows;
use crate::output::safe::printable;
use crate::output::units::{self, UNKNOWN};

const fn column(heading: &'static str, rank: u8) -> Column {
    Column { heading, rank }
}

const HOT: &[Column] = &[column("share", 0), column("samples", 1)];
const EXCEPTIONS: &[Column] = &[
    column("count", 2),
    column("per s", 4),
    column("cpu", 1),
    column("min", 7),
    column("mean", 3),
    column("p99", 5),
    column("max", 0),
    column("period", 8),
    column("jitter", 6),
];
const THREADS: &[Column] = &[column("cpu", 0), column("switches", 2), column("max", 1)];
const TAGS: &[Column] = &[column("count", 1), column("share", 0), column("self", 2)];
const WATCHED: &[Column] = &[column("value", 0), column("count", 1)];

fn count(count: Option<u64>) -> Cell {
    let text = count.map_or(UNKNOWN.into(), |count| count.to_string());
    Cell { text, number: count.map(|count| count as f64) }
}

fn rate(count: u64, seconds: Option<f64>) -> Cell {
    let number = seconds.map(|seconds| count as f64 / seconds);
    Cell { text: number.map_or(UNKNOWN.into(), |rate| format!("{rate:.0}")), number }
}

fn share(share: Option<f64>) -> Cell {
    Cell { text: units::percent(share), number: share }
}

fn time(cycles: Option<f64>, settings: &Settings) -> Cell {
    Cell { text: units::span(cycles, settings), number: cycles }
}

fn whole_time(cycles: Option<u64>, settings: &Settings) -> Cell {
    time(cycles.map(|cycles| cycles as f64), settings)
}

pub(super) fn hot(report: &profile::Report, by: By) -> Table {
    let title = match by {
        By::Line => "Lines",
        By::Function => "Functions",
        _ => "Addresses",
    };
    let [_sleep, others @ ..] = report.other_rows();
    let mut rows: Vec<_> = report.rows.iter().chain(&others).collect();
    rows.retain(|row| row.samples > 0);
    rows.sort_by_key(|row| Reverse(row.samples));
    let rows = rows.iter().map(|row| {
        let name = row.name.to_string();
        // A pane is too narrow for a file's folders.
        let name =
            if by == By::Line { name.rsplit(['/', '\\']).next().unwrap_or("") } else { &name };
        Row::new(name, vec![share(Some(row.share)), count(Some(row.samples))])
    });
    Table::new(title, HOT, rows).sorted_by("share").reliable(report.reliable)
}

pub(super) fn exceptions(shown: &Shown<'_>, labels: &Labels<'_>) -> Table {
    let settings = &shown.span.settings;
    let by_host = shown.elapsed.map(|elapsed| elapsed.as_secs_f64());
    let seconds = shown.span.seconds().or(by_host).filter(|&seconds| seconds > 0.0);
    let report = shown.sums.1.report(&shown.span, labels);
    let rows = summary::gravest_first(&report).into_iter().map(|row| {
        let cells = vec![
            count(Some(row.count)),
            rate(row.count, seconds),
            share(row.share),
            whole_time(row.min, settings),
            time(row.mean, settings),
            whole_time(row.p99, settings),
            whole_time(row.max, settings),
            time(row.period, settings),
            time(row.jitter, settings),
        ];
        Row { is_fault: is_fault(ExceptionNumber(row.number)), ..Row::new(&row.name, cells) }
    });
    Table::new("Exceptions", EXCEPTIONS, rows).sorted_by("cpu").reliable(report.reliable)
}

pub(super) fn threads(shown: &Shown<'_>, labels: &Labels<'_>) -> Table {
    let report = shown.sums.3.report(&shown.span, labels);
    let mut rows = if report.rows.is_empty() { Vec::new() } else { all_rows(&report) };
    rows.sort_by_key(|row| Reverse(row.own));
    let rows = rows.iter().map(|row| {
        let longest = whole_time(row.max, &shown.span.settings);
        Row::new(&row.name, vec![share(row.share), count(row.switches), longest])
    });
    Table::new("Threads", THREADS, rows).sorted_by("cpu").reliable(report.reliable)
}

pub(super) fn tags(shown: &Shown<'_>, labels: &Labels<'_>) -> Table {
    let mut report = shown.sums.2.report(&shown.span, labels);
    report.rows.sort_by_key(|row| Reverse(row.own));
    let rows = report.rows.iter().map(|row| {
        let own = whole_time(row.own, &shown.span.settings);
        Row::new(&row.name, vec![count(Some(row.count)), share(row.share), own])
    });
    Table::new("Tags", TAGS, rows).sorted_by("share").reliable(report.reliable)
}

/// The comparators, and then the ports that carry numbers.
pub(super) fn watched(model: &Model, labels: &Labels<'_>) -> Table {
    let variables = &labels.variables;
    let seen = (0..).zip(&model.accesses).filter(|(_, (count, _))| *count > 0);
    let comparators = seen.map(|(comparator, (accesses, history))| {
        let values = history.iter().filter_map(|access| variables.value(access));
        let latest = history.iter().rev().find(|access| access.value.is_some());
        let label = latest.and_then(|access| variables.label(access, labels.symbols));
        watched_row(&variables.name(comparator), *accesses, values.collect(), label)
    });
    let ports = model.numbers.iter().map(|(&port, (writes, history))| {
        watched_row(&labels.port(port), *writes, history.iter().copied().collect(), None)
    });
    let rows: Vec<_> = comparators.chain(ports).collect();
    Table::new("Watched", WATCHED, rows.into_iter())
}

/// A `label`, such as an enumerator's name, stands in for the latest value.
fn watched_row(name: &str, accesses: u64, mut history: Vec<Value>, label: Option<String>) -> Row {
    let latest = history.last();
    let text = label.or_else(|| latest.map(Value::to_string));
    let value = Cell {
        text: printable(text.as_deref().unwrap_or(UNKNOWN)).into(),
        number: latest.map(|value| value.as_f64()).filter(|number| !number.is_nan()),
    };
    history.retain(|value| value.as_f64().is_finite());
    Row { history, ..Row::new(name, vec![value, count(Some(accesses))]) }
}
