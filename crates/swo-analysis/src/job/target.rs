//! A job with its files read and its names found.

use swo_capture::setup::Setup;
use swo_capture::{Capture, Input, Options, TargetMemory};

use crate::firmware::{Labels, Learned, Symbols};
use crate::ground::Caveat;
use crate::stream::{Analysis, Engine, Settings, Span};

/// What a [`Job`](super::Job) resolves to. It builds engines, and names what they find.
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
    pub(super) labels: Labels<'static>,
    /// Only if the names of threads are to be read through the probe.
    pub(super) memory: Option<TargetMemory>,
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
