//! `swodec tags`: cycles by the firmware's own activities.

use anyhow::Result;
use swo_analysis::tags::{DEFAULT_PORT, Report, Tags};

use crate::args::lists::check_port;
use crate::args::{BudgetArgs, TableArgs, TableFormat, TagNamesArg, numbers};
use crate::output::units::{self, ENABLE_TIMESTAMPS, whole_span};
use crate::output::{json_line, note, note_depth_limit, note_unreliable, print, table};
use crate::session::{Pace, Session};

#[derive(clap::Args)]
pub struct Args {
    /// The stimulus port that carries tags
    #[arg(long, visible_alias = "port", value_name = "N", value_parser = numbers::byte)]
    #[arg(default_value_t = DEFAULT_PORT)]
    tag_port: u8,
    #[command(flatten)]
    names: TagNamesArg,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::new(&args.table.trace_args)?;
    let settings = session.settings;
    let budget = args.budget.budget(settings.clock)?;
    let mut labels = session.labels();
    labels.tag_names = args.names.load()?;
    check_port(args.tag_port, settings.port_pages)?;
    let mut run = session.start(
        Tags::new(args.tag_port),
        Pace::Summary,
        session.inputs(args.names.path.as_deref()),
    )?;
    run.read_all()?;

    let span = run.engine.span();
    let report = run.engine.analysis.report(&span, &labels);
    let Report { unknown, untimed, delayed, .. } = report;
    print(|out| match args.table.format {
        TableFormat::Json => json_line(out, &report),
        TableFormat::Csv => {
            let csv = table::Csv::new(&["tag", "name", "count", "self", "total", "share"]);
            csv.with_seconds("self", &settings).write(out, report.rows.iter())
        }
        TableFormat::Text => {
            let time = |cycles| whole_span(cycles, &settings);
            let known_rows = report.rows.iter().map(|row| {
                let share = units::percent(row.share);
                let name = row.name.clone();
                vec![
                    row.tag.to_string(),
                    row.count.to_string(),
                    share,
                    time(row.own),
                    time(row.total),
                    name,
                ]
            });
            let gap_row = (unknown > 0).then(|| {
                let share = units::percent(report.unknown_share());
                vec![
                    "".into(),
                    "".into(),
                    share,
                    time(Some(unknown)),
                    time(None),
                    "[unknown]".into(),
                ]
            });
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
    if report.rows.is_empty() {
        note(format_args!(
            "no tag on port {}; check --tag-port, and that ITM_TER enables it",
            args.tag_port
        ));
    } else if report.rows.iter().all(|row| row.own.is_none()) {
        note(format_args!(
            "tags are counted but not timed; send CYCCNT with each, or {ENABLE_TIMESTAMPS}"
        ));
    }
    note_unreliable(report.reliable || report.rows.is_empty(), "this table", &span);
    note_depth_limit(report.too_deep);
    run.conclude()?;
    budget.enforce(report.rows.iter(), span.has_gaps())
}
