//! Whether port 0 carries defmt messages or plain text, where the ELF file has a table for
//! messages.
//!
//! Firmware may log with defmt through another channel, and still print to the port.

use swo::{Packet, Size};

use crate::stream::Event;

/// No frame has this many characters in a row, unless they are a string that reads well as text
/// too.
const LONGEST_WAIT: usize = 64;

/// A frame may begin with the byte of a newline, but not with a line of this many bytes.
const SHORTEST_LINE: usize = 3;

/// The first writes to the port, each with whether it is in the window.
#[derive(Clone, Debug, Default)]
pub(super) struct Guess {
    pub(super) writes: Vec<(Event, bool)>,
    characters: usize,
}

impl Guess {
    /// Keeps a write, and says whether the port carries messages, once that shows.
    pub(super) fn is_defmt(&mut self, event: &Event, is_inside: bool) -> Option<bool> {
        let Packet::Instrumentation { size, value, .. } = event.packet else { return None };
        self.writes.push((*event, is_inside));
        for byte in value.to_le_bytes().into_iter().take(size.bytes()).filter(|_| !event.suspect) {
            self.characters += usize::from(byte != 0);
            match byte {
                // Text is padded to a word with zeros.
                0 if size != Size::Byte => {}
                b'\n' if self.characters >= SHORTEST_LINE => return Some(false),
                b'\t' | b'\n' | b'\r' | 0x1b => {}
                ..b' ' => return Some(true),
                _ => {}
            }
        }
        (self.writes.len() >= LONGEST_WAIT).then_some(false)
    }
}
