//! `swodec record`: a recording of a source, or of the part of it that matters.

use std::path::PathBuf;
use std::time::SystemTime;

use anyhow::{Result, anyhow, bail};
use bytesize::ByteSize;
use swo_analysis::job::record::{Error, Outcome, Part, Plan, Told};
use swo_analysis::job::{Target, Trace};
use swo_analysis::threads::Threads;
use swo_analysis::triggers::{self, Condition, Field};
use swo_analysis::words::point;
use swo_analysis::{About, budget};

use crate::args::{CallPortArg, LabelArgs, Time, TraceArgs};
use crate::failure::usage;
use crate::output::{hints, note, units};
use crate::source::{Source, prepare};

#[derive(clap::Args)]
pub struct Args {
    /// The recording to write, with FILE.info beside it
    #[arg(short, long, value_name = "FILE", conflicts_with = "record")]
    output: PathBuf,
    /// Keep only what surrounds the first moment at which this holds: fault, gap, reset, text:STRING,
    /// or such as "TIM2_IRQHandler.period > 150us"; may be repeated
    #[arg(long, value_name = "COND")]
    trigger: Vec<Condition>,
    /// How much to keep before that moment [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = Time::parse, requires = "trigger")]
    before: Option<Time>,
    /// How much to keep after it [default: 1s]
    #[arg(long, value_name = "TIME", value_parser = Time::parse, requires = "trigger")]
    after: Option<Time>,
    /// Keep only the newest bytes, such as 200M, however long it runs
    #[arg(long, value_name = "SIZE")]
    max_size: Option<ByteSize>,
    #[command(flatten)]
    labels: LabelArgs,
    #[command(flatten)]
    call_port: CallPortArg,
    #[command(flatten)]
    trace_args: TraceArgs,
}

pub fn run(mut args: Args) -> Result<()> {
    args.trace_args.input.record = Some(args.output.clone());
    let mut job = args.trace_args.job(&[Trace::STORY, &[Trace::Pc]].concat())?;
    args.labels.add_to(&mut job)?;
    args.call_port.add_to(&mut job)?;
    let is_on_threads = |it: &Condition| it.field().is_some_and(Field::is_of_threads);
    job.settings.expects_threads = args.trigger.iter().any(is_on_threads);
    let (target, source) = prepare(&args.trace_args, &job)?;
    if args.trigger.is_empty() && args.max_size.is_none() && target.settings.window.is_none() {
        return record_all(&args, source);
    }
    let outcome = record_part(&args, &target, source).map_err(|error| match error.downcast() {
        Ok(Error::Trigger(triggers::Error::Value(budget::Error::NoClock(check)))) => {
            usage(format!("--trigger \"{check}\" needs --clock; or give cycles"))
        }
        Ok(Error::Trigger(error)) => usage(format!("--trigger {error}")),
        Ok(Error::Plan(reason)) => usage(format!("--max-size: {reason}")),
        Ok(Error::Stream(caveat)) => anyhow!(hints::caveat(&caveat)),
        Ok(Error::Capture(error)) => error.into(),
        Ok(other) => other.into(),
        Err(other) => other,
    })?;
    if !args.trigger.is_empty() && outcome.firing.is_none() {
        bail!("no trigger fired, so nothing was kept");
    }
    let clock = target.settings.clock;
    let times = outcome
        .times
        .map(|it| format!(", from {} to {}", point(it.from, clock), point(it.to, clock)));
    say_size(&args, outcome.bytes, &times.unwrap_or_default())?;
    if outcome.firing.is_some() {
        note(format_args!(
            "to see it: {}",
            args.trace_args.events_in(&args.output, &outcome, args.labels.reading_flags())
        ));
    }
    Ok(())
}

fn record_all(args: &Args, source: Source) -> Result<()> {
    // A probe reads the names of the threads that are followed.
    let follows_threads = args.trace_args.input.probe.is_some();
    let mut run = source.open(follows_threads.then(Threads::new))?;
    run.stream_builds(&mut |_, _| {}, &mut |_| crate::run::MORE)?;
    let bytes = run.capture.summary().bytes_read;
    let about = About::new(&run.engine.span(), &run.target.labels(), []);
    run.conclude(&about)?;
    say_size(args, bytes, "")
}

fn record_part(args: &Args, target: &Target, mut source: Source) -> Result<Outcome> {
    let clock = target.settings.clock;
    let mut plan = Plan::new(&args.output);
    plan.overwrite = args.trace_args.input.force;
    plan.triggers.clone_from(&args.trigger);
    plan.before = args.before.map(|time| time.cycles(clock)).transpose()?;
    plan.after = args.after.map(|time| time.cycles(clock)).transpose()?;
    plan.max_size = args.max_size.map(|size| size.as_u64());
    let describer = source.take_recording()?;
    let mut part = Part::new(target, plan, describer)?;

    source.options.streaming = !args.trigger.is_empty() || args.max_size.is_some();
    let mut capture = source.capture(part.describer.as_mut())?;
    let is_live = capture.length().is_none();
    Ok(part.record(&mut capture, &mut |told| match told {
        Told::Notice(notice) => note(hints::notice(notice)),
        Told::Caveat(caveat) => note(hints::caveat(caveat)),
        Told::Fired(firing) => {
            let time =
                firing.time.map_or(String::new(), |time| format!(" at {}", point(time, clock)));
            let day = is_live
                .then(|| format!(" ({})", humantime::format_rfc3339_seconds(SystemTime::now())));
            note(format_args!(
                "'{}' fired{time}{}: {}",
                firing.condition,
                day.unwrap_or_default(),
                firing.reason
            ));
        }
        _ => {}
    })?)
}

fn say_size(args: &Args, bytes: u64, times: &str) -> Result<()> {
    if bytes == 0 {
        bail!("the source gave no byte, so nothing was recorded; `swodec doctor` says more");
    }
    note(format_args!("{} has {}{times}", args.output.display(), units::count(bytes, "byte")));
    Ok(())
}
