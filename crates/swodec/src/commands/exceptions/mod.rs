//! `swodec exceptions`: counts and times of handlers.

mod histograms;
pub mod summary;

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::exceptions::{Exceptions, Report, RunRecord, Runs};
use swo_analysis::{Analysis, Settings, Span};

use self::histograms::Histograms;
use crate::args::{BudgetArgs, TableArgs, TableFormat};
use crate::exit::usage;
use crate::output::table::Csv;
use crate::output::units::{self, ENABLE_TIMESTAMPS, whole_span};
use crate::output::{
    OutputFile, is_dash, json_line, note, note_depth_limit, note_unreliable, print, safe,
};
use crate::run::{MORE, Run};
use crate::session::{Pace, Session};

const COLUMNS: [&str; 14] = [
    "number", "name", "count", "timed", "delayed", "total", "self", "min", "mean", "p99", "max",
    "period", "jitter", "share",
];
const RUN_COLUMNS: [&str; 7] = ["number", "name", "time", "total", "self", "period", "behind"];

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
    let session = Session::new(&args.table.trace_args)?;
    let settings = session.settings;
    let budget = args.budget.budget(settings.clock)?;
    let is_text = args.table.format == TableFormat::Text;
    if args.histogram.is_some() && !is_text && args.plot.is_none() {
        return Err(usage("--histogram draws text; for the numbers behind it, give --runs"));
    }
    let mut inputs = session.inputs(None);
    if args.runs || !is_text {
        inputs.claim_stdout()?;
    }
    let svg = args.plot.as_deref().map(|path| OutputFile::create(path, &mut inputs)).transpose()?;
    let labels = session.labels();

    // The plain table is much faster without the single runs.
    if !args.runs && args.histogram.is_none() && svg.is_none() {
        let mut run = session.start(Exceptions::new(), Pace::Summary, inputs)?;
        run.read_all()?;
        let report = run.engine.analysis.report(&run.engine.span(), &labels);
        print_table(&args, &session, &report)?;
        let span = conclude(run, &report)?;
        return budget.enforce(report.rows.iter(), span.has_gaps());
    }

    let pace = if args.runs { Pace::Streaming } else { Pace::Summary };
    let mut run = session.start((Exceptions::new(), Runs::new()), pace, inputs)?;
    let histograms = read_runs(&args, &session, &mut run)?;
    let report = run.engine.analysis.0.report(&run.engine.span(), &labels);
    let named = args.histogram.as_ref().map(|name| histograms::find(&report, name)).transpose()?;
    if !args.runs && !args.plot.as_deref().is_some_and(is_dash) {
        print_table(&args, &session, &report)?;
        if let Some(row) = named.filter(|_| is_text) {
            print(|out| histograms.write(out, row, &settings))?;
        }
    }
    if let Some(file) = svg {
        let rows = named.map_or_else(|| summary::gravest_first(&report), |row| vec![row]);
        histograms.plot(file, rows, &settings)?;
    }
    let span = conclude(run, &report)?;
    budget.enforce(report.rows.iter(), span.has_gaps())
}

fn print_table(args: &Args, session: &Session<'_>, report: &Report) -> Result<()> {
    let settings = &session.settings;
    print(|out| match args.table.format {
        TableFormat::Json => json_line(out, report),
        TableFormat::Csv => {
            Csv::new(&COLUMNS).with_seconds("self", settings).write(out, report.rows.iter())
        }
        TableFormat::Text => {
            summary::write(out, report, &session.labels(), settings, &args.table.trace_args)
        }
    })
}

/// Reads to the end. It prints each run with `--runs`, and counts it if there is a picture to draw.
fn read_runs(
    args: &Args,
    session: &Session<'_>,
    run: &mut Run<(Exceptions, Runs)>,
) -> Result<Histograms> {
    let settings = &session.settings;
    let labels = session.labels();
    let csv = Csv::new(&RUN_COLUMNS).with_seconds("time", settings);
    let format = args.runs.then_some(args.table.format);
    print(|out| match format {
        Some(TableFormat::Csv) => csv.write_header(out),
        Some(TableFormat::Text) => {
            writeln!(out, "{:>12}  {:>10}  {:>10}  {:>10}  name", "time", "total", "self", "period")
        }
        _ => Ok(()),
    })?;
    let is_drawn = args.histogram.is_some() || args.plot.is_some();
    let mut histograms = Histograms::default();
    run.stream(|(_, runs), _| {
        let records: Vec<RunRecord> = runs.drain(&labels).collect();
        records.iter().filter(|_| is_drawn).for_each(|record| histograms.add(record));
        print(|out| match format {
            Some(TableFormat::Csv) => csv.write_rows(out, records.iter()),
            Some(TableFormat::Json) => records.iter().try_for_each(|record| json_line(out, record)),
            Some(TableFormat::Text) => records.iter().try_for_each(|r| write_run(out, r, settings)),
            None => Ok(()),
        })?;
        MORE
    })?;
    Ok(histograms)
}

fn write_run(out: &mut dyn Write, run: &RunRecord, settings: &Settings) -> io::Result<()> {
    let time = units::moment(run.time, settings);
    let [total, own, period] = [run.total, run.own, run.period].map(|c| whole_span(c, settings));
    let behind = run.behind.as_ref().map_or(String::new(), |name| format!(", behind {name}"));
    let names = run.name.clone() + &behind;
    writeln!(out, "{time}  {total:>10}  {own:>10}  {period:>10}  {}", safe::printable(&names))
}

/// Says what the reader should know of `report`, and returns the span that it covers.
fn conclude(run: Run<impl Analysis>, report: &Report) -> Result<Span> {
    let span = run.engine.span();
    if report.rows.is_empty() {
        note(match span.settings.window {
            Some(_) => "no exception was entered in the window",
            None => "no exception was entered; enable EXCTRCENA in DWT_CTRL, as --trace exc does",
        });
        return run.conclude().and(Ok(span));
    }
    if report.cycles.is_none() {
        note(format_args!("exceptions are counted but not timed; {ENABLE_TIMESTAMPS}"));
    }
    if report.short_timestamps {
        note(format_args!(
            "this chip loses a cycle at each timestamp, so times are short and most of the jitter \
             is not the chip's; give --timestamp-bias {}",
            span.settings.timestamp_bias.saturating_add(1)
        ));
    }
    note_unreliable(report.reliable, "this table", &span);
    note_depth_limit(report.too_deep);
    run.conclude().and(Ok(span))
}
