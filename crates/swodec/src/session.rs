//! From the shared flags to an open capture.

use std::cell::OnceCell;
use std::path::Path;

use anyhow::Result;
use swo_analysis::defmt::Defmt;
use swo_analysis::svd::Interrupts;
use swo_analysis::symbols::Symbols;
use swo_analysis::threads::Names;
use swo_analysis::{Analysis, Engine, Labels, Settings};
use swo_capture::setup::{Chip, Core, Setup};
use swo_capture::{Capture, Input, TargetMemory};

use crate::args::{TraceArgs, text_file};
use crate::exit::usage;
use crate::output::{Inputs, hints, is_dash, note, note_idle};
use crate::project;
use crate::run::Run;
use crate::signals::stop_on_signals;

const NO_SETUP: &str = "unless --probe sets the target up";

const LARGEST_SVD_MIB: u64 = 128;

/// When a command's output comes.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Pace {
    /// As the input does.
    Streaming,
    /// At the end, and never depending on timing.
    Summary,
}

/// Everything that can be checked before the source is touched.
pub struct Session<'a> {
    pub args: &'a TraceArgs,
    pub settings: Settings,
    pub symbols: Option<Symbols>,
    /// Poll DWT_PCSR instead of reading SWO.
    pub pcsr: bool,
    /// The command has a use for `--baud` with any source.
    pub judges_link: bool,
    /// Decode text that is no capture, to diagnose it.
    pub allows_text: bool,
    /// The command has a use for `--force` without `--record`.
    pub replaces_files: bool,
    /// `--source-id` then names the source of the instruction trace.
    pub reads_only_etm: bool,
    setup: Option<Setup>,
    defmt: OnceCell<Defmt>,
    interrupts: Interrupts,
    thread_names: Names,
    /// Only if the names of threads are to be read through the probe.
    memory: Option<TargetMemory>,
}

fn load_interrupts(path: Option<&Path>) -> Result<Interrupts> {
    let interrupts: Interrupts = text_file::parse("--svd", path, LARGEST_SVD_MIB)?;
    if let Some(path) = path.filter(|_| interrupts.is_empty()) {
        note(format_args!("--svd {} names no interrupts", path.display()));
    }
    Ok(interrupts)
}

#[cfg(feature = "defmt")]
fn read_defmt(elf: &Path) -> Result<Defmt> {
    use anyhow::Context;
    let folder = std::env::current_dir().unwrap_or_default();
    let read = || anyhow::Ok(Defmt::parse(&std::fs::read(elf)?, &folder)?);
    read().with_context(|| format!("--defmt with {}", elf.display()))
}

#[cfg(not(feature = "defmt"))]
fn read_defmt(_: &Path) -> Result<Defmt> {
    anyhow::bail!("this swodec was built without defmt; build it with its default features")
}

impl<'a> Session<'a> {
    pub fn new(args: &'a TraceArgs) -> Result<Self> {
        Self::with_threads_on(args, None)
    }

    /// `comparator` carries the thread pointer, unless a flag says otherwise.
    pub fn with_threads_on(args: &'a TraceArgs, comparator: Option<u8>) -> Result<Self> {
        let target = &args.target;
        target.question_rates();
        let symbols = target.symbols()?;
        if target.wants_setup() && args.input.probe.is_none() {
            return Err(usage(
                "--trace and --watch reach the target only through --probe; for other sources, \
                 apply the output of `swodec setup` in your debugger or firmware, and say what the \
                 comparators hold with --threads and --comparator",
            ));
        }
        let setup = target.wants_setup().then(|| target.setup(symbols.as_ref())).transpose()?;
        let mut settings = target.settings();
        settings.window = args.window.window(settings.clock)?;
        if let Some(setup) = &setup {
            // The real core is known only later, but a wrong call need not wait for it.
            let core = target.chip.map_or(Core::M4, Chip::core);
            setup.steps(core).map_err(|error| usage(hints::setup_error(&error)))?;
            settings.interval = setup.sampling_interval()?;
        }
        let set_up = target.thread_comparator();
        // Looking for a kernel reads the debug information, which most runs have no use for.
        let has_threads = args.threads.source(set_up, comparator, None)?.is_some();
        let kernel = has_threads.then(|| target.kernel(symbols.as_ref())).flatten();
        settings.threads = args.threads.source(set_up, comparator, kernel)?;
        let has_probe = args.input.probe.is_some();
        let (thread_names, are_in_memory) = match settings.threads {
            Some(_) => args.threads.names(kernel, symbols.as_ref(), has_probe)?,
            None => Default::default(),
        };
        let memory = (are_in_memory && has_probe).then(TargetMemory::default);
        if let Some(memory) = &memory {
            thread_names.read_from_target(memory.clone());
        }
        Ok(Self {
            interrupts: load_interrupts(args.svd.as_deref())?,
            thread_names,
            memory,
            args,
            settings,
            symbols,
            pcsr: false,
            judges_link: false,
            allows_text: false,
            replaces_files: false,
            reads_only_etm: false,
            defmt: OnceCell::new(),
            setup,
        })
    }

