//! Completing a job's set-up with what the target says of itself.

use std::fmt;

use swo_capture::setup::{Core, Found, Known};

use super::Job;
use super::error::{Cause, Error, Lack, Part};
use super::set_up::{SetUp, clock_variable, thread_pointer};
use super::trace::Trace;
use crate::firmware::symbols::Architecture;
use crate::firmware::{Kernel, Symbols};

/// What a set-up will send. It prints as a list of kinds.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Choice {
    /// The kinds that are switched on.
    pub traced: Vec<Trace>,
    /// The wishes for which the chip or the link has no room.
    pub refused: Vec<Trace>,
}

impl fmt::Display for Choice {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let list = |kinds: &[Trace]| kinds.iter().map(|it| it.name()).collect::<Vec<_>>().join(",");
        match &self.traced[..] {
            [] => f.write_str("tracing only the watches")?,
            traced => write!(f, "tracing {}", list(traced))?,
        }
        match &self.refused[..] {
            [] => Ok(()),
            refused => write!(f, ", with no room for {}", list(refused)),
        }
    }
}

/// A job's set-up on its way to being complete, with the job's ELF files open.
pub struct Contact<'a> {
    job: &'a mut Job,
    symbols: Option<Symbols>,
    found: Option<Found>,
}

impl Job {
    /// Begins to complete its set-up.
    ///
    /// # Errors
    /// If an ELF file cannot be used, or lacks what the set-up names.
    pub fn contact(&mut self) -> Result<Contact<'_>, Error> {
        let symbols = self.open_elf()?;
        if let Some(set_up) = self.pending_set_up() {
            set_up.locate(self.kernel, symbols.as_ref())?;
        }
        Ok(Contact { symbols, job: self, found: None })
    }

    /// What its set-up still needs. `found` is what the target has said, if it has been asked.
    pub(super) fn lacks(&self, found: Option<&Found>) -> Vec<Lack> {
        let link = self.set_up.as_ref().map(|set_up| &set_up.link);
        let chip = link.and_then(|link| link.chip);
        let has_trace_clock = link.is_some_and(|link| link.trace_clock.is_some());
        let trace_clock = chip.and_then(|it| it.unknown_trace_clock()).filter(|_| !has_trace_clock);
        let lacks = [
            self.settings.clock.is_none().then(|| Lack::Clock(found.and_then(|it| it.clock.err()))),
            trace_clock.map(Lack::TraceClock),
            // A probe chooses one as soon as it knows the clocks.
            (self.baud.is_none() && found.is_none()).then_some(Lack::Baud),
            found.filter(|_| chip.is_none()).map(|it| Lack::Chip(it.identity.candidates())),
        ];
        lacks.into_iter().flatten().collect()
    }

    /// Its set-up with its clock and baud rate, unless none is to be written.
    pub(super) fn set_up_to_write(&self, found: Option<&Found>) -> Result<Option<SetUp>, Error> {
        let Some(set_up) = self.pending_set_up() else { return Ok(None) };
        let lacks = self.lacks(found);
        if lacks.iter().any(|lack| !matches!(lack, Lack::Chip(_))) {
            return Err(Part::SetUp.fails(Cause::Lacks(lacks)));
        }
        let mut set_up = set_up.clone();
        set_up.link.clock = self.settings.clock.and_then(|it| it.try_into().ok()).unwrap_or(0);
        set_up.link.baud = self.baud.unwrap_or(0);
        Ok(Some(set_up))
    }
}

impl Contact<'_> {
    /// What a probe need not find out.
    pub fn known(&self) -> Known {
        let mut known = Known::default();
        known.clock = self.job.settings.clock.and_then(|clock| clock.try_into().ok());
        known.clock_variable = self.symbols.as_ref().and_then(clock_variable);
        known.baud = self.job.baud;
        if let Some(SetUp { link, wishes, .. }) = &self.job.set_up {
            known.chip = link.chip;
            known.trace_clock = link.trace_clock;
            known.manchester = link.manchester;
            known.has_kinds = wishes.is_empty();
        }
        known
    }

    /// Takes in what a probe has found.
    pub fn learn(&mut self, found: Found) {
        self.found = Some(found);
        self.job.settings.clock = found.clock.ok().map(|clock| clock.hertz.into());
        self.job.baud = found.baud;
        if let Some(set_up) = &mut self.job.set_up {
            set_up.link.chip = found.chip;
            set_up.core = found.core();
        }
    }

    /// What only the user can say.
    pub fn lacks(&self) -> Vec<Lack> {
        self.job.lacks(self.found.as_ref())
    }

    /// Gives a set-up that has no core the one that the ELF files were built for, and returns that.
    ///
    /// An ELF file names only an architecture, whose cores are all set up in the same way.
    pub fn take_core_from_elf(&mut self) -> Option<Core> {
        let set_up = self.job.set_up.as_mut().filter(|set_up| set_up.core.is_none())?;
        set_up.core = Some(match self.symbols.as_ref()?.architecture()? {
            Architecture::V6 => Core::M0,
            Architecture::V7 => Core::M3,
            Architecture::V7E { has_fpv5: false } => Core::M4,
            Architecture::V7E { has_fpv5: true } => Core::M7,
            Architecture::V8Baseline => Core::M23,
            Architecture::V8Mainline => Core::M33,
            Architecture::V81Mainline => Core::M55,
        });
        set_up.core
    }

    /// Decides on the set-up's wishes, which completes the job.
    ///
    /// # Errors
    /// If the target has no SWO, or something is [lacking](Contact::lacks).
    pub fn finish(self) -> Result<Choice, Error> {
        let has_swo = self.found.as_ref().map_or(Ok(()), Found::check_swo);
        has_swo.map_err(|error| Part::SetUp.fails(Cause::Setup(error)))?;
        let Some(mut set_up) = self.job.set_up_to_write(self.found.as_ref())? else {
            return Ok(Choice::default());
        };
        // The job may say itself what shows its threads.
        if self.job.settings.threads.is_some() {
            set_up.wishes.retain(|&kind| kind != Trace::Threads);
        }
        let symbols = self.symbols.as_ref().filter(|_| set_up.wishes.contains(&Trace::Threads));
        let kernel = self.job.kernel.or_else(|| Kernel::find(symbols?).ok());
        let kernel = kernel.filter(|_| thread_pointer(kernel, symbols).is_ok());
        let dwt = self.found.and_then(|found| found.features);
        let refused = set_up.grant_wishes(kernel, dwt);
        let traced = Trace::all().filter(|&kind| set_up.has(kind)).collect();
        self.job.set_up = Some(set_up);
        Ok(Choice { traced, refused })
    }
}
