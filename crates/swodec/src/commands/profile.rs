//! `swodec profile`: where the time goes.

use std::io::{self, Write};
use std::ops::Range;
use std::path::PathBuf;

use anyhow::{Result, bail};
use clap::ValueEnum;
use serde::Serialize;
use swo_analysis::profile::{By, MOST_ADDRESSES, Name, Profile, Report, Row, Stack};
use swo_analysis::symbols::Symbols;

use super::gmon::write_gmon;
use crate::args::{TraceArgs, numbers};
use crate::exit::usage;
use crate::output::{OutputFile, json_line, note, print, safe, table, units};
use crate::session::{Pace, Session};

/// Stacks beyond these are narrower than a tenth of a pixel.
const MOST_FLAMES: usize = 12_000;

#[derive(clap::Args)]
pub struct Args {
    /// What a row stands for [default: function, or address without --elf]
    #[arg(long, value_enum, ignore_case = true)]
    by: Option<ByArg>,
    /// How to print the profile
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    #[command(flatten)]
    limit: Limit,
    /// Also write a gmon.out for gprof
    #[arg(long, value_name = "OUT")]
    gmon: Option<PathBuf>,
    /// Also write a flame graph
    #[arg(long, value_name = "OUT.svg")]
    flamegraph: Option<PathBuf>,
    /// Count only these addresses, up to but not including END
    #[arg(long, value_name = "START:END", value_parser = numbers::range)]
    range: Option<Range<u64>>,
    /// Samples a second [default: --clock over --interval, or over the measured interval]
    #[arg(long, value_name = "HZ", value_parser = numbers::rate)]
    rate: Option<f64>,
    /// Poll DWT_PCSR through the probe, for cores without SWO
    #[arg(long, requires = "probe", conflicts_with_all = ["trace", "watch", "interval"])]
    pcsr: bool,
    #[command(flatten)]
    trace_args: TraceArgs,
}

#[derive(clap::Args)]
pub struct Limit {
    /// The most rows in a text table; 0 for all
    #[arg(long, value_name = "N", default_value = "50")]
    limit: usize,
}

impl Limit {
    pub fn rows(&self) -> usize {
        if self.limit == 0 { usize::MAX } else { self.limit }
    }
}

#[derive(Clone, Copy, ValueEnum)]
enum ByArg {
    Function,
    Line,
    File,
    Address,
}

#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
enum Format {
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
    Folded,
}

#[derive(Serialize)]
struct Document<'a> {
    rate: Option<f64>,
    overflows: u64,
    #[serde(flatten)]
    report: &'a Report,
}

fn grouping(by: Option<ByArg>, symbols: Option<&Symbols>) -> Result<By> {
    Ok(match (by, symbols) {
        (Some(ByArg::Address), _) | (None | Some(ByArg::Function), None) => By::Address,
        (None | Some(ByArg::Function), _) => By::Function,
        (_, None) => return Err(usage("--by line and --by file need --elf")),
        (_, Some(symbols)) if !symbols.has_lines() => {
            bail!("the ELF file has no readable debug information; build it with -g for lines")
        }
        (Some(ByArg::Line), _) => By::Line,
        (Some(ByArg::File), _) => By::File,
    })
}

pub fn run(args: Args) -> Result<()> {
    let mut session = Session::new(&args.trace_args)?;
    session.pcsr = args.pcsr;
    let (symbols, settings) = (session.symbols.as_ref(), session.settings);
    let by = grouping(args.by, symbols)?;
    if session.interval.is_some() && settings.clock.is_none() && args.rate.is_none() {
        return Err(usage("--interval gives a rate only with --clock"));
    }
    let mut inputs = session.inputs(None);
    let mut create = |path: &Option<PathBuf>| {
        path.as_deref().map(|path| OutputFile::create(path, &mut inputs)).transpose()
    };
    let (gmon_file, svg_file) = (create(&args.gmon)?, create(&args.flamegraph)?);
    let profile = Profile::new(settings).within(args.range.unwrap_or(0..u64::MAX));
    let mut run = session.start(profile, Pace::Summary, inputs)?;
    run.read_all()?;

    let (profile, overflows) = (&run.pipeline.consumer, run.pipeline.integrity().overflows);
    let stated =
        settings.clock.zip(session.interval).map(|(hz, cycles)| hz as f64 / f64::from(cycles));
    let elapsed = run.summary().elapsed.filter(|_| args.pcsr && profile.samples() > 0);
    let polled = elapsed.map(|elapsed| profile.samples() as f64 / elapsed.as_secs_f64());
    let rate = args.rate.or(stated).or(polled).or(profile.measured_rate());
    if let Some(file) = gmon_file {
        write_gmon(&profile.to_gmon(symbols, rate), file)?;
    }
    if let Some(file) = svg_file {
        write_flame_graph(profile.stacks(symbols), file)?;
    }
    if args.format == Format::Folded {
        print(|out| {
            profile.stacks(symbols).try_for_each(|stack| writeln!(out, "{}", folded(&stack)))
        })?;
    }
    let report = profile.report(by, symbols);
    print(|out| match args.format {
        Format::Text => write_table(out, &report, rate, symbols, args.limit.rows()),
        Format::Json => json_line(out, &Document { rate, overflows, report: &report }),
        Format::Csv => write_csv(out, &report, rate),
        Format::Folded => Ok(()),
    })?;
    warn(&report, overflows, args.gmon.is_some());
    run.conclude()
}

