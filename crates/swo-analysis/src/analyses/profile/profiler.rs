//! Counts samples by exception, thread and address.

use std::ops::Range;
use std::time::Duration;

use swo::{Action, Packet, Sample};

use super::counts::{Counts, Key, Runner};
use super::interval::IntervalMeter;
use super::phases::Phases;
use crate::firmware::fit::{EXCEPTION_NUMBERS, ElfMismatch, HALTED};
use crate::firmware::shift::Seen;
use crate::firmware::{Labels, Symbols};
use crate::ground::Caveat;
use crate::stream::{Analysis, Event, Gap, Needs, News, Outside, Span, Thread};

/// Counts PC samples. Its memory follows the number of distinct addresses.
#[derive(Clone, Debug, Default)]
pub struct Profiler {
    pub(super) range: Option<Range<u64>>,
    stated_rate: Option<f64>,
    pub(super) counts: Counts,
    samples: u64,
    /// By number, whether a sound packet has named the exception. Empty until one has.
    pub(super) seen: Vec<bool>,
    meter: IntervalMeter,
    /// The address of each thread, by its index. `None` if threads are not followed.
    pub(super) threads: Option<Vec<u32>>,
    pub(super) phases: Phases,
    /// The stream as it was before the first sample.
    pub(super) start: Span,
}

impl Profiler {
    /// No sample seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Reports only the addresses in `range`; other samples count as outside.
    #[must_use]
    pub fn within(mut self, range: Range<u64>) -> Self {
        self.range = Some(range);
        self
    }

    /// States the samples a second, in place of what the settings or the timestamps give.
    pub fn set_rate(&mut self, rate: f64) {
        self.stated_rate = Some(rate).filter(|rate| rate.is_finite() && *rate > 0.0);
    }

    /// States the rate of samples that were polled through a probe for this long.
    pub fn set_polling_time(&mut self, elapsed: Duration) {
        self.set_rate(self.samples as f64 / elapsed.as_secs_f64());
    }

    /// All samples so far.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// The cycles between samples, as the settings state them or else as the timestamps measure.
    pub fn interval(&self, span: &Span) -> Option<f64> {
        let stated = span.settings.interval.filter(|&cycles| cycles > 0);
        // The start of the stream says nothing of a later window.
        let surveyed = span.measured_interval.filter(|_| span.settings.window.is_none());
        stated.map(f64::from).or_else(|| self.meter.interval(surveyed))
    }

    /// Says that the interval has changed, if it has.
    pub(crate) fn change_of_interval(&self, span: &Span) -> Option<Caveat> {
        Some(self.meter.change?.caveat(&span.settings, true))
    }

    /// Samples a second: as stated, or else the clock over the [interval](Profiler::interval).
    pub fn rate(&self, span: &Span) -> Option<f64> {
        self.stated_rate.or_else(|| Some(span.settings.clock? as f64 / self.interval(span)?))
    }

