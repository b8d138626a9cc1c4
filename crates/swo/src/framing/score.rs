//! How much some bytes look like ITM.

use crate::{Damage, Item, Packet, decode};

/// A run of this many zeros is an idle pin.
const IDLE_ZEROS: u64 = 16;

/// Bytes, by what they say.
#[derive(Clone, Copy, Default)]
pub(super) struct Score {
    pub(super) good: usize,
    /// Unknown or reserved.
    pub(super) bad: usize,
    /// Valid, but rare in ITM and common in everything else.
    pub(super) extensions: usize,
}

impl Score {
    /// The score of the packets that begin at `from` or later.
    pub(super) fn of(bytes: &[u8], from: usize) -> Self {
        let mut score = Self::default();
        decode(bytes).filter(|item| item.offset >= from as u64).for_each(|item| score.add(item));
        score
    }

    pub(super) fn add(&mut self, item: Item) {
        *match item.packet {
            Packet::Unknown { reason: Damage::Truncated } => return,
            Packet::Unknown { reason: Damage::StrayZeros } if item.length >= IDLE_ZEROS => return,
            Packet::Unknown { .. } | Packet::Hardware { .. } => &mut self.bad,
            Packet::Extension { .. } => &mut self.extensions,
            _ => &mut self.good,
        } += item.length as usize;
    }

    pub(super) fn total(&self) -> usize {
        self.good + self.bad + self.extensions
    }

    /// Real raw captures are far below this 2 %, and frames read as raw are well above.
    pub(super) fn is_clean(&self) -> bool {
        self.bad * 50 < self.total().max(1)
    }

    /// Allows for heavy damage.
    pub(super) fn is_itm(&self) -> bool {
        self.good >= 2 && (self.bad + self.extensions / 4) * 12 <= self.good
    }
}
