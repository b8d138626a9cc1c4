//! Measures the sampling interval from timestamps, without queueing the samples.

/// Adds up the ticks and the samples between timestamps that stamp a sample.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct RateMeter {
    /// The number of samples at the last such timestamp or gap.
    samples_then: u64,
    /// Ticks since the last such timestamp; `None` before the first, and after a gap.
    ticks_since: Option<u64>,
    ticks: u64,
    samples: u64,
}

impl RateMeter {
    #[inline(always)]
    pub(super) fn timestamp(&mut self, delta: u32, samples: u64) {
        self.ticks_since = self.ticks_since.map(|ticks| ticks.saturating_add(delta.into()));
        if samples > self.samples_then {
            if let Some(ticks) = self.ticks_since.replace(0) {
                self.ticks = self.ticks.saturating_add(ticks);
                self.samples += samples - self.samples_then;
            }
            self.samples_then = samples;
        }
    }

    pub(super) fn gap(&mut self, samples: u64) {
        (self.samples_then, self.ticks_since) = (samples, None);
    }

    pub(super) fn ticks_per_sample(&self) -> Option<f64> {
        (self.ticks > 0).then(|| self.ticks as f64 / self.samples as f64)
    }
}
