//! `swodec exceptions`: counts and times of handlers.

use std::io::{self, Write};

use anyhow::Result;
use swo::ExceptionNumber;
use swo_analysis::exceptions::{Exceptions, Report, Row, RunRecord, Runs};
use swo_analysis::job::Trace;
use swo_analysis::table::Tabular;
use swo_analysis::{Highlight, Labels, Span};

use crate::output::histograms::Subject;
use crate::output::{table, units};
use crate::runs::{self, RunArgs, Timed};

pub type Args = RunArgs;

pub fn run(args: Args) -> Result<()> {
    runs::run(Command, &args, &args.table.trace_args.job(&[Trace::Exc, Trace::Timestamps])?)
}

struct Command;

impl Timed for Command {
    type Plain = Exceptions;
    type WithRuns = (Exceptions, Runs);
    type Report = Report;
    type Record = RunRecord;

    const COMMAND: &'static str = "exceptions";
    const NOUN: &'static str = "handler";
    const TIMES: &'static [&'static str] = &["total", "self", "period"];
    const DRAWN: [&'static str; 2] = ["duration", "period"];

    fn plain(&self) -> Exceptions {
        Exceptions::new()
    }

    fn with_runs(&self) -> Self::WithRuns {
        (Exceptions::new(), Runs::new())
    }

    fn plain_of((exceptions, _): &Self::WithRuns) -> &Exceptions {
        exceptions
    }

    fn report(exceptions: &Exceptions, span: &Span, labels: &Labels<'_>) -> Report {
        exceptions.report(span, labels)
    }

    fn drain<'a>(
        (_, runs): &'a mut Self::WithRuns,
        labels: &'a Labels<'_>,
    ) -> impl Iterator<Item = RunRecord> {
        runs.drain(labels)
    }

    fn drawn(run: &RunRecord) -> (u32, [Option<u64>; 2]) {
        (run.number.into(), [run.total, run.period])
    }

    fn remark(run: &RunRecord) -> Option<String> {
        run.behind.as_ref().map(|name| format!(", behind {name}"))
    }

    fn subjects(report: &Report) -> Vec<(Subject, String)> {
        let subject = |row: &Row| {
            ((row.number.into(), row.name.clone()), ExceptionNumber(row.number).to_string())
        };
        report.gravest_first().into_iter().map(subject).collect()
    }

    /// Faults stand above the table.
    fn write_table(
        out: &mut dyn Write,
        report: &Report,
        limit: usize,
    ) -> io::Result<Vec<Highlight>> {
        let clock = report.about.clock;
        report
            .faults()
            .try_for_each(|fault| writeln!(out, "{fault}; `swodec doctor` says more.\n"))?;
        let rows = (report.gravest_first().into_iter(), limit);
        table::write_first(out, Row::COLUMNS, rows, |row, column| match column.key {
            "name" => row.name_in_full(),
            _ => table::figure(row, column, clock),
        })?;
        let Report { untimed, delayed, .. } = report;
        let (runs, hint) = (units::count(report.runs(), "run"), units::cycles_hint(clock));
        writeln!(out, "\n{runs}: {untimed} not timed, {delayed} on delayed timestamps.{hint}")?;
        Ok(report.worst_moments().collect())
    }
}
