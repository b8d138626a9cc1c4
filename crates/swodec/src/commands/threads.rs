//! `swodec threads`: which thread takes the processor, and what each has waited for.

use std::io::{self, Write};

use anyhow::Result;
use swo_analysis::job::Trace;
use swo_analysis::table::{Table, Tabular};
use swo_analysis::threads::{Report, Row, RunRecord, Threads};
use swo_analysis::{Highlight, Labels, Span};

use crate::output::histograms::Subject;
use crate::output::{table, units};
use crate::runs::{self, RunArgs, Timed};

pub type Args = RunArgs;

pub fn run(args: Args) -> Result<()> {
    let mut job = args.table.trace_args.job(&[Trace::Threads, Trace::Timestamps, Trace::Exc])?;
    job.settings.expects_threads = true;
    runs::run(Command, &args, &job)
}

struct Command;

impl Timed for Command {
    type Plain = Threads;
    type WithRuns = Threads;
    type Report = Report;
    type Record = RunRecord;

    const COMMAND: &'static str = "threads";
    const NOUN: &'static str = "thread";
    const TIMES: &'static [&'static str] = &["total", "away", "latency"];
    const DRAWN: [&'static str; 2] = ["duration", "time away"];

    fn plain(&self) -> Threads {
        Threads::new()
    }

    fn with_runs(&self) -> Threads {
        Threads::new().with_runs()
    }

    fn plain_of(threads: &Threads) -> &Threads {
        threads
    }

    fn report(threads: &Threads, span: &Span, labels: &Labels<'_>) -> Report {
        threads.report(span, labels)
    }

    fn drain<'a>(
        threads: &'a mut Threads,
        labels: &'a Labels<'_>,
    ) -> impl Iterator<Item = RunRecord> {
        threads.drain(labels)
    }

    fn drawn(run: &RunRecord) -> (u32, [Option<u64>; 2]) {
        (run.address, [run.total, run.away])
    }

    fn remark(run: &RunRecord) -> Option<String> {
        run.blocked
            .map(|blocked| if blocked { ", then blocked" } else { ", then preempted" }.into())
    }

    fn subjects(report: &Report) -> Vec<(Subject, String)> {
        let subject =
            |row: &Row| Some(((row.address?, row.name.clone()), format!("{:#010x}", row.address?)));
        report.rows.iter().filter_map(subject).collect()
    }

    fn write_table(
        out: &mut dyn Write,
        report: &Report,
        limit: usize,
    ) -> io::Result<Vec<Highlight>> {
        let clock = report.about.clock;
        let rows = (report.all_rows(), limit);
        table::write_first(out, Row::COLUMNS, rows, |row, column| {
            table::figure(row, column, clock)
        })?;
        let switches = report.rows.iter().filter_map(|row| row.switches).sum::<u64>();
        let length = report.cycles.map(|cycles| format!(" in {}", units::length(cycles, clock)));
        let hint = if length.is_some() { units::cycles_hint(clock) } else { "" };
        writeln!(out, "\nSwitches: {switches}{}.{hint}", length.unwrap_or_default())?;
        Ok(report.worst_moments().collect())
    }
}
