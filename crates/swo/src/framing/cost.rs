//! How many bits it takes to describe the bytes of one trace source.
//!
//! The models learn as they go, so a stream that repeats its headers and values becomes cheap. That
//! happens only if it is cut into packets where it was written.

use super::prices::*;
use crate::{Damage, Decoder, Item, Packet};

/// The logarithm to base 2, as a cost. A straight line between powers of two is near enough.
fn log2(value: u32) -> u32 {
    let whole = value.ilog2();
    let fraction = (u64::from(value) * u64::from(BIT)) >> whole;
    whole * BIT + fraction as u32 - BIT
}

/// Predicts each of `N` values by how often it has come.
#[derive(Clone)]
pub(super) struct Frequencies<const N: usize> {
    counts: [u16; N],
    total: u32,
    sighting: u32,
}

impl<const N: usize> Frequencies<N> {
    pub(super) const fn new(sighting: u32) -> Self {
        Self { counts: [0; N], total: 0, sighting }
    }

    /// Returns the cost of `value`, and learns it.
    pub(super) fn learn(&mut self, value: u8) -> u32 {
        let count = &mut self.counts[usize::from(value) % N];
        let all = N as u32 + self.total * self.sighting;
        let cost = log2(all) - log2(1 + u32::from(*count) * self.sighting);
        if self.total < u16::MAX.into() {
            *count += 1;
            self.total += 1;
        }
        cost
    }
}

/// The cost of some bytes as ITM packets, and as bytes of an unknown kind.
#[derive(Clone)]
pub(super) struct Source {
    decoder: Decoder,
    packets: Packets,
    bytes: Frequencies<256>,
    cost_as_bytes: u32,
}

#[derive(Clone)]
struct Packets {
    headers: Frequencies<256>,
    /// For each header, the payload that it last had.
    last_payloads: [[u8; 4]; 256],
    /// For each place in a payload, whether its byte is the same as the last time.
    repeats: [Frequencies<2>; 4],
    new_bytes: Frequencies<256>,
    cost: u32,
    /// In bytes.
    sound: u32,
    damaged: u32,
    extensions: u32,
}

impl Packets {
    fn add(&mut self, item: Item) {
        let length = item.length.min(8) as u32;
        let cost = match item.packet {
            Packet::Sync => self.headers.learn(0),
            Packet::Unknown { .. } if item.header() == 0 => ZERO_RUN,
            Packet::Unknown { reason: Damage::Truncated } => length * BYTE,
            packet if packet.shows_damage() => DAMAGE + length * BYTE,
            _ => self.learn(item),
        };
        self.cost = self.cost.saturating_add(cost);
        let count = match item.packet {
            // An idle pin or a cut end says nothing of what else the bytes are.
            Packet::Unknown { reason } if reason == Damage::Truncated || item.length >= 16 => {
                return;
            }
            Packet::Extension { .. } => &mut self.extensions,
            packet if packet.shows_damage() => &mut self.damaged,
            _ => &mut self.sound,
        };
        *count = count.saturating_add(length);
    }

    fn learn(&mut self, item: Item) -> u32 {
        let mut cost = self.headers.learn(item.header());
        let last = &mut self.last_payloads[usize::from(item.header())];
        for (place, byte) in item.bytes().skip(1).enumerate() {
            let is_repeat = core::mem::replace(&mut last[place % 4], byte) == byte;
            cost += self.repeats[place % 4].learn(is_repeat.into());
            if !is_repeat {
                cost += self.new_bytes.learn(byte);
            }
        }
        cost
    }
}

impl Source {
    pub(super) fn new() -> Self {
        let packets = Packets {
            headers: Frequencies::new(HEADER_SIGHTING),
            last_payloads: [[0; 4]; 256],
            repeats: [const { Frequencies::new(2) }; 4],
            new_bytes: Frequencies::new(BYTE_SIGHTING),
            cost: 0,
            sound: 0,
            damaged: 0,
            extensions: 0,
        };
        let bytes = Frequencies::new(BYTE_SIGHTING);
        Self { decoder: Decoder::new(), packets, bytes, cost_as_bytes: 0 }
    }

    pub(super) fn of(bytes: &[u8]) -> Self {
        let mut source = Self::new();
        source.add(bytes);
        source.finish();
        source
    }

    pub(super) fn add(&mut self, bytes: &[u8]) {
        for item in self.decoder.feed(bytes) {
            self.packets.add(item);
        }
        for &byte in bytes {
            let cost = self.bytes.learn(byte).max(UNKNOWN_BYTE);
            self.cost_as_bytes = self.cost_as_bytes.saturating_add(cost);
        }
    }

    pub(super) fn finish(&mut self) {
        if let Some(item) = self.decoder.finish() {
            self.packets.add(item);
        }
    }

    /// As ITM, or as bytes of an unknown kind such as ETM, text or noise, if that is cheaper.
    pub(super) fn cost(&self) -> u32 {
        self.packets.cost.min(self.cost_as_bytes)
    }

    /// Whether there are `ratio` sound bytes for each damaged one.
    pub(super) fn is_itm(&self, ratio: u32) -> bool {
        let Packets { sound, damaged, extensions, .. } = self.packets;
        let damaged = u64::from(damaged) + u64::from(extensions / EXTENSIONS_PER_DAMAGED);
        sound >= 2 && damaged * u64::from(ratio) <= sound.into()
    }

    /// Whether there is hardly a sign of damage.
    pub(super) fn is_sound(&self) -> bool {
        let Packets { sound, damaged, extensions, .. } = self.packets;
        (u64::from(damaged) + u64::from(extensions)) * u64::from(SOUND_PER_DAMAGED) <= sound.into()
    }
}

/// The sources that share some frames.
pub(super) struct Sources {
    sources: [Option<(u8, Source)>; MOST_SOURCES],
    /// The cost of the bytes of any further sources.
    surplus: u32,
}

impl Sources {
    pub(super) fn new() -> Self {
        Self { sources: [const { None }; MOST_SOURCES], surplus: 0 }
    }

    pub(super) fn add(&mut self, id: u8, bytes: &[u8]) {
        let mut slots = self.sources.iter_mut();
        match slots.find(|slot| slot.as_ref().is_none_or(|(known, _)| *known == id)) {
            Some(slot) => slot.get_or_insert_with(|| (id, Source::new())).1.add(bytes),
            None => self.surplus += IMPOSSIBLE * bytes.len() as u32,
        }
    }

    pub(super) fn finish(&mut self) {
        self.sources.iter_mut().flatten().for_each(|(_, source)| source.finish());
    }

    pub(super) fn cost(&self) -> u32 {
        // Frames hold a byte less than they take, and that alone must not make noise cheaper.
        let cost = |source: &Source| source.packets.cost.min(source.cost_as_bytes / 15 * 16);
        self.surplus + self.sources.iter().flatten().map(|(_, source)| cost(source)).sum::<u32>()
    }
}
