//! `swodec report`: every analysis in one pass, as a page, JSON or markdown.

mod flame;
mod page;
mod privacy;
mod sheet;
mod summary;

use std::io::{self, Write};
use std::ops::ControlFlow;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail};
use clap::builder::NonEmptyStringValueParser;
use swo_analysis::diff::{self, Baseline};
use swo_analysis::files::read_text;
use swo_analysis::health::Link;
use swo_analysis::job::{Takeover, Trace};
use swo_analysis::overview::{Checks, Overview, Report};
use swo_analysis::text::Endings;
use swo_analysis::{About, Window};

use self::privacy::Privacy;
use self::summary::Summary;
use crate::args::{BudgetArgs, CallPortArg, LabelArgs, TraceArgs};
use crate::checks::{Verdicts, wrong_check};
use crate::output::{self, Kind, OutputFile, hints, is_dash, json_line, note, open_input, print};
use crate::run::Run;
use crate::source::{Source, prepare};

/// A baseline takes about ten times its size in memory.
const LARGEST_BASELINE_MIB: u64 = 8;

#[derive(clap::Args)]
pub struct Args {
    /// The page to write, or - for stdout. A name that ends in .json or .md gets that format
    #[arg(short, long, value_name = "OUT.html")]
    output: Option<PathBuf>,
    /// What to print: the findings, all reports as one object, or a summary for a pull request
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
    /// Also show what has changed since this report, which --format json has printed. A check can
    /// then be on a change, as "SysTick.max.relative < 5%"
    #[arg(long, value_name = "OLD.json")]
    baseline: Option<PathBuf>,
    #[command(flatten)]
    budget: BudgetArgs,
    /// The same as --allow-gaps, for the checks of one table
    #[arg(long, value_name = "TABLE", hide_short_help = true)]
    allow_gaps_in: Vec<String>,
    /// Exit 1 unless the console has this text, which also ends a run on a probe, UART or server
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    until: Option<String>,
    /// Exit 1 if it has this text; may be repeated
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    fail_on: Vec<String>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    call_port: CallPortArg,
    #[command(flatten)]
    trace_args: TraceArgs,
}

#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
enum Format {
    Text,
    Json,
    #[value(alias = "md")]
    Markdown,
}

impl Format {
    /// `None` for a page.
    fn of_file(path: &Path) -> Option<Self> {
        match path.extension()?.to_ascii_lowercase().to_str()? {
            "json" => Some(Self::Json),
            "md" => Some(Self::Markdown),
            _ => None,
        }
    }

    fn write(self, out: &mut dyn Write, report: &Report, summary: &Summary) -> io::Result<()> {
        match self {
            Self::Text => summary.write_text(out),
            Self::Json => json_line(out, report),
            Self::Markdown => summary.write_markdown(out, report),
        }
    }
}

impl Args {
    fn checks(&self, clock: Option<u64>) -> Result<Checks> {
        let mut checks = Checks::new(&self.budget.checks, clock).map_err(wrong_check)?;
        if self.budget.verdicts.allow_gaps {
            checks.allow_gaps(None);
        }
        self.allow_gaps_in.iter().for_each(|table| checks.allow_gaps(Some(table)));
        Ok(checks)
    }

    fn endings(&self) -> Endings {
        let mut endings = Endings::new(self.until.as_deref(), &self.fail_on);
        endings.allows_gaps =
            self.budget.verdicts.allow_gaps || self.allow_gaps_in.iter().any(|it| it == "text");
        endings
    }
}

fn load(path: &Path) -> Result<Baseline> {
    let advice = "make it with --elf, so that its profile is by function";
    let load = || match read_text(open_input(path)?, LARGEST_BASELINE_MIB, advice)?.parse() {
        Err(error @ diff::Error::NoOverview) => {
            bail!("{error}, with `swodec report --format json`")
        }
        baseline => anyhow::Ok(baseline?),
    };
    load().with_context(|| format!("cannot read {}", path.display()))
}

