//! Looks for evidence that each local timestamp is a cycle short, as on real chips.
//!
//! A timer's true period is constant. If a cycle is lost at each timestamp, the period that they
//! add up to is short by their number, which varies with whatever else was traced meanwhile.

use rustc_hash::FxHashMap;
use swo::{Action, Counters, Packet, Relation, Sample};

use super::queue::{Entry, Trust};
use crate::ground::Spread;
use crate::stream::settings::Settings;

/// Only this many bytes at the start of a stream are looked at, so that the rest goes faster.
pub(super) const SURVEYED: u64 = 256 << 10;
/// Fewer periods than this prove nothing.
const FEWEST_PERIODS: u64 = 8;
/// The missing cycles must explain this much of a period's variance, and so half of its jitter.
const EXPLAINED: f64 = 0.75;

/// Something that may come at a fixed period.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Timer {
    Samples,
    CycleEvents,
    Exception(u16),
}

impl Timer {
    fn of(packet: Packet) -> Option<Self> {
        match packet {
            Packet::PcSample(_) => Some(Self::Samples),
            Packet::EventCounter { counters } if counters.contains(Counters::CYC) => {
                Some(Self::CycleEvents)
            }
            Packet::Exception { number, action: Action::Enter } => Some(Self::Exception(number.0)),
            _ => None,
        }
    }
}

/// Whether the survey needs `packet`.
#[inline(always)]
pub(super) fn is_evidence(packet: &Packet) -> bool {
    matches!(packet, Packet::PcSample(_) | Packet::EventCounter { .. })
}

/// A point in the stream.
#[derive(Clone, Copy, Debug, Default)]
struct Position {
    gaps: u64,
    timestamps: u64,
    cycles: u64,
}

#[derive(Clone, Debug, Default)]
struct Periods {
    last: Option<Position>,
    as_summed: Spread,
    /// With one more cycle for each timestamp.
    mended: Spread,
    /// Periods that only the mending turns into an interval that the DWT has.
    mended_to_interval: u64,
}

impl Periods {
    fn add(&mut self, now: Position) {
        let Some(last) = self.last.replace(now).filter(|last| last.gaps == now.gaps) else {
            return;
        };
        let summed = now.cycles - last.cycles;
        let mended = summed + now.timestamps - last.timestamps;
        self.as_summed.add(summed as f64);
        self.mended.add(mended as f64);
        let is_interval = |cycles| Sample::intervals().any(|valid| u64::from(valid) == cycles);
        self.mended_to_interval += u64::from(is_interval(mended) && !is_interval(summed));
    }

    fn show_short_timestamps(&self, timer: Timer) -> bool {
        let count = self.as_summed.count();
        let variances = self.as_summed.variance().zip(self.mended.variance());
        let is_steadier =
            variances.is_some_and(|(summed, mended)| mended < (1.0 - EXPLAINED) * summed);
        let is_dwt = !matches!(timer, Timer::Exception(_));
        count >= FEWEST_PERIODS && (is_steadier || is_dwt && 2 * self.mended_to_interval > count)
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Survey {
    now: Position,
    /// What has come since the last timestamp.
    unstamped: Vec<Timer>,
    timers: FxHashMap<Timer, Periods>,
}

impl Survey {
    /// Takes the next entries, whose verdicts are settled.
    #[inline(never)]
    pub(super) fn add(&mut self, entries: &[Entry], settings: &Settings) {
        for entry in entries.iter().take_while(|entry| entry.end < SURVEYED) {
            match entry.packet {
                Packet::Overflow | Packet::Unknown { .. } => self.gap(),
                _ if entry.trust != Trust::Sound => {}
                Packet::LocalTimestamp { delta, relation } => {
                    self.timestamp(settings.cycles(delta), relation == Relation::Synchronous);
                }
                packet => match Timer::of(packet) {
                    // With no timestamp between the two, neither has a time of its own.
                    Some(timer) if self.unstamped.contains(&timer) => self.gap(),
                    timer => self.unstamped.extend(timer),
                },
            }
        }
    }

    fn gap(&mut self) {
        self.now.gaps += 1;
        self.unstamped.clear();
    }

    fn timestamp(&mut self, cycles: u64, is_exact: bool) {
        self.now.timestamps += 1;
        self.now.cycles += cycles;
        for timer in self.unstamped.drain(..) {
            let periods = self.timers.entry(timer).or_default();
            if is_exact {
                periods.add(self.now);
            } else {
                periods.last = None;
            }
        }
    }

    pub(super) fn shows_short_timestamps(&self) -> bool {
        self.timers.iter().any(|(&timer, periods)| periods.show_short_timestamps(timer))
    }
}
