//! TPIU frames: 16 bytes that several trace sources share.
//!
//! This is the formatter protocol of Arm's CoreSight Architecture Specification.
//!
//! ```
//! use swo::tpiu::{Deframer, Frame};
//!
//! let (frame, _) = Frame::pack(1, &[0x01, b'A']);
//! let (mut deframer, mut itm) = (Deframer::new(), Vec::new());
//! deframer.feed(&frame.0, |source, bytes| {
//!     if source == 1 {
//!         itm.extend_from_slice(bytes);
//!     }
//! });
//! assert_eq!(itm, [0x01, b'A']);
//! ```
//!
//! A capture that starts inside a frame needs [`find_alignment`](crate::framing::find_alignment).

/// The source ID that fills a frame up with zeros.
pub const PADDING: u8 = 0;
/// The first reserved source ID.
pub const FIRST_RESERVED: u8 = 0x70;
/// The source ID that marks a trigger.
pub const TRIGGER: u8 = 0x7d;
/// The word that may stand between frames to mark where they start.
pub const SYNC: [u8; 4] = [0xff, 0xff, 0xff, 0x7f];

const FILLER: u16 = 0xff7f;
/// Bit 0 of each even byte.
const LOW_BITS: u128 = 0x0001_0001_0001_0001_0001_0001_0001_0001;

/// The bytes of one frame, without sync words or filler.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame(pub [u8; 16]);

impl Frame {
    /// Packs up to 14 bytes of `data` from one source, and returns the bytes that did not fit.
    pub fn pack(source: u8, data: &[u8]) -> (Self, &[u8]) {
        let (now, later) = data.split_at(data.len().min(14));
        let mut frame = [0; 16];
        frame[0] = source << 1 | 1;
        frame[1..=now.len()].copy_from_slice(now);
        for slot in 1..8 {
            frame[15] |= (frame[2 * slot] & 1) << slot;
            frame[2 * slot] &= !1;
        }
        let end = 1 + now.len();
        if end % 2 == 0 {
            frame[end] = PADDING << 1 | 1;
        } else if end < 15 {
            // The last byte stands where the change of source must go: move it up behind the
            // change, and mark the change as delayed.
            frame[end] = now.last().copied().unwrap_or(0);
            frame[end - 1] = PADDING << 1 | 1;
            frame[15] |= 1 << (end / 2);
        }
        (Self(frame), later)
    }

    /// Calls `visit` with each run of bytes and its source ID.
    ///
    /// `source` is the source that the frame before ended on, and is updated. Bytes are dropped
    /// while it is `None`.
    #[inline(always)]
    pub fn unpack(&self, source: &mut Option<u8>, mut visit: impl FnMut(u8, &[u8])) {
        // Whole-word arithmetic keeps the frame in registers; indexing its bytes would not.
        let word = u128::from_le_bytes(self.0);
        let auxiliary = (word >> 120) as u8;
        let data = word | spread(auxiliary & 15) | spread(auxiliary >> 4) << 64;
        let (mut changes, mut start) = (word & LOW_BITS, 0);
        // A busy source fills whole frames, and copies of a fixed length are the fastest.
        match *source {
            Some(id) if changes == 0 => return visit(id, &data.to_le_bytes()[..15]),
            Some(id) if changes == 1 && word as u8 >> 1 == id => {
                return visit(id, &(data >> 8).to_le_bytes()[..14]);
            }
            _ => {}
        }
        let mut data = data.to_le_bytes();
        loop {
            let at = (changes.trailing_zeros() as usize / 8).min(15);
            let (next_source, mut end) = (data[at] >> 1, at);
            if at < 14 && auxiliary >> (at / 2) & 1 == 1 {
                // The byte after a delayed change still belongs to the old source.
                (data[at], end) = (data[at + 1], at + 1);
            }
            if let Some(id) = source.filter(|_| start < end) {
                visit(id, &data[start..end]);
            }
            if changes == 0 {
                return;
            }
            (*source, start) = (Some(next_source), end + 1);
            changes &= changes - 1;
        }
    }

