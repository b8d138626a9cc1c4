//! `swodec text`: the printf console.

mod layout;
mod outputs;

use std::ops::ControlFlow;
use std::path::PathBuf;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow, ensure};
use clap::builder::NonEmptyStringValueParser;
use swo_analysis::text::{Console, Until};
use swo_analysis::{Labels, ValueType, defmt};

use self::layout::{LineCounts, Style};
use self::outputs::Outputs;
use crate::args::lists::Ports;
use crate::args::{ConsoleArgs, TableFormat, TraceArgs};
use crate::exit::OutputClosed;
use crate::output::units::ENABLE_TIMESTAMPS;
use crate::output::{note, note_idle};
use crate::run::Run;
use crate::session::{Pace, Session};

/// How long a live run waits before saying that only other ports speak.
const SILENT_PORT: Duration = Duration::from_secs(2);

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
    /// Stop and exit 1 on seeing this text; may be repeated
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    fail_on: Vec<String>,
    /// Also write a file for each port into this folder; --port is then all by default
    #[arg(long, value_name = "FOLDER")]
    split: Option<PathBuf>,
    /// The text itself, or its lines as JSON or CSV
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let mut session = Session::new(&args.trace_args)?;
    session.replaces_files = args.split.is_some();
    // The index of the text that ended the run: those of `--fail-on`, and then that of `--until`.
    let mut found = None;
    let result = show(&args, &session, &mut found);
    let failure = found.and_then(|index| args.fail_on.get(index));
    match (result, failure, &args.until) {
        (Err(error), ..) if !error.is::<OutputClosed>() => Err(error),
        (_, Some(text), _) => Err(anyhow!("the target printed {text:?}")),
        (.., Some(text)) if found.is_none() => {
            Err(anyhow!("the run ended without the text {text:?}"))
        }
        _ => Ok(()),
    }
}

fn labels<'a>(args: &Args, session: &'a Session<'_>) -> Result<Labels<'a>> {
    let mut labels = args.console.labels(session)?;
    if args.split.is_some() && !args.console.has_ports() {
        labels.text_ports = Ports::ALL.resolve(session.settings.port_pages)?;
    }
    Ok(labels)
}

/// Gives the type of `--as` to the ports that have none.
fn type_the_rest(labels: &mut Labels<'_>, numbers: ValueType) {
    let is_defmt = |port| port == defmt::PORT && labels.defmt.is_some();
    for &port in labels.text_ports.iter().filter(|&&port| !is_defmt(port)) {
        labels.ports.entry(port).or_default().value_type.get_or_insert(numbers);
    }
}

fn show(args: &Args, session: &Session<'_>, found: &mut Option<usize>) -> Result<()> {
    let mut labels = labels(args, session)?;
    let has_port_labels = !labels.ports.is_empty();
    if let Some(numbers) = args.numbers {
        type_the_rest(&mut labels, numbers);
    }
    let mut inputs = session.inputs(None);
    let force = args.trace_args.input.force;
    let claim = |folder| outputs::claim_files(folder, &labels, args.format, force, &mut inputs);
    let files = args.split.as_deref().map(claim).transpose()?;

    let console = Console::with_labels(&labels);
    // Time is paid for only when it is shown.
    let shows_time = args.timestamps || args.format != TableFormat::Text;
    let console = if shows_time { console } else { console.untimed() };
    let mut run = session.start(console, Pace::Streaming, inputs)?;
    let is_live = run.capture.length().is_none();
    if args.wall_clock && !is_live {
        note_idle("--wall-clock", "on a file, which does not say when it was recorded");
    }
    let style = Style {
        format: args.format,
        timestamps: args.timestamps,
        wall_clock: args.wall_clock && is_live,
        has_port_labels,
        labels: &labels,
        settings: session.settings,
    };
    let mut outputs = Outputs::new(style, files.unwrap_or_default());
    let streamed = stream(args, &mut run, &labels.text_ports, &mut outputs, found);
    let finished = outputs.finish();
    let has_told_of_ports = streamed?;
    let counts = finished?;

    if !has_told_of_ports {
        note_silence(&run, &labels.text_ports);
    }
    if labels.defmt.is_some() && counts.lines == 0 && has_written(&run, &labels.text_ports) {
        note("no whole defmt message came; if the port carries plain text, leave out --defmt");
    }
    if args.timestamps {
        note_missing_times(counts);
    }
    run.conclude()?;
    let has_unread = labels.defmt.is_some_and(|defmt| defmt.dropped() > 0 || defmt.has_given_up());
    let is_undecided =
        !args.fail_on.is_empty() && found.is_none_or(|index| index == args.fail_on.len());
    ensure!(
        !(has_unread && is_undecided),
        "a message that could not be read may have held the text of --fail-on"
    );
    Ok(())
}

/// Returns whether it has said that the wrong port was chosen.
fn stream(
    args: &Args,
    run: &mut Run<Console>,
    ports: &[u8],
    outputs: &mut Outputs<'_>,
    found: &mut Option<usize>,
) -> Result<bool> {
    let mut endings: Vec<_> =
        args.fail_on.iter().chain(&args.until).map(|text| Until::new(text)).collect();
    let started = run.capture.length().is_none().then(Instant::now);
    let mut has_told = false;
    run.stream(|console, at_gap| {
        console.drain(|fragment| {
            if found.is_none() {
                let ending = Until::find_first(&mut endings, fragment);
                outputs.push(ending.map_or(fragment, |(_, last)| last));
                *found = ending.map(|(index, _)| index);
            }
        });
        if at_gap {
            outputs.end_lines();
            endings.iter_mut().for_each(Until::restart);
        }
        outputs.flush()?;
        if !has_told && started.is_some_and(|start| start.elapsed() >= SILENT_PORT) {
            has_told = note_other_ports(console, ports);
        }
        Ok(if found.is_some() { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    })?;
    Ok(has_told)
}

fn has_written(run: &Run<Console>, ports: &[u8]) -> bool {
    run.engine.analysis.active_ports().any(|port| ports.contains(&port))
}

fn note_silence(run: &Run<Console>, ports: &[u8]) {
    let console = &run.engine.analysis;
    if run.engine.integrity().bytes == 0 {
        note("the input gave no ITM bytes; `swodec doctor` says what to check");
    } else if console.active_ports().next().is_none() {
        note(
            "no stimulus port was written to; check that ITM_TER enables the port, as --trace text does",
        );
    } else {
        note_other_ports(console, ports);
    }
}

fn note_missing_times(counts: LineCounts) {
    if counts.untimed > 0 && counts.untimed == counts.lines {
        note(format_args!("no line has a time; {ENABLE_TIMESTAMPS}"));
    } else if counts.untimed + counts.delayed > 0 {
        note(format_args!(
            "lines: {} in all, {} with no time, {} on delayed timestamps",
            counts.lines, counts.untimed, counts.delayed
        ));
    }
}

/// Says so, and returns `true`, if the chosen ports are silent and others are not.
fn note_other_ports(console: &Console, chosen: &[u8]) -> bool {
    let active: Vec<u8> = console.active_ports().collect();
    let is_mistake = !active.is_empty() && !active.iter().any(|port| chosen.contains(port));
    if is_mistake {
        let list = active.iter().map(u8::to_string).collect::<Vec<_>>().join(",");
        note(format_args!("the chosen port is silent, but others are not; try --port {list}"));
    }
    is_mistake
}
