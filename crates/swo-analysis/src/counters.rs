//! Wraps of the DWT's profiling counters, and overflows of the PMU's.

use swo::{Item, Packet};

use crate::{Consumer, Settings, Timing};

/// The five profiling counters are eight bits wide.
const COUNTS_PER_WRAP: u64 = 256;

/// Name and meaning, in the order of the packet's bits.
const COUNTERS: [(&str, &str); 6] = [
    ("cpi", "multi-cycle instructions and fetch stalls"),
    ("exc", "exception entry and exit"),
    ("sleep", "asleep"),
    ("lsu", "extra cycles of loads and stores"),
    ("fold", "saved by folded instructions"),
    ("cyc", "all cycles, in periods of the sampling timer"),
];

/// One DWT counter.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Row {
    /// `cpi`, `exc`, `sleep`, `lsu`, `fold` or `cyc`.
    pub name: &'static str,
    /// What it counts.
    pub meaning: &'static str,
    /// How often it wrapped.
    pub wraps: u64,
    /// The cycles that those stand for. For `cyc` this needs the timer's period.
    pub cycles: Option<u64>,
}

/// Counts the wraps.
#[derive(Clone, Debug)]
pub struct Counters {
    wraps: [u64; 6],
    pmu: [u64; 8],
    timing: Timing,
}

impl Counters {
    /// Nothing counted yet.
    pub fn new(settings: Settings) -> Self {
        Self { wraps: [0; 6], pmu: [0; 8], timing: Timing::new(settings) }
    }

    /// The DWT's counters. `interval` is the sampling timer's period in cycles, if known.
    pub fn rows(&self, interval: Option<u32>) -> Vec<Row> {
        let rows = COUNTERS.into_iter().zip(self.wraps).map(|((name, meaning), wraps)| {
            let period =
                if name == "cyc" { interval.map(u64::from) } else { Some(COUNTS_PER_WRAP) };
            Row { name, meaning, wraps, cycles: period.map(|period| period.saturating_mul(wraps)) }
        });
        rows.collect()
    }

    /// Overflows of PMU counters 0 to 7.
    pub fn pmu(&self) -> [u64; 8] {
        self.pmu
    }

    /// The stream's timestamps, which give the whole that the counters are shares of.
    pub fn timing(&self) -> Timing {
        self.timing
    }
}

#[inline(always)]
fn count_bits(counts: &mut [u64], bits: u8) {
    (0..).zip(counts).for_each(|(bit, count)| *count += u64::from(bits >> bit & 1));
}

impl Consumer for Counters {
    #[inline(always)]
    fn item(&mut self, item: Item) {
        match item.packet {
            Packet::EventCounter { counters } => count_bits(&mut self.wraps, counters.0),
            Packet::PmuOverflow { counters } => count_bits(&mut self.pmu, counters),
            Packet::LocalTimestamp { delta, .. } => self.timing.advance(delta),
            _ => {}
        }
    }
}
