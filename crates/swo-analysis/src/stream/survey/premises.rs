//! The settings that follow from what a survey has found.

use std::sync::{Arc, OnceLock};

use crate::firmware::{Kernel, Source};
use crate::ground::{Caveat, Code};
use crate::stream::settings::Settings;
use crate::stream::shown::Shown;
use crate::stream::span::Span;

/// What is known from elsewhere than the settings and the bytes.
#[derive(Clone, Debug, Default)]
pub(crate) struct Clues {
    /// The source is a probe or a UART, and so a real chip.
    pub(crate) is_real_chip: bool,
    /// The prescaler in the target's register, once a probe has read it.
    pub(crate) prescaler: Arc<OnceLock<u8>>,
    /// What a probe has read from the thread pointer, soon after the start.
    pub(crate) first_thread: Arc<OnceLock<u32>>,
    /// The kernel that the job names, or that the ELF file holds.
    pub(crate) kernel: Option<Kernel>,
    /// The comparators that the job has other names for.
    pub(crate) is_named: [bool; 4],
}

/// What was known before the first byte.
#[derive(Debug)]
pub(crate) struct Premises {
    pub(crate) clues: Clues,
    pub(super) stated: Settings,
    pub(super) looks_for_threads: bool,
}

impl Premises {
    pub(super) fn prescaler(&self, shown: &Shown) -> u8 {
        let of_register = self.clues.prescaler.get().copied();
        self.stated.prescaler.or(shown.pace.prescaler()).or(of_register).unwrap_or(1)
    }

    pub(super) fn bias(&self, shown: &Shown) -> Option<u32> {
        let prescaler = self.prescaler(shown);
        let lost = shown.pace.loses_ticks(prescaler).map(|it| u32::from(it) * u32::from(prescaler));
        // What a real chip does with another prescaler is not known.
        let usual = (self.clues.is_real_chip && prescaler == 1).then_some(1);
        self.stated.timestamp_bias.or(lost).or(usual)
    }

    /// Adds what is `shown` of the target's time to `start`.
    pub(crate) fn add_pace(&self, shown: Shown, start: &mut Span) {
        let prescaler = self.prescaler(&shown);
        if self.stated.prescaler.is_none() && prescaler != start.settings.prescaler.unwrap_or(1) {
            let source = shown.pace.prescaler_source().unwrap_or("the target's ITM_TCR");
            let message =
                format!("a timestamp's tick is taken as {prescaler} cycles, as {source} shows");
            start.caveats.retain(|caveat| caveat.code != Code::Timing);
            start.caveats.push(Caveat::new(Code::Timing, message));
        }
        let bias = self.bias(&shown);
        start.settings.prescaler = Some(prescaler);
        start.settings.timestamp_bias = bias;
        start.short_timestamps = bias == Some(0) && shown.pace.loses_ticks(prescaler) == Some(true);
        start.measured_interval = shown.pace.interval(prescaler);
        start.shown = shown;
    }

    /// The thread that ran at the start, if a probe has read that before any switch can have come.
    pub(crate) fn first_thread(&self, shown: &Shown, start: &Span) -> Option<u32> {
        /// The probe reads the pointer within this part of a second.
        const READ_PART: u64 = 20;
        let Some(Source::Pointer(comparator)) = start.threads_of_past() else { return None };
        let is_late = |ticks: u64| {
            let cycles = ticks.saturating_mul(self.prescaler(shown).into());
            start.settings.clock.is_some_and(|clock| cycles > clock / READ_PART)
        };
        let first_write = shown.switches.first_writes.get(usize::from(comparator))?;
        self.clues.first_thread.get().copied().filter(|_| first_write.is_none_or(is_late))
    }

    /// Adds all that is `shown` to `start`.
    pub(crate) fn add_all(&self, shown: Shown, start: &mut Span) {
        self.add_pace(shown, start);
        let refine = |source| shown.switches.refine(source, self.clues.kernel);
        let likely = shown.switches.find(&self.clues);
        start.likely_threads = likely.map(refine);
        let found = likely.filter(|_| self.looks_for_threads);
        let usual = self.stated.expects_threads.then_some(Source::Pointer(0));
        let source = self.stated.threads.or(found).or(usual).map(refine);
        start.settings.threads = source;
        let kernel = self.clues.kernel.map_or("the kernel".into(), |kernel| kernel.to_string());
        let message = match source.filter(|_| source != self.stated.threads.or(usual)) {
            Some(Source::Orbcode) => "threads are followed by Orbcode's hooks".into(),
            Some(Source::NextPointer(_)) if found.is_none() && self.clues.kernel.is_some() => {
                return;
            }
            Some(Source::NextPointer(number)) => format!(
                "comparator {number} is taken to name the next thread of {kernel}, which runs \
                 from PendSV on"
            ),
            Some(Source::Pointer(number)) => {
                format!("comparator {number} is taken to name the running thread of {kernel}")
            }
            Some(Source::Port(_)) | None => return,
        };
        start.caveats.push(Caveat::new(Code::Names, message));
    }
}
