//! `swodec exceptions`: counts and times of handlers.

use std::cmp::Reverse;
use std::io::{self, Write};

use anyhow::Result;
use swo::ExceptionNumber;
use swo_analysis::exceptions::{Exceptions, Report};
use swo_analysis::{Labels, Settings};

use crate::args::{TableArgs, TableFormat};
use crate::output::units::{self, ENABLE_TIMESTAMPS, span, whole_span};
use crate::output::{json_line, note, note_depth_limit, note_unreliable, print, table};
use crate::session::{Pace, Session};

const COLUMNS: [&str; 14] = [
    "number", "name", "count", "timed", "delayed", "total", "self", "min", "mean", "p99", "max",
    "period", "jitter", "share",
];

pub fn run(args: TableArgs) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let mut run = session.start(Exceptions::new(), Pace::Summary, session.inputs(None))?;
    run.read_all()?;

    let labels = session.labels();
    let report = run.engine.analysis.report(&run.engine.span(), &labels);
    print(|out| match args.format {
        TableFormat::Json => json_line(out, &report),
        TableFormat::Csv => table::Csv::new(&COLUMNS)
            .with_seconds("self", &session.settings)
            .write(out, report.rows.iter()),
        TableFormat::Text => write_table(out, &report, &labels, &session.settings),
    })?;
    if report.rows.is_empty() {
        note("no exception was entered; enable EXCTRCENA in DWT_CTRL, as --trace exc does");
        return run.conclude();
    }
    if report.cycles.is_none() {
        note(format_args!("exceptions are counted but not timed; {ENABLE_TIMESTAMPS}"));
    }
    if report.short_timestamps {
        note(format_args!(
            "this chip loses a cycle at each timestamp, so times are short and most of the jitter \
             is not the chip's; give --timestamp-bias {}",
            session.settings.timestamp_bias.saturating_add(1)
        ));
    }
    note_unreliable(report.reliable, "this table", &run.engine.span());
    note_depth_limit(report.too_deep);
    run.conclude()
}

fn write_table(
    out: &mut dyn Write,
    report: &Report,
    labels: &Labels<'_>,
    settings: &Settings,
) -> io::Result<()> {
    let mut rows: Vec<_> = report.rows.iter().collect();
    rows.sort_by_key(|row| Reverse((row.own, row.count)));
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
    writeln!(out, "\n{runs}: {untimed} not timed, {delayed} on delayed timestamps.{hint}")
}