    /// The source IDs that this frame changes to.
    #[inline(always)]
    pub fn sources(&self) -> impl Iterator<Item = u8> + use<> {
        let word = u128::from_le_bytes(self.0);
        let mut changes = word & LOW_BITS;
        core::iter::from_fn(move || {
            let id = word.checked_shr(changes.trailing_zeros())? as u8 >> 1;
            changes &= changes - 1;
            Some(id)
        })
    }
}

/// Moves four bits to bit 0 of the four even bytes of a word.
#[inline]
fn spread(bits: u8) -> u128 {
    ((u64::from(bits) * 0x0000_2000_4000_8001) & LOW_BITS as u64).into()
}

/// Cuts a stream into frames, dropping filler and following sync words.
///
/// The first byte fed is taken as the first of a frame.
#[derive(Clone, Debug, Default)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Deframer {
    frame: [u8; 16],
    #[cfg_attr(feature = "serde", serde(deserialize_with = "within_frame"))]
    filled: usize,
    /// The last four bytes, newest lowest: a sync word may stand at any position.
    recent: u32,
    source: Option<u8>,
    realignments: u64,
}

#[cfg(feature = "serde")]
fn within_frame<'de, D: serde::Deserializer<'de>>(input: D) -> Result<usize, D::Error> {
    <usize as serde::Deserialize>::deserialize(input).map(|filled| filled % size_of::<Frame>())
}

impl Deframer {
    /// A deframer at the start of a frame.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `visit` with each run of bytes and its source ID, padding included.
    pub fn feed(&mut self, mut chunk: &[u8], mut visit: impl FnMut(u8, &[u8])) {
        while let Some(frame) = self.next_frame(&mut chunk) {
            self.unpack(&frame, &mut visit);
        }
    }

    /// Takes one frame from the front of `rest`, or all of `rest` if no frame ends in it.
    #[inline(always)]
    pub fn next_frame(&mut self, rest: &mut &[u8]) -> Option<Frame> {
        while self.filled == 0
            && let Some((frame, after)) = rest.split_first_chunk::<16>()
        {
            if frame.starts_with(&SYNC) {
                (*rest, self.recent) = (&rest[SYNC.len()..], 0);
            } else if frame[0] != 0x7f && !has_even_ff(frame) {
                *rest = after;
                self.recent = u32::from_be_bytes([frame[12], frame[13], frame[14], frame[15]]);
                return Some(Frame(*frame));
            } else {
                break;
            }
        }
        self.fill_slowly(rest).then_some(Frame(self.frame))
    }

    /// [`Frame::unpack`], with the source that this stream has reached.
    #[inline(always)]
    pub fn unpack(&mut self, frame: &Frame, visit: impl FnMut(u8, &[u8])) {
        frame.unpack(&mut self.source, visit);
    }

    /// How often a sync word came inside a frame, which means that bytes were lost.
    pub fn realignments(&self) -> u64 {
        self.realignments
    }

    /// Returns whether `self.frame` is now whole.
    fn fill_slowly(&mut self, rest: &mut &[u8]) -> bool {
        while let Some((&byte, after)) = rest.split_first() {
            *rest = after;
            self.recent = self.recent << 8 | u32::from(byte);
            self.frame[self.filled] = byte;
            self.filled += 1;
            if self.recent == u32::from_be_bytes(SYNC) {
                if self.filled != SYNC.len() {
                    self.realignments += 1;
                    self.source = None;
                }
                self.filled = 0;
            } else if self.filled.is_multiple_of(2) && self.recent as u16 == FILLER {
                self.filled -= 2;
            } else if self.filled == self.frame.len() {
                self.filled = 0;
                return true;
            }
        }
        false
    }
}

/// No frame has `FF` in an even byte, so one there belongs to filler or a sync word.
#[inline]
fn has_even_ff(frame: &[u8; 16]) -> bool {
    ((u128::from_le_bytes(*frame) & (LOW_BITS * 0xff)) + LOW_BITS) & LOW_BITS << 8 != 0
}
