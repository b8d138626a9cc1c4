//! `swodec tags`: cycles by the firmware's own activities.

use anyhow::Result;
use serde_json::json;
use swo_analysis::Timed;
use swo_analysis::tags::{DEFAULT_PORT, Report, Tags};

use crate::args::lists::check_port;
use crate::args::{TableArgs, TableFormat, TagNamesArg, numbers};
use crate::output::table::{self, WithShare};
use crate::output::units::{self, ENABLE_TIMESTAMPS, whole_span};
use crate::output::{json_line, note, note_depth_limit, print};
use crate::session::{Pace, Session};

#[derive(clap::Args)]
pub struct Args {
    /// The stimulus port that carries tags
    #[arg(long, value_name = "N", value_parser = numbers::byte, default_value_t = DEFAULT_PORT)]
    port: u8,
    #[command(flatten)]
    names: TagNamesArg,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::new(&args.table.trace_args)?;
    let (settings, names) = (session.settings, args.names.load()?);
    check_port(args.port, settings.port_pages)?;
    let timed = Timed::new(Tags::new(args.port), settings);
    let mut run =
        session.start(timed, Pace::Summary, session.inputs(args.names.path.as_deref()))?;
    run.read_all()?;

    let report = run.pipeline.consumer.analysis.report(&names);
    let Report { known, unknown, untimed, delayed, .. } = report;
    let share = |cycles| units::share(cycles, Some(known.saturating_add(unknown)));
    let rows: Vec<_> =
        report.rows.iter().map(|row| WithShare { share: share(row.own), row }).collect();
    print(|out| match args.table.format {
        TableFormat::Json => json_line(
            out,
            &json!({ "known": known, "unknown": unknown, "untimed": untimed, "delayed": delayed, "rows": rows }),
        ),
        TableFormat::Csv => {
            table::csv(out, &["tag", "name", "count", "self", "total", "share"], rows.iter())
        }
        TableFormat::Text => {
            let cells = |tag: String, count: String, own, total, name: &str| {
                let (time, total) = (whole_span(own, &settings), whole_span(total, &settings));
                vec![tag, count, units::percent(share(own)), time, total, name.into()]
            };
            let known_rows = report.rows.iter().map(|row| {
                cells(row.tag.to_string(), row.count.to_string(), row.own, row.total, &row.name)
            });
            let gap_row = (unknown > 0)
                .then(|| cells("".into(), "".into(), Some(unknown), None, "[unknown]"));
            table::text(
                out,
                &["tag", "count", "share", "self", "total", "name"],
                known_rows.chain(gap_row),
            )?;
            let hint = units::cycles_hint(&settings);
            writeln!(
                out,
                "\nStretches: {untimed} not timed, {delayed} on delayed timestamps.{hint}"
            )
        }
    })?;
    if rows.is_empty() {
        note(format_args!(
            "no tag on port {}; check --port, and that ITM_TER enables it",
            args.port
        ));
    } else if report.rows.iter().all(|row| row.own.is_none()) {
        note(format_args!(
            "tags are counted but not timed; send CYCCNT with each, or {ENABLE_TIMESTAMPS}"
        ));
    }
    note_depth_limit(report.too_deep);
    run.conclude()
}