    /// The names that the shared flags give.
    pub fn labels(&self) -> Labels<'_> {
        let mut labels = Labels::of(self.symbols.as_ref());
        labels.interrupts = self.interrupts.clone();
        labels.threads = self.thread_names.clone();
        labels
    }

    /// The ELF file's table of messages. The run then reports what could not be decoded with it.
    pub fn load_defmt(&self) -> Result<Defmt> {
        let elf = self.args.target.elf.as_deref();
        let elf =
            elf.ok_or_else(|| usage("--defmt needs --elf, which holds the messages' text"))?;
        let defmt = read_defmt(elf)?;
        Ok(self.defmt.get_or_init(|| defmt).clone())
    }

    /// The files that no output may replace. `other` is one that only this command reads.
    pub fn inputs(&self, other: Option<&Path>) -> Inputs {
        let TraceArgs { input, target, svd, threads, .. } = self.args;
        let paths = [input.path(), target.elf.as_deref(), svd.as_deref(), project::path(), other];
        Inputs::new(paths.into_iter().flatten().chain(threads.paths()), input.is_stdin())
    }

    /// Opens the source. `inputs` already holds the command's other outputs.
    pub fn start<A: Analysis>(
        &self,
        analysis: A,
        pace: Pace,
        mut inputs: Inputs,
    ) -> Result<Run<A>> {
        let flags = &self.args.input;
        if let Some(record) = &flags.record {
            if is_dash(record) {
                return Err(usage("stdout is for the results; --record needs a file or a FIFO"));
            }
            inputs.claim(record)?;
        }
        let input = match &flags.probe {
            Some(selector) => self.probe(selector)?,
            None => flags.input(self.args.target.baud)?,
        };
        let mut options = flags.options();
        // A thread must be seen while the probe is still there to read its name.
        options.streaming = pace == Pace::Streaming || self.memory.is_some();
        options.allow_text = self.allows_text;

        if self.reads_only_etm {
            options.etm_source_id = options.source_id.take();
        }
        options.memory = self.memory.clone();
        let stop = options.stop.clone();
        stop_on_signals(stop.clone())?;
        let capture = Capture::new(input, options)?;
        self.note_idle_flags(capture.length().is_some());
        let mut engine = Engine::new(analysis, self.settings);
        engine.teach_thread_names(&self.thread_names);
        let mut run = Run::new(capture, engine, pace, stop);
        run.defmt = self.defmt.get().cloned();
        run.ignores_itm = self.reads_only_etm;
        Ok(run)
    }

    /// Names each flag that does nothing for this input.
    fn note_idle_flags(&self, is_file: bool) {
        let TraceArgs { input, target, threads, .. } = self.args;
        let lacks_threads = self.settings.threads.is_none();
        let has_probe = input.probe.is_some();
        let has_pin = has_probe || input.uart.is_some();
        let has_link = has_pin || input.tcp.is_some();
        let idle_flags = [
            (input.duration.is_some() && is_file, "--duration", "on a file, which is read whole"),
            (input.reconnect && !has_link, "--reconnect", "without --uart, --tcp or --probe"),
            (input.share.is_some() && is_file, "--share", "on a file, which others can read too"),
            (
                input.force && input.record.is_none() && !self.replaces_files,
                "--force",
                "without --record",
            ),
            (
                target.baud.is_some() && !has_pin && !self.judges_link,
                "--baud",
                "without --uart or --probe",
            ),
            (target.manchester && !has_probe, "--manchester", "without --probe"),
            (input.speed.is_some() && !has_probe, "--speed", "without --probe"),
            (target.chip.is_some() && self.setup.is_none() && !self.pcsr, "--chip", NO_SETUP),
            (target.trace_clock.is_some() && self.setup.is_none(), "--trace-clock", NO_SETUP),
            (threads.has_list() && lacks_threads, "--thread-names", "without --threads"),
            (threads.has_dumps() && lacks_threads, "--ram", "without --threads"),
        ];
        for (_, flag, reason) in idle_flags.into_iter().filter(|&(is_idle, ..)| is_idle) {
            note_idle(flag, reason);
        }
    }

    #[cfg(feature = "usb")]
    fn probe(&self, selector: &str) -> Result<Input> {
        use swo_capture::probe::{Config, Mode};
        let target = &self.args.target;
        let mode = match &self.setup {
            _ if self.pcsr => Mode::Pcsr(target.chip),
            Some(setup) => Mode::Trace(setup.clone()),
            None => Mode::Listen { baud: target.baud, manchester: target.manchester },
        };
        let selector = selector.parse().map_err(|error| usage(hints::capture_error(&error)))?;
        let mut config = Config::new(selector, mode);
        config.speed = self.args.input.speed;
        // A probe that is not there is reported when it is opened.
        if let Ok(info) = swo_capture::probe::find(&config.selector) {
            self.note_flags_idle_on(info.model);
        }
        Ok(Input::Probe(config))
    }

    /// Names each flag that this model of probe cannot be told.
    #[cfg(feature = "usb")]
    fn note_flags_idle_on(&self, model: swo_capture::probe::Model) {
        let TraceArgs { input, target, .. } = self.args;
        if input.speed.is_some() && model.has_trace_port() {
            note_idle("--speed", format_args!("on the {model}, which only listens"));
        }
        if model != swo_capture::probe::Model::BlackMagic {
            return;
        }
        let (flag, setting) = match target.baud {
            _ if target.manchester => ("--manchester", "manchester".into()),
            Some(baud) => ("--baud", baud.to_string()),
            None => return,
        };
        note(format_args!(
            "{flag} does not reach a {model}; set it in GDB with `monitor swo enable {setting}`"
        ));
    }

    #[cfg(not(feature = "usb"))]
    fn probe(&self, _: &str) -> Result<Input> {
        let instead =
            if self.setup.is_some() || self.pcsr { "" } else { ", or use --uart or --tcp" };
        anyhow::bail!(
            "this swodec was built without USB; build it with its default features{instead}"
        )
    }
}
