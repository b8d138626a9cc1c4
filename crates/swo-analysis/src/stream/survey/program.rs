//! Where the core has been, to tell whether an ELF file is its program.

use swo::{Packet, Sample, Size};

use crate::firmware::fit::Sightings;
use crate::stream::event::Event;

/// The top four bits of the first of a call hook's three words.
pub(crate) const HOOK_ENTRY: u32 = 4;
const HOOK_EXIT: u32 = 5;

pub(crate) fn hook_kind(word: u32) -> u32 {
    word >> 28
}

pub(crate) fn begins_hook(word: u32) -> bool {
    matches!(hook_kind(word), HOOK_ENTRY | HOOK_EXIT)
}

#[derive(Debug)]
pub(super) struct ProgramSigns {
    call_port: u8,
    /// The last words on that port.
    words: [u32; 6],
    sightings: Sightings,
}

impl ProgramSigns {
    pub(super) fn new(call_port: u8) -> Self {
        Self { call_port, words: [0; 6], sightings: Sightings::default() }
    }

    pub(super) fn add(&mut self, event: &Event) {
        match event.packet {
            Packet::PcSample(Sample::Pc(pc)) => self.add_place(pc, event.exception),
            // The packet may be sent after the handler that made the access has ended.
            Packet::DataPc { size: Size::Word, value, .. } => self.add_place(value, None),
            Packet::Exception { number, .. } => _ = self.sightings.exceptions.insert(number.0),
            Packet::Instrumentation { port, size: Size::Word, value } if port == self.call_port => {
                self.add_word(value);
            }
            _ => {}
        }
    }

    fn add_place(&mut self, pc: u32, running: Option<swo::ExceptionNumber>) {
        *self.sightings.places.entry((pc, running)).or_default() += 1;
    }

    /// The port may carry something else. An entry that is followed by its own exit is no chance.
    fn add_word(&mut self, word: u32) {
        self.words.rotate_left(1);
        self.words[5] = word;
        let [entry, caller, function, exit, rest @ ..] = self.words;
        if [entry, exit].map(hook_kind) == [HOOK_ENTRY, HOOK_EXIT]
            && rest == [caller, function]
            && !begins_hook(function)
        {
            *self.sightings.calls.entry(function & !1).or_default() += 1;
        }
    }

    pub(super) fn take(&mut self) -> Sightings {
        std::mem::take(&mut self.sightings)
    }
}
