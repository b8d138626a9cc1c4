//! Cuts a port's bytes into messages, and finds the way back after a loss.

use std::sync::Arc;
use std::sync::atomic::Ordering;

use serde::{Deserialize, Serialize};
use swo::Size;

use super::{Defmt, Edition, Flaw, LONGEST_MESSAGE, Message, rzcobs};

/// Where in its messages a part of a stream begins. That matters only if they have no frames.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Beginning {
    /// With the first byte of one.
    #[default]
    WithMessage,
    /// After these `bytes` of one, as the table with this digest reads them.
    After {
        table: u64,
        bytes: Vec<u8>,
    },
    Unknown,
}

/// `S` is what the caller wants to know of the write that began a message, such as its time.
#[derive(Clone, Debug)]
pub(crate) struct Stream<S> {
    pub(crate) defmt: Defmt,
    edition: Edition,
    bytes: Vec<u8>,
    start: Option<S>,
    /// With no frames: the unfinished message has at least this many bytes.
    needed: usize,
    /// Bytes are dropped up to the end of the frame, or for good if there are no frames.
    is_lost: bool,
    has_begun: bool,
    /// A capture may begin inside a frame, which is no loss.
    is_first_frame: bool,
}

impl<S: Copy> Stream<S> {
    pub(crate) fn new(defmt: Defmt) -> Self {
        Self {
            edition: defmt.edition(),
            defmt,
            bytes: Vec::new(),
            start: None,
            needed: 0,
            is_lost: false,
            has_begun: false,
            is_first_frame: true,
        }
    }

    /// Of the message that has begun and not ended.
    pub(crate) fn start(&self) -> Option<S> {
        self.start
    }

    /// Takes one write to the port, and returns the messages that it ends.
    pub(crate) fn write(
        &mut self,
        size: Size,
        value: u32,
        is_suspect: bool,
        start: S,
    ) -> Vec<(S, Message)> {
        if is_suspect {
            self.lose();
            return Vec::new();
        }
        self.has_begun = true;
        if self.bytes.is_empty() {
            self.update_edition();
        }
        let bytes = value.to_le_bytes().into_iter().take(size.bytes());
        bytes.filter_map(|byte| self.push(byte, start)).collect()
    }

    /// A new build begins with a whole message, even in the encoding that has no frames.
    fn update_edition(&mut self) {
        let before = std::mem::replace(&mut self.edition, self.defmt.edition());
        if !Arc::ptr_eq(&before.0, &self.edition.0) && !before.0.has_frames() {
            (self.is_lost, self.needed) = (false, 0);
            self.defmt.0.has_given_up.store(false, Ordering::Relaxed);
        }
    }

    pub(crate) fn gap(&mut self, is_overflow: bool) {
        // Firmware waits for the port, so an overflow between two frames has most likely cost other
        // packets. The next frame then only has to pass the usual checks.
        let is_between_frames = self.edition.0.has_frames() && self.bytes.is_empty();
        if !(is_overflow && is_between_frames) {
            self.lose();
        }
    }

    /// Says where a part of a stream begins. A message that has begun before it gets `start`.
    pub(crate) fn begin(&mut self, beginning: &Beginning, start: S) {
        let Some(own_table) = self.edition.0.unframed_digest() else { return };
        match beginning {
            Beginning::WithMessage => {}
            Beginning::After { table, bytes } if *table == own_table => {
                self.has_begun = true;
                self.bytes = bytes.iter().copied().take(LONGEST_MESSAGE).collect();
                self.start = (!bytes.is_empty()).then_some(start);
            }
            _ => {
                self.has_begun = true;
                self.lose();
            }
        }
    }

    /// How a part would begin at the next byte.
    #[cfg(feature = "capture")]
    pub(crate) fn beginning(&self) -> Beginning {
        match self.edition.0.unframed_digest().filter(|_| !self.is_lost) {
            Some(_) if !self.has_begun => Beginning::WithMessage,
            Some(table) => Beginning::After { table, bytes: self.bytes.clone() },
            None => Beginning::Unknown,
        }
    }

    pub(crate) fn is_lost(&self) -> bool {
        self.is_lost
    }

    /// Damage before the first byte is only the start of the capture.
    fn lose(&mut self) {
        if self.has_begun && !self.is_lost {
            self.is_lost = true;
            self.bytes.clear();
            self.start = None;
            let shared = &self.defmt.0;
            shared.has_given_up.store(!self.edition.0.has_frames(), Ordering::Relaxed);
        }
    }

    fn push(&mut self, byte: u8, start: S) -> Option<(S, Message)> {
        let has_frames = self.edition.0.has_frames();
        if has_frames && byte == 0 {
            return self.end_frame();
        }
        if self.bytes.len() == LONGEST_MESSAGE {
            self.lose();
        }
        if self.is_lost {
            return None;
        }
        self.start.get_or_insert(start);
        self.bytes.push(byte);
        if has_frames || self.bytes.len() < self.needed { None } else { self.try_unframed() }
    }

    fn end_frame(&mut self) -> Option<(S, Message)> {
        let was_lost = std::mem::take(&mut self.is_lost);
        let start = self.start.take();
        let message = start.zip(self.decode_frame());
        self.bytes.clear();
        let is_first = std::mem::take(&mut self.is_first_frame);
        let is_dropped = message.is_none() && (was_lost || start.is_some() && !is_first);
        self.defmt.0.dropped.fetch_add(is_dropped.into(), Ordering::Relaxed);
        message
    }

    /// There is no checksum, but a damaged frame seldom has just the length that its message needs.
    fn decode_frame(&self) -> Option<Message> {
        let bytes = rzcobs::decode(&self.bytes)?;
        let (message, length) = self.edition.0.decode(&bytes).ok()?;
        rzcobs::is_padding(bytes.get(length..)?).then_some(message)
    }

    fn try_unframed(&mut self) -> Option<(S, Message)> {
        match self.edition.0.decode(&self.bytes) {
            Ok((message, _)) => {
                self.bytes.clear();
                self.needed = 0;
                return self.start.take().zip(Some(message));
            }
            Err(Flaw::Short(more)) if more <= LONGEST_MESSAGE => {
                self.needed = self.bytes.len() + more
            }
            Err(_) => self.lose(),
        }
        None
    }
}
