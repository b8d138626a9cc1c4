//! What `exceptions`, `threads` and `tags` share: a table, each run on a line, and histograms.

use std::io::{self, Write};
use std::ops::DerefMut;
use std::path::PathBuf;

use anyhow::{Result, bail};
use serde::Serialize;
use swo_analysis::job::{Job, Takeover};
use swo_analysis::table::{Table, Tabular};
use swo_analysis::{Analysis, Highlight, Labels, Span};

use crate::args::{BudgetArgs, TableArgs, TableFormat};
use crate::checks::Checks;
use crate::failure::usage;
use crate::output::histograms::{Histograms, Subject};
use crate::output::safe::printable;
use crate::output::table::Csv;
use crate::output::{Kind, OutputFile, carry_on, is_dash, print, units};
use crate::run::{MORE, Run};
use crate::source::prepare;

#[derive(clap::Args)]
pub struct RunArgs {
    /// Print every run as it ends, in place of the table
    #[arg(long, conflicts_with = "histogram")]
    runs: bool,
    /// Also draw how the times of this row's runs are spread: its name or number
    #[arg(long, value_name = "NAME")]
    histogram: Option<String>,
    /// Draw those as SVG, or without --histogram those of the busiest rows
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    pub table: TableArgs,
}

/// One of those commands.
pub trait Timed {
    /// The table alone may be much faster without the runs.
    type Plain: Analysis;
    type WithRuns: Analysis;
    type Report: Table + Serialize + DerefMut;
    type Record: Tabular + Serialize;

    const COMMAND: &'static str;
    const NOUN: &'static str;
    /// The times that a line of text has for a run.
    const TIMES: &'static [&'static str];
    /// The titles of the two histograms.
    const DRAWN: [&'static str; 2];

    fn plain(&self) -> Self::Plain;
    fn with_runs(&self) -> Self::WithRuns;
    fn plain_of(analysis: &Self::WithRuns) -> &Self::Plain;
    fn report(analysis: &Self::Plain, span: &Span, labels: &Labels<'_>) -> Self::Report;
    fn drain<'a>(
        analysis: &'a mut Self::WithRuns,
        labels: &'a Labels<'_>,
    ) -> impl Iterator<Item = Self::Record>;
    /// The number of a run's subject, and its times for the histograms.
    fn drawn(run: &Self::Record) -> (u32, [Option<u64>; 2]);
    /// What follows a run's name on its line.
    fn remark(run: &Self::Record) -> Option<String>;
    /// The rows, the busiest first, each with the name that it has without an ELF file.
    fn subjects(report: &Self::Report) -> Vec<(Subject, String)>;
    /// Writes the table, and returns the moments that are worth a look.
    fn write_table(
        out: &mut dyn Write,
        report: &Self::Report,
        limit: usize,
    ) -> io::Result<Vec<Highlight>>;
}

