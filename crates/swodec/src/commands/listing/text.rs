//! The listing's text, without `fmt` for the packets that real streams are made of.
//!
//! `Item`'s `Display` is the plain statement of these lines, and a test holds the two equal.

use std::io::Write;

use anyhow::Result;
use swo::{Action, ExceptionNumber, Item, Packet, Relation, Sample, Size};

use super::Render;
use crate::output::print;

/// Small enough to stay in the processor's cache between being filled and being written.
const BUFFER: usize = 128 << 10;
/// More than any line, with room for whole-word copies at its end.
const LINE: usize = 256 + 64;

/// A short text that is copied as a block of fixed size.
#[derive(Clone, Copy)]
struct Word {
    bytes: [u8; 32],
    length: u8,
}

impl Word {
    fn new(text: impl ToString) -> Self {
        let (text, mut bytes) = (text.to_string(), [0; 32]);
        bytes.iter_mut().zip(text.bytes()).for_each(|(slot, byte)| *slot = byte);
        Self { bytes, length: text.len() as u8 }
    }
}

/// A `u8` position lets the compiler drop every bounds check.
struct Line<'a> {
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
    fn text<const N: usize>(&mut self, text: &[u8; N]) -> &mut Self {
        self.block(text, N as u8)
    }

    #[inline(always)]
    fn word(&mut self, word: &Word) -> &mut Self {
        self.block(&word.bytes, word.length)
    }

    #[inline(always)]
    fn digit(&mut self, digit: u8) -> &mut Self {
        self.text(&[b'0' + digit])
    }

    /// All eight digits at once, in one register, and then the leading zeros shifted out.
    #[inline(always)]
    fn hex(&mut self, value: u32) -> &mut Self {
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
    fn value(&mut self, value: u32) -> &mut Self {
        self.text(b", value = ").hex(value).text(b")\n")
    }

    #[inline(always)]
    fn sized_value(&mut self, value: u32, size: Size) -> &mut Self {
        self.text(b", value = ").hex(value).text(b", size = ").digit(size.into()).text(b" bytes)\n")
    }
}

pub(super) struct TextLines {
    buffer: Box<[u8]>,
    length: usize,
    ports: Box<[Word; 256]>,
    exceptions: Box<[Word; 512]>,
    actions: [Word; 4],
    relations: [Word; 4],
    /// The first failure of a flush in the middle of a chunk.
    result: Result<()>,
}

impl TextLines {
    pub(super) fn new() -> Self {
        use Relation::*;
        Self {
            buffer: vec![0; BUFFER + LINE].into(),
            length: 0,
            ports: Box::new(std::array::from_fn(Word::new)),
            exceptions: Box::new(std::array::from_fn(|n| Word::new(ExceptionNumber(n as u16)))),
            actions: [Action::Reserved, Action::Enter, Action::Exit, Action::Return]
                .map(|a| Word::new(a.name())),
            relations: [Synchronous, TimestampDelayed, DataDelayed, BothDelayed]
                .map(|r| Word::new(r.name())),
            result: Ok(()),
        }
    }

    #[cold]
    fn make_room(&mut self) {
        self.result = self.flush();
    }
}

#[inline(never)]
fn display(item: Item, mut room: &mut [u8]) -> u8 {
    let before = room.len();
    // Every line fits.
    let _ = writeln!(room, "{item}");
    (before - room.len()) as u8
}

impl Render for TextLines {
    #[inline(always)]
    fn put(&mut self, item: Item) {
        if self.length > BUFFER {
            self.make_room();
        }
        let Some(bytes) = self.buffer[self.length..].first_chunk_mut() else { return };
        let line = &mut Line { bytes, length: 0 };
        let length = match item.packet {
            Packet::PcSample(Sample::Pc(pc)) => {
                line.text(b"Periodic PC sample (value = ").hex(pc).text(b")\n").length
            }
            Packet::PcSample(Sample::Sleep) => line.text(b"Periodic PC sleep\n").length,
            Packet::Instrumentation { port, size, value } => {
                line.text(b"Instrumentation (address = ").word(&self.ports[usize::from(port)]);
                line.sized_value(value, size).length
            }
            Packet::Exception { number, action } => {
                line.text(b"Exception trace (function = ").word(&self.actions[action as usize]);
                let name = &self.exceptions[usize::from(number.0 % 512)];
                line.text(b", exception = ").word(name).text(b")\n").length
            }
            Packet::LocalTimestamp { delta, relation } => {
                line.text(b"Local timestamp (relation = ").word(&self.relations[relation as usize]);
                line.value(delta).length
            }
            Packet::DataPc { comparator, size: Size::Word, value } => {
                line.text(b"Data trace PC value (comparator = ")
                    .digit(comparator)
                    .value(value)
                    .length
            }
            Packet::DataAddress { comparator, size: Size::Half, value } => {
                line.text(b"Data trace address offset (comparator = ").digit(comparator);
                line.value(value).length
            }
            Packet::DataValue { comparator, write, size, value } => {
                line.text(b"Data trace data value (comparator = ").digit(comparator);
                line.text(b", WnR = ").digit(write.into()).sized_value(value, size).length
            }
            Packet::EventCounter { counters } => {
                let bit = |number: u8| counters.0 >> number & 1;
                line.text(b"Event counter (CPI = ").digit(bit(0)).text(b", exc = ").digit(bit(1));
                line.text(b", sleep = ").digit(bit(2)).text(b", LSU = ").digit(bit(3));
                line.text(b", fold = ")
                    .digit(bit(4))
                    .text(b", cyc = ")
                    .digit(bit(5))
                    .text(b")\n")
                    .length
            }
            _ => display(item, line.bytes),
        };
        self.length += usize::from(length);
    }

    fn flush(&mut self) -> Result<()> {
        let bytes = &self.buffer[..std::mem::take(&mut self.length)];
        std::mem::replace(&mut self.result, Ok(()))?;
        print(|out| out.write_all(bytes))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_line_equals_the_plain_one() {
        let mut rng = fastrand::Rng::with_seed(1);
        let bytes: Vec<u8> =
            (0..300_000).map(|_| if rng.u8(..4) == 0 { 0 } else { rng.u8(..) }).collect();
        let mut lines = TextLines::new();
        for item in swo::Decoder::new().port_pages(true).feed(&bytes) {
            lines.length = 0;
            lines.put(item);
            assert_eq!(String::from_utf8_lossy(&lines.buffer[..lines.length]), format!("{item}\n"));
        }
    }
}
