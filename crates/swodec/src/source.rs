//! From the shared flags to a source of trace that is ready to be opened.

use std::rc::Rc;

use anyhow::Result;
use swo_analysis::job::{Builds, Job, Takeover, Target};
use swo_analysis::{Analysis, Needs};
use swo_capture::{Input, Options, gap_list_path};

use crate::args::{TraceArgs, resolve};
use crate::failure::usage;
use crate::output::{Inputs, is_dash};
use crate::project::{self, note_idle};
use crate::run::{MORE, Run};
use crate::signals::stop_on_signals;

const NO_SETUP: &str = "unless --probe sets the target up";
const NO_THREADS: &str = "without --threads";

pub struct Source {
    job: Job,
    target: Rc<Target>,
    /// When the names of a rebuilt ELF file take over.
    pub takeover: Takeover,
    input: Input,
    pub options: Options,
    /// The files that no output may replace.
    pub inputs: Inputs,
    /// Each flag that does nothing for this call, and why.
    idle: Vec<(&'static str, &'static str)>,
    is_endless: bool,
}

/// Checks everything that can be checked before the source is touched.
pub fn prepare(args: &TraceArgs, job: &Job) -> Result<(Rc<Target>, Source)> {
    let target = Rc::new(resolve(job)?);
    let input = match &args.input.probe {
        Some(selector) => probe(selector, args, &target)?,
        None => args.input.input(args.target.baud)?,
    };
    let gap_lists: Vec<_> = args
        .input
        .path()
        .into_iter()
        .chain(args.input.record.as_deref())
        .map(gap_list_path)
        .collect();
    let paths = args.input.path().into_iter().chain(project::path()).chain(job.paths());
    let paths = paths.chain(gap_lists.iter().map(AsRef::as_ref));
    let inputs = Inputs::new(paths, args.input.is_stdin(), args.input.force);
    let idle = idle_flags(args, job, &target);
    Ok((
        target.clone(),
        Source {
            job: job.clone(),
            target,
            takeover: Takeover::Never,
            input,
            options: args.input.options(),
            inputs,
            idle,
            is_endless: args.input.is_endless(),
        },
    ))
}

fn idle_flags(args: &TraceArgs, job: &Job, target: &Target) -> Vec<(&'static str, &'static str)> {
    let TraceArgs { input, target: flags, .. } = args;
    let lacks_threads = target.settings.threads.is_none();
    let has_pin = job.has_probe || input.uart.is_some();
    let has_link = has_pin || input.tcp.is_some();
    let all = [
        (input.reconnect && !has_link, "--reconnect", "without --uart, --tcp or --probe"),
        (input.force, "--force", "without a file to write"),
        (input.dtr && input.uart.is_none(), "--dtr", "without --uart"),
        (flags.baud.is_some() && !has_pin, "--baud", "without --uart or --probe"),
        (flags.manchester && !job.has_probe, "--manchester", "without --probe"),
        (input.speed.is_some() && !job.has_probe, "--speed", "without --probe"),
        (flags.chip.is_some() && job.set_up.is_none(), "--chip", NO_SETUP),
        (flags.trace_clock.is_some() && job.set_up.is_none(), "--trace-clock", NO_SETUP),
        (job.thread_names.is_some() && lacks_threads, "--thread-names", NO_THREADS),
        (!job.dumps.is_empty() && lacks_threads, "--ram", NO_THREADS),
    ];
    all.into_iter().filter_map(|(is_idle, flag, why)| is_idle.then_some((flag, why))).collect()
}

impl Source {
    /// Says that the command itself has a use for `flag`.
    pub fn uses(&mut self, flag: &str) {
        self.idle.retain(|&(idle, _)| idle != flag);
    }

    /// Polls DWT_PCSR through the probe, in place of reading SWO.
    pub fn poll_pc(&mut self, _args: &TraceArgs) {
        self.uses("--chip");
        #[cfg(feature = "usb")]
        if let Input::Probe(config) = &mut self.input {
            config.mode = swo_capture::probe::Mode::Pcsr(_args.target.chip);
        }
    }

    /// Lets `--source-id` name the source of instruction trace, and not that of the ITM.
    pub fn choose_etm(&mut self) {
        self.options.etm_source_id = self.options.source_id.take();
    }

