//! The table of exceptions, with faults above it and the worst moments below.

use std::cmp::Reverse;
use std::io::{self, Write};

use swo::ExceptionNumber;
use swo_analysis::exceptions::{Report, Row, is_fault};
use swo_analysis::{Labels, Settings};

use crate::args::TraceArgs;
use crate::output::units::{self, length, point, span, whole_span};
use crate::output::{safe, table};

/// Faults, and then the handlers that take most time.
pub fn gravest_first(report: &Report) -> Vec<&Row> {
    let mut rows: Vec<_> = report.rows.iter().collect();
    rows.sort_by_key(|row| Reverse((is_fault(ExceptionNumber(row.number)), row.own, row.count)));
    rows
}

/// A fault's row in words.
pub fn fault(row: &Row, settings: &Settings) -> String {
    let when = row.first_at.map_or(String::new(), |at| format!(" at {}", point(at, settings)));
    let again = if row.count > 1 { format!(", {} times in all", row.count) } else { String::new() };
    let ending = if row.unfinished.is_some() { ", never left" } else { "" };
    format!("Fault: {}{when}{again}{ending}", ExceptionNumber(row.number))
}

pub(super) fn write(
    out: &mut dyn Write,
    report: &Report,
    labels: &Labels<'_>,
    settings: &Settings,
    args: &TraceArgs,
) -> io::Result<()> {
    for row in report.faults() {
        writeln!(out, "{}; `swodec doctor` says more.\n", safe::printable(&fault(row, settings)))?;
    }
    let rows = gravest_first(report);
    let cells = rows.iter().map(|row| {
        let whole = |cycles| whole_span(cycles, settings);
        vec![
            row.number.to_string(),
            row.count.to_string(),
            units::percent(row.share),
            whole(row.total),
            whole(row.own),
            whole(row.min),
            span(row.mean, settings),
            whole(row.p99),
            whole(row.max),
            span(row.period, settings),
            span(row.jitter, settings),
            labels.exception_in_full(ExceptionNumber(row.number)),
        ]
    });
    let headings = [
        "no.", "count", "cpu", "total", "self", "min", "mean", "p99", "max", "period", "jitter",
        "name",
    ];
    table::text(out, &headings, cells)?;
    let Report { untimed, delayed, .. } = report;
    let runs = units::count(report.runs(), "run");
    let hint = units::cycles_hint(settings);
    writeln!(out, "\n{runs}: {untimed} not timed, {delayed} on delayed timestamps.{hint}")?;
    write_worst(out, report, settings, args)
}

fn write_worst(
    out: &mut dyn Write,
    report: &Report,
    settings: &Settings,
    args: &TraceArgs,
) -> io::Result<()> {
    let mut write = |what: String, at: u64, cycles: u64, behind: &Option<String>| {
        let blocker = report.rows.iter().find(|row| Some(&row.name) == behind.as_ref());
        let waited = behind.as_ref().map_or(String::new(), |name| format!(", behind {name}"));
        // Far enough back to show the entry of what it waited for.
        let lead = cycles.saturating_add(blocker.and_then(|row| row.max).unwrap_or(0));
        let end = at.saturating_add(cycles.saturating_mul(2)).saturating_add(1);
        let line = format!("{what}, at {}{waited}", point(at, settings));
        let command = args.events_command(at.saturating_sub(lead), end, settings);
        writeln!(out, "\n{}\n  {}", safe::printable(&line), safe::printable(&command))
    };
    if let Some(row) = report.longest_run()
        && let Some((cycles, at)) = row.max.zip(row.max_at)
    {
        let what = format!("Longest run: {}, {}", row.name, length(cycles, settings));
        write(what, at, cycles, &row.max_behind)?;
    }
    if let Some(row) = report.latest_entry()
        && let Some((late, at)) = row.lateness().zip(row.period_max_at)
    {
        let what = format!("Latest entry: {}, {} late", row.name, length(late, settings));
        write(what, at, late, &row.period_max_behind)?;
    }
    Ok(())
}
