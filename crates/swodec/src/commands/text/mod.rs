//! `swodec text`: the printf console.

mod printer;

use std::ops::ControlFlow;
use std::time::{Duration, Instant};

use anyhow::{Result, anyhow};
use clap::builder::NonEmptyStringValueParser;
use swo_analysis::ValueType;
use swo_analysis::text::{Console, Until};

use self::printer::Printer;
use crate::args::lists::Ports;
use crate::args::{TableFormat, TraceArgs};
use crate::exit::OutputClosed;
use crate::output::note;
use crate::output::units::ENABLE_TIMESTAMPS;
use crate::session::{Pace, Session};

/// How long a live run waits before saying that only other ports speak.
const SILENT_PORT: Duration = Duration::from_secs(2);

#[derive(clap::Args)]
pub struct Args {
    /// The stimulus ports to show; several give whole lines with the port in front
    #[arg(long, value_name = "LIST", value_parser = Ports::parse, default_value = "0")]
    port: Ports,
    /// Put its time in front of each line
    #[arg(long)]
    timestamps: bool,
    /// Print each write as a number: u32, i32, f32 or hex
    #[arg(long = "as", value_name = "TYPE")]
    numbers: Option<ValueType>,
    /// Stop and exit 0 on seeing this text; any other ending exits 1
    #[arg(long, value_name = "TEXT", value_parser = NonEmptyStringValueParser::new(), allow_hyphen_values = true)]
    until: Option<String>,
    /// The text itself, or its lines as JSON or CSV
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: TableFormat,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(args: Args) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let ports = args.port.resolve(session.settings.port_pages)?;
    let console = Console::new(ports.iter().copied(), args.numbers);
    // Time is paid for only when it is shown.
    let shows_time = args.timestamps || args.format != TableFormat::Text;
    let console = if shows_time { console } else { console.untimed() };
    let mut found = false;
    let result = show(&args, &session, &ports, console, &mut found);
    match (result, &args.until) {
        (Err(error), _) if !error.is::<OutputClosed>() => Err(error),
        (_, Some(text)) if !found => Err(anyhow!("the run ended without the text {text:?}")),
        _ => Ok(()),
    }
}

fn show(
    args: &Args,
    session: &Session<'_>,
    ports: &[u8],
    console: Console,
    found: &mut bool,
) -> Result<()> {
    let mut run = session.start(console, Pace::Streaming, session.inputs(None))?;
    let mut printer = Printer::new(args, ports.len() > 1, session.settings);
    let mut until = args.until.as_deref().map(Until::new);
    let mut started = run.capture.length().is_none().then(Instant::now);
    let mut has_told = false;
    let streamed = run.stream(|console, at_gap| {
        console.drain(|fragment| {
            if !*found {
                let last = until.as_mut().and_then(|until| until.find(fragment));
                printer.push(last.unwrap_or(fragment));
                *found = last.is_some();
            }
        });
        if at_gap {
            printer.end_lines();
            until.iter_mut().for_each(Until::restart);
        }
        printer.flush()?;
        if started.is_some_and(|start| start.elapsed() >= SILENT_PORT)
            && note_other_ports(console, ports)
        {
            started = None;
            has_told = true;
        }
        Ok(if *found { ControlFlow::Break(()) } else { ControlFlow::Continue(()) })
    });
    let finished = printer.finish();
    streamed.and(finished)?;

    let is_empty = run.engine.integrity().bytes == 0;
    let console = &run.engine.analysis;
    if is_empty {
        note("the input gave no ITM bytes; `swodec doctor` says what to check");
    } else if console.active_ports().next().is_none() {
        note(
            "no stimulus port was written to; check that ITM_TER enables the port, as --trace text does",
        );
    } else if !has_told {
        note_other_ports(console, ports);
    }
    let counts = printer.counts;
    if args.timestamps && counts.untimed > 0 && counts.untimed == counts.lines {
        note(format_args!("no line has a time; {ENABLE_TIMESTAMPS}"));
    } else if args.timestamps && counts.untimed + counts.delayed > 0 {
        note(format_args!(
            "lines: {} in all, {} with no time, {} on delayed timestamps",
            counts.lines, counts.untimed, counts.delayed
        ));
    }
    run.conclude()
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
