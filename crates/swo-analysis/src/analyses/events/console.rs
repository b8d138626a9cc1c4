//! Console lines for the story. Each keeps the place at which it began.

use swo::{Packet, Size};

use super::Place;
use super::entry::What;
use crate::analyses::text::LONGEST_LINE;
use crate::firmware::Labels;
use crate::firmware::defmt;
use crate::ground::ValueType;
use crate::stream::{Event, Gap};

/// The place is `None` if the line began outside the window.
#[derive(Debug)]
struct OpenLine {
    port: u8,
    place: Option<Place>,
    bytes: Vec<u8>,
}

#[derive(Debug)]
pub(super) struct PlacedLines {
    numbers: [Option<ValueType>; 256],
    defmt: Option<defmt::Stream<Option<Place>>>,
    open: Vec<OpenLine>,
    /// The lines that have ended, for whoever takes them.
    pub(super) ended: Vec<(Place, What)>,
}

impl PlacedLines {
    pub(super) fn new(labels: &Labels<'_>) -> Self {
        Self {
            numbers: std::array::from_fn(|port| labels.port_type(port as u8)),
            defmt: labels.defmt.clone().map(defmt::Stream::new),
            open: Vec::new(),
            ended: Vec::new(),
        }
    }

    /// Where the unfinished lines in the window began.
    pub(super) fn open_places(&self) -> impl Iterator<Item = Place> {
        let message = self.defmt.as_ref().and_then(defmt::Stream::start);
        self.open.iter().map(|line| line.place).chain(message).flatten()
    }

    #[inline]
    pub(super) fn write(&mut self, event: &Event, place: Option<Place>) {
        let Packet::Instrumentation { port, size, value } = event.packet else { return };
        if port == defmt::PORT && self.defmt.is_some() {
            self.write_defmt(size, value, event.suspect, place);
        } else if let Some(numbers) = self.numbers[usize::from(port)] {
            self.end(OpenLine { port, place, bytes: numbers.read(value, size).to_string().into() });
        } else {
            self.write_text(port, value, place);
        }
    }

    fn write_defmt(&mut self, size: Size, value: u32, is_suspect: bool, place: Option<Place>) {
        let Some(stream) = &mut self.defmt else { return };
        for (place, message) in stream.write(size, value, is_suspect, place) {
            let bytes = message.to_string().into();
            let what = What::Text { port: defmt::PORT, bytes, message: Some(message.into()) };
            self.ended.extend(place.zip(Some(what)));
        }
    }

    fn write_text(&mut self, port: u8, value: u32, place: Option<Place>) {
        for byte in value.to_le_bytes().into_iter().filter(|&byte| byte != 0) {
            let index = self.open.iter().position(|line| line.port == port).unwrap_or_else(|| {
                self.open.push(OpenLine { port, place, bytes: Vec::with_capacity(32) });
                self.open.len() - 1
            });
            let line = &mut self.open[index];
            line.bytes.extend((byte != b'\n').then_some(byte));
            if byte == b'\n' || line.bytes.len() >= LONGEST_LINE {
                let line = self.open.swap_remove(index);
                self.end(line);
            }
        }
    }

    fn end(&mut self, OpenLine { port, place, mut bytes }: OpenLine) {
        bytes.pop_if(|last| *last == b'\r');
        self.ended.extend(place.zip(Some(What::Text { port, bytes, message: None })));
    }

    pub(super) fn end_all(&mut self) {
        std::mem::take(&mut self.open).into_iter().for_each(|line| self.end(line));
    }

    pub(super) fn gap(&mut self, gap: Gap) {
        self.defmt.iter_mut().for_each(|stream| stream.gap(gap.overflow));
    }
}
