//! The listing as JSON Lines.
//!
//! `Item`'s `Serialize` is the plain statement of these lines, and a test holds the two equal.

use swo::{Item, Packet, Sample, Size};

use super::lines::{Line, Shape, Words};
use crate::output::json_line;

impl Line<'_> {
    /// Only a run of zeros has a length of more than one digit.
    #[inline(always)]
    fn place(&mut self, item: Item) -> &mut Self {
        self.text(br#"{"offset":"#)
            .decimal(item.offset)
            .text(br#","length":"#)
            .digit(item.length as u8)
    }

    #[inline(always)]
    fn size_and_value(&mut self, size: Size, value: u32) -> &mut Self {
        self.text(br#","size":"#)
            .digit(size.into())
            .text(br#","value":"#)
            .decimal(value)
            .text(b"}\n")
    }
}

pub(super) struct Json(Words);

impl Json {
    pub(super) fn new() -> Self {
        Self(Words::new())
    }
}

impl Shape for Json {
    #[inline(always)]
    fn write(&self, line: &mut Line<'_>, item: Item) {
        let Words { numbers, actions, relations } = &self.0;
        match item.packet {
            Packet::PcSample(Sample::Pc(pc)) => {
                line.place(item).text(br#","kind":"pc","pc":"#).decimal(pc);
                line.text(br#","state":"running"}"#).text(b"\n")
            }
            Packet::PcSample(Sample::Sleep) => {
                line.place(item).text(br#","kind":"pc","pc":null,"state":"sleep"}"#).text(b"\n")
            }
            Packet::Instrumentation { port, size, value } => {
                line.place(item)
                    .text(br#","kind":"inst","port":"#)
                    .word(&numbers[usize::from(port)]);
                line.size_and_value(size, value)
            }
            Packet::Exception { number, action } => {
                line.place(item)
                    .text(br#","kind":"exc","number":"#)
                    .word(&numbers[usize::from(number.0 % 512)]);
                line.text(br#","action":""#).word(&actions[action as usize]).text(b"\"}\n")
            }
            Packet::LocalTimestamp { delta, relation } => {
                line.place(item).text(br#","kind":"lts","delta":"#).decimal(delta);
                line.text(br#","relation":""#).word(&relations[relation as usize]).text(b"\"}\n")
            }
            Packet::DataPc { comparator, size, value } => {
                line.place(item).text(br#","kind":"dtpc","comparator":"#).digit(comparator);
                line.size_and_value(size, value)
            }
            Packet::DataAddress { comparator, size, value } => {
                line.place(item).text(br#","kind":"dtaddr","comparator":"#).digit(comparator);
                line.size_and_value(size, value)
            }
            Packet::DataValue { comparator, write, size, value } => {
                line.place(item).text(br#","kind":"dtval","comparator":"#).digit(comparator);
                let line = if write {
                    line.text(br#","write":true"#)
                } else {
                    line.text(br#","write":false"#)
                };
                line.size_and_value(size, value)
            }
            Packet::EventCounter { counters } => {
                line.place(item).text(br#","kind":"evcnt","counters":"#);
                line.word(&numbers[usize::from(counters.0)]).text(b"}\n")
            }
            _ => line.slowly(|out| json_line(out, &item)),
        };
    }
}
