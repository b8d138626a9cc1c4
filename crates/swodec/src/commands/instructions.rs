//! `swodec instructions`: what ran, from instruction trace.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::{Result, anyhow, ensure};
use swo_analysis::Labels;
use swo_analysis::instructions::{
    Counts, Entry, Fault, Kind, Last, Observer, Path, Report, Row, Tracer, why_untraced,
};
use swo_analysis::job::{Target, Trace};
use swo_analysis::profile::By;
use swo_analysis::symbols::Symbols;
use swo_analysis::table::Tabular;

use crate::args::{BY, Limit, TableFormat, TraceArgs, one_of};
use crate::failure::usage;
use crate::output::safe::printable;
use crate::output::{
    self, OutputFile, carry_on, hints, is_dash, json_line, note, print, table, units,
};
use crate::run::{MORE, Run};
use crate::source::prepare;

#[derive(clap::Args)]
pub struct Args {
    /// What a row stands for, or how fine the steps of --path are [default: function; line for --path]
    #[arg(long, value_parser = one_of(&BY[..4]), ignore_case = true)]
    by: Option<By>,
    /// Print the flow in place of the table: calls, returns, exceptions and lines
    #[arg(long)]
    path: bool,
    /// Print the last N steps before the first fault, or before the end, and how that fault came about
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u32).range(1..=100_000))]
    last: Option<u32>,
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

impl Args {
    fn by(&self) -> By {
        self.by.unwrap_or(if self.has_table() { By::Function } else { By::Line })
    }

    fn has_table(&self) -> bool {
        !self.path && self.last.is_none()
    }
}

/// The program to follow instruction trace through.
pub fn program(target: &Target) -> Result<&Symbols> {
    if target.settings.window.is_some() {
        return Err(usage("instruction trace has no times, so --from and --to cannot be used"));
    }
    let missing =
        || usage("instruction trace needs --elf: it says only which way each branch went");
    target.symbols.as_ref().ok_or_else(missing)
}

/// Fails if a run that is over had no instruction trace to follow.
pub fn check_traced<A>(run: &mut Run<A>) -> Result<()> {
    let Some(reason) = why_untraced(run.capture.summary().etm) else { return Ok(()) };
    Err(run.failure.take().map_or_else(|| anyhow!(hints::caveat(&reason)), Into::into))
}

pub fn run(args: Args) -> Result<()> {
    let (target, mut source) = prepare(&args.trace_args, &args.trace_args.job(&[Trace::Etm])?)?;
    source.choose_etm();
    let symbols = program(&target)?;
    let needs_lines =
        args.lcov.is_some() || args.has_table() && matches!(args.by(), By::Line | By::File);
    ensure!(
        !needs_lines || symbols.has_lines(),
        "the ELF file has no line information; build with -g"
    );
    let labels = target.labels();
    if !args.has_table() || args.format != TableFormat::Text {
        source.inputs.claim_stdout()?;
    }
    let lcov_file =
        OutputFile::create_if_named(&args.lcov, output::Kind::Lcov, &mut source.inputs)?;
    if args.has_table() {
        let run = source.read(|| Tracer::new(symbols, Counts::new(symbols)))?;
        return finish(&args, &target, run, lcov_file, |counts| counts);
    }
    let path = || Path::new(symbols, &labels, args.by());
    let csv = table::Csv::of::<Entry>();
    if let Some(count) = args.last {
        let observers = || (Counts::new(symbols), Last::new(path(), count as usize));
        let mut run = source.read(|| Tracer::new(symbols, observers()))?;
        check_traced(&mut run)?;
        let ((counts, last), followed) =
            (&run.engine.analysis.observer, run.engine.analysis.totals());
        let entries = last.entries().cloned().map(naming(&followed.labels(&labels)));
        args.format.print_header(&csv)?;
        args.format.print_records(&csv, entries, write_entry)?;
        match counts.report(followed, &labels, By::Function).fault {
            Some(fault) if args.format == TableFormat::Text => {
                print(|out| write_fault(out, &fault))?
            }
            Some(_) => {}
            None => note("the trace has no fault, so these are its last steps"),
        }
        return finish(&args, &target, run, lcov_file, |(counts, _)| counts);
    }
    let mut run = source.follow(Tracer::new(symbols, (Counts::new(symbols), path())))?;
    args.format.print_header(&csv)?;
    run.stream(|tracer| {
        let name = naming(&tracer.totals().labels(&labels));
        let entries = tracer.observer.1.drain().map(name);
        args.format.print_records(&csv, entries, write_entry).and(MORE)
    })?;
    finish(&args, &target, run, lcov_file, |(counts, _)| counts)
}

