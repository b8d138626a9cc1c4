//! OFLOW, the framing of ORBTrace and orbuculum: COBS frames with a tag and a checksum.
//!
//! ```
//! let mut deframer = swo::oflow::Deframer::new();
//! // COBS code, tag, two bytes of payload, checksum, end of frame.
//! let mut rest: &[u8] = &[0x05, 0x01, 0x01, 0x41, 0xbd, 0x00];
//! let frame = deframer.next_frame(&mut rest).unwrap()?;
//! assert_eq!((frame.tag, frame.payload), (1, &[0x01, 0x41][..]));
//! # Ok::<(), swo::oflow::Error>(())
//! ```

/// What an OFLOW recording may begin with. Skip it before deframing.
pub const FILE_HEADER: &[u8] = b"%%ORBFLOW1.0.0%%";
/// The longest payload of a frame.
pub const MAX_PAYLOAD: usize = 4094;

/// A COBS code that stands for a full block with no zero after it.
const FULL_BLOCK: u8 = 0xff;

/// One frame with a right checksum.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Frame<'a> {
    /// The trace source: 1 for unformatted SWO, otherwise the TPIU source ID.
    pub tag: u8,
    /// That source's next bytes. Packets may straddle frames.
    pub payload: &'a [u8],
}

/// Why a frame was dropped, or cannot be written.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It ended early.
    #[error("an OFLOW frame was cut short; bytes were lost on the way")]
    Cut,
    /// Its payload is longer than [`MAX_PAYLOAD`].
    #[error("an OFLOW frame holds at most {MAX_PAYLOAD} bytes; split the payload")]
    TooLong,
    /// Its bytes do not sum to zero.
    #[error("an OFLOW frame failed its checksum; bytes were lost or changed on the way")]
    Checksum,
}

impl Frame<'_> {
    /// Passes the frame's wire bytes to `put`, the closing zero included.
    ///
    /// # Errors
    /// If the payload is too long. Nothing has been written then.
    pub fn encode(&self, mut put: impl FnMut(&[u8])) -> Result<(), Error> {
        if self.payload.len() > MAX_PAYLOAD {
            return Err(Error::TooLong);
        }
        let checksum = sum(self.payload).wrapping_add(self.tag).wrapping_neg();
        let mut block = [0; FULL_BLOCK as usize];
        let mut length = 1;
        // The extra zero only closes the last block.
        for &byte in [self.tag].iter().chain(self.payload).chain(&[checksum, 0]) {
            if byte != 0 {
                block[length] = byte;
                length += 1;
            }
            if byte == 0 || length == block.len() {
                block[0] = length as u8;
                put(&block[..length]);
                length = 1;
            }
        }
        put(&[0]);
        Ok(())
    }
}

fn sum(bytes: &[u8]) -> u8 {
    bytes.iter().fold(0, |sum, &byte| sum.wrapping_add(byte))
}

/// Cuts a stream into frames. A stream that starts inside a frame yields one error first.
#[derive(Clone, Debug)]
pub struct Deframer {
    decoded: [u8; MAX_PAYLOAD + 2],
    /// May run past the buffer, for a frame that is too long.
    length: usize,
    /// The current block's code, or 0 between frames.
    code: u8,
    /// Bytes still to come in the current block.
    owed: u8,
}

impl Default for Deframer {
    fn default() -> Self {
        Self { decoded: [0; MAX_PAYLOAD + 2], length: 0, code: 0, owed: 0 }
    }
}

impl Deframer {
    /// A deframer between frames.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes one frame, good or bad, from the front of `rest`, or all of `rest` if none ends in it.
    pub fn next_frame(&mut self, rest: &mut &[u8]) -> Option<Result<Frame<'_>, Error>> {
        while let Some((&byte, after)) = rest.split_first() {
            *rest = after;
            if byte == 0 {
                if self.code != 0 {
                    return Some(self.close());
                }
            } else if self.owed > 0 {
                self.owed -= 1;
                self.push(byte);
            } else {
                if self.code != 0 && self.code != FULL_BLOCK {
                    self.push(0);
                }
                self.code = byte;
                self.owed = byte - 1;
            }
        }
        None
    }

    fn push(&mut self, byte: u8) {
        if let Some(slot) = self.decoded.get_mut(self.length) {
            *slot = byte;
        }
        self.length = self.length.saturating_add(1);
    }

    fn close(&mut self) -> Result<Frame<'_>, Error> {
        let (length, owed) = (self.length, self.owed);
        self.length = 0;
        self.code = 0;
        self.owed = 0;
        match self.decoded.get(..length).ok_or(Error::TooLong)? {
            _ if owed > 0 => Err(Error::Cut),
            [] | [_] => Err(Error::Cut),
            frame if sum(frame) != 0 => Err(Error::Checksum),
            [tag, payload @ .., _checksum] => Ok(Frame { tag: *tag, payload }),
        }
    }
}
