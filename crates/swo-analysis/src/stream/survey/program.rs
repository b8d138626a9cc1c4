//! Where the core has been, to tell whether an ELF file is its program.

use swo::{Packet, Sample, Size};

use crate::firmware::fit::Sightings;
use crate::firmware::shift::Seen;
use crate::stream::cyccnt::{HOOK_ENTRY, HOOK_EXIT, begins_hook, hook_kind};
use crate::stream::event::Event;

#[derive(Debug)]
pub(super) struct ProgramSigns {
    call_port: u8,
    /// The last words on that port.
    words: [u32; 6],
    pub(super) sightings: Sightings,
}

impl ProgramSigns {
    pub(super) fn new(call_port: u8) -> Self {
        Self { call_port, words: [0; 6], sightings: Sightings::default() }
    }

    pub(super) fn add(&mut self, event: &Event) {
        match event.packet {
            Packet::PcSample(Sample::Pc(pc)) => self.add_place(pc, Seen::Sample(event.exception)),
            Packet::DataPc { size: Size::Word, value, .. } => self.add_place(value, Seen::Access),
            Packet::Exception { number, .. } => _ = self.sightings.exceptions.insert(number.0),
            Packet::Instrumentation { port, size: Size::Word, value } if port == self.call_port => {
                self.add_word(value);
            }
            _ => {}
        }
    }

    fn add_place(&mut self, pc: u32, seen: Seen) {
        *self.sightings.places.entry((pc, seen)).or_default() += 1;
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
}
