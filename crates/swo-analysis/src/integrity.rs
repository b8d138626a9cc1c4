//! How much of a stream is damaged, and where.

use swo::{Damage, Item, Packet};

use crate::Settings;

/// Captures often begin with junk, which is no cause for alarm.
pub(crate) const START_JUNK: u64 = 128;
/// Signs of damage this close together have one cause.
const SAME_PLACE: u64 = 48;
const IDLE_ZEROS: u64 = 16;
/// Noise and wrong baud rates damage 20 % or more; even a very lossy link stays well below this.
pub(crate) const NOISE_PERCENT: u64 = 12;
/// How many damaged places are kept to look for a pattern in.
const PLACES_KEPT: usize = 256;

/// A tally of a stream's damage, which every [`Pipeline`](crate::Pipeline) keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Integrity {
    /// Bytes of ITM stream.
    pub bytes: u64,
    /// Overflow packets: the target dropped whole packets.
    pub overflows: u64,
    /// Gaps that the source reported.
    pub gaps: u64,
    /// Bytes that are no packet of a Cortex-M, a cut end included.
    pub damaged_bytes: u64,
    /// Places where those stand, not counting junk at the start or a cut end.
    pub damaged_places: u64,
    pub(crate) map: DamageMap,
}

/// Where the damage lies.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct DamageMap {
    /// Bytes in long runs of `00` or `FF`.
    pub(crate) idle: u64,
    /// The last such run, as a range of offsets.
    pub(crate) last_idle_run: (u64, u64),
    /// Damaged bytes that are neither idle nor cut.
    pub(crate) noise: u64,
    noise_at_start: u64,
    last_end: Option<u64>,
    /// The first sign at each of the first places, as a range of offsets.
    pub(crate) places: Vec<(u64, u64)>,
    /// Where good bytes had the greatest lead over noise, and the least.
    pub(crate) best: Mark,
    pub(crate) worst: Mark,
}

/// The tallies at one offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct Mark {
    pub(crate) offset: u64,
    /// Bytes before it that are not idle.
    pub(crate) busy: u64,
    pub(crate) noise: u64,
}

impl Mark {
    /// Rises through sound trace and falls through noise.
    fn lead(&self) -> i128 {
        i128::from(self.busy) - 16 * i128::from(self.noise)
    }
}

impl DamageMap {
    pub(crate) fn mark(&self, offset: u64) -> Mark {
        Mark { offset, busy: offset.saturating_sub(self.idle), noise: self.noise }
    }
}

impl Integrity {
    #[inline(always)]
    pub(crate) fn observe(&mut self, item: &Item, settings: &Settings) {
        if matches!(item.packet, Packet::Overflow) {
            self.overflows += 1;
        } else if matches!(item.packet, Packet::Unknown { .. }) || settings.shows_damage(item) {
            self.add_damage(*item);
        }
    }

    #[cold]
    fn add_damage(&mut self, item: Item) {
        self.damaged_bytes += item.length;
        let map = &mut self.map;
        let idle = match item.packet {
            Packet::Unknown { .. } => item.length >= IDLE_ZEROS,
            _ => matches!(item.packet, Packet::Hardware { source: 31, value: u32::MAX, .. }),
        };
        let before = map.mark(item.offset);
        if idle {
            map.idle += item.length;
            let (start, end) = map.last_idle_run;
            map.last_idle_run = (if end == item.offset { start } else { item.offset }, item.end());
        }
        if matches!(item.packet, Packet::Unknown { reason: Damage::Truncated }) {
            return;
        }
        if !idle {
            map.noise += item.length;
            map.noise_at_start += if item.offset < START_JUNK { item.length } else { 0 };
        }
        map.best = std::cmp::max_by_key(map.best, before, Mark::lead);
        map.worst = std::cmp::min_by_key(map.worst, map.mark(item.end()), Mark::lead);
        let is_new =
            map.last_end.replace(item.end()).is_none_or(|end| item.offset > end + SAME_PLACE);
        if is_new && item.offset >= START_JUNK {
            self.damaged_places += 1;
            if map.places.len() < PLACES_KEPT {
                map.places.push((item.offset, item.end()));
            }
        }
    }

    /// Whether the stream is nearly all runs of `00` or `FF`, as from an idle or unpowered pin.
    pub fn is_idle(&self) -> bool {
        let sound = self.bytes.saturating_sub(self.damaged_bytes);
        self.map.idle > 0 && self.map.idle >= 10 * (self.bytes - self.map.idle) && sound < 64
    }

    /// Whether the stream is mostly something other than ITM, such as a wrong baud rate gives.
    pub fn is_noise(&self) -> bool {
        let (busy, map) = (self.map.mark(self.bytes).busy, &self.map);
        if busy >= 2 * START_JUNK {
            return 100 * (map.noise - map.noise_at_start) >= NOISE_PERCENT * (busy - START_JUNK);
        }
        let lasts_to_the_end = map.last_end.is_some_and(|end| 4 * end >= 3 * self.bytes);
        busy >= 32 && 5 * map.noise >= busy && lasts_to_the_end
    }
}
