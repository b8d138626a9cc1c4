//! Measures the cycles between samples, without making the samples wait for their timestamps.

use swo::Sample;

use crate::stream::upset::{Sign, Upset};

/// A measured interval within this share of one that the DWT has is that one. Delayed and short
/// timestamps move it by less, and the DWT's intervals are at least 6 % apart.
const TOLERANCE: f64 = 0.02;

/// It takes this many gaps among the samples to show that the clock goes on through a gap.
const TELLING_BREAKS: u64 = 8;

/// An interval that holds for this many timestamps in a row is the one that is set.
const STEADY: u32 = 16;
/// It holds while it changes by no more than one part in this many.
const WOBBLE: u64 = 32;

/// No interval of the DWT is nearly this long. A longer wait for a sample is a pause in sampling.
const PAUSE: u64 = 2 << 14;

/// The interval of the DWT that `cycles` are a measure of.
fn interval_near(cycles: f64) -> Option<u32> {
    Sample::intervals().find(|&valid| (cycles / f64::from(valid) - 1.0).abs() <= TOLERANCE)
}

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
    /// About the cycles between the last samples, and for how many timestamps that has held.
    step: u64,
    repeats: u32,
    /// The interval that has last been steady.
    steady: Option<u32>,
    /// When `step` began.
    step_since: u64,
    /// The first time that a steady interval gave way to another.
    pub(super) change: Option<Upset>,
}

impl IntervalMeter {
    /// A timestamp has moved the clock to `now`, after this many `samples` in all.
    #[inline(always)]
    pub(super) fn timestamp(&mut self, now: u64, samples: u64) {
        if samples == self.samples_then {
            return;
        }
        if let Some(then) = self.then.replace(now) {
            self.add(now.saturating_sub(then), samples - self.samples_then, then);
        }
        self.samples_then = samples;
    }

    #[inline(always)]
    fn add(&mut self, cycles: u64, samples: u64, since: u64) {
        if cycles < samples.saturating_mul(PAUSE) {
            self.cycles += cycles;
            self.samples += samples;
        }
        if samples > 1 || cycles.abs_diff(self.step) > self.step / WOBBLE {
            (self.step, self.repeats, self.step_since) = (cycles, 0, since);
        }
        self.repeats = self.repeats.saturating_add(1);
        if self.repeats == STEADY {
            self.settle();
        }
    }

    fn settle(&mut self) {
        let Some(new) = interval_near(self.step as f64) else { return };
        if let Some(old) = self.steady.replace(new).filter(|&old| old != new) {
            let (sign, from) = (Sign::IntervalChanged(old, new), self.step_since);
            self.change.get_or_insert(Upset { sign, from, to: from });
        }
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

    /// Short pauses are in the mean, so it is used only if no interval is steady or was `surveyed`.
    pub(super) fn interval(&self, surveyed: Option<u32>) -> Option<f64> {
        let mean = (self.cycles > 0).then(|| self.cycles as f64 / self.samples as f64)?;
        let steady = self.steady.or(surveyed).filter(|_| self.change.is_none());
        Some(steady.or(interval_near(mean)).map_or(mean, f64::from))
    }
}