    /// Reads to the end, for a command that then reports. Its result never depends on timing.
    pub fn read<A: Analysis>(mut self, fresh: impl Fn() -> A) -> Result<Run<A>> {
        let analysis = fresh();
        // Instruction trace is followed through the code of one build.
        if analysis.needs() != Needs::ETM {
            self.takeover = Takeover::OnProof;
        }
        let mut run = self.open(analysis)?;
        // Sums are of one build.
        run.stream_builds(&mut |engine, build| *engine = build.engine(fresh()), &mut |_| MORE)?;
        Ok(run)
    }

    /// Opens it for a command that prints as the input comes.
    pub fn follow<A: Analysis>(mut self, analysis: A) -> Result<Run<A>> {
        self.options.streaming = true;
        self.open(analysis)
    }

    /// The same for one that reads [each build](Run::each_build) with its own names.
    pub fn follow_builds<A: Analysis>(mut self, analysis: A) -> Result<Run<A>> {
        self.takeover = Takeover::AtOnce;
        self.follow(analysis)
    }

    /// The command's own outputs must have been claimed.
    pub fn open<A: Analysis>(mut self, analysis: A) -> Result<Run<A>> {
        let target = self.target.clone();
        let options = std::mem::take(&mut self.options);
        if let Some(record) = &options.record {
            if is_dash(record) {
                return Err(usage("stdout is for the results; --record needs a file or a FIFO"));
            }
            self.inputs.claim(record)?;
        }
        if self.inputs.has_outputs {
            self.uses("--force");
        }
        stop_on_signals(options.stop.clone())?;
        let capture = target.open(self.input, options.clone(), analysis.needs())?;
        let is_file = capture.length().is_some();
        if is_file && options.duration.is_some() {
            note_idle("--duration", "on a file, which is read whole");
        }
        if is_file && options.share.is_some() {
            note_idle("--share", "on a file, which others can read too");
        }
        let may_find_threads =
            analysis.needs().contains(Needs::THREADS) || target.settings.expects_threads;
        self.idle.retain(|&(_, reason)| reason != NO_THREADS || !may_find_threads);
        self.idle.into_iter().for_each(|(flag, reason)| note_idle(flag, reason));
        let mut run = Run::new(target.clone(), analysis, capture, &options);
        if !is_file && !self.job.elf.is_empty() {
            run.builds = Some(Builds::new(self.job, target, self.takeover));
        }
        run.is_endless = self.is_endless && options.duration.is_none();
        Ok(run)
    }
}

#[cfg(feature = "usb")]
fn probe(selector: &str, args: &TraceArgs, target: &Target) -> Result<Input> {
    use swo_capture::probe::{Config, Mode};
    let listen = Mode::Listen { baud: args.target.baud, manchester: args.target.manchester };
    let mode = target.setup.clone().map_or(listen, Mode::Trace);
    let selector =
        selector.parse().map_err(|error| usage(crate::output::hints::capture_error(&error)))?;
    let mut config = Config::new(selector, mode);
    config.speed = args.input.speed;
    // A probe that is not there is reported when it is opened.
    if let Ok(info) = swo_capture::probe::find(&config.selector) {
        note_flags_idle_on(info.model, args);
    }
    Ok(Input::Probe(config))
}

/// Names each flag that this model of probe cannot be told.
#[cfg(feature = "usb")]
fn note_flags_idle_on(
    model: swo_capture::probe::Model,
    TraceArgs { input, target, .. }: &TraceArgs,
) {
    if input.speed.is_some() && model.has_trace_port() {
        note_idle("--speed", format_args!("on the {model}, which only listens"));
    }
    let (flag, setting) = match target.baud {
        _ if model != swo_capture::probe::Model::BlackMagic => return,
        _ if target.manchester => ("--manchester", "manchester".into()),
        Some(baud) => ("--baud", baud.to_string()),
        None => return,
    };
    crate::output::note(format_args!(
        "{flag} does not reach a {model}; set it in GDB with `monitor swo enable {setting}`"
    ));
}

#[cfg(not(feature = "usb"))]
fn probe(_: &str, _: &TraceArgs, target: &Target) -> Result<Input> {
    let instead = if target.setup.is_some() { "" } else { ", or use --uart or --tcp" };
    anyhow::bail!("this swodec was built without USB; build it with its default features{instead}")
}