/// An ELF file that does not fit names nothing.
fn naming(labels: &Labels<'_>) -> impl Fn(Entry) -> Entry + use<> {
    let is_unnamed = labels.symbols.is_none();
    move |mut entry| {
        if is_unnamed {
            entry.name.clear();
        }
        entry
    }
}

fn write_fault(out: &mut dyn Write, fault: &Fault) -> io::Result<()> {
    writeln!(out, "\n{}", printable(&fault.message))?;
    writeln!(
        out,
        "The stack, as far as the trace shows it: {}",
        printable(&fault.stack.join(" > "))
    )
}

fn finish<'a, O: Observer>(
    args: &Args,
    target: &Target,
    mut run: Run<Tracer<'_, O>>,
    lcov_file: Option<OutputFile>,
    counts: fn(&O) -> &Counts<'a>,
) -> Result<()> {
    check_traced(&mut run)?;
    let tracer = &run.engine.analysis;
    let labels = tracer.totals().labels(&target.labels());
    let lacks_lines = lcov_file.is_some() && labels.symbols.is_none();
    let counts = counts(&tracer.observer);
    if let Some(file) = lcov_file.filter(|_| !lacks_lines) {
        carry_on(write_lcov(counts, file));
    }
    let mut about = tracer.totals().about(&labels);
    if args.has_table() && !args.lcov.as_deref().is_some_and(is_dash) {
        let report = counts.report(tracer.totals(), &labels, args.by());
        print(|out| write_report(out, &report, args))?;
        about = report.about;
    }
    run.conclude(&about)?;
    ensure!(
        !lacks_lines,
        "no coverage was written, as the lines would be those of another program"
    );
    Ok(())
}

fn write_lcov(counts: &Counts<'_>, mut file: OutputFile) -> Result<()> {
    let coverage = counts.coverage();
    let (run, all) = coverage.lines();
    file.spare_old_if(run == 0)?;
    file.write(|out| coverage.write_lcov(out))?;
    file.commit()?;
    note(format_args!("{run} of {all} lines with code ran while they were traced"));
    if counts.has_uncertain_ones() {
        note(
            "ETMv4 does not show whether an instruction in an IT block ran, so its line counts if it was reached",
        );
    }
    Ok(())
}

fn write_report(out: &mut dyn Write, report: &Report, args: &Args) -> io::Result<()> {
    match args.format {
        TableFormat::Json => return json_line(out, report),
        TableFormat::Csv => return table::Csv::of::<Row>().write(out, report.rows.iter()),
        TableFormat::Text => {}
    }
    let rows = report.rows.iter().take(args.limit.rows());
    table::write(out, Row::COLUMNS, rows, |row, column| table::figure(row, column, None))?;
    table::write_hidden(out, report.rows.len(), args.limit.rows())?;
    let instructions = units::count(report.totals.instructions, "instruction");
    let exceptions =
        units::count(report.exceptions.iter().map(|taken| taken.count).sum(), "exception");
    writeln!(out, "\n{instructions}, {exceptions}.")?;
    report.fault.iter().try_for_each(|fault| write_fault(out, fault))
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
        Kind::Lockup => ("the core locks up in ", ""),
        Kind::Mismatch => ("the trace does not fit the code of ", ""),
        Kind::End => ("the trace ends in ", ""),
        _ if entry.uncertain => ("", " (or skipped)"),
        _ => ("", ""),
    };
    let address = entry.address.map_or(String::new(), |address| format!("{address:#010x}"));
    let indentation = table::indentation(entry.depth.into());
    let count = entry.count.map_or(String::new(), |count| count.to_string());
    writeln!(out, "{address:10}  {indentation}{before}{}{count}{after}", printable(&entry.name))
}
