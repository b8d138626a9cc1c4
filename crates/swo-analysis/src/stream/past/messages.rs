//! The last defmt messages of a stream in the `raw` encoding.
//!
//! That has no frames, so it can only be read from the start of a message.

use serde::{Deserialize, Serialize};
use swo::Size;

use super::CONSOLE_WRITES;
use super::note::Note;
use crate::firmware::defmt::{Beginning, Defmt, Stream};

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Messages {
    /// The digest of the table that has said where messages end.
    table: u64,
    /// Whether the first note is that of a message's first byte. If not, they cannot be told again.
    pub(super) begins_whole: bool,
    /// A note for each byte. The lists change over between two messages.
    earlier: Vec<(Note, u8)>,
    latest: Vec<(Note, u8)>,
    /// The notes then stay as they are. Whoever is told them loses the stream at the same place.
    is_lost: bool,
    #[serde(skip)]
    stream: Option<Stream<()>>,
}

impl Messages {
    /// `None` if messages have frames, or if it is not known where the first begins.
    pub(super) fn new(defmt: &Defmt, beginning: &Beginning) -> Option<Self> {
        let mut stream = Stream::new(defmt.with_own_counts());
        stream.begin(beginning, ());
        let table = defmt.unframed_digest().filter(|_| !stream.is_lost())?;
        let (earlier, latest) = Default::default();
        let begins_whole = *beginning == Beginning::WithMessage;
        Some(Self { table, begins_whole, earlier, latest, is_lost: false, stream: Some(stream) })
    }

    /// Goes on after having been stored. Returns whether `defmt` has the table that made it.
    #[cfg(feature = "capture")]
    pub(super) fn resume(&mut self, defmt: &Defmt) -> bool {
        let mut stream = Stream::new(defmt.with_own_counts());
        if self.is_lost {
            stream.begin(&Beginning::Unknown, ());
        }
        for &(_, byte) in &self.latest {
            stream.write(Size::Byte, byte.into(), false, ());
        }
        self.stream = Some(stream);
        defmt.unframed_digest() == Some(self.table)
    }

    /// Takes the next byte of the port. Returns false if the stream was lost before it.
    pub(super) fn add(&mut self, note: Note, byte: u8, is_suspect: bool) -> bool {
        let Some(stream) = &mut self.stream else { return false };
        let begins_message = stream.start().is_none();
        stream.write(Size::Byte, byte.into(), is_suspect, ());
        let was_lost = std::mem::replace(&mut self.is_lost, stream.is_lost());
        if was_lost && self.is_lost {
            return false;
        }
        if was_lost {
            // A new build has begun.
            (self.earlier, self.latest) = Default::default();
        } else if begins_message && self.latest.len() >= CONSOLE_WRITES {
            self.earlier = std::mem::take(&mut self.latest);
        }
        self.latest.push((note, byte));
        true
    }

    pub(super) fn gap(&mut self) {
        if let Some(stream) = &mut self.stream {
            stream.gap(false);
            self.is_lost = stream.is_lost();
        }
    }

    /// How a reader would begin at the next byte.
    #[cfg(feature = "capture")]
    pub(super) fn beginning(&self) -> Option<Beginning> {
        self.stream.as_ref().map(Stream::beginning)
    }

    pub(super) fn notes(&self) -> impl Iterator<Item = &Note> {
        self.earlier.iter().chain(&self.latest).map(|(note, _)| note)
    }
}
