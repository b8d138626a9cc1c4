//! `swodec exceptions`: counts and times of handlers.

mod histograms;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::exceptions::{Exceptions, Report, Row, RunRecord, Runs};
use swo_analysis::job::{Takeover, Target, Trace};
use swo_analysis::table::Tabular;

use self::histograms::Histograms;
use crate::args::{BudgetArgs, TableArgs, TableFormat};
use crate::checks::Checks;
use crate::failure::usage;
use crate::output::safe::printable;
use crate::output::table::{self, Csv};
use crate::output::{Kind, OutputFile, carry_on, is_dash, print, units};
use crate::run::{MORE, Run};
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    /// Print every run as it ends, in place of the table
    #[arg(long, conflicts_with = "histogram")]
    runs: bool,
    /// Also draw this handler's durations and periods: its name or number
    #[arg(long, value_name = "NAME")]
    histogram: Option<String>,
    /// Draw those as SVG, or without --histogram those of the busiest handlers
    #[arg(long, value_name = "OUT.svg")]
    plot: Option<PathBuf>,
    #[command(flatten)]
    budget: BudgetArgs,
    #[command(flatten)]
    table: TableArgs,
}

pub fn run(args: Args) -> Result<()> {
    let (target, mut source) = prepare(
        &args.table.trace_args,
        &args.table.trace_args.job(&[Trace::Exc, Trace::Timestamps])?,
    )?;
    let clock = target.settings.clock;
    let checks =
        Checks::new("exceptions", &args.budget, (Row::COLUMNS, clock), &mut source.inputs)?;
    let is_text = args.table.format == TableFormat::Text;
    if args.histogram.is_some() && !is_text && args.plot.is_none() {
        return Err(usage("--histogram draws text; for the numbers behind it, give --runs"));
    }
    if args.runs || !is_text {
        source.inputs.claim_stdout()?;
    }
    let svg = OutputFile::create_if_named(&args.plot, Kind::Svg, &mut source.inputs)?;
    let print_table = |report: &Report| {
        args.table.format.print_report(report, |out| write_table(out, &args.table, &target, report))
    };

    // The plain table is much faster without the single runs.
    if !args.runs && args.histogram.is_none() && svg.is_none() {
        let run = source.read(Exceptions::new)?;
        let target = run.target.clone();
        let labels = target.labels();
        let report = checks.judge(run.engine.analysis.report(&run.engine.span(), &labels), &labels);
        print_table(&report)?;
        return checks.conclude(run.conclude(&report), &report);
    }

    source.options.streaming = args.runs;
    if args.runs {
        source.takeover = Takeover::AtOnce;
    }
    let mut run = source.open((Exceptions::new(), Runs::new()))?;
    let histograms = read_runs(&args, &mut run)?;
    let latest = run.target.clone();
    let labels = latest.labels();
    let report = checks.judge(run.engine.analysis.0.report(&run.engine.span(), &labels), &labels);
    let named = args.histogram.as_ref().map(|name| histograms::find(&report, name)).transpose()?;
    if !args.runs && !args.plot.as_deref().is_some_and(is_dash) {
        print_table(&report)?;
        if let Some(row) = named.filter(|_| is_text) {
            print(|out| histograms.write(out, row, clock))?;
        }
    }
    if let Some(file) = svg {
        let rows = named.map_or_else(|| report.gravest_first(), |row| vec![row]);
        carry_on(histograms.plot(file, rows, clock));
    }
    checks.conclude(run.conclude(&report), &report)
}

/// Faults stand above the table and the worst moments below it.
fn write_table(
    out: &mut dyn Write,
    args: &TableArgs,
    target: &Target,
    report: &Report,
) -> io::Result<()> {
    let clock = report.about.clock;
    report.faults().try_for_each(|fault| writeln!(out, "{fault}; `swodec doctor` says more.\n"))?;
    table::write_first(
        out,
        Row::COLUMNS,
        (report.gravest_first().into_iter(), args.limit.rows()),
        |row, column| match column.key {
            "name" => row.name_in_full(),
            _ => table::figure(row, column, clock),
        },
    )?;
    let Report { untimed, delayed, .. } = report;
    let runs = units::count(report.runs(), "run");
    let hint = units::cycles_hint(clock);
    writeln!(out, "\n{runs}: {untimed} not timed, {delayed} on delayed timestamps.{hint}")?;
    for moment in report.worst_moments() {
        let command = args.trace_args.events_command(moment.window, &target.settings);
        writeln!(out, "\n{}\n  {}", printable(&moment.message), printable(&command))?;
    }
    Ok(())
}

/// Reads to the end. It prints each run with `--runs`, and counts it if there is a picture to draw.
fn read_runs(args: &Args, run: &mut Run<(Exceptions, Runs)>) -> Result<Histograms> {
    let clock = run.target.settings.clock;
    let csv = Csv::of::<RunRecord>().with_seconds("time", clock);
    let format = args.table.format;
    if args.runs && format == TableFormat::Text {
        print(|out| {
            writeln!(out, "{:>12}  {:>10}  {:>10}  {:>10}  name", "time", "total", "self", "period")
        })?;
    } else if args.runs {
        format.print_header(&csv)?;
    }
    let is_drawn = args.histogram.is_some() || args.plot.is_some();
    let mut histograms = Histograms::default();
    run.each_build(|run, labels| {
        run.stream(|(_, runs)| {
            let count = |record: &RunRecord| {
                if is_drawn {
                    histograms.add(record)
                }
            };
            let records = runs.drain(labels).inspect(count).filter(|_| args.runs);
            format.print_records(&csv, records, |out, run| write_run(out, run, clock)).and(MORE)
        })
    })?;
    Ok(histograms)
}

fn write_run(out: &mut dyn Write, run: &RunRecord, clock: Option<u64>) -> io::Result<()> {
    let time = units::moment(run.time, clock);
    let [total, own, period] =
        [run.total, run.own, run.period].map(|c| units::span(c.map(|c| c as f64), clock));
    let behind = run.behind.as_ref().map_or(String::new(), |name| format!(", behind {name}"));
    let names = run.name.clone() + &behind;
    writeln!(out, "{time}  {total:>10}  {own:>10}  {period:>10}  {}", printable(&names))
}
