//! Waits for all that has begun in a window, so that every command finds its end in the part.

use swo::Packet;

use crate::analyses::data::Data;
use crate::analyses::exceptions::Exceptions;
use crate::analyses::tags::Tags;
use crate::analyses::text::Console;
use crate::analyses::threads::Threads;
use crate::firmware::Labels;
use crate::stream::{Analysis, Event, Gap, Outside};

pub(super) type Unended = ((Exceptions, Threads), Tags, Data, Console, OtherLines);

pub(super) fn unended(labels: &Labels<'_>) -> Unended {
    let lines = OtherLines([Line::default(); 256]);
    (
        (Exceptions::new(), Threads::new()),
        Tags::new(labels.tag_port),
        Data::new(),
        Console::with_labels(labels),
        lines,
    )
}

/// Drops what has piled up, as only the waiting matters.
pub(super) fn drain((_, _, data, console, _): &mut Unended) {
    data.drain().for_each(drop);
    console.drain(|_| {});
}

#[derive(Clone, Copy, Default)]
struct Line {
    is_binary: bool,
    has_newline: bool,
    is_awaited: bool,
}

/// A later command may read any port that looks like text.
pub(super) struct OtherLines([Line; 256]);

impl OtherLines {
    fn take(&mut self, event: Event, is_inside: bool) {
        let Packet::Instrumentation { port, value, .. } = event.packet else { return };
        let line = &mut self.0[usize::from(port)];
        for byte in value.to_le_bytes().into_iter().filter(|&byte| byte != 0) {
            line.is_binary |= !event.suspect && byte < b' ' && !b"\t\n\r\x1b".contains(&byte);
            line.has_newline |= byte == b'\n';
            line.is_awaited = byte != b'\n' && (line.is_awaited || is_inside);
        }
    }
}

impl Analysis for OtherLines {
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Instrumentation { .. })
    }

    fn event(&mut self, event: Event) {
        self.take(event, true);
    }

    fn gap(&mut self, _: Gap) {}

    fn outside(&mut self, news: Outside) {
        if let Outside::Event(event) = news {
            self.take(event, false);
        }
    }

    fn awaits_more(&self) -> bool {
        self.0.iter().any(|line| line.is_awaited && line.has_newline && !line.is_binary)
    }
}
