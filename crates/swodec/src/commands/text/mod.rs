//! `swodec text`: the printf console.

mod folder;
mod layout;
mod outputs;

use std::ops::ControlFlow;
use std::path::PathBuf;

use anyhow::Result;
use clap::builder::NonEmptyStringValueParser;
use swo_analysis::caveat::Code;
use swo_analysis::job::{Target, Trace};
use swo_analysis::text::{Console, Endings};
use swo_analysis::{Labels, ValueType, defmt};

use self::folder::Folder;
use self::layout::Style;
use self::outputs::Outputs;
use crate::args::lists::Ports;
use crate::args::{ConsoleArgs, TableFormat, TraceArgs, VerdictArgs};
use crate::checks::Verdicts;
use crate::output::{hints, note};
use crate::project::note_idle;
use crate::run::Run;
use crate::source::{Source, prepare};

#[derive(clap::Args)]
pub struct Args {
    #[command(flatten)]
    console: ConsoleArgs,
    /// Put the target's time in front of each line
    #[arg(long)]
    timestamps: bool,
    /// Put this computer's time, in UTC, in front of each line of a live source
    #[arg(long)]
    wall_clock: bool,
    /// The type of each port that --port gives none
    #[arg(long = "as", value_name = "TYPE")]
    numbers: Option<ValueType>,
    /// Stop and exit 0 on seeing this text; any other ending exits 1
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    until: Option<String>,
    /// With --follow, let what the file held at the start satisfy --until
    #[arg(long)]
    from_start: bool,
    /// Stop and exit 1 on seeing this text; may be repeated
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    fail_on: Vec<String>,
    #[command(flatten)]
    verdicts: VerdictArgs,
    /// Also write a file for each port into this folder; --port is then all by default
    #[arg(long, value_name = "FOLDER")]
    split: Option<PathBuf>,
    /// The text itself, or its lines as JSON or CSV
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    trace_args: TraceArgs,
}

impl Args {
    /// Time is paid for only when it is shown.
    fn shows_time(&self) -> bool {
        self.timestamps || self.format != TableFormat::Text
    }
}

pub fn run(args: Args) -> Result<()> {
    let mut job = args.trace_args.job(if args.shows_time() {
        &[Trace::Text, Trace::Timestamps]
    } else {
        &[Trace::Text]
    })?;
    args.console.add_to(&mut job)?;
    if args.split.is_some() && !args.console.has_ports() {
        job.labels.text_ports = Ports::ALL.resolve(job.settings.port_pages)?;
    }
    let (target, source) = prepare(&args.trace_args, &job)?;
    show(&args, &target, source)
}

/// Gives the type of `--as` to the ports that have none.
fn type_the_rest(labels: &mut Labels<'_>, numbers: ValueType) {
    let is_defmt = |port| port == defmt::PORT && labels.defmt.is_some();
    for &port in labels.text_ports.iter().filter(|&&port| !is_defmt(port)) {
        labels.ports.entry(port).or_default().value_type.get_or_insert(numbers);
    }
}

fn show(args: &Args, target: &Target, mut source: Source) -> Result<()> {
    let mut endings = Endings::new(args.until.as_deref(), &args.fail_on);
    endings.allows_gaps = args.verdicts.allow_gaps;
    endings.allows_old = args.from_start;
    if args.from_start && !args.trace_args.input.follow {
        note_idle("--from-start", "without --follow");
    }
    let verdicts =
        Verdicts::new("text", endings.checks().collect(), &args.verdicts, &mut source.inputs)?;
    let mut labels = target.labels();
    let has_port_labels = !labels.ports.is_empty();
    if let Some(numbers) = args.numbers {
        type_the_rest(&mut labels, numbers);
    }
    let claim = |folder| Folder::claim(folder, &labels, args.format, &mut source.inputs);
    let folder = args.split.as_deref().map(claim).transpose()?;

    let console = Console::with_labels(&labels);
    let console = if args.shows_time() { console } else { console.untimed() };
    let mut run = source.follow_builds(console)?;
    let is_live = run.is_live();
    if args.wall_clock && !is_live {
        note_idle("--wall-clock", "on a file, which does not say when it was recorded");
    }
    let style = Style {
        format: args.format,
        timestamps: args.timestamps,
        wall_clock: args.wall_clock && is_live,
        has_port_labels,
        labels: &labels,
        clock: target.settings.clock,
    };
    let mut outputs = Outputs::new(style, folder);
    let streamed = run.each_build(|run, _| stream(run, &mut outputs, &mut endings));
    let latest = run.target.clone();
    let mut labels = labels.clone();
    labels.symbols = latest.symbols.as_ref();
    let mut about = run.engine.analysis.report(&run.engine.span(), &labels);
    about.checks = endings.outcomes(&run.engine.analysis, &about, &labels);
    let finished = outputs.finish(&mut about, run.capture.summary().bytes_read > 0);
    streamed.and(finished)?;
    // JSON and CSV show which lines have no time.
    about.caveats.retain(|caveat| args.timestamps || caveat.code != Code::Untimed);
    run.conclude(&about).and(verdicts.tell(&about.checks))
}

fn stream(run: &mut Run<Console>, outputs: &mut Outputs<'_>, endings: &mut Endings) -> Result<()> {
    let mut early = None;
    run.stream(|console| {
        let had_old_pass = endings.has_old_pass();
        console.drain(|fragment| endings.push(fragment).into_iter().for_each(|it| outputs.push(it)));
        endings.follow(console);
        outputs.flush()?;
        if endings.has_old_pass() && !had_old_pass {
            note("the file held the text of --until before this run; that counts only with --from-start");
        }
        if early.is_none() {
            early = console.early_caveat().inspect(|caveat| note(hints::caveat(caveat)));
        }
        Ok(if endings.has_ended() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    run.said.extend(early);
    Ok(())
}
