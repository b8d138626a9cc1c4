//! A packet with its place in the stream.

use crate::Packet;
use crate::wire::sync;

/// A packet, where it stands, and its bytes. It prints as a line of the `swodec` listing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize))]
pub struct Item {
    /// The position of its first byte in the ITM stream.
    pub offset: u64,
    /// How many bytes it covers. Only a run of zeros or a sync can be longer than seven.
    pub length: u64,
    /// What the bytes mean.
    #[cfg_attr(feature = "serde", serde(flatten))]
    pub packet: Packet,
    /// The bytes, first one lowest; zero for a run of zeros.
    #[cfg_attr(feature = "serde", serde(skip))]
    raw: u64,
}

impl Item {
    /// An item made of the first `length` (at most 7) bytes of `word`.
    #[inline(always)]
    pub(crate) fn new(offset: u64, length: usize, packet: Packet, word: u64) -> Self {
        Self { offset, length: length as u64, packet, raw: word & ((1 << (8 * length)) - 1) }
    }

    /// An item that begins with a run of zeros.
    pub(crate) fn zeros(offset: u64, length: u64, packet: Packet) -> Self {
        Self { offset, length, packet, raw: 0 }
    }

    /// The position just after its last byte.
    #[inline]
    pub const fn end(&self) -> u64 {
        self.offset.wrapping_add(self.length)
    }

    /// Its first byte.
    #[inline(always)]
    pub const fn header(&self) -> u8 {
        self.raw as u8
    }

    /// Its bytes, exactly as they stood in the stream.
    pub fn bytes(self) -> impl Iterator<Item = u8> {
        (0..self.length).map(move |index| match index {
            _ if self.packet == Packet::Sync && index + 1 == self.length => sync::END,
            0..8 => (self.raw >> (8 * index)) as u8,
            _ => 0,
        })
    }
}
