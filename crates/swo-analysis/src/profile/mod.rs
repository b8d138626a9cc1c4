//! Where the time goes, from periodic PC samples.

mod counts;
mod gprof;
mod rate;
mod report;

use std::ops::Range;

use swo::{Item, Packet, Sample};

pub use self::counts::MOST_ADDRESSES;
use self::counts::{Counts, Key};
pub use self::gprof::{Call, calls};
use self::rate::RateMeter;
pub(crate) use self::report::place_name;
pub use self::report::{By, Name, Report, Row, Stack};
use crate::nesting::Nesting;
use crate::{Consumer, Settings};

/// A lost byte spoils the sample that it is in, and often shows only after the next one. Both are
/// set aside, unless they ended more than this many bytes before the damage.
const DOUBT: u64 = 16;

/// What DWT_PCSR reads as on a halted core.
const HALTED: u32 = u32::MAX;
/// Stands for the exception, after a gap that may have hidden its exit.
const UNKNOWN_EXCEPTION: u16 = u16::MAX;

/// Counts samples by address. Its memory follows the number of distinct addresses.
#[derive(Clone, Debug)]
pub struct Profile {
    settings: Settings,
    range: Option<Range<u64>>,
    counts: Counts,
    samples: u64,
    /// The last two samples, each with its end, so that they can be taken back. They take turns
    /// with the two slots, and an end of 0 marks an empty one.
    recent: [(Key, u64); 2],
    nesting: Nesting<()>,
    exception: u16,
    has_exceptions: bool,
    meter: RateMeter,
}

impl Profile {
    /// No sample seen yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            range: None,
            counts: Counts::new(),
            samples: 0,
            recent: [(Key::SLEEP, 0); 2],
            nesting: Nesting::default(),
            exception: 0,
            has_exceptions: false,
            meter: RateMeter::default(),
        }
    }

    /// Reports only the addresses in `range`; other samples count as outside.
    #[must_use]
    pub fn within(mut self, range: Range<u64>) -> Self {
        self.range = Some(range);
        self
    }

    /// All samples so far.
    pub fn samples(&self) -> u64 {
        self.samples
    }

    /// The mean cycles between samples, if the stream has timestamps to measure that by.
    fn measured_interval(&self) -> Option<f64> {
        Some(self.meter.ticks_per_sample()? * f64::from(self.settings.prescaler))
    }

    /// Samples a second, if the interval can be measured and the clock is known.
    pub fn measured_rate(&self) -> Option<f64> {
        Some(self.settings.clock? as f64 / self.measured_interval()?)
    }

    #[inline(always)]
    fn add(&mut self, sample: Sample, end: u64) {
        let key = match sample {
            Sample::Pc(pc) => Key::new(self.exception, pc),
            Sample::Sleep => Key::SLEEP,
            _ => Key::PROHIBITED,
        };
        self.samples += 1;
        self.recent[self.samples as usize % 2] = (self.counts.add(key), end);
    }

    #[cold]
    fn damage(&mut self, offset: u64) {
        for (key, end) in &mut self.recent {
            if *end > 0 && offset <= std::mem::take(end) + DOUBT {
                self.counts.take_back(*key);
                self.counts.add(Key::SUSPECT);
            }
        }
        self.gap();
    }

    fn on_exception(&mut self, number: swo::ExceptionNumber, action: swo::Action) {
        let change = self.nesting.on_exception(number, action);
        self.nesting.apply(change, ());
        (self.exception, self.has_exceptions) = (self.nesting.current().unwrap_or(0), true);
    }
}

impl Consumer for Profile {
    #[inline(always)]
    fn item(&mut self, item: Item) {
        match item.packet {
            _ if self.settings.shows_damage(&item) => self.damage(item.offset),
            Packet::PcSample(sample) => self.add(sample, item.end()),
            Packet::LocalTimestamp { delta, .. } => self.meter.timestamp(delta, self.samples),
            Packet::Exception { number, action } => self.on_exception(number, action),
            Packet::Overflow => self.gap(),
            _ => {}
        }
    }

    fn gap(&mut self) {
        self.meter.gap(self.samples);
        if self.nesting.current().is_some() {
            self.nesting.open.clear();
            self.exception = UNKNOWN_EXCEPTION;
        }
    }
}
