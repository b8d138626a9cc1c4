//! Tells instruction trace from the other sources in a stream of frames.

use core::fmt;

use crate::{Packet, decode};

/// The ITM's sync packet has the same bytes as an A-sync, but what follows it seldom passes for ETM
/// for long. So ETM has at least this many sound bytes for each damaged place.
pub(crate) const SOUND_BYTES: u64 = 64;

/// ETMv4's A-sync, and the header of the trace info packet that mostly follows it. It shows even damaged ETMv4.
const V4_START: [u8; 13] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01];

/// A protocol of instruction trace.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Version {
    /// That of Cortex-M3 and M4.
    V3,
    /// That of Cortex-M7 and Armv8-M.
    V4,
}

impl fmt::Display for Version {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(if *self == Self::V3 { "ETMv3" } else { "ETMv4" })
    }
}

/// The protocol of one source's `bytes`, if they are instruction trace. Any 2 KiB are enough.
pub fn recognise(bytes: &[u8]) -> Option<Version> {
    if crate::v4::is_sound(bytes) {
        return Some(Version::V4);
    }
    let mut has_i_sync = false;
    let mut sound = 0;
    let mut damaged_places = 0;
    for item in decode(bytes) {
        match item.packet {
            packet if packet.shows_damage() => damaged_places += 1,
            Packet::Unknown { .. } | Packet::ASync => {}
            packet => {
                has_i_sync |= matches!(packet, Packet::ISync { .. });
                sound += item.length;
            }
        }
    }
    if has_i_sync && sound >= SOUND_BYTES * damaged_places {
        return Some(Version::V3);
    }
    bytes.windows(V4_START.len()).any(|window| window == V4_START).then_some(Version::V4)
}
