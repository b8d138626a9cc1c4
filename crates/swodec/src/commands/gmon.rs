//! `swodec gmon inspect` and `swodec gmon merge`.

use std::io::{self, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use gmon::{File, Profile};
use swo_analysis::files::read_at_most;
use swo_analysis::job::Job;
use swo_analysis::profile::{By, GmonReport, LARGEST_GMON_MIB, Report, gmon_labels, several_rates};

use crate::args::{Limit, TableFormat, job_error};
use crate::output::profile::{write_arcs, write_csv, write_gmon, write_table};
use crate::output::{
    self, Inputs, Kind, OutputFile, hints, is_dash, json_line, note, open_input, print, units,
};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Say what a gmon.out holds, and why it may look empty
    #[command(after_help = "Example:\n  swodec gmon inspect --elf app.elf gmon.out")]
    Inspect(Inspect),
    /// Add gmon files up, address by address
    #[command(after_help = "Example:\n  swodec gmon merge -o all.out monday.out tuesday.out")]
    Merge(Merge),
}

#[derive(clap::Args)]
pub struct Inspect {
    /// A gmon.out, or a hex dump of one; - for stdin
    file: PathBuf,
    /// The program, for function names
    #[arg(long, value_name = "FILE")]
    elf: Vec<PathBuf>,
    /// Use the names of --elf even if it does not seem to be the profiled program
    #[arg(long)]
    trust_elf: bool,
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    limit: Limit,
}

#[derive(clap::Args)]
pub struct Merge {
    /// The files to add up
    #[arg(required = true, value_name = "FILE")]
    files: Vec<PathBuf>,
    /// The file to write
    #[arg(short, long, value_name = "OUT")]
    output: PathBuf,
    /// If rates differ, scale all counts to the highest instead of refusing
    #[arg(long)]
    rescale: bool,
    /// Let OUT replace a file of another kind
    #[arg(long)]
    force: bool,
}

pub fn run(command: Command) -> Result<()> {
    match command {
        Command::Inspect(args) => inspect(&args),
        Command::Merge(args) => merge(&args),
    }
}

fn with_file<T>(path: &Path, work: impl FnOnce(&File<'_>) -> Result<T>) -> Result<T> {
    let read = || {
        let bytes = read_at_most(open_input(path)?, LARGEST_GMON_MIB, "is it a gmon file?")?;
        anyhow::Ok(swo_capture::read_saved(bytes, (LARGEST_GMON_MIB << 20) as usize)?)
    };
    let place = || path.display().to_string();
    let bytes = read().with_context(place)?;
    work(&File::parse(&bytes).with_context(place)?)
}

fn merge(args: &Merge) -> Result<()> {
    let is_stdin = args.files.iter().any(|path| is_dash(path));
    let mut inputs = Inputs::new(args.files.iter().map(PathBuf::as_path), is_stdin, args.force);
    let output = OutputFile::create(&args.output, Kind::Gmon, &mut inputs)?;
    let mut sum: Option<Profile> = None;
    for path in &args.files {
        let mut profile = with_file(path, |file| {
            several_rates(file, &path.display().to_string()).into_iter().for_each(note);
            if file.missing.is_some() {
                note(format_args!("{} is truncated; only what is there is merged", path.display()));
            }
            Ok(file.profile())
        })?;
        let Some(sum) = &mut sum else {
            sum = Some(profile);
            continue;
        };
        let added = match sum.merge(&profile) {
            Err(gmon::Error::RatesDiffer(a, b)) if args.rescale => {
                let rescaled = sum.rescale(a.max(b)).and_then(|()| profile.rescale(a.max(b)));
                rescaled.and_then(|()| sum.merge(&profile))
            }
            other => other,
        };
        let hint = if matches!(added, Err(gmon::Error::RatesDiffer(..))) {
            " without --rescale"
        } else {
            ""
        };
        added.with_context(|| format!("cannot merge {}{hint}", path.display()))?;
    }
    write_gmon(&sum.unwrap_or_default(), output)
}

fn inspect(args: &Inspect) -> Result<()> {
    let mut job = Job::default();
    job.elf.clone_from(&args.elf);
    // A gmon file may be that of any processor, so the job's caveats do not apply.
    let target = job.resolve().map_err(job_error)?;
    with_file(&args.file, |file| {
        let labels = gmon_labels(file, target.labels(), args.trust_elf);
        let symbols = labels.symbols;
        let flat = Report::of_gmon(file, By::Function, symbols);
        let mut report = GmonReport::new(file, &flat, symbols);
        report.about.add(labels.misfit().cloned());
        report.about.caveats.iter().map(hints::caveat).for_each(note);
        print(|out| match args.format {
            TableFormat::Json => json_line(out, &report),
            TableFormat::Csv => write_csv(out, &flat),
            TableFormat::Text => write_text(out, file, &report, &flat, args.limit.rows()),
        })
    })
}

fn write_text(
    out: &mut dyn Write,
    file: &File<'_>,
    report: &GmonReport,
    flat: &Report,
    limit: usize,
) -> io::Result<()> {
    let order = if report.big_endian { "big" } else { "little" };
    writeln!(out, "format    {}, {}-bit, {order}-endian", file.layout, report.address_bits)?;
    if let Some((low, high)) = report.low.zip(report.high) {
        let histograms = units::count(report.histograms as u64, "histogram");
        writeln!(out, "range     {low:#010x} to {high:#010x}, in {histograms}")?;
    }
    if let Some(size) = report.bin_size {
        writeln!(out, "bin size  {} bytes", (size * 1e3).round() / 1e3)?;
    }
    let rate =
        report.rate.map_or("not stated".into(), |rate| format!("{rate} Hz, as the file states"));
    writeln!(out, "rate      {rate}")?;
    let bins = units::count(file.bins().count() as u64, "bin");
    let part = if file.missing.is_some() { " of the part that is here" } else { "" };
    writeln!(out, "samples   {}, in {bins}{part}\narcs      {}", report.samples, report.arcs)?;
    if report.samples > 0 {
        writeln!(out)?;
        write_table(out, flat, None, limit)?;
    }
    if !report.calls.is_empty() {
        writeln!(out)?;
        write_arcs(out, &report.calls, limit)?;
    }
    output::findings(out, report.findings.iter().map(|f| (&f.code[..], f.message.clone())))
}
