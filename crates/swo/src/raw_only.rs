//! Keeps frames from being decoded as packets.

use std::io::{self, Read};
use std::vec::Vec;

use crate::framing::{Framing, bytes_needed, explain};

/// Bytes that are no sound ITM are held back until there are this many, which is enough to show
/// frames.
const MOST_HELD: usize = 256;

/// Passes a stream on, unless its start shows frames. Then it gives one error, and ends.
#[derive(Debug)]
pub(crate) struct RawOnly<R> {
    source: R,
    /// The bytes so far, until there are enough to be sure.
    start: Vec<u8>,
    /// How many of those have been passed on.
    passed: usize,
    pub(crate) is_raw: bool,
    is_refused: bool,
}

impl<R: Read> RawOnly<R> {
    pub(crate) fn new(source: R) -> Self {
        Self { source, start: Vec::new(), passed: 0, is_raw: false, is_refused: false }
    }

    /// `buffer` must be longer than [`MOST_HELD`].
    pub(crate) fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while !self.is_raw && !self.is_refused {
            let held = self.start.len() - self.passed;
            let room = &mut buffer[held..];
            let count = self.source.read(room)?.min(room.len());
            let before = self.start.len();
            self.start.extend_from_slice(&room[..count]);
            if self.may_pass(before)? {
                buffer[..held].copy_from_slice(&self.start[self.passed..before]);
                self.passed = self.start.len();
                return Ok(held + count);
            }
        }
        if self.is_refused { Ok(0) } else { self.source.read(buffer) }
    }

    /// Judges the start, which had `before` bytes at the last time.
    fn may_pass(&mut self, before: usize) -> io::Result<bool> {
        let length = self.start.len();
        let has_doubled = before.leading_zeros() != length.leading_zeros();
        let is_complete = length >= bytes_needed(&self.start);
        if before >= MOST_HELD && !has_doubled && !is_complete {
            return Ok(true);
        }
        let reading = explain(&self.start);
        if reading.framing != Framing::Raw {
            self.is_refused = true;
            let message = std::format!(
                "this is {}, not raw ITM; read it with `swo_capture::packets`, or take the \
                 frames off first",
                reading.framing
            );
            return Err(io::Error::new(io::ErrorKind::InvalidData, message));
        }
        self.is_raw = is_complete;
        Ok(reading.is_sound_raw || length >= MOST_HELD || length == before)
    }
}