pub fn run<T: Timed>(command: T, args: &RunArgs, job: &Job) -> Result<()> {
    let RunArgs { runs, histogram, plot, table: TableArgs { format, limit, trace_args }, .. } =
        args;
    let (target, mut source) = prepare(trace_args, job)?;
    let clock = target.settings.clock;
    let columns = <T::Report as Table>::Row::COLUMNS;
    let checks = Checks::new(T::COMMAND, &args.budget, (columns, clock), &mut source.inputs)?;
    let is_text = *format == TableFormat::Text;
    if histogram.is_some() && !is_text && plot.is_none() {
        return Err(usage("--histogram draws text; for the numbers behind it, give --runs"));
    }
    if *runs || !is_text {
        source.inputs.claim_stdout()?;
    }
    let svg = OutputFile::create_if_named(plot, Kind::Svg, &mut source.inputs)?;
    let print_table = |report: &T::Report, span: &Span| {
        format.print_report(report, |out| {
            T::write_table(out, report, limit.rows())?.iter().try_for_each(|moment| {
                let command = trace_args.events_command(moment.window, &span.settings);
                writeln!(out, "\n{}\n  {}", printable(&moment.message), printable(&command))
            })
        })
    };
    let judge = |analysis: &T::Plain, span: &Span, labels: Labels<'_>| {
        checks.judge(T::report(analysis, span, &labels), &labels)
    };

    if !runs && histogram.is_none() && svg.is_none() {
        let run = source.read(|| command.plain())?;
        let span = run.engine.span();
        let report = judge(&run.engine.analysis, &span, run.target.labels());
        print_table(&report, &span)?;
        return checks.conclude(run.conclude(&report), &report);
    }

    source.options.streaming = *runs;
    if *runs {
        source.takeover = Takeover::AtOnce;
    }
    let mut run = source.open(command.with_runs())?;
    let histograms = read_runs::<T>(args, &mut run)?;
    let span = run.engine.span();
    let report = judge(T::plain_of(&run.engine.analysis), &span, run.target.labels());
    let named = histogram.as_ref().map(|name| find::<T>(&report, name)).transpose()?;
    if !runs && !plot.as_deref().is_some_and(is_dash) {
        print_table(&report, &span)?;
        if let Some(subject) = named.as_ref().filter(|_| is_text) {
            print(|out| histograms.write(out, subject, clock))?;
        }
    }
    if let Some(file) = svg {
        let all = || T::subjects(&report).into_iter().map(|(subject, _)| subject).collect();
        carry_on(histograms.plot(file, named.map_or_else(all, |subject| vec![subject]), clock));
    }
    checks.conclude(run.conclude(&report), &report)
}

/// The row that the user calls `wanted`: by either of its names, or by its number.
fn find<T: Timed>(report: &T::Report, wanted: &str) -> Result<Subject> {
    let subjects = T::subjects(report);
    let is_it = |((number, name), plain): &&(Subject, String)| {
        [name, plain, &number.to_string()]
            .iter()
            .any(|known| known.eq_ignore_ascii_case(wanted.trim()))
    };
    let Some((subject, _)) = subjects.iter().find(is_it) else {
        let known: Vec<_> = subjects.iter().take(12).map(|((_, name), _)| &name[..]).collect();
        bail!("no {} called {wanted:?} ran; those that did: {}", T::NOUN, known.join(", "));
    };
    Ok(subject.clone())
}

/// Reads to the end. It prints each run with `--runs`, and counts it if there is a picture to draw.
fn read_runs<T: Timed>(args: &RunArgs, run: &mut Run<T::WithRuns>) -> Result<Histograms> {
    let (clock, format) = (run.target.settings.clock, args.table.format);
    let csv = Csv::of::<T::Record>().with_seconds("time", clock);
    if args.runs && format == TableFormat::Text {
        let times: String = T::TIMES.iter().map(|key| format!("  {key:>10}")).collect();
        print(|out| writeln!(out, "{:>12}{times}  name", "time"))?;
    } else if args.runs {
        format.print_header(&csv)?;
    }
    let write_run = |out: &mut Vec<u8>, run: &T::Record| {
        write!(out, "{}", units::moment(run.cell("time").number().map(|it| it as u64), clock))?;
        T::TIMES.iter().try_for_each(|key| {
            write!(out, "  {:>10}", units::span(run.cell(key).number(), clock))
        })?;
        writeln!(
            out,
            "  {}",
            printable(&format!("{}{}", run.name(), T::remark(run).unwrap_or_default()))
        )
    };
    let is_drawn = args.histogram.is_some() || args.plot.is_some();
    let mut histograms = Histograms::new(T::DRAWN);
    run.each_build(|run, labels| {
        run.stream(|analysis| {
            let count = |run: &T::Record| {
                if is_drawn {
                    let (number, times) = T::drawn(run);
                    histograms.add(number, times);
                }
            };
            let records = T::drain(analysis, labels).inspect(count).filter(|_| args.runs);
            format.print_records(&csv, records, write_run).and(MORE)
        })
    })?;
    Ok(histograms)
}
