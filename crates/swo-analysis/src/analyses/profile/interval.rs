//! Measures the cycles between samples, without making the samples wait for their timestamps.

use swo::Sample;

/// A measured interval within this share of one that the DWT has is that one. Delayed and short
/// timestamps move it by less, and the DWT's intervals are at least 6 % apart.
const TOLERANCE: f64 = 0.02;

/// It takes this many gaps among the samples to show that the clock goes on through a gap.
const TELLING_BREAKS: u64 = 8;

/// Adds up the cycles and the samples between timestamps that stamp a sample.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct IntervalMeter {
    /// The number of samples at the last such timestamp or gap.
    samples_then: u64,
    /// The time of the last such timestamp; `None` before the first, and after a gap.
    then: Option<u64>,
    cycles: u64,
    samples: u64,
    /// How often a gap has come between two such timestamps.
    breaks: u64,
}

impl IntervalMeter {
    /// A timestamp has moved the clock to `now`, after this many `samples` in all.
    #[inline(always)]
    pub(super) fn timestamp(&mut self, now: u64, samples: u64) {
        if samples == self.samples_then {
            return;
        }
        if let Some(then) = self.then.replace(now) {
            self.cycles += now.saturating_sub(then);
            self.samples += samples - self.samples_then;
        }
        self.samples_then = samples;
    }

    pub(super) fn gap(&mut self, samples: u64) {
        self.samples_then = samples;
        self.breaks += u64::from(self.then.take().is_some());
    }

    /// How many samples overflows have cost, if the clock shows that. A stream of this many
    /// `cycles` has these `samples`, where there should be one in each `interval`.
    pub(super) fn lost(&self, cycles: u64, samples: u64, interval: f64) -> Option<u64> {
        let lost = ((cycles as f64 / interval).ceil() as u64).saturating_sub(samples);
        // Where gaps swallow time too, the clock shows fewer lost samples than there are gaps.
        (self.breaks >= TELLING_BREAKS && lost >= self.breaks).then_some(lost)
    }

    pub(super) fn interval(&self) -> Option<f64> {
        let mean = (self.cycles > 0).then(|| self.cycles as f64 / self.samples as f64)?;
        let mut valid = Sample::intervals().map(f64::from);
        Some(valid.find(|valid| (mean / valid - 1.0).abs() <= TOLERANCE).unwrap_or(mean))
    }
}
