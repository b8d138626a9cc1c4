//! `swodec threads`: which thread takes the processor.

use std::io::{self, Write};

use anyhow::Result;
use swo_analysis::job::Trace;
use swo_analysis::table::{Table, Tabular};
use swo_analysis::threads::{Report, Row, Threads};

use crate::args::{BudgetArgs, TableArgs};
use crate::checks::Checks;
use crate::output::safe::printable;
use crate::output::{table, units};
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Result<()> {
    let trace_args = &args.table.trace_args;
    let mut job = trace_args.job(&[Trace::Threads, Trace::Timestamps, Trace::Exc])?;
    job.settings.expects_threads = true;
    let (target, mut source) = prepare(trace_args, &job)?;
    let clock = target.settings.clock;
    let checks = Checks::new("threads", &args.budget, (Row::COLUMNS, clock), &mut source.inputs)?;
    let run = source.read(Threads::new)?;
    let target = run.target.clone();

    let (span, labels) = (run.engine.span(), target.labels());
    let report = checks.judge(run.engine.analysis.report(&span, &labels), &labels);
    args.table.format.print_report(&report, |out| {
        write_table(out, &report, args.table.limit.rows())?;
        let Some(wait) = report.longest_wait() else { return Ok(()) };
        let command = trace_args.events_command(wait.window, &span.settings);
        writeln!(out, "{}\n  {}", printable(&wait.message), printable(&command))
    })?;
    checks.conclude(run.conclude(&report), &report)
}

fn write_table(out: &mut dyn Write, report: &Report, limit: usize) -> io::Result<()> {
    let clock = report.about.clock;
    table::write_first(out, Row::COLUMNS, (report.all_rows(), limit), |row, column| {
        table::figure(row, column, clock)
    })?;
    let switches = report.rows.iter().filter_map(|row| row.switches).sum::<u64>();
    let length = report.cycles.map(|cycles| format!(" in {}", units::length(cycles, clock)));
    let hint = if length.is_some() { units::cycles_hint(clock) } else { "" };
    writeln!(out, "\nSwitches: {switches}{}.{hint}", length.unwrap_or_default())
}