    /// `labels` as [the stream](Span::labels) has them. All the samples say whether the ELF file
    /// fits.
    pub fn labels<'a>(&self, labels: &Labels<'a>) -> Labels<'a> {
        let judge = |symbols: &Symbols| match self.start.settings.window {
            // The right program may well spend a whole window in ROM.
            Some(_) => self.start.sightings.mismatch(symbols),
            None => self.elf_mismatch(symbols),
        };
        labels.with(&self.start.learned).judged(judge, self.start.settings.trusts_elf)
    }

    fn elf_mismatch(&self, symbols: &Symbols) -> Option<ElfMismatch> {
        let places = self
            .counts
            .by_address()
            .map(|(key, count)| (key.pc(), Seen::Sample(key.exception()), count));
        let exceptions =
            (0..).zip(&self.seen).filter(|(_, is_seen)| **is_seen).map(|(number, _)| number);
        let mut evidence = ElfMismatch::gather(symbols, places, exceptions);
        evidence.add_calls(symbols, &self.start.sightings.calls);
        evidence.if_enough()
    }

    /// How many samples are missing from `span`, if that is known.
    pub(super) fn lost(&self, span: &Span) -> Option<u64> {
        if !span.has_gaps() {
            return Some(0);
        }
        // Lost bytes take timestamps with them.
        let interval = self.interval(span).filter(|_| span.losses == 0 && !span.is_noise)?;
        self.meter.lost(span.length().most, self.samples, interval)
    }

    pub(super) fn is_in_range(&self, pc: u32) -> bool {
        self.range.as_ref().is_none_or(|range| range.contains(&pc.into()))
    }

    #[inline(always)]
    fn note_exception(&mut self, event: &Event) {
        if let Packet::Exception { number, .. } = event.packet
            && event.transition.is_some()
        {
            if self.seen.is_empty() {
                self.seen = vec![false; EXCEPTION_NUMBERS.into()];
            }
            self.seen[usize::from(number.0 % EXCEPTION_NUMBERS)] = true;
        }
    }

    #[inline(always)]
    fn take_exception(&mut self, event: &Event) {
        self.note_exception(event);
        // Before the first sample, there is nothing to be in step with.
        if let Packet::Exception { number, action: Action::Enter } = event.packet
            && self.samples > 0
            && !event.suspect
        {
            self.phases.enter(number.0, self.samples);
        }
    }

    fn note_thread(&mut self, thread: Option<Thread>) {
        if let Some((thread, addresses)) = thread.zip(self.threads.as_mut()) {
            *thread.entry(addresses) = thread.address;
        }
    }

    /// The address of the thread that a sample in thread mode belongs to.
    pub(super) fn thread(&self, key: Key) -> Option<u32> {
        self.threads.as_ref()?.get(key.thread()?).copied()
    }

    /// The counts that a row may hold.
    pub(super) fn listed(&self) -> impl Iterator<Item = (Key, u64)> + '_ {
        let is_listed = |pc| pc != HALTED && self.is_in_range(pc);
        self.counts.by_address().filter(move |(key, _)| is_listed(key.pc()))
    }
}

/// What `event` is counted under, if it is a sample.
#[inline(always)]
fn key(event: &Event) -> Option<Key> {
    let Packet::PcSample(sample) = event.packet else { return None };
    Some(match sample {
        _ if event.suspect => Key::SUSPECT,
        Sample::Pc(pc) => Key::new(Runner::new(event.exception, event.thread), pc),
        Sample::Sleep => Key::SLEEP,
        _ => Key::PROHIBITED,
    })
}

impl Analysis for Profiler {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TRUST
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::PcSample(_) | Packet::Exception { .. })
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        match key(&event) {
            Some(key) => {
                self.samples += 1;
                self.counts.add(key);
                self.phases.sample(key);
            }
            None => self.take_exception(&event),
        }
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.note_exception(&event),
            Outside::Switch(switch) => self.note_thread(switch.to),
            _ => {}
        }
    }

    fn join_stream(&mut self, before: &Span) {
        self.threads = before.settings.threads.map(|_| Vec::new());
        self.start = before.clone();
        self.note_thread(before.thread);
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Switch(switch) => self.note_thread(switch.to),
            News::ClockMoved(now) => self.meter.timestamp(now.cycles, self.samples),
            _ => {}
        }
    }

    fn gap(&mut self, _: Gap) {
        self.meter.gap(self.samples);
        self.phases.gap();
    }
}

impl Profiler {
    /// Takes a sample only to measure the interval.
    #[inline(always)]
    pub(crate) fn tick(&mut self) {
        self.samples += 1;
    }

    /// Counts no more than so many addresses, to leave memory for other analyses.
    pub(crate) fn with_room_for(addresses: usize) -> Self {
        let mut profiler = Self::new();
        profiler.counts.most_addresses = addresses;
        profiler
    }
}
