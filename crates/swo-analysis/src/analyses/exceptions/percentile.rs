//! The percentiles of a handler's durations.

use hdrhistogram::Histogram;

/// Two digits keep a percentile within 1 %, and 512 histograms within a few megabytes.
const DIGITS: u8 = 2;
/// Most runs are shorter than this many cycles, and a plain count for each length is much faster.
const SHORT: usize = 1024;

#[derive(Clone, Debug)]
pub(super) struct Percentiles {
    short: Box<[u64; SHORT]>,
    long: Histogram<u64>,
}

impl Percentiles {
    pub(super) fn new() -> Option<Self> {
        Some(Self { short: Box::new([0; SHORT]), long: Histogram::new(DIGITS).ok()? })
    }

    #[inline(always)]
    pub(super) fn add(&mut self, cycles: u64) {
        match usize::try_from(cycles).ok().and_then(|cycles| self.short.get_mut(cycles)) {
            Some(count) => *count += 1,
            // It grows to fit, and fails only for a run of centuries.
            None => _ = self.long.record(cycles),
        }
    }

    /// The least and the most that the duration at `quantile` can be.
    pub(super) fn around(&self, quantile: f64) -> [u64; 2] {
        let mut all = self.long.clone();
        for (cycles, &count) in (0..).zip(self.short.iter()).filter(|(_, count)| **count > 0) {
            _ = all.record_n(cycles, count);
        }
        let most = all.value_at_quantile(quantile);
        [all.lowest_equivalent(most), most]
    }
}
