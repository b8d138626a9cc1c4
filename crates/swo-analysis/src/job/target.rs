//! A job with its files read and its names found.

use std::sync::{Arc, OnceLock};

use swo_capture::setup::Setup;
use swo_capture::{Capture, Input, Options, TargetMemory};

use crate::firmware::{Kernel, Labels, Learned, Symbols, read_pointer};
use crate::ground::Caveat;
use crate::stream::StateWatches;
use crate::stream::{
    Analysis, Checkpoint, Clues, CounterPorts, Engine, Needs, Recall, Settings, Span,
};

/// What a [`Job`](super::Job) resolves to. It builds engines, and names what they find.
#[derive(Debug)]
#[non_exhaustive]
pub struct Target {
    /// The job's settings, with what the set-up and the kernel add to them.
    pub settings: Settings,
    /// The rate of the SWO pin.
    pub baud: Option<u32>,
    /// The ELF files.
    pub symbols: Option<Symbols>,
    /// The job's set-up, with addresses in place of names.
    pub setup: Option<Setup>,
    /// What can be warned of before any trace is read. Every report repeats it.
    pub caveats: Vec<Caveat>,
    pub(super) kernel: Option<Kernel>,
    pub(super) is_real_chip: bool,
    pub(super) has_probe: bool,
    pub(super) states: StateWatches,
    /// What the thread pointer held at the start.
    pub(super) first_thread: Arc<OnceLock<u32>>,
    pub(super) origin: Option<Checkpoint>,
    pub(super) labels: Labels<'static>,
    /// Only if the names of threads are to be read through the probe.
    pub(super) memory: Option<TargetMemory>,
    /// What a probe has read from the target.
    pub(super) prescaler: Arc<OnceLock<u8>>,
}

impl Target {
    /// What to call things, before any trace is read. [`Span::labels`] adds what a stream shows.
    pub fn labels(&self) -> Labels<'_> {
        Labels { symbols: self.symbols.as_ref(), ..self.labels.clone() }
    }

    /// An engine at the start of this target's stream.
    ///
    /// With a window, it skips to a checkpoint if a recording has those. So of the time before the
    /// window, `analysis` is told only what was still open and the last event of each kind, and tags
    /// and calls must be on the ports that the job's labels name.
    pub fn engine<A: Analysis>(&self, analysis: A) -> Engine<A> {
        let mut engine = self.engine_with(self.settings, Recall::Past, self.learned(), analysis);
        self.origin.iter().for_each(|origin| engine.begin_at(origin));
        engine
    }

    /// Names of threads that are also read through the probe, if there is one.
    pub(super) fn learned(&self) -> Learned {
        Learned::reading(self.memory.clone(), self.labels.threads.field, self.labels.threads.layout)
    }

    pub(super) fn engine_with<A: Analysis>(
        &self,
        settings: Settings,
        recall: Recall,
        learned: Learned,
        analysis: A,
    ) -> Engine<A> {
        let start = Span {
            settings,
            caveats: self.caveats.clone(),
            elf: self.symbols.iter().flat_map(Symbols::file_names).collect(),
            counter_ports: CounterPorts {
                tags: self.labels.tag_port,
                calls: self.labels.call_port,
            },
            learned,
            defmt: self.labels.defmt.clone(),
            states: self.states.clone(),
            ..Span::default()
        };
        // Looking for a kernel reads the debug information, which most analyses have no use for.
        let found = || Kernel::find(self.symbols.as_ref()?).ok();
        let wants_threads = analysis.needs().contains(Needs::THREADS) || settings.window.is_some();
        let clues = Clues {
            is_real_chip: self.is_real_chip,
            prescaler: self.prescaler.clone(),
            first_thread: self.first_thread.clone(),
            kernel: self.kernel.or_else(|| wants_threads.then(found).flatten()),
            is_named: std::array::from_fn(|it| {
                self.labels.variables.0[it].name.is_some() || self.states[it].is_some()
            }),
        };
        Engine::after(start, clues, recall, analysis)
    }

    /// Opens a source of its trace, for an engine whose analysis has these `needs`. A probe also
    /// reads the names of threads, and the prescaler if that matters and is not known.
    ///
    /// # Errors
    /// As for [`Capture::new`].
    pub fn open(
        &self,
        input: Input,
        mut options: Options,
        needs: Needs,
    ) -> Result<Capture, swo_capture::Error> {
        // A thread must be seen while the probe is still there to read its name.
        options.streaming |= self.memory.is_some();
        options.memory = self.memory.clone();
        let pointer = self
            .kernel
            .zip(self.symbols.as_ref())
            .and_then(|(it, symbols)| it.pointer(symbols).ok());
        if let Some((memory, (_, address))) = self.memory.as_ref().zip(pointer) {
            let found = self.first_thread.clone();
            read_pointer(memory, address, move |thread| _ = found.set(thread));
        }
        let has_times = needs.contains(Needs::TRUST) || self.settings.window.is_some();
        if has_times && self.settings.prescaler.is_none() {
            let found = self.prescaler.clone();
            options
                .memory
                .get_or_insert_default()
                .read_prescaler(move |cycles| _ = found.set(cycles));
        }
        Capture::new(input, options)
    }
}
