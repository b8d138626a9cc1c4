//! A decoder for either version of instruction trace.

use swo_etm::{Decoder, Packet, Reason, Version, v4};

/// What packets alone show to be missing.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Losses {
    pub(crate) damaged_bytes: u64,
    pub(crate) overflows: u64,
}

#[derive(Clone, Debug)]
pub(crate) enum Packets {
    V3(Decoder),
    /// There is none until the first bytes have shown which core it is.
    V4(Option<v4::Decoder>),
}

impl Default for Packets {
    fn default() -> Self {
        Self::V3(Decoder::new())
    }
}

impl Packets {
    pub(super) fn version(&self) -> Version {
        if let Self::V3(_) = self { Version::V3 } else { Version::V4 }
    }

    pub(crate) fn of(version: Version) -> Self {
        if version == Version::V3 { Self::default() } else { Self::V4(None) }
    }

    /// Decodes `bytes`, only to add to `losses`.
    #[inline(never)]
    pub(crate) fn count_losses(&mut self, bytes: &[u8], losses: &mut Losses) {
        let mut add = |damaged_bytes, is_overflow: bool| {
            losses.damaged_bytes += damaged_bytes;
            losses.overflows += u64::from(is_overflow);
        };
        match self {
            Self::V3(decoder) => decoder.feed(bytes).for_each(|item| {
                let is_overflow =
                    matches!(item.packet, Packet::ISync { reason: Reason::Overflow, .. });
                add(item.damaged_bytes(), is_overflow);
            }),
            Self::V4(decoder) => {
                let decoder = decoder.get_or_insert_with(|| v4::Decoder::suited_to(bytes));
                decoder.feed(bytes).for_each(|item| {
                    add(item.damaged_bytes(), item.packet == v4::Packet::Overflow)
                });
            }
        }
    }

    /// How many bytes are damaged of what is left at the end, or at a gap.
    pub(crate) fn finish(&mut self) -> u64 {
        match self {
            Self::V3(decoder) => decoder.finish().map_or(0, |item| item.damaged_bytes()),
            Self::V4(decoder) => decoder
                .as_mut()
                .and_then(v4::Decoder::finish)
                .map_or(0, |item| item.damaged_bytes()),
        }
    }
}
