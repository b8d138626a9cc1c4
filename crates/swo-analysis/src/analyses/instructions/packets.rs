//! A decoder for either version of instruction trace.

use swo_etm::{Decoder, Version, v4};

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

    /// Decodes `bytes`, and returns only how many of them were damaged.
    #[inline(never)]
    pub(crate) fn count_damage(&mut self, bytes: &[u8]) -> u64 {
        match self {
            Self::V3(decoder) => decoder.feed(bytes).map(|item| item.damaged_bytes()).sum(),
            Self::V4(decoder) => {
                let decoder = decoder.get_or_insert_with(|| v4::Decoder::suited_to(bytes));
                decoder.feed(bytes).map(|item| item.damaged_bytes()).sum()
            }
        }
    }

    /// The same for what is left at the end, or at a gap.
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
