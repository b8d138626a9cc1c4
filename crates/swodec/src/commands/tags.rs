//! `swodec tags`: cycles by the firmware's own activities.

use std::io::{self, Write};

use anyhow::Result;
use swo_analysis::job::Trace;
use swo_analysis::table::Tabular;
use swo_analysis::tags::{DEFAULT_PORT, Report, Row, RunRecord, Tags};
use swo_analysis::{Highlight, Labels, Span};

use crate::args::lists::check_port;
use crate::args::{TagNamesArg, numbers};
use crate::output::histograms::Subject;
use crate::output::{table, units};
use crate::runs::{self, RunArgs, Timed};

#[derive(clap::Args)]
pub struct Args {
    /// The stimulus port that carries tags
    #[arg(long, visible_alias = "port", value_name = "N", value_parser = numbers::byte)]
    #[arg(default_value_t = DEFAULT_PORT)]
    tag_port: u8,
    #[command(flatten)]
    names: TagNamesArg,
    #[command(flatten)]
    runs: RunArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut job =
        args.runs.table.trace_args.job(&[Trace::Text, Trace::Timestamps, Trace::Threads])?;
    job.tag_names = args.names.path;
    job.labels.tag_port = args.tag_port;
    check_port(args.tag_port, job.settings.port_pages)?;
    runs::run(Command { port: args.tag_port }, &args.runs, &job)
}

struct Command {
    port: u8,
}

impl Timed for Command {
    type Plain = Tags;
    type WithRuns = Tags;
    type Report = Report;
    type Record = RunRecord;

    const COMMAND: &'static str = "tags";
    const NOUN: &'static str = "tag";
    const TIMES: &'static [&'static str] = &["total", "period"];
    const DRAWN: [&'static str; 2] = ["duration", "period"];

    fn plain(&self) -> Tags {
        Tags::new(self.port)
    }

    fn with_runs(&self) -> Tags {
        Tags::new(self.port).with_runs()
    }

    fn plain_of(tags: &Tags) -> &Tags {
        tags
    }

    fn report(tags: &Tags, span: &Span, labels: &Labels<'_>) -> Report {
        tags.report(span, labels)
    }

    fn drain<'a>(tags: &'a mut Tags, labels: &'a Labels<'_>) -> impl Iterator<Item = RunRecord> {
        tags.drain(labels)
    }

    fn drawn(run: &RunRecord) -> (u32, [Option<u64>; 2]) {
        (run.tag.into(), [run.total, run.period])
    }

    fn remark(run: &RunRecord) -> Option<String> {
        run.thread.as_ref().map(|name| format!(", in {name}"))
    }

    fn subjects(report: &Report) -> Vec<(Subject, String)> {
        let mut rows: Vec<_> = report.rows.iter().collect();
        rows.sort_by_key(|row| std::cmp::Reverse(row.own));
        rows.into_iter()
            .map(|row| ((row.tag.into(), row.name.clone()), format!("tag {}", row.tag)))
            .collect()
    }

    fn write_table(
        out: &mut dyn Write,
        report: &Report,
        limit: usize,
    ) -> io::Result<Vec<Highlight>> {
        let (clock, unknown) = (report.about.clock, report.unknown_row());
        let rows = (report.rows.iter().chain(&unknown), limit);
        table::write_first(out, Row::COLUMNS, rows, |&row, column| match column.key {
            "tag" | "count" if Some(row) == unknown.as_ref() => String::new(),
            _ => table::figure(row, column, clock),
        })?;
        let Report { untimed, delayed, .. } = report;
        let hint = units::cycles_hint(clock);
        writeln!(out, "\nStretches: {untimed} not timed, {delayed} on delayed timestamps.{hint}")?;
        Ok(report.longest_run().into_iter().collect())
    }
}
