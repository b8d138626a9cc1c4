//! PC samples that have been passed on before their verdict, so that they can be called back.
//!
//! A plain profile is nothing but samples, and queueing each would halve its speed.

use swo::{Packet, Sample};

use super::queue::{Entry, Trust};
use super::reach;

/// A sample has two bytes or more, so this many go further back than any doubt.
const KEPT: usize = (reach::FURTHEST as usize / 2 + 1).next_power_of_two();
/// No sample ends at offset 0.
const NONE: (Sample, u64) = (Sample::Sleep, 0);

/// The latest ones, each with its end, which also chooses its slot.
#[derive(Clone, Debug)]
pub(super) struct EarlySamples([(Sample, u64); KEPT]);

impl EarlySamples {
    pub(super) fn new() -> Self {
        Self([NONE; KEPT])
    }

    #[inline(always)]
    pub(super) fn add(&mut self, sample: Sample, end: u64) {
        self.0[(end / 2) as usize % KEPT] = (sample, end);
    }

    /// Their verdict is settled: they are sound.
    pub(super) fn forget(&mut self) {
        *self = Self::new();
    }

    /// Takes those that doubt could still reach, oldest first.
    pub(super) fn recall(&mut self) -> Vec<Entry> {
        let entry =
            |&(sample, end)| Entry { packet: Packet::PcSample(sample), end, trust: Trust::Sound };
        let mut entries: Vec<Entry> =
            self.0.iter().filter(|slot| slot.1 != NONE.1).map(entry).collect();
        entries.sort_unstable_by_key(|entry| entry.end);
        self.forget();
        entries
    }
}
