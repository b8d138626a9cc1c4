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

const BATCH: usize = 256;

/// What DWT_PCSR reads as on a halted core.
const HALTED: u32 = u32::MAX;
/// Stands for the exception, after a gap that may have hidden its exit.
const UNKNOWN_EXCEPTION: u16 = u16::MAX;

/// The active exception and the PC.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
struct Key(u64);

impl Key {
    // Samples that are counted under no address. No exception has these numbers.
    const SLEEP: Self = Self(1 << 48);
    const PROHIBITED: Self = Self(2 << 48);
    const UNLISTED: Self = Self(3 << 48);
    const SUSPECT: Self = Self(4 << 48);
    const OTHERS: [Self; 4] = [Self::SLEEP, Self::PROHIBITED, Self::UNLISTED, Self::SUSPECT];

    fn is_address(self) -> bool {
        self.0 < Self::SLEEP.0
    }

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

/// Counts samples by address. Its memory follows the number of distinct addresses.
#[derive(Clone, Debug)]
pub struct Profile {
    settings: Settings,
    range: Option<Range<u64>>,
    counts: FxHashMap<Key, u64>,
    /// The sum of `counts`.
    counted: u64,
    /// Samples still to be counted, each with the offset of its end.
    batch: Box<[(Key, u64); BATCH]>,
    batched: usize,
    /// The last two samples counted, so that they can be taken back.
    recent: [Option<(Key, u64)>; 2],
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
            counts: Key::OTHERS.into_iter().map(|key| (key, 0)).collect(),
            counted: 0,
            batch: Box::new([(Key::SLEEP, 0); BATCH]),
            batched: 0,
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
    #[inline]
    pub fn samples(&self) -> u64 {
        self.counted + self.batched as u64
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
        if self.batched >= BATCH {
            self.count_batch();
        }
        self.batch[self.batched % BATCH] = (key, end);
        self.batched += 1;
    }

    /// A loop of nothing but look-ups overlaps their cache misses.
    #[inline(never)]
    fn count_batch(&mut self) {
        let batch = &mut self.batch[..std::mem::take(&mut self.batched)];
        for (key, _) in &mut *batch {
            if let Some(count) = self.counts.get_mut(key) {
                *count += 1;
            } else {
                // Counts taken back to zero stay in the table, which so never grows past this.
                if key.is_address() && self.counts.len() >= MOST_ADDRESSES + Key::OTHERS.len() {
                    *key = Key::UNLISTED;
                }
                *self.counts.entry(*key).or_default() += 1;
            }
        }
        for &sample in &batch[batch.len().saturating_sub(2)..] {
            self.recent = [self.recent[1], Some(sample)];
        }
        self.counted += batch.len() as u64;
    }

    #[cold]
    fn damage(&mut self, offset: u64) {
        self.count_batch();
        let recent = std::mem::take(&mut self.recent).into_iter().flatten();
        for (key, _) in recent.filter(|&(_, end)| offset <= end + DOUBT) {
            self.counts.entry(key).and_modify(|count| *count -= 1);
            *self.counts.entry(Key::SUSPECT).or_default() += 1;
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
            Packet::LocalTimestamp { delta, .. } => self.meter.timestamp(delta, self.samples()),
            Packet::Exception { number, action } => self.on_exception(number, action),
            Packet::Overflow => self.gap(),
            _ => {}
        }
    }

    fn chunk_done(&mut self, _: &[u8]) {
        self.count_batch();
    }

    fn finish(&mut self) {
        self.count_batch();
    }

    fn gap(&mut self) {
        self.meter.gap(self.samples());
        if self.nesting.current().is_some() {
            self.nesting.open.clear();
            self.exception = UNKNOWN_EXCEPTION;
        }
    }
}
