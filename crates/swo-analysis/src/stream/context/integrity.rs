//! How much of a stream is damaged, and where.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swo::{Item, Packet};

use super::reach;
use crate::stream::span::Span;

/// Captures often begin with junk, which is no cause for alarm.
pub(crate) const START_JUNK: u64 = 128;
/// A run of this many zeros is an idle pin.
const IDLE_ZEROS: u64 = 16;
/// Noise and wrong baud rates damage 20 % or more; even a very lossy link stays well below this.
pub(crate) const NOISE_PERCENT: u64 = 12;
/// A glitch on an idle pin, or a little junk, seldom decodes for this many bytes in a row.
const SOUND_RUN: u64 = 12;
/// How many damaged places are kept to look for a pattern in.
const PLACES_KEPT: usize = 256;

/// A count of a stream's damage, which every [`Engine`](crate::Engine) keeps.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Integrity {
    /// Bytes of ITM stream.
    pub bytes: u64,
    /// Overflow packets that stand in no junk: the target dropped whole packets.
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
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct DamageMap {
    /// Bytes in long runs of `00` or `FF`.
    pub(crate) idle: u64,
    /// The last such run, as a range of offsets.
    pub(crate) last_idle_run: (u64, u64),
    /// Damaged bytes that are neither idle nor cut.
    pub(crate) noise: u64,
    noise_at_start: u64,
    /// Where the bytes since the last damaged one begin, and the most that came in a row before.
    sound_from: u64,
    longest_sound: u64,
    pub(super) last_place: Option<Place>,
    /// Where text was last seen to have been shifted by a cut packet.
    pub(crate) cut_packet: Option<u64>,
    /// The first sign at each of the first places, as a range of offsets.
    pub(crate) places: Vec<(u64, u64)>,
    /// Where good bytes had the greatest lead over noise, and the least.
    pub(crate) best: Mark,
    pub(crate) worst: Mark,
}

/// Signs of damage that are close enough to have one cause.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Place {
    /// Where the first sign begins.
    pub(super) start: u64,
    /// Where the last sign ends.
    pub(super) end: u64,
    /// The signs are spread too far for one slip.
    pub(super) is_burst: bool,
    overflows_before: u64,
}

impl Place {
    /// Whether a sign at `offset` would belong to it.
    pub(super) fn reaches(&self, offset: u64) -> bool {
        offset <= self.end + reach::SAME_PLACE
    }
}

/// Whether `item` is a part of a long run of `00` or `FF`.
#[inline(always)]
fn is_idle(item: &Item) -> bool {
    match item.packet {
        Packet::Unknown { .. } => item.length >= IDLE_ZEROS,
        _ => matches!(item.packet, Packet::Hardware { source: 31, value: u32::MAX, .. }),
    }
}

/// The counts at one offset.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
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

    fn end_sound_run(&mut self, damaged: Range<u64>) {
        self.longest_sound = self.longest_sound.max(damaged.start.saturating_sub(self.sound_from));
        self.sound_from = damaged.end;
    }

    fn add_idle(&mut self, bytes: Range<u64>) {
        let (start, end) = self.last_idle_run;
        let start = if end == bytes.start { start } else { bytes.start };
        self.last_idle_run = (start, bytes.end);
        self.idle += bytes.end - bytes.start;
    }

    fn add_noise(&mut self, bytes: Range<u64>) {
        self.noise += bytes.end - bytes.start;
        if bytes.start < START_JUNK {
            self.noise_at_start += bytes.end - bytes.start;
        }
    }
}

impl Integrity {
    /// Counts a packet that a gap or the end of the input has cut.
    #[inline(always)]
    pub(super) fn add_cut(&mut self, item: &Item) {
        self.damaged_bytes += item.length;
        self.map.end_sound_run(item.offset..item.end());
        if is_idle(item) {
            self.map.add_idle(item.offset..item.end());
        }
    }

    /// Counts a sign of damage, and returns whether it begins a new place.
    #[inline(always)]
    pub(super) fn add_sign(&mut self, item: &Item) -> bool {
        // Handing the item itself to a call would make the decoder's loop keep each in memory.
        self.add_damaged_bytes(item.offset..item.end(), is_idle(item))
    }

    #[cold]
    fn add_damaged_bytes(&mut self, bytes: Range<u64>, is_idle: bool) -> bool {
        let Range { start, end } = bytes;
        self.damaged_bytes += end - start;
        let map = &mut self.map;
        map.end_sound_run(start..end);
        map.best = std::cmp::max_by_key(map.best, map.mark(start), Mark::lead);
        if is_idle {
            map.add_idle(bytes);
        } else {
            map.add_noise(bytes);
        }
        map.worst = std::cmp::min_by_key(map.worst, map.mark(end), Mark::lead);

        if let Some(place) = map.last_place.as_mut().filter(|last| last.reaches(start)) {
            place.end = end;
            place.is_burst = start > place.start + reach::LONGEST_SLIP;
            self.overflows = place.overflows_before;
            return false;
        }
        map.last_place =
            Some(Place { start, end, is_burst: false, overflows_before: self.overflows });
        // Text that has shifted was sound before, so it is no junk at the start.
        if start >= START_JUNK || map.cut_packet == Some(start) {
            self.damaged_places += 1;
            if map.places.len() < PLACES_KEPT {
                map.places.push((start, end));
            }
        }
        true
    }

    /// The same, with only the overflows and damaged places of `window`.
    pub(crate) fn only_in(&self, window: &Span) -> Self {
        let map = DamageMap { places: Vec::new(), ..self.map.clone() };
        Self {
            overflows: window.overflows,
            damaged_places: window.damaged_places(),
            gaps: 0,
            map,
            ..*self
        }
    }

    fn has_sound_run(&self) -> bool {
        self.map.longest_sound.max(self.bytes.saturating_sub(self.map.sound_from)) >= SOUND_RUN
    }

    /// Whether some of the stream is surely trace. Of a very short one, all but a cut end must be.
    pub(crate) fn has_sound_trace(&self) -> bool {
        self.has_sound_run() || self.bytes > self.damaged_bytes && self.map.last_place.is_none()
    }

    /// Whether the stream is nearly all runs of `00` or `FF`, as from an idle or unpowered pin.
    pub fn is_idle(&self) -> bool {
        let busy = self.map.mark(self.bytes).busy;
        self.map.idle > 0 && self.map.idle >= 10 * busy && !self.has_sound_run()
    }

    /// Whether the stream is mostly something other than ITM, such as a wrong baud rate gives.
    pub fn is_noise(&self) -> bool {
        let map = &self.map;
        let busy = map.mark(self.bytes).busy;
        if busy >= 2 * START_JUNK {
            return 100 * (map.noise - map.noise_at_start) >= NOISE_PERCENT * (busy - START_JUNK);
        }
        let lasts_to_the_end = map.last_place.is_some_and(|last| 4 * last.end >= 3 * self.bytes);
        busy >= 32 && 5 * map.noise >= busy && lasts_to_the_end
    }
}
