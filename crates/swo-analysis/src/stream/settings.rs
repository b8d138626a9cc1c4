//! Facts about the target that the stream does not state, and the part of it to analyse.

use crate::firmware::Source;

/// How the target was set up. Start from `Settings::default()` and set fields.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The core's clock in Hz. Without it, times stay in cycles.
    pub clock: Option<u64>,
    /// Cycles in a timestamp tick: 1, 4, 16 or 64. `None` is 1, unless the stream shows otherwise.
    pub prescaler: Option<u8>,
    /// Cycles to add for each local timestamp. Real chips lose one. `None` leaves it to the source
    /// and the stream; if neither settles it, times are the plain sum, with bounds.
    pub timestamp_bias: Option<u32>,
    /// Cycles between PC samples, and between `cyc` counter events.
    pub interval: Option<u32>,
    /// Whether the firmware selects pages of stimulus ports.
    pub port_pages: bool,
    /// The only part of the stream to analyse. Without timestamps, nothing is in it.
    pub window: Option<Window>,
    /// What in the stream says which thread runs. Its packets are then context, and no events.
    /// With `None`, an analysis that [needs](crate::Needs::THREADS) threads gets those that the
    /// stream shows.
    pub threads: Option<Source>,
    /// Look for threads for any analysis, and take comparator 0 if the stream shows none.
    pub expects_threads: bool,
    /// Use the names of the ELF file even if it does not fit the stream.
    pub trusts_elf: bool,
}

impl Settings {
    /// `cycles` in seconds, if the clock is known.
    pub fn seconds(&self, cycles: u64) -> Option<f64> {
        self.clock.filter(|&clock| clock > 0).map(|clock| cycles as f64 / clock as f64)
    }
}

/// The times from `from` up to but not including `to`, in cycles since the start of the stream.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Default, serde::Serialize)]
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
