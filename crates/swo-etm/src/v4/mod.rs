//! The packets of ETMv4, which Cortex-M7 and the Armv8-M cores send (IHI 0064, chapter 6).
//!
//! Only a **waypoint**, which is a branch or an ISB, has an atom. Give the packets to
//! [`Walker::take_v4`](crate::Walker::take_v4).
//!
//! ```
//! use swo_etm::{Section, Step, Walker, v4};
//!
//! // At 0x100: `subs r0, #1`, and `bne 0x100`.
//! let mut code = Section::new(0x100, &[0x01, 0x38, 0xfd, 0xd1]);
//! let trace = [
//!     0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, // A-sync.
//!     0x01, 0x00, 0x04, // Trace info, and trace on.
//!     0x9b, 0x00, 0x01, 0, 0, // The address 0x100.
//!     0xd9, // The branch is taken, and then it is not.
//! ];
//! let mut path = Vec::new();
//! let mut visit = |step| {
//!     if let Step::Ran(ran) = step {
//!         path.push((ran.address, ran.is_executed));
//!     }
//! };
//! let mut walker = Walker::new();
//! v4::decode(&trace).for_each(|item| walker.take_v4(item.packet, &mut code, &mut visit));
//! walker.finish_v4(&mut code, &mut visit);
//! assert_eq!(path, [(0x100, true), (0x102, true), (0x100, true), (0x102, false)]);
//! ```

mod packet;
mod parse;

pub use self::packet::{Atoms, Exception, Packet};
pub use self::parse::V4;
use crate::Item;
use crate::recognise::SOUND_BYTES;

/// So many bytes show how cycle counts are to be read.
const TELLING_START: usize = 64 << 10;

/// Decodes a stream of ETMv4 that arrives in chunks.
pub type Decoder = crate::Decoder<V4>;

/// Decodes a whole stream that is in one slice.
pub fn decode(bytes: &[u8]) -> impl Iterator<Item = Item<Packet>> + '_ {
    Decoder::suited_to(&bytes[..bytes.len().min(TELLING_START)]).all_of(bytes)
}

/// What some bytes hold, read in one way.
#[derive(Default)]
struct Census {
    sound: u64,
    damaged_places: u64,
    has_info: bool,
    has_address: bool,
    has_speculation: bool,
}

impl Census {
    fn of(bytes: &[u8], counts_commit: bool) -> Self {
        let mut census = Self::default();
        for item in Decoder::with(V4::new(counts_commit)).all_of(bytes) {
            match item.packet {
                packet if packet.shows_damage() => census.damaged_places += 1,
                Packet::Unknown { .. } | Packet::ASync => {}
                packet => {
                    census.sound += item.length;
                    census.has_info |= matches!(packet, Packet::TraceInfo { .. });
                    census.has_address |= matches!(packet, Packet::Address(_));
                    census.has_speculation |= matches!(
                        packet,
                        Packet::Commit(_) | Packet::TraceInfo { uncommitted: 1.., .. }
                    );
                }
            }
        }
        census
    }
}

impl Decoder {
    /// A decoder for a stream that begins with `start`.
    ///
    /// A cycle count of a Cortex-M7 has one more field than that of other cores, and no packet says which
    /// core it is. So both readings are tried. A later sync may yet show an M7.
    pub fn suited_to(start: &[u8]) -> Self {
        let [plain, m7] = [false, true].map(|counts_commit| Census::of(start, counts_commit));
        let is_tied = m7.damaged_places == plain.damaged_places;
        let is_m7 = m7.damaged_places < plain.damaged_places || is_tied && plain.has_speculation;
        Self::with(V4::new(is_m7))
    }
}

/// Whether `bytes` are ETMv4 with an address, and with little damage.
pub fn is_sound(bytes: &[u8]) -> bool {
    [false, true]
        .into_iter()
        .map(|counts_commit| Census::of(bytes, counts_commit))
        .any(|it| it.has_info && it.has_address && it.sound >= SOUND_BYTES * it.damaged_places)
}
