//! The first fault of a stream, and what led up to it.

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use swo::{Action, ExceptionNumber, Packet, Sample};

use super::patterns::is_readable;
use crate::analyses::exceptions::is_fault;
use crate::firmware::Labels;
use crate::stream::{Event, Settings, Time};

/// How much is kept of what came before, and how much of that is told.
const SAMPLES_KEPT: usize = 64;
const TEXT_KEPT: usize = 512;
const PLACES_TOLD: usize = 4;
const LINES_TOLD: usize = 3;
/// More faults than this between being decoded and being judged are junk.
const MOST_UNJUDGED: usize = 64;

/// The first fault of a stream. Times are in cycles.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// The exception number.
    pub number: u16,
    /// Its handler's name.
    pub name: String,
    /// When it was entered, or else the last time before that.
    pub time: Option<u64>,
    /// The handler that it interrupted, or `Thread`. `None` after a gap in a handler. A gap in thread
    /// mode is taken to hide no entry.
    pub inside: Option<String>,
    /// Whether it was ever left. `None` if a gap may have hidden its exit.
    pub left: Option<bool>,
    /// Entries of all faults, this one included.
    pub count: u64,
    /// The last places that were sampled before it, oldest first.
    pub places: Vec<String>,
    /// The last lines of port 0 before it, oldest first, if that carries plain text.
    pub console: Vec<String>,
}

/// The latest `N` of something.
#[derive(Clone, Debug)]
struct Ring<T, const N: usize> {
    slots: [T; N],
    count: usize,
}

impl<T: Copy, const N: usize> Ring<T, N> {
    fn new(filler: T) -> Self {
        Self { slots: [filler; N], count: 0 }
    }

    #[inline(always)]
    fn push(&mut self, value: T) {
        self.slots[self.count % N] = value;
        self.count = self.count.wrapping_add(1);
    }

    fn oldest_first(&self) -> impl Iterator<Item = T> + '_ {
        (self.count.saturating_sub(N)..self.count).map(|index| self.slots[index % N])
    }
}

/// Taken as the packets are decoded, so that no sample has to wait in the context's queue.
#[derive(Clone, Debug)]
struct Prelude {
    samples: Ring<Sample, SAMPLES_KEPT>,
    writes: Ring<u32, TEXT_KEPT>,
}

impl Prelude {
    fn places(&self, labels: &Labels<'_>) -> Vec<String> {
        let line = |sample| match sample {
            Sample::Pc(pc) => labels.symbols?.line(pc.into()),
            _ => None,
        };
        let describe = |sample| match line(sample) {
            Some((file, line)) => format!("{} ({file}:{line})", labels.sample(sample)),
            None => labels.sample(sample),
        };
        let mut places: Vec<String> = self.samples.oldest_first().map(describe).collect();
        places.dedup();
        places.split_off(places.len().saturating_sub(PLACES_TOLD))
    }

    fn lines(&self) -> Vec<String> {
        let bytes = self.writes.oldest_first().flat_map(u32::to_le_bytes);
        let bytes: Vec<u8> = bytes.filter(|&byte| byte != 0).collect();
        // The port may carry defmt messages or numbers.
        let text = String::from_utf8_lossy(if is_readable(&bytes) { &bytes } else { &[] });
        let mut lines: Vec<String> =
            text.lines().filter(|l| !l.is_empty()).map(Into::into).collect();
        lines.split_off(lines.len().saturating_sub(LINES_TOLD))
    }
}

#[derive(Clone, Debug)]
struct First {
    number: ExceptionNumber,
    time: Option<u64>,
    awaits_time: bool,
    inside: Option<ExceptionNumber>,
    left: Option<bool>,
    prelude: Option<Prelude>,
}

#[derive(Clone, Debug)]
pub(super) struct FaultWatch {
    prelude: Prelude,
    unjudged: VecDeque<(ExceptionNumber, Prelude)>,
    running: Option<ExceptionNumber>,
    now: Option<u64>,
    first: Option<Box<First>>,
    count: u64,
}

impl Default for FaultWatch {
    fn default() -> Self {
        Self {
            prelude: Prelude { samples: Ring::new(Sample::Sleep), writes: Ring::new(0) },
            unjudged: VecDeque::new(),
            running: Some(ExceptionNumber::THREAD),
            now: None,
            first: None,
            count: 0,
        }
    }
}

