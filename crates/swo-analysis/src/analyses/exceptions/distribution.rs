//! How some times are spread, in bounded memory.

use rustc_hash::FxHashMap;

/// With more distinct times than this, neighbours are counted together.
const MOST_TIMES: usize = 1024;
/// Times are counted so many at once, as the table is seldom still in the processor's cache.
const BATCH: usize = 512;

/// Some of the times of a [`Distribution`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Bin {
    /// The least time that it stands for, in cycles.
    pub from: u64,
    /// The first time after those.
    pub to: u64,
    /// How many there were.
    pub count: u64,
}

/// Counts times, such as a handler's durations, for a histogram.
#[derive(Clone, Debug, Default)]
pub struct Distribution {
    /// By the time without its lowest `scale` bits.
    counts: FxHashMap<u64, u64>,
    scale: u32,
    uncounted: Vec<u64>,
}

impl Distribution {
    /// Counts one more.
    #[inline]
    pub fn add(&mut self, cycles: u64) {
        self.uncounted.push(cycles);
        if self.uncounted.len() == BATCH {
            self.count_batch();
        }
    }

    #[inline(never)]
    fn count_batch(&mut self) {
        while let Some(cycles) = self.uncounted.pop() {
            match self.counts.get_mut(&(cycles >> self.scale)) {
                Some(count) => *count += 1,
                None => self.add_new(cycles),
            }
        }
    }

    #[cold]
    fn add_new(&mut self, cycles: u64) {
        self.counts.insert(cycles >> self.scale, 1);
        while self.counts.len() > MOST_TIMES {
            self.scale += 1;
            for (time, count) in std::mem::take(&mut self.counts) {
                *self.counts.entry(time >> 1).or_default() += count;
            }
        }
    }

    /// At most `most` bins of equal width, from the least time to the greatest.
    pub fn bins(&self, most: usize) -> Vec<Bin> {
        let mut all = self.clone();
        all.count_batch();
        let Self { counts, scale, .. } = all;
        let Some(&least) = counts.keys().min() else { return Vec::new() };
        let range = counts.keys().max().map_or(0, |greatest| greatest - least);
        let width = (range / most.max(1) as u64).saturating_add(1);
        let edge = |index: u64| {
            least.saturating_add(index.saturating_mul(width)).saturating_mul(1 << scale)
        };
        let bin = |index| Bin { from: edge(index), to: edge(index + 1), count: 0 };
        let mut bins: Vec<Bin> = (0..=range / width).map(bin).collect();
        for (time, count) in &counts {
            bins[((time - least) / width) as usize].count += count;
        }
        bins
    }
}
