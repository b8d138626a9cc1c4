//! `swodec exceptions`: counts and times of handlers.

use std::cmp::Reverse;
use std::io::{self, Write};

use anyhow::Result;
use serde_json::json;
use swo::ExceptionNumber;
use swo_analysis::exceptions::{Exceptions, Row};
use swo_analysis::{Settings, Timed};

use crate::args::{TableArgs, TableFormat};
use crate::output::table::{self, WithShare};
use crate::output::units::{self, ENABLE_TIMESTAMPS, span, whole_span};
use crate::output::{json_line, note, note_depth_limit, print};
use crate::session::{Pace, Session};

const COLUMNS: [&str; 14] = [
    "number", "name", "count", "timed", "delayed", "total", "self", "min", "mean", "p99", "max",
    "period", "jitter", "share",
];

pub fn run(args: TableArgs) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let timed = Timed::new(Exceptions::new(), session.settings);
    let mut run = session.start(timed, Pace::Summary, session.inputs(None))?;
    run.read_all()?;

    let (exceptions, cycles) =
        (&run.pipeline.consumer.analysis, run.pipeline.consumer.timing().cycles());
    let rows = exceptions.rows(session.symbols.as_ref()).into_iter();
    let rows: Vec<_> =
        rows.map(|row| WithShare { share: units::share(row.own, cycles), row }).collect();
    let sum = |field: fn(&Row) -> u64| rows.iter().map(|shared| field(&shared.row)).sum::<u64>();
    let (untimed, delayed) = (sum(|row| row.count - row.timed), sum(|row| row.delayed));
    print(|out| match args.format {
        TableFormat::Json => json_line(
            out,
            &json!({ "cycles": cycles, "untimed": untimed, "delayed": delayed, "rows": rows }),
        ),
        TableFormat::Csv => table::csv(out, &COLUMNS, rows.iter()),
        TableFormat::Text => {
            write_table(out, &rows, &session.settings)?;
            let (runs, hint) =
                (units::count(sum(|row| row.count), "run"), units::cycles_hint(&session.settings));
            writeln!(out, "\n{runs}: {untimed} not timed, {delayed} on delayed timestamps.{hint}")
        }
    })?;
    if rows.is_empty() {
        note("no exception was entered; enable EXCTRCENA in DWT_CTRL, as --trace exc does");
    } else if cycles.is_none() {
        note(format_args!("exceptions are counted but not timed; {ENABLE_TIMESTAMPS}"));
    }
    note_depth_limit(exceptions.too_deep());
    run.conclude()
}

/// The handler's name with the architecture's, if they differ.
fn full_name(row: &Row) -> String {
    let plain = ExceptionNumber(row.number).to_string();
    if row.name == plain { plain } else { format!("{} ({plain})", row.name) }
}

fn write_table(
    out: &mut dyn Write,
    rows: &[WithShare<Row>],
    settings: &Settings,
) -> io::Result<()> {
    let mut rows: Vec<_> = rows.iter().collect();
    rows.sort_by_key(|shared| Reverse((shared.row.own, shared.row.count)));
    let cells = rows.iter().map(|WithShare { row, share }| {
        let whole = |cycles| whole_span(cycles, settings);
        vec![
            row.number.to_string(),
            row.count.to_string(),
            units::percent(*share),
            whole(row.total),
            whole(row.own),
            whole(row.min),
            span(row.mean, settings),
            whole(row.p99),
            whole(row.max),
            span(row.period, settings),
            span(row.jitter, settings),
            full_name(row),
        ]
    });
    let headings = [
        "no.", "count", "cpu", "total", "self", "min", "mean", "p99", "max", "period", "jitter",
        "name",
    ];
    table::text(out, &headings, cells)
}
