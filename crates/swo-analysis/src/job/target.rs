//! A job with its files read and its names found.

use swo_capture::setup::Setup;
use swo_capture::{Capture, Input, Options, TargetMemory};

use super::error::{Cause, Error, Part};
use super::names::Naming;
use super::{Job, SetUp, set_up};
use crate::firmware::{Kernel, Labels, Learned, Source, Symbols};
use crate::ground::{Caveat, Code, Remedy};
use crate::stream::{Analysis, Engine, Settings, Span};

/// A clock or a baud rate below these has most likely lost its `M`.
const SLOWEST_CLOCK: u64 = 1000;
const SLOWEST_BAUD: u64 = 50;

/// What a [`Job`] resolves to. It builds engines, and names what they find.
#[derive(Debug)]
#[non_exhaustive]
pub struct Target {
    /// The job's settings, with what the set-up and the kernel add to them.
    pub settings: Settings,
    /// The ELF file.
    pub symbols: Option<Symbols>,
    /// The job's set-up, with addresses in place of names.
    pub setup: Option<Setup>,
    /// What can be warned of before any trace is read. Every report repeats it.
    pub caveats: Vec<Caveat>,
    labels: Labels<'static>,
    /// Only if the names of threads are to be read through the probe.
    memory: Option<TargetMemory>,
}

impl Job {
    /// Reads the job's files, and finds what it names.
    ///
    /// # Errors
    /// If a file cannot be used, a name is not found, or the target cannot be set up so.
    pub fn resolve(&self) -> Result<Target, Error> {
        let symbols = self.elf.as_ref().map(Symbols::open).transpose();
        let symbols = symbols.map_err(|error| Part::Elf.fails(Cause::File(error.into())))?;
        let mut caveats = self.unlikely_rates();
        if symbols.as_ref().is_some_and(|symbols| !symbols.is_for_arm()) {
            let message = "the ELF file is not built for a Cortex-M; give the firmware of the core that is traced";
            caveats.push(Caveat::new(Code::ElfMismatch, message).mended_by(Remedy::Elf));
        }
        let mut settings = self.settings;
        let setup = self.set_up.as_ref().map(|it| it.resolve(self.kernel, symbols.as_ref()));
        let setup = setup.transpose()?;
        if let Some(setup) = &setup {
            settings.interval = setup.sampling_interval().ok().flatten();
            caveats.extend(set_up::caveats(setup));
        }
        let watched = self.set_up.as_ref().and_then(SetUp::thread_comparator);
        settings.threads = watched.map(Source::Pointer).or(settings.threads);

        let mut naming = Naming { job: self, symbols: symbols.as_ref(), caveats: &mut caveats };
        let mut labels = naming.labels()?;
        // Looking for a kernel reads the debug information, which most jobs have no use for.
        if let Some(source) = &mut settings.threads {
            let kernel = self.kernel.or_else(|| Kernel::find(symbols.as_ref()?).ok());
            if let (Source::Pointer(comparator), Some(kernel)) = (*source, kernel) {
                *source = kernel.source(comparator);
            }
            naming.threads(&mut labels.threads, kernel)?;
        }
        let memory = (self.has_probe && labels.threads.field.is_some()).then(TargetMemory::default);
        Ok(Target { settings, symbols, setup, caveats, labels, memory })
    }

    fn unlikely_rates(&self) -> Vec<Caveat> {
        let link = self.set_up.as_ref().map(|set_up| &set_up.link);
        let rates = [
            ("clock", self.settings.clock, SLOWEST_CLOCK),
            ("trace clock", link.and_then(|link| link.trace_clock).map(u64::from), SLOWEST_CLOCK),
            ("baud rate", self.baud.map(u64::from), SLOWEST_BAUD),
        ];
        let question = |(name, rate, least): (&str, Option<u64>, u64)| {
            let rate = rate.filter(|&rate| rate < least)?;
            Some(Caveat::new(
                Code::Setup,
                format!("the {name} is {rate} Hz; did you mean {rate}M?"),
            ))
        };
        rates.into_iter().filter_map(question).collect()
    }
}

impl Target {
    /// What to call things.
    pub fn labels(&self) -> Labels<'_> {
        Labels { symbols: self.symbols.as_ref(), ..self.labels.clone() }
    }

    /// An engine at the start of this target's stream.
    pub fn engine<A: Analysis>(&self, analysis: A) -> Engine<A> {
        let start = Span {
            settings: self.settings,
            caveats: self.caveats.clone(),
            elf: self.symbols.as_ref().and_then(|symbols| symbols.name.clone()),
            learned: Learned::reading(self.memory.clone().zip(self.labels.threads.field)),
            ..Span::default()
        };
        Engine::after(start, analysis)
    }

    /// Opens a source of its trace, for [`Engine::read`]. A probe also reads the names of threads.
    ///
    /// # Errors
    /// As for [`Capture::new`].
    pub fn open(&self, input: Input, mut options: Options) -> Result<Capture, swo_capture::Error> {
        // A thread must be seen while the probe is still there to read its name.
        options.streaming |= self.memory.is_some();
        options.memory = self.memory.clone();
        Capture::new(input, options)
    }
}
