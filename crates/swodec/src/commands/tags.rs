//! `swodec tags`: cycles by the firmware's own activities.

use std::io::{self, Write};

use anyhow::Result;
use swo_analysis::job::Trace;
use swo_analysis::table::Tabular;
use swo_analysis::tags::{DEFAULT_PORT, Report, Row, Tags};

use crate::args::lists::check_port;
use crate::args::{BudgetArgs, TableArgs, TagNamesArg, numbers};
use crate::checks::Checks;
use crate::output::{table, units};
use crate::source::prepare;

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
    let mut job = args.table.trace_args.job(&[Trace::Text, Trace::Timestamps, Trace::Threads])?;
    job.tag_names = args.names.path;
    job.labels.tag_port = args.tag_port;
    check_port(args.tag_port, job.settings.port_pages)?;
    let (target, mut source) = prepare(&args.table.trace_args, &job)?;
    let clock = target.settings.clock;
    let checks = Checks::new("tags", &args.budget, (Row::COLUMNS, clock), &mut source.inputs)?;
    let run = source.read(|| Tags::new(args.tag_port))?;

    let target = run.target.clone();
    let labels = target.labels();
    let report = checks.judge(run.engine.analysis.report(&run.engine.span(), &labels), &labels);
    args.table
        .format
        .print_report(&report, |out| write_table(out, &report, args.table.limit.rows()))?;
    checks.conclude(run.conclude(&report), &report)
}

fn write_table(out: &mut dyn Write, report: &Report, limit: usize) -> io::Result<()> {
    let (clock, unknown) = (report.about.clock, report.unknown_row());
    table::write_first(
        out,
        Row::COLUMNS,
        (report.rows.iter().chain(&unknown), limit),
        |&row, column| match column.key {
            "tag" | "count" if Some(row) == unknown.as_ref() => String::new(),
            _ => table::figure(row, column, clock),
        },
    )?;
    let Report { untimed, delayed, .. } = report;
    let hint = units::cycles_hint(clock);
    writeln!(out, "\nStretches: {untimed} not timed, {delayed} on delayed timestamps.{hint}")
}
