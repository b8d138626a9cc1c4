//! Where packets wait until no later byte can put them in doubt.
//!
//! A lost byte shows only in what follows the packet that it spoiled, so each sign of damage looks
//! back through the queue. Nothing is added up or passed on before it has left.

use serde::{Deserialize, Serialize};
use swo::{Damage, Item, Packet};

use super::integrity::{Place, START_JUNK};
use super::reach;

/// How far a packet can be trusted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
pub(super) enum Trust {
    Sound,
    Suspect,
    Junk,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Entry {
    /// [`Packet::Unknown`] stands for any gap but an overflow, and its `omen` says which.
    pub(super) packet: Packet,
    /// Where its bytes end.
    pub(super) end: u64,
    pub(super) trust: Trust,
    pub(super) omen: Option<Omen>,
}

impl Entry {
    #[inline(always)]
    pub(super) fn new(packet: Packet, end: u64) -> Self {
        Self { packet, end, trust: Trust::Sound, omen: None }
    }

    pub(super) fn is_timestamp(&self) -> bool {
        matches!(self.packet, Packet::LocalTimestamp { .. })
    }
}

/// What a gap is known by that is no loss on the way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) enum Omen {
    HandlersVanish,
    CounterRestarts,
    TimestampsResume,
}

const GAP: Packet = Packet::Unknown { reason: Damage::ReservedHeader };

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Queue {
    pub(super) entries: Vec<Entry>,
    /// How much further doubt reaches because of the stream's framing.
    pub(super) frame_reach: u64,
    /// The place of the last sign, as it was then.
    place: Option<Place>,
    /// Timestamps that begin before this offset are the tail of a burst of junk.
    burst_tail: u64,
}

impl Queue {
    #[inline(always)]
    pub(super) fn push(&mut self, item: Item) {
        self.entries.push(Entry::new(item.packet, item.end()));
    }

    #[inline(always)]
    pub(super) fn push_timestamp(&mut self, item: Item) {
        let trust = if item.offset < self.burst_tail { Trust::Junk } else { Trust::Sound };
        self.entries.push(Entry { trust, ..Entry::new(item.packet, item.end()) });
    }

    pub(super) fn push_loss(&mut self, end: u64) {
        self.entries.push(Entry::new(GAP, end));
    }

    /// Puts a gap before the packet that begins at `offset`, but not among the first `kept` entries.
    pub(super) fn insert(&mut self, omen: Omen, offset: u64, kept: usize) {
        let index = self.entries.partition_point(|entry| entry.end <= offset).max(kept);
        let end = self.entries[..index].last().map_or(0, |before| before.end).max(offset + 1);
        self.entries.insert(index, Entry { omen: Some(omen), ..Entry::new(GAP, end) });
    }

    /// Junk makes no sync packet, so one proves that a burst is over.
    pub(super) fn sync(&mut self) {
        self.burst_tail = 0;
    }

    /// Puts in doubt what the sign at `offset` may have spoiled. It is the last so far of `place`.
    #[cold]
    pub(super) fn sign(&mut self, offset: u64, place: Place) {
        self.doubt_from(offset.saturating_sub(reach::PACKET + self.frame_reach), Trust::Suspect);
        self.doubt_samples(offset.saturating_sub(self.frame_reach));
        if offset < START_JUNK {
            self.doubt_lone_values();
        }
        if let Some(before) = self.place.filter(|before| before.start == place.start) {
            self.doubt_from(before.end, Trust::Junk);
            if place.is_burst && !before.is_burst {
                self.doubt_from(place.start.saturating_sub(reach::BURST_MARGIN), Trust::Junk);
            }
        }
        if place.is_burst {
            self.burst_tail = place.end + reach::BURST_MARGIN;
        }
        self.place = Some(place);
        self.push_loss(place.end);
    }

    /// Trusts the entries that end at `offset` or later no further than `trust`.
    pub(super) fn doubt_from(&mut self, offset: u64, trust: Trust) {
        for entry in self.entries.iter_mut().rev().take_while(|entry| entry.end >= offset) {
            entry.trust = entry.trust.max(trust);
        }
    }

    /// A third of all bytes read as a watched access. So in the junk that a capture may begin with,
    /// one packet alone does not show that a comparator is set up.
    fn doubt_lone_values(&mut self) {
        let comparator_of = |entry: &Entry| match entry.packet {
            Packet::DataValue { comparator, .. }
            | Packet::DataPc { comparator, .. }
            | Packet::DataAddress { comparator, .. } => Some(comparator),
            _ => None,
        };
        for comparator in 0..4 {
            let mut own =
                self.entries.iter_mut().filter(|entry| comparator_of(entry) == Some(comparator));
            if let (Some(only), None) = (own.next(), own.next()) {
                only.trust = only.trust.max(Trust::Suspect);
            }
        }
    }

    fn doubt_samples(&mut self, offset: u64) {
        let newest_first = self.entries.iter_mut().rev();
        let near = newest_first.take_while(|entry| entry.end + reach::SAMPLE >= offset);
        let samples = near.filter(|e| e.end <= offset && matches!(e.packet, Packet::PcSample(_)));
        for entry in samples.take(reach::SAMPLES) {
            entry.trust = entry.trust.max(Trust::Suspect);
        }
    }

    /// Entries that end before the result keep their verdict, whatever follows `position`.
    pub(super) fn settled(&self, position: u64) -> u64 {
        let may_become_burst = |place: &Place| !place.is_burst && place.reaches(position);
        let earliest_cause = self.place.filter(may_become_burst).map_or(position, |p| p.start);
        earliest_cause.saturating_sub(reach::FURTHEST)
    }
}
