//! The time from one hook to the next, and how much of it is the wait for the link.

use hdrhistogram::Histogram;

use super::hooks::Hook;
use crate::ground::Length;

/// Hooks send 26 bits of CYCCNT, or else 24.
const WIDE: u32 = (1 << 26) - 1;
const NARROW: u32 = (1 << 24) - 1;

/// Without timestamps, nothing shows that those bits have wrapped. What is left after a wrap is
/// under this only once in 256 times, so a shorter interval is believed, and a longer one is a
/// lower bound.
const LONGEST_BELIEVED: u64 = 1 << 18;

/// A hook that does not have to wait takes fewer cycles than this, even from slow flash.
const SLOWEST_HOOK: u64 = 200;
/// At least this share of the intervals in nested calls hold little but the hook itself.
const BARE_HOOKS: f64 = 0.25;
/// The wait is judged only on at least this many intervals.
const FEWEST_INTERVALS: u64 = 20;

#[derive(Debug, Default)]
pub(super) struct Pace {
    last: Option<Hook>,
    is_wide: bool,
    intervals: u64,
    cycles: u64,
    pub(super) longest: u64,
    /// How many intervals may have been longer by a wrap.
    pub(super) unbounded: u64,
    /// From an entry to an entry, and from an exit to an exit. Many of those have next to no work
    /// between them, so the short ones show what a hook costs.
    nested: Option<Histogram<u64>>,
}

impl Pace {
    /// The cycles since the last hook, if they are known.
    pub(super) fn interval(&mut self, hook: Hook) -> Option<Length> {
        self.is_wide |= hook.count & WIDE > NARROW;
        let last = self.last.replace(hook)?;
        let mask = if self.is_wide { WIDE } else { NARROW };
        let counted = u64::from(hook.count.wrapping_sub(last.count) & mask);
        let stamped = last.time.zip(hook.time).map(|(then, now)| then.until(now));
        let time = match stamped {
            // CYCCNT is not running.
            _ if counted == 0 => stamped?,
            // Either firmware has set CYCCNT, or timestamps were lost.
            Some(stamped) if counted.saturating_sub(LONGEST_BELIEVED) / 2 > stamped.most => {
                stamped + Length::up_to(counted - stamped.most)
            }
            // CYCCNT is the finer clock, and the timestamps tell how often it has wrapped.
            Some(stamped) => {
                let wrap = u64::from(mask) + 1;
                Length::exact(
                    counted
                        + stamped.seen.saturating_add(wrap / 2).saturating_sub(counted) / wrap
                            * wrap,
                )
            }
            None if counted < LONGEST_BELIEVED => Length::exact(counted),
            None => {
                self.unbounded += 1;
                Length::exact(counted) + Length::up_to(Length::ENDLESS)
            }
        };
        let cycles = time.seen;
        self.longest = self.longest.max(cycles);
        self.intervals += 1;
        self.cycles = self.cycles.saturating_add(cycles);
        if hook.is_entry == last.is_entry {
            self.nested = self.nested.take().or_else(|| Histogram::new(2).ok());
            // It grows to fit, and fails only for an interval of centuries.
            _ = self.nested.as_mut().map(|nested| nested.record(cycles));
        }
        Some(time)
    }

    /// Forgets the intervals so far.
    pub(super) fn begin_window(&mut self) {
        *self = Self { last: self.last, is_wide: self.is_wide, ..Self::default() };
    }

    /// The time to the next hook cannot be known.
    pub(super) fn lose_track(&mut self) {
        self.last = None;
    }

    /// About what share of the time the hooks spent waiting for the link.
    pub(super) fn link_share(&self) -> Option<f64> {
        let nested = self.nested.as_ref().filter(|nested| nested.len() >= FEWEST_INTERVALS)?;
        let cost = nested.value_at_quantile(BARE_HOOKS);
        let waited = if cost < SLOWEST_HOOK { 0.0 } else { cost as f64 * self.intervals as f64 };
        Some((waited / self.cycles.max(1) as f64).min(1.0))
    }
}
