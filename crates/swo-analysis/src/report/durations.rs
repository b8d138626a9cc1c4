//! The shortest, the average and the longest of some runs, with their bounds.

use hdrhistogram::Histogram;

use super::bounds::{Doubts, Interval, Reason};
use crate::ground::Length;

/// Of fewer runs than this, the 99th percentile is the longest.
const RUNS_FOR_PERCENTILE: u64 = 100;
/// Two digits keep a percentile within 1 %, and 512 histograms within a few megabytes.
const DIGITS: u8 = 2;
/// Most runs are shorter than this many cycles, and a plain count for each length is much faster.
const SHORT: usize = 1024;

#[derive(Clone, Debug)]
struct Percentiles {
    short: Box<[u64; SHORT]>,
    long: Histogram<u64>,
}

impl Percentiles {
    fn new() -> Option<Self> {
        Some(Self { short: Box::new([0; SHORT]), long: Histogram::new(DIGITS).ok()? })
    }

    #[inline(always)]
    fn add(&mut self, cycles: u64) {
        match usize::try_from(cycles).ok().and_then(|cycles| self.short.get_mut(cycles)) {
            Some(count) => *count += 1,
            // It grows to fit, and fails only for a run of centuries.
            None => _ = self.long.record(cycles),
        }
    }

    /// The least and the most that the duration at `quantile` can be.
    fn around(&self, quantile: f64) -> [u64; 2] {
        let mut all = self.long.clone();
        for (cycles, &count) in (0..).zip(self.short.iter()).filter(|(_, count)| **count > 0) {
            _ = all.record_n(cycles, count);
        }
        let most = all.value_at_quantile(quantile);
        [all.lowest_equivalent(most), most]
    }
}

#[derive(Clone, Debug, Default)]
pub(crate) struct Durations {
    pub(crate) count: u64,
    pub(crate) total: Length,
    min: Length,
    pub(crate) max: Length,
    /// The most by which the length of any run can be off.
    error: u64,
    percentiles: Option<Percentiles>,
}

impl Durations {
    /// Returns whether it is the longest so far.
    #[inline(always)]
    pub(crate) fn add(&mut self, run: Length) -> bool {
        if self.count == 0 {
            self.min = run;
            self.percentiles = Percentiles::new();
        }
        let is_longest = self.is_outlasted_by(run.seen);
        self.count += 1;
        self.total += run;
        self.min = self.min.min(run);
        self.max = self.max.max(run);
        self.error = self.error.max(run.error());
        if let Some(percentiles) = &mut self.percentiles {
            percentiles.add(run.seen);
        }
        is_longest
    }

    #[inline(always)]
    pub(crate) fn is_outlasted_by(&self, cycles: u64) -> bool {
        self.count == 0 || cycles > self.max.seen
    }

    /// The columns `min`, `mean` and `p99`. Their bounds are added to `bounds`.
    pub(crate) fn figures(&self, bounds: &mut Doubts) -> (Option<u64>, Option<f64>, Option<u64>) {
        let Some(percentiles) = &self.percentiles else { return (None, None, None) };
        let runs = self.count as f64;
        let Interval { low, high } = self.total.into();
        bounds.add("mean", Interval::new(low / runs, high / runs), Reason::Timing);
        bounds.add("min", self.min.into(), Reason::Timing);

        let [least, seen] = percentiles.around(0.99).map(|cycles| cycles.min(self.max.seen));
        let least = least.saturating_sub(self.error).max(self.min.least);
        let most = seen.saturating_add(self.error).min(self.max.most);
        let p99 =
            if self.count < RUNS_FOR_PERCENTILE { self.max } else { Length { seen, least, most } };
        bounds.add("p99", p99.into(), Reason::Timing);
        (Some(self.min.seen), Some(self.total.seen as f64 / runs), Some(seen))
    }
}
