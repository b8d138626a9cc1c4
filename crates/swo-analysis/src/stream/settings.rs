//! Facts about the target that the stream does not state, and the part of it to analyse.

use crate::firmware::Source;

/// How the target was set up. Start from `Settings::default()` and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The core's clock in Hz. Without it, times stay in cycles.
    pub clock: Option<u64>,
    /// Cycles in a timestamp tick: 1, 4, 16 or 64.
    pub prescaler: u8,
    /// Cycles to add for each local timestamp. Real chips lose one; see
    /// [`Span::short_timestamps`](crate::Span::short_timestamps).
    pub timestamp_bias: u32,
    /// Cycles between PC samples, and between `cyc` counter events.
    pub interval: Option<u32>,
    /// Whether the firmware selects pages of stimulus ports.
    pub port_pages: bool,
    /// The only part of the stream to analyse. Without timestamps, nothing is in it.
    pub window: Option<Window>,
    /// What in the stream says which thread runs. Its packets are then context, and no events.
    pub threads: Option<Source>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            clock: None,
            prescaler: 1,
            timestamp_bias: 0,
            interval: None,
            port_pages: false,
            window: None,
            threads: None,
        }
    }
}

impl Settings {
    /// `cycles` in seconds, if the clock is known.
    pub fn seconds(&self, cycles: u64) -> Option<f64> {
        self.clock.filter(|&clock| clock > 0).map(|clock| cycles as f64 / clock as f64)
    }

    /// The cycles that a local timestamp of `ticks` stands for.
    #[inline(always)]
    pub(crate) fn cycles(&self, ticks: u32) -> u64 {
        u64::from(ticks) * u64::from(self.prescaler) + u64::from(self.timestamp_bias)
    }
}

/// The times from `from` up to but not including `to`, in cycles since the start of the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default)]
pub struct Window {
    /// The first cycle in it.
    pub from: u64,
    /// The first cycle after it.
    pub to: u64,
}

impl Window {
    /// Whether that time is in it.
    #[inline(always)]
    pub fn contains(self, cycles: u64) -> bool {
        (self.from..self.to).contains(&cycles)
    }

    /// How many of the cycles from `start` to `end` are in it.
    pub(crate) fn overlap(self, start: u64, end: u64) -> u64 {
        end.min(self.to).saturating_sub(start.max(self.from))
    }
}