/// Reads to the end, or on a source that has none until the console has a text that ends the test.
fn read<'a>(args: &Args, mut source: Source, first: Overview<'a>) -> Result<Run<Overview<'a>>> {
    source.takeover = Takeover::OnProof;
    source.uses("--baud");
    let mut run = source.open(first)?;
    let (is_endless, mut has_broken_off) = (args.trace_args.input.is_endless(), false);
    run.stream_builds(
        &mut |engine, build| {
            // Sums are of one build, whose names they borrow for as long as they live.
            let build = Box::leak(Box::new(build.clone()));
            *engine = build.engine(Overview::new(&build.labels(), args.endings()));
        },
        &mut |overview| {
            has_broken_off = is_endless && overview.has_ended();
            Ok(if has_broken_off { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
        },
    )?;
    if has_broken_off && !run.capture.has_ended() {
        run.engine.finish();
    }
    Ok(run)
}

pub fn run(args: Args) -> Result<()> {
    let mut job = args.trace_args.job(Trace::OVERVIEW)?;
    args.labels.add_with_every_port(&mut job)?;
    args.call_port.add_to(&mut job)?;
    let (target, mut source) = prepare(&args.trace_args, &job)?;
    source.inputs.add(args.baseline.as_deref());
    let mut checks = args.checks(target.settings.clock)?;
    let written = args
        .budget
        .checks
        .iter()
        .map(ToString::to_string)
        .chain(args.endings().checks().collect::<Vec<_>>());
    let verdicts =
        Verdicts::new("report", written.collect(), &args.budget.verdicts, &mut source.inputs)?;
    checks.baseline = args.baseline.as_deref().map(load).transpose()?;

    let file_format = args.output.as_deref().and_then(Format::of_file);
    let is_piped = args.output.as_deref().is_some_and(is_dash);
    let printed = Some(args.format)
        .filter(|&it| Some(it) != file_format && !(is_piped && it == Format::Text));
    if printed.is_some_and(|format| format != Format::Text) {
        source.inputs.claim_stdout()?;
    }
    let kind = file_format
        .map_or(Kind::Page, |it| if it == Format::Json { Kind::Json } else { Kind::Markdown });
    let file = OutputFile::create_if_named(&args.output, kind, &mut source.inputs)?;
    let only_listens = source.only_listens;
    let run = read(&args, source, Overview::new(&target.labels(), args.endings()))?;

    let (latest, span) = (run.target.clone(), run.engine.span());
    let labels = latest.labels();
    let mut link = Link::of(&run.capture.summary(), latest.baud, &span);
    (link.only_listens, link.has_set_up) = (only_listens, latest.setup.is_some());
    let mut report = Overview::report(&run.engine, &link, &labels, &checks);
    report.doctor.findings.iter_mut().for_each(|it| it.message = hints::caveat(it));
    checks.baseline.map(|old| report.compare_with(&old)).transpose()?;

    let input = args.trace_args.input.path().or(args.trace_args.input.record.as_deref());
    let command = |window: Window| {
        let flags = args.labels.reading_flags().into_iter().chain(args.labels.variable_flags());
        let command = args.trace_args.events_command(window, &span.settings);
        let flags: String = flags.map(|flag| format!(" {flag}")).collect();
        command.replacen(" --from ", &format!("{flags} --from "), 1)
    };
    let privacy = Privacy::new(job.paths().chain(input));
    let summary = Summary::new(&report, input, &command);
    let shared = summary.clone().without_paths(&privacy);
    if let Some(mut file) = file {
        file.spare_old_if(report.doctor.bytes == 0)?;
        file.write(|out| match file_format {
            Some(format) => format.write(out, &report, &shared),
            None => page::write(out, &report, (&shared, &privacy), &run.engine, &labels),
        })?;
        file.commit()?;
    }
    if let Some(format) = printed {
        print(|out| {
            format.write(out, &report, if format == Format::Text { &summary } else { &shared })
        })?;
    }
    match &args.output {
        Some(path) if !is_piped => note(format_args!("wrote {}", path.display())),
        None if args.format == Format::Text => note("-o run.html writes these with their evidence"),
        _ => {}
    }
    let about = About::new(&span, &labels, []);
    output::carry_on(run.conclude(&about));
    verdicts.tell(&report.checks)
}