fn warn(report: &Report, overflows: u64, wrote_gmon: bool) {
    let samples = |number| units::count(number, "sample");
    if report.samples == 0 {
        note("no PC samples; enable PCSAMPLENA in DWT_CTRL, as --trace pc does");
    } else if overflows * 100 > report.samples {
        note(
            "this profile is unreliable: the target dropped samples in its busiest code; raise --interval or the baud rate",
        );
    }
    if report.halted > 0 {
        note(format_args!("the core was halted for {} (0xffffffff)", samples(report.halted)));
    }
    if report.unlisted > 0 {
        let unlisted = samples(report.unlisted);
        note(format_args!(
            "the limit of {MOST_ADDRESSES} distinct addresses was met; {unlisted} count as outside"
        ));
    }
    let unnamed =
        report.outside - report.halted - report.unlisted - report.out_of_range - report.prohibited;
    if 2 * unnamed > report.samples - report.sleep {
        note(
            "most samples are in no function of the ELF file; is it the build that is on the chip?",
        );
    } else if wrote_gmon && unnamed > 0 {
        note(format_args!("the gmon file leaves out {} in no function", samples(unnamed)));
    }
}

/// The samples that no row holds, as rows.
fn other_rows(report: &Report) -> impl Iterator<Item = (String, u64)> + Clone {
    let rows =
        [("[sleep]", report.sleep), ("[outside]", report.outside), ("[suspect]", report.suspect)];
    rows.into_iter()
        .filter(|&(_, samples)| samples > 0)
        .map(|(name, samples)| (name.into(), samples))
}

/// A row's name, and for an address also where that is.
fn describe(row: &Row, symbols: Option<&Symbols>) -> String {
    let (Name::Address(address), Some(symbols)) = (&row.name, symbols) else {
        return row.name.to_string();
    };
    let function = symbols.function(*address).map_or("", |function| function.name());
    let line =
        symbols.line(*address).map_or(String::new(), |(file, line)| format!("  {file}:{line}"));
    format!("{}  {function}{line}", row.name)
}

pub fn write_table(
    out: &mut dyn Write,
    report: &Report,
    rate: Option<f64>,
    symbols: Option<&Symbols>,
    limit: usize,
) -> io::Result<()> {
    let (shown, hidden) = report.rows.split_at(limit.min(report.rows.len()));
    let more = format!("[{} more; --limit 0 shows all]", hidden.len());
    let more = (!hidden.is_empty()).then(|| (more, hidden.iter().map(|row| row.samples).sum()));
    let rows = shown.iter().map(|row| (describe(row, symbols), row.samples));
    let rows = rows.chain(more).chain(other_rows(report)).map(|(name, samples)| {
        let share = units::percent(units::share(Some(samples), Some(report.samples)));
        let seconds = rate.map(|rate| format!("{:.6}", samples as f64 / rate));
        [share, samples.to_string()].into_iter().chain(seconds).chain([name]).collect()
    });
    let headings = ["share", "samples", "seconds", "name"];
    let headings: Vec<_> =
        headings.into_iter().filter(|&h| h != "seconds" || rate.is_some()).collect();
    table::text(out, &headings, rows)?;
    let at = rate.map_or(", rate unknown".into(), |rate| {
        format!(
            " at {} Hz, {}",
            (rate * 1e3).round() / 1e3,
            units::seconds(report.samples as f64 / rate)
        )
    });
    writeln!(out, "\n{}{at}", units::count(report.samples, "sample"))
}

pub fn write_csv(out: &mut dyn Write, report: &Report, rate: Option<f64>) -> io::Result<()> {
    let rows = report.rows.iter().map(|row| (row.name.to_string(), row.samples));
    let rows = rows.chain(other_rows(report)).map(|(name, samples)| {
        let share = units::share(Some(samples), Some(report.samples));
        let seconds = rate.map(|rate| samples as f64 / rate);
        serde_json::json!({ "name": name, "samples": samples, "share": share, "seconds": seconds })
    });
    table::csv(out, &["name", "samples", "share", "seconds"], rows)
}

fn folded(stack: &Stack) -> String {
    let frames = stack.frames.iter().map(|frame| safe::printable(frame).replace(';', ","));
    format!("{} {}", frames.collect::<Vec<_>>().join(";"), stack.samples)
}

fn write_flame_graph(stacks: impl Iterator<Item = Stack>, mut file: OutputFile) -> Result<()> {
    let (mut lines, mut slivers) = (Vec::new(), 0);
    for stack in stacks {
        let is_summary = stack.frames.iter().all(|frame| frame.starts_with('['));
        if lines.len() < MOST_FLAMES || is_summary {
            lines.push(folded(&stack));
        } else {
            slivers += stack.samples;
        }
    }
    lines.extend((slivers > 0).then(|| format!("[too narrow to draw] {slivers}")));
    if lines.is_empty() {
        note("no flame graph was written, as there is nothing to draw");
        return Ok(());
    }
    let mut options = inferno::flamegraph::Options::default();
    (options.title, options.deterministic) = ("PC samples".into(), true);
    file.write(|out| {
        inferno::flamegraph::from_lines(&mut options, lines.iter().map(|l| &l[..]), out)
    })?;
    file.commit()
}
