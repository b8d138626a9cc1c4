//! From the shared flags to a source of trace that is ready to be opened.

use std::rc::Rc;
use std::time::SystemTime;

use anyhow::Result;
use swo_analysis::job::{Builds, Describer, Info, Job, Takeover, Target};
use swo_analysis::{Analysis, Needs};
use swo_capture::files::{index_path, info_path};
use swo_capture::{Capture, Input, Options, gap_list_path};

use crate::args::{Polling, TraceArgs, resolve};
use crate::failure::usage;
use crate::output::{Inputs, is_dash, note};
use crate::probe::Probe;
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
    /// What the input says of itself.
    info: Option<Info>,
    pub options: Options,
    /// The files that no output may replace.
    pub inputs: Inputs,
    /// Each flag that does nothing for this call, and why.
    idle: Vec<(&'static str, &'static str)>,
    is_endless: bool,
    /// The probe polls DWT_PCSR, in place of reading SWO.
    pub is_polled: bool,
    /// It is a probe that could set the target up, and has not been asked to.
    pub only_listens: bool,
}

/// Completes `job` with what a probe finds out, and checks all that can be checked before any trace
/// is read.
pub fn prepare(args: &TraceArgs, job: &Job) -> Result<(Rc<Target>, Source)> {
    prepare_polling(args, job, Polling::Never)
}

pub fn prepare_polling(
    args: &TraceArgs,
    job: &Job,
    polling: Polling,
) -> Result<(Rc<Target>, Source)> {
    let mut job = job.clone();
    let mut options = args.input.options();
    let info = args.input.info()?;
    if let Some(info) = &info {
        let name = info.path().file_name().unwrap_or_default();
        note(format_args!("using {}", name.display()));
        info.complete(&mut job, &mut options, |key| project::has_set(&format!("--{key}")));
    }
    let probe = args.input.probe.as_deref().map(|it| Probe::meet(it, args, &mut job, polling));
    let probe = probe.transpose()?;
    job.settings.window = args.window.window(job.settings.clock)?;
    let target = Rc::new(resolve(&job)?);
    let is_polled = probe.as_ref().is_some_and(Probe::is_polled);
    let only_listens =
        target.setup.is_none() && probe.as_ref().is_some_and(Probe::can_reach_target);
    let input = match probe {
        Some(probe) => probe.input(&target),
        None => args.input.input(args.target.baud)?,
    };
    let recordings = args.input.path().into_iter().chain(args.input.record.as_deref());
    let side_files: Vec<_> =
        recordings.flat_map(|it| [gap_list_path(it), info_path(it), index_path(it)]).collect();
    let paths = args.input.path().into_iter().chain(project::path()).chain(job.paths());
    let paths = paths.chain(side_files.iter().map(AsRef::as_ref));
    let inputs = Inputs::new(paths, args.input.is_stdin(), args.input.force);
    let source = Source {
        idle: idle_flags(args, &job, &target, is_polled),
        job,
        target: target.clone(),
        takeover: Takeover::Never,
        input,
        options,
        info,
        inputs,
        is_endless: args.input.is_endless(),
        is_polled,
        only_listens,
    };
    Ok((target, source))
}

fn idle_flags(
    args: &TraceArgs,
    job: &Job,
    target: &Target,
    is_polled: bool,
) -> Vec<(&'static str, &'static str)> {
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
        (flags.chip.is_some() && target.setup.is_none() && !is_polled, "--chip", NO_SETUP),
        (flags.trace_clock.is_some() && target.setup.is_none(), "--trace-clock", NO_SETUP),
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

    /// Claims the recording, if there is one, and returns what will describe it.
    fn claim_recording(&mut self) -> Result<Option<Describer>> {
        if let Some(record) = &self.options.record {
            if is_dash(record) {
                return Err(usage("stdout is for the results; a recording needs a file or a FIFO"));
            }
            self.inputs.claim(record)?;
        }
        Ok(Describer::new(&self.job, &self.target, &self.options, self.info.as_ref()))
    }

    /// The same, for a command that writes the recording itself.
    pub fn take_recording(&mut self) -> Result<Option<Describer>> {
        let describer = self.claim_recording()?;
        self.options.record = None;
        Ok(describer)
    }

    /// Opens the source without an engine, for `record`, which reads the bytes itself.
    pub fn capture(mut self, describer: Option<&mut Describer>) -> Result<Capture> {
        self.connect(Needs::TIME | Needs::THREADS, describer)
    }

    fn connect(&mut self, needs: Needs, describer: Option<&mut Describer>) -> Result<Capture> {
        if self.inputs.has_outputs {
            self.uses("--force");
        }
        self.options.stop = stop_on_signals()?;
        let input = std::mem::replace(&mut self.input, Input::Stdin);
        let capture = self.target.open(input, self.options.clone(), needs)?;
        let is_file = capture.length().is_some();
        if let Some(describer) = describer.filter(|_| !is_file) {
            describer.start(SystemTime::now(), capture.reads_a_pin());
        }
        if is_file && self.options.duration.is_some() {
            note_idle("--duration", "on a file, which is read whole");
        }
        if is_file && self.options.share.is_some() {
            note_idle("--share", "on a file, which others can read too");
        }
        let may_find_threads =
            needs.contains(Needs::THREADS) || self.target.settings.expects_threads;
        self.idle.retain(|&(_, reason)| reason != NO_THREADS || !may_find_threads);
        self.idle.iter().for_each(|(flag, reason)| note_idle(flag, reason));
        Ok(capture)
    }

    /// The command's own outputs must have been claimed.
    pub fn open<A: Analysis>(mut self, analysis: A) -> Result<Run<A>> {
        let mut describer = self.claim_recording()?;
        let capture = self.connect(analysis.needs(), describer.as_mut())?;
        let mut run = Run::new(self.target.clone(), analysis, capture, &self.options);
        run.recording.describer = describer;
        if run.is_live() && !self.job.elf.is_empty() {
            run.builds = Some(Builds::new(self.job, self.target, self.takeover));
        }
        run.is_endless = self.is_endless && self.options.duration.is_none();
        Ok(run)
    }
}
