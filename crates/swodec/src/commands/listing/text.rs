//! The listing's text.
//!
//! `Item`'s `Display` is the plain statement of these lines, and a test holds the two equal.

use std::io::Write;

use swo::{ExceptionNumber, Item, Packet, Sample, Size};

use super::lines::{Line, Shape, Word, Words};

impl Line<'_> {
    #[inline(always)]
    fn value(&mut self, value: u32) -> &mut Self {
        self.text(b", value = ").hex(value).text(b")\n")
    }

    #[inline(always)]
    fn sized_value(&mut self, value: u32, size: Size) -> &mut Self {
        self.text(b", value = ").hex(value).text(b", size = ").digit(size.into()).text(b" bytes)\n")
    }
}

pub(super) struct Text {
    words: Words,
    exceptions: Box<[Word; 512]>,
}

impl Text {
    pub(super) fn new() -> Self {
        let exceptions = Box::new(std::array::from_fn(|n| Word::new(ExceptionNumber(n as u16))));
        Self { words: Words::new(), exceptions }
    }
}

impl Shape for Text {
    #[inline(always)]
    fn write(&self, line: &mut Line<'_>, item: Item) {
        let Words { numbers, actions, relations } = &self.words;
        match item.packet {
            Packet::PcSample(Sample::Pc(pc)) => {
                line.text(b"Periodic PC sample (value = ").hex(pc).text(b")\n")
            }
            Packet::PcSample(Sample::Sleep) => line.text(b"Periodic PC sleep\n"),
            Packet::Instrumentation { port, size, value } => {
                line.text(b"Instrumentation (address = ").word(&numbers[usize::from(port)]);
                line.sized_value(value, size)
            }
            Packet::Exception { number, action } => {
                line.text(b"Exception trace (function = ").word(&actions[action as usize]);
                let name = &self.exceptions[usize::from(number.0 % 512)];
                line.text(b", exception = ").word(name).text(b")\n")
            }
            Packet::LocalTimestamp { delta, relation } => {
                line.text(b"Local timestamp (relation = ").word(&relations[relation as usize]);
                line.value(delta)
            }
            Packet::DataPc { comparator, size: Size::Word, value } => {
                line.text(b"Data trace PC value (comparator = ").digit(comparator).value(value)
            }
            Packet::DataAddress { comparator, size: Size::Half, value } => {
                line.text(b"Data trace address offset (comparator = ").digit(comparator);
                line.value(value)
            }
            Packet::DataValue { comparator, write, size, value } => {
                line.text(b"Data trace data value (comparator = ").digit(comparator);
                line.text(b", WnR = ").digit(write.into()).sized_value(value, size)
            }
            Packet::EventCounter { counters } => {
                let bit = |number: u8| counters.0 >> number & 1;
                line.text(b"Event counter (CPI = ").digit(bit(0)).text(b", exc = ").digit(bit(1));
                line.text(b", sleep = ").digit(bit(2)).text(b", LSU = ").digit(bit(3));
                line.text(b", fold = ").digit(bit(4)).text(b", cyc = ").digit(bit(5)).text(b")\n")
            }
            _ => line.slowly(|out| writeln!(out, "{item}")),
        };
    }
}