impl FaultWatch {
    #[inline(always)]
    pub(super) fn literal(&mut self, packet: Packet) {
        match packet {
            Packet::PcSample(sample) => self.prelude.samples.push(sample),
            Packet::Instrumentation { port: 0, value, .. } => self.prelude.writes.push(value),
            Packet::Exception { number, action: Action::Enter } if is_fault(number) => {
                self.keep_prelude(number);
            }
            _ => {}
        }
    }

    #[cold]
    fn keep_prelude(&mut self, number: ExceptionNumber) {
        if self.first.is_none() && self.unjudged.len() < MOST_UNJUDGED {
            self.unjudged.push_back((number, self.prelude.clone()));
        }
    }

    /// Only an entry that `is_counted` can become the first fault.
    #[inline(always)]
    pub(super) fn event(&mut self, event: &Event, is_counted: bool) {
        let Packet::Exception { number, action } = event.packet else { return };
        if is_fault(number) {
            self.fault_event(number, action, event.time, is_counted && !event.suspect);
        }
        self.running = event.exception;
    }

    #[cold]
    fn fault_event(
        &mut self,
        number: ExceptionNumber,
        action: Action,
        time: Option<Time>,
        is_counted: bool,
    ) {
        if let Some(first) = self.first.as_mut().filter(|first| first.number == number)
            && action == Action::Exit
        {
            first.left = Some(true);
        }
        if action != Action::Enter {
            return;
        }
        let kept = std::iter::from_fn(|| self.unjudged.pop_front()).find(|kept| kept.0 == number);
        self.count += u64::from(is_counted);
        if is_counted && self.first.is_none() {
            self.first = Some(Box::new(First {
                number,
                time: time.map(|time| time.cycles).or(self.now),
                awaits_time: time.is_none(),
                inside: self.running,
                left: Some(false),
                prelude: kept.map(|(_, prelude)| prelude),
            }));
        }
    }

    #[inline(always)]
    pub(super) fn clock_moved(&mut self, now: Time) {
        self.now = Some(now.cycles);
        if let Some(first) = self.first.as_mut().filter(|first| first.awaits_time) {
            first.time = self.now;
            first.awaits_time = false;
        }
    }

    pub(super) fn gap(&mut self) {
        self.running = self.running.filter(|&running| running == ExceptionNumber::THREAD);
        if let Some(first) = &mut self.first {
            first.awaits_time = false;
            first.left = first.left.filter(|&left| left);
        }
    }

    pub(super) fn fault(&self, labels: &Labels<'_>) -> Option<Fault> {
        let first = self.first.as_ref()?;
        Some(Fault {
            number: first.number.0,
            name: labels.exception(first.number),
            time: first.time,
            inside: first.inside.map(|number| labels.exception(number)),
            left: first.left,
            count: self.count,
            places: first.prelude.as_ref().map_or(Vec::new(), |prelude| prelude.places(labels)),
            console: first.prelude.as_ref().map_or(Vec::new(), Prelude::lines),
        })
    }
}

impl Fault {
    pub(super) fn message(&self, settings: &Settings) -> String {
        let when = self.time.map_or(String::new(), |cycles| match settings.seconds(cycles) {
            Some(seconds) => format!(" at {seconds:.6} s (cycle {cycles})"),
            None => format!(" at cycle {cycles}"),
        });
        let inside = match self.inside.as_deref() {
            Some(name) if name == ExceptionNumber::THREAD.to_string() => " in thread mode".into(),
            Some(name) => format!(" inside {name}"),
            None => String::new(),
        };
        let ending = match self.left {
            Some(true) => "It was left again",
            Some(false) => "It was never left",
            None => "It was not seen to be left, but a gap may hide that",
        };
        let kind = ExceptionNumber(self.number);
        let mut message = format!("The core took a {kind}{when}{inside}. {ending}.");
        if self.count > 1 {
            message += &format!(" It is the first of {} faults.", self.count);
        }
        if !self.places.is_empty() {
            message += &format!(" Last sampled, oldest first: {}.", self.places.join(", "));
        }
        if !self.console.is_empty() {
            let lines: Vec<_> = self.console.iter().map(|line| format!("{line:?}")).collect();
            message += &format!(" Last printed: {}.", lines.join(", "));
        }
        message
    }
}
