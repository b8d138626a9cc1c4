//! Notices a PC sample that has lost a byte, where the bytes after it still make valid packets.
//!
//! After such a loss, code at 0x08000000 leaves an `08`, which is a sign of damage. Code at
//! 0x10000000, 0x20000000 or 0x60000000 leaves a short timestamp. But the spoiled sample then has
//! the next packet's header for its top byte, and the rest of that packet reads as one that the
//! stream does not otherwise send. Either could be true alone; together they are a slip.
//!
//! A TPIU frame keeps the low bits of half its bytes in its last one. Where a loss splices two
//! frames, they get the wrong low bits, which shows as an address that no code has.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use swo::{Item, Packet};

use super::reach;

/// After this many sightings with no damage among them, a byte value is usual.
const USUAL: u8 = 4;
/// Code in one region lies within this many times 64 KiB of any other code there.
const NEAR_PAGES: u8 = 32;

/// The bits of an address that say whether it is like the last.
const REGION_AND_LOW_BIT: u32 = 0xff00_0001;

/// The low bits of the header of a one-byte write to a stimulus port.
const BYTE_WRITE: u8 = 1;

#[inline(always)]
fn last_byte(packet: Packet) -> Option<u8> {
    let Packet::Instrumentation { size, value, .. } = packet else { return None };
    Some((value >> (8 * (size.bytes() - 1))) as u8)
}

/// How often each value of some byte has been seen, up to [`USUAL`].
#[derive(Clone, Debug, Serialize, Deserialize)]
struct Sightings(#[serde(with = "serde_big_array::BigArray")] [u8; 256]);

impl Sightings {
    #[inline(always)]
    fn is_usual(&self, byte: u8) -> bool {
        self.0[usize::from(byte)] >= USUAL
    }

    fn has_seen(&self, byte: u8) -> bool {
        self.0[usize::from(byte)] > 0
    }

    fn add(&mut self, byte: u8) {
        self.0[usize::from(byte)] = USUAL.min(self.0[usize::from(byte)].saturating_add(1));
    }

    fn forget_unusual(&mut self) {
        self.0 = self.0.map(|count| if count < USUAL { 0 } else { count });
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Slips {
    pub(super) in_tpiu_frames: bool,
    headers: Sightings,
    /// The top bytes of sampled addresses.
    regions: Sightings,
    /// An address in a usual region.
    home: Option<u32>,
    /// The last sample's [`REGION_AND_LOW_BIT`] if that is usual, which spares most a look-up.
    last_region: u32,
    /// The end of the last sample that looked shifted by a byte.
    shifted_end: Option<u64>,
    /// The end of the last packet that looked like a character, and the header of the next.
    slipped_text_end: Option<u64>,
}

impl Slips {
    pub(super) fn new() -> Self {
        let none = Sightings([0; 256]);
        Self {
            in_tpiu_frames: false,
            headers: none.clone(),
            regions: none,
            home: None,
            last_region: u32::MAX,
            shifted_end: None,
            slipped_text_end: None,
        }
    }

    /// Takes note of a PC sample, and returns whether it comes from a spliced frame.
    #[inline(always)]
    pub(super) fn is_spliced(&mut self, item: &Item, pc: u32) -> bool {
        pc & REGION_AND_LOW_BIT != self.last_region
            && self.sample_elsewhere(item.header(), pc, item.end())
    }

    /// Takes note of any other valid packet, and returns whether it shows a slip.
    #[inline(always)]
    pub(super) fn shows_slip(&mut self, item: &Item) -> bool {
        !self.headers.is_usual(item.header())
            && self.unusual_header(item.header(), last_byte(item.packet), item.offset..item.end())
    }

    /// Whether the overflow at `offset` is the letter `p`, in text that a cut packet has shifted by
    /// a byte.
    #[inline(always)]
    pub(super) fn is_slipped_text(&self, offset: u64) -> bool {
        self.slipped_text_end == Some(offset)
    }

    /// What damage sends must not become usual in the course of a long, lossy stream.
    #[cold]
    pub(super) fn damage(&mut self) {
        self.headers.forget_unusual();
        self.regions.forget_unusual();
        self.shifted_end = None;
    }

    #[cold]
    fn sample_elsewhere(&mut self, header: u8, pc: u32, end: u64) -> bool {
        let region = (pc >> 24) as u8;
        if pc & 1 == 0 && self.regions.is_usual(region) {
            self.last_region = pc & REGION_AND_LOW_BIT;
            return false;
        }
        if self.in_tpiu_frames && self.has_wrong_low_bit(pc) {
            return true;
        }
        if !self.regions.is_usual(region) && self.looks_shifted(pc) {
            self.shifted_end = Some(end);
        }
        self.headers.add(header);
        if pc & 1 == 0 {
            self.regions.add(region);
        }
        if self.regions.is_usual(region) {
            self.home = Some(pc);
        }
        false
    }

    /// An odd address among even ones, or one that is 16 MiB from the code by that bit alone.
    fn has_wrong_low_bit(&self, pc: u32) -> bool {
        let region = (pc >> 24) as u8;
        self.regions.is_usual(region) || self.regions.is_usual(region ^ 1)
    }

    fn looks_shifted(&self, pc: u32) -> bool {
        let Some(home) = self.home else { return false };
        let [_, _, third, top] = pc.to_le_bytes();
        // A packet of one byte leaves nothing behind to be misread.
        let has_payload = top & 0x83 != 0;
        let lost_a_low_byte = self.regions.is_usual(third);
        let lost_the_top_byte = third.abs_diff((home >> 16) as u8) < NEAR_PAGES;
        has_payload && self.headers.has_seen(top) && (lost_a_low_byte || lost_the_top_byte)
    }

    #[cold]
    fn unusual_header(&mut self, header: u8, last_byte: Option<u8>, bytes: Range<u64>) -> bool {
        let is_character = header.is_ascii_graphic() || header.is_ascii_whitespace();
        let begins_text = |byte: u8| byte & 7 == BYTE_WRITE && self.headers.is_usual(byte);
        if is_character && last_byte.is_some_and(begins_text) {
            self.slipped_text_end = Some(bytes.end);
        }
        self.headers.add(header);
        self.shifted_end.is_some_and(|end| bytes.start <= end + reach::PACKET)
    }
}
