//! A buffer of lines that are put together from blocks of fixed size, without `fmt`.

use std::io;

use anyhow::Result;
use swo::{Action, Item, Relation};

use super::Render;
use crate::output::print;

/// Small enough to stay in the processor's cache between being filled and being written.
const BUFFER: usize = 128 << 10;
/// More than any line, with room for whole-word copies at its end.
const LINE: usize = 256 + 64;

/// A short text that is copied as a block of fixed size.
#[derive(Clone, Copy)]
pub(super) struct Word {
    bytes: [u8; 32],
    length: u8,
}

impl Word {
    pub(super) fn new(text: impl ToString) -> Self {
        let (text, mut bytes) = (text.to_string(), [0; 32]);
        bytes.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        Self { bytes, length: text.len() as u8 }
    }
}

/// The texts that both shapes look up.
pub(super) struct Words {
    /// Enough for any port and any exception.
    pub(super) numbers: Box<[Word; 512]>,
    pub(super) actions: [Word; 4],
    pub(super) relations: [Word; 4],
}

impl Words {
    pub(super) fn new() -> Self {
        use Relation::*;
        let actions = [Action::Reserved, Action::Enter, Action::Exit, Action::Return];
        let relations = [Synchronous, TimestampDelayed, DataDelayed, BothDelayed];
        Self {
            numbers: Box::new(std::array::from_fn(Word::new)),
            actions: actions.map(|action| Word::new(action.name())),
            relations: relations.map(|relation| Word::new(relation.name())),
        }
    }
}

/// A `u8` position lets the compiler drop every bounds check.
pub(super) struct Line<'a> {
    bytes: &'a mut [u8; LINE],
    length: u8,
}

impl Line<'_> {
    #[inline(always)]
    fn block<const N: usize>(&mut self, bytes: &[u8; N], used: u8) -> &mut Self {
        self.bytes[usize::from(self.length)..][..N].copy_from_slice(bytes);
        self.length = self.length.wrapping_add(used);
        self
    }

    #[inline(always)]
    pub(super) fn text<const N: usize>(&mut self, text: &[u8; N]) -> &mut Self {
        self.block(text, N as u8)
    }

    #[inline(always)]
    pub(super) fn word(&mut self, word: &Word) -> &mut Self {
        self.block(&word.bytes, word.length)
    }

    #[inline(always)]
    pub(super) fn digit(&mut self, digit: u8) -> &mut Self {
        self.text(&[b'0' + digit])
    }

    /// All eight digits at once, in one register, and then the leading zeros shifted out.
    #[inline(always)]
    pub(super) fn hex(&mut self, value: u32) -> &mut Self {
        let mut digits = u64::from(value);
        digits = (digits | digits << 16) & 0x0000_ffff_0000_ffff;
        digits = (digits | digits << 8) & 0x00ff_00ff_00ff_00ff;
        digits = (digits | digits << 4) & 0x0f0f_0f0f_0f0f_0f0f;
        let letters = (digits + 0x0606_0606_0606_0606) >> 4 & 0x0101_0101_0101_0101;
        let ascii = digits + 0x3030_3030_3030_3030 + letters * u64::from(b'a' - b'9' - 1);
        let zeros = (value | 1).leading_zeros() / 4;
        self.block(&(ascii << (8 * zeros)).to_be_bytes(), 8 - zeros as u8)
    }

    #[inline(always)]
    pub(super) fn decimal(&mut self, value: impl itoa::Integer) -> &mut Self {
        let mut buffer = itoa::Buffer::new();
        let digits = buffer.format(value).as_bytes();
        self.bytes[usize::from(self.length)..][..digits.len()].copy_from_slice(digits);
        self.length = self.length.wrapping_add(digits.len() as u8);
        self
    }

    /// Fills an empty line the plain way, for a rare packet.
    #[inline(always)]
    pub(super) fn slowly(
        &mut self,
        write: impl FnOnce(&mut &mut [u8]) -> io::Result<()>,
    ) -> &mut Self {
        self.length = written(self.bytes, write);
        self
    }
}

#[inline(never)]
fn written(mut room: &mut [u8], write: impl FnOnce(&mut &mut [u8]) -> io::Result<()>) -> u8 {
    let before = room.len();
    // Every line fits.
    let _ = write(&mut room);
    (before - room.len()) as u8
}

/// What the line of an item looks like.
pub(super) trait Shape {
    fn write(&self, line: &mut Line<'_>, item: Item);
}

pub(super) struct LineBuffer<S> {
    shape: S,
    buffer: Box<[u8]>,
    length: usize,
    /// The first failure of a flush in the middle of a chunk.
    result: Result<()>,
}

impl<S: Shape> LineBuffer<S> {
    pub(super) fn new(shape: S) -> Self {
        Self { shape, buffer: vec![0; BUFFER + LINE].into(), length: 0, result: Ok(()) }
    }

    #[cold]
    fn make_room(&mut self) {
        self.result = self.flush();
    }
}

impl<S: Shape> Render for LineBuffer<S> {
    #[inline(always)]
    fn put(&mut self, item: Item) {
        if self.length > BUFFER {
            self.make_room();
        }
        let Some(bytes) = self.buffer[self.length..].first_chunk_mut() else { return };
        let mut line = Line { bytes, length: 0 };
        self.shape.write(&mut line, item);
        self.length += usize::from(line.length);
    }

    fn flush(&mut self) -> Result<()> {
        let bytes = &self.buffer[..std::mem::take(&mut self.length)];
        std::mem::replace(&mut self.result, Ok(()))?;
        print(|out| out.write_all(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::super::{json::Json, text::Text};
    use super::*;

    fn assert_equal(shape: impl Shape, plain: impl Fn(Item) -> String) {
        let mut rng = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> =
            (0..300_000).map(|_| if rng.u8(..4) == 0 { 0 } else { rng.u8(..) }).collect();
        let mut lines = LineBuffer::new(shape);
        for mut item in swo::Decoder::new().port_pages(true).feed(&bytes) {
            item.offset = rng.u64(..) >> rng.u32(..64);
            lines.length = 0;
            lines.put(item);
            assert_eq!(String::from_utf8_lossy(&lines.buffer[..lines.length]), plain(item) + "\n");
        }
    }

    #[test]
    fn every_line_of_text_equals_that_of_display() {
        assert_equal(Text::new(), |item| item.to_string());
    }

    #[test]
    fn every_line_of_json_equals_that_of_serde() {
        assert_equal(Json::new(), |item| serde_json::to_string(&item).unwrap());
    }
}
