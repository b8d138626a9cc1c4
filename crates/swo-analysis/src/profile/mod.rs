//! Where the time goes, from periodic PC samples.

mod rate;
mod report;

use std::ops::Range;

use rustc_hash::FxHashMap;
use swo::{Item, Packet, Sample};

use self::rate::RateMeter;
pub use self::report::{By, Name, Report, Row, Stack};
use crate::nesting::Nesting;
use crate::{Consumer, Settings};

/// The most distinct addresses that are counted: about as many as 2 MiB of code has instructions.
pub const MOST_ADDRESSES: usize = 900_000;

/// A lost byte spoils the sample that it is in, and often shows only after the next one. Both are
/// set aside, unless they ended more than this many bytes before the damage.
const DOUBT: u64 = 16;

/// What DWT_PCSR reads as on a halted core.
const HALTED: u32 = u32::MAX;
/// Stands for the exception, after a gap that may have hidden its exit.
const UNKNOWN_EXCEPTION: u16 = u16::MAX;

/// The active exception and the PC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key(u64);

impl Key {
    #[inline(always)]
    fn new(exception: u16, pc: u32) -> Self {
        Self(u64::from(exception) << 32 | u64::from(pc))
    }

    fn exception(self) -> u16 {
        (self.0 >> 32) as u16
    }

    fn pc(self) -> u32 {
        self.0 as u32
    }
}

/// Where a sample was counted, so that it can be taken back.
#[derive(Clone, Copy, Debug)]
enum Counted {
    At(Key),
    Sleep,
    Prohibited,
    Unlisted,
}

/// Counts samples by address. Its memory follows the number of distinct addresses.
#[derive(Clone, Debug)]
pub struct Profile {
    settings: Settings,
    range: Option<Range<u64>>,
    counts: FxHashMap<Key, u64>,
    samples: u64,
    sleep: u64,
    prohibited: u64,
    unlisted: u64,
    suspect: u64,
    /// The last two samples with their ends, each in the slot of its number's parity.
    recent: [Option<(Counted, u64)>; 2],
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
            counts: FxHashMap::default(),
            samples: 0,
            sleep: 0,
            prohibited: 0,
            unlisted: 0,
            suspect: 0,
            recent: [None; 2],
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
        let counted = match sample {
            Sample::Pc(pc) => {
                let key = Key::new(self.exception, pc);
                match self.counts.get_mut(&key) {
                    Some(count) => {
                        *count += 1;
                        Counted::At(key)
                    }
                    None => self.add_address(key),
                }
            }
            Sample::Sleep => {
                self.sleep += 1;
                Counted::Sleep
            }
            _ => {
                self.prohibited += 1;
                Counted::Prohibited
            }
        };
        self.samples += 1;
        self.recent[self.samples as usize & 1] = Some((counted, end));
    }

    #[cold]
    fn add_address(&mut self, key: Key) -> Counted {
        // Counts taken back to zero stay in the table, which so never grows past this.
        if self.counts.len() >= MOST_ADDRESSES {
            self.unlisted += 1;
            return Counted::Unlisted;
        }
        self.counts.insert(key, 1);
        Counted::At(key)
    }

    #[cold]
    fn damage(&mut self, offset: u64) {
        let recent = std::mem::take(&mut self.recent).into_iter().flatten();
        for (counted, _) in recent.filter(|&(_, end)| offset <= end + DOUBT) {
            *match counted {
                Counted::At(key) => self.counts.entry(key).or_insert(1),
                Counted::Sleep => &mut self.sleep,
                Counted::Prohibited => &mut self.prohibited,
                Counted::Unlisted => &mut self.unlisted,
            } -= 1;
            self.suspect += 1;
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
