//! `swodec instructions`: what ran, from instruction trace.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, ensure};
use swo_analysis::instructions::{Counts, Entry, Kind, Path, Report, Tracer};
use swo_analysis::profile::By;

use crate::args::{Limit, TableFormat, TraceArgs};
use crate::etm;
use crate::output::safe::printable;
use crate::output::{OutputFile, is_dash, json_line, note, print, print_and_clear, table, units};
use crate::run::MORE;
use crate::session::{Pace, Session};

#[derive(clap::Args)]
pub struct Args {
    /// What a row stands for, or how fine the steps of --path are [default: function; line for --path]
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<ByArg>,
    /// Print the flow in place of the table: calls, returns, exceptions and lines
    #[arg(long)]
    path: bool,
    /// Also write function, line and branch coverage for genhtml; - is stdout, in place of the table
    #[arg(long, value_name = "OUT")]
    lcov: Option<PathBuf>,
    /// How to print the table or the flow
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    limit: Limit,
    #[command(flatten)]
    trace_args: TraceArgs,
}

#[derive(Clone, Copy, clap::ValueEnum)]
enum ByArg {
    Function,
    Line,
    File,
    Address,
}

impl Args {
    fn by(&self) -> By {
        match self.by {
            Some(ByArg::Function) => By::Function,
            Some(ByArg::Line) => By::Line,
            Some(ByArg::File) => By::File,
            Some(ByArg::Address) => By::Address,
            None if self.path => By::Line,
            None => By::Function,
        }
    }
}

pub fn run(args: Args) -> Result<()> {
    let mut session = Session::new(&args.trace_args)?;
    session.reads_only_etm = true;
    let symbols = etm::symbols(&session)?;
    let needs_lines = args.lcov.is_some() || !args.path && matches!(args.by(), By::Line | By::File);
    ensure!(
        !needs_lines || symbols.has_lines(),
        "the ELF file has no line information; build with -g"
    );
    let labels = session.labels();
    let mut inputs = session.inputs(None);
    if args.path || args.format != TableFormat::Text {
        inputs.claim_stdout()?;
    }
    let lcov_file = OutputFile::create_if_named(&args.lcov, &mut inputs)?;
    let counts = Counts::new(symbols);
    let (counts, end) = if args.path {
        let observers = (counts, Path::new(symbols, &labels, args.by()));
        let mut run = session.start(Tracer::new(symbols, observers), Pace::Streaming, inputs)?;
        let mut story = Story::new(args.format);
        run.stream(|tracer, _| story.print(tracer.observer.1.drain()).and(MORE))?;
        let ((counts, _), end) = etm::end(run)?;
        (counts, end)
    } else {
        let mut run = session.start(Tracer::new(symbols, counts), Pace::Summary, inputs)?;
        run.read_all()?;
        etm::end(run)?
    };

    if let Some(mut file) = lcov_file {
        let coverage = counts.coverage();
        file.write(|out| coverage.write_lcov(out))?;
        file.commit()?;
        let (run, all) = coverage.lines();
        note(format_args!("{run} of {all} lines with code ran while they were traced"));
    }
    if !args.path && !args.lcov.as_deref().is_some_and(is_dash) {
        let report = counts.report(end.totals, &labels, args.by());
        print(|out| write_report(out, &report, &args))?;
    }
    end.conclude()
}

fn write_report(out: &mut dyn Write, report: &Report, args: &Args) -> io::Result<()> {
    match args.format {
        TableFormat::Json => return json_line(out, report),
        TableFormat::Csv => {
            return table::Csv::new(&["name", "executed", "skipped", "share"])
                .write(out, report.rows.iter());
        }
        TableFormat::Text => {}
    }
    let rows = report.rows.iter().take(args.limit.rows()).map(|row| {
        vec![
            units::percent(Some(row.share)),
            row.executed.to_string(),
            row.skipped.to_string(),
            row.name.clone(),
        ]
    });
    table::text(out, &["share", "executed", "skipped", "name"], rows)?;
    table::write_hidden(out, report.rows.len(), args.limit.rows())?;
    let instructions = units::count(report.totals.instructions, "instruction");
    let exceptions =
        units::count(report.exceptions.iter().map(|taken| taken.count).sum(), "exception");
    writeln!(out, "\n{instructions}, {exceptions}.")
}

/// Prints the flow as it comes.
struct Story {
    format: TableFormat,
    csv: table::Csv,
    out: Vec<u8>,
}

impl Story {
    fn new(format: TableFormat) -> Self {
        let csv = table::Csv::new(&["kind", "name", "address", "depth", "count"]);
        let mut out = Vec::new();
        if format == TableFormat::Csv {
            _ = csv.write_header(&mut out);
        }
        Self { format, csv, out }
    }

    fn print(&mut self, mut entries: impl Iterator<Item = Entry>) -> Result<()> {
        match self.format {
            TableFormat::Text => {
                entries.try_for_each(|entry| write_entry(&mut self.out, &entry))?
            }
            TableFormat::Json => entries.try_for_each(|entry| json_line(&mut self.out, &entry))?,
            TableFormat::Csv => self.csv.write_rows(&mut self.out, entries)?,
        }
        print_and_clear(&mut self.out)
    }
}

fn write_entry(out: &mut Vec<u8>, entry: &Entry) -> io::Result<()> {
    let (before, after) = match entry.kind {
        Kind::Start => ("start in ", ""),
        Kind::Call => ("call ", ""),
        Kind::Jump => ("jump to ", ""),
        Kind::Return => ("return to ", ""),
        Kind::Enter => ("enter ", ""),
        Kind::Exit => ("exit to ", ""),
        Kind::Skipped => ("", " (skipped)"),
        Kind::Unplaced => ("instructions that cannot be placed: ", ""),
        Kind::Gap => ("gap: ", ""),
        Kind::Mismatch => ("the trace does not fit the code of ", ""),
        Kind::End => ("the trace ends in ", ""),
        _ => ("", ""),
    };
    let address = entry.address.map_or(String::new(), |address| format!("{address:#010x}"));
    let indentation = table::indentation(entry.depth.into());
    let count = entry.count.map_or(String::new(), |count| count.to_string());
    writeln!(out, "{address:10}  {indentation}{before}{}{count}{after}", printable(&entry.name))
}
