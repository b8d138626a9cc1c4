//! What every kind of live input has in common.

use bytes::Bytes;
use swo::framing::Framing;

use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::notice::Notice;
use crate::piece::{Age, Gap};

/// What one read of a connection gave.
pub(super) enum Received {
    /// Never empty.
    Bytes(Bytes),
    Gap(Gap),
    Notice(Notice),
    Age(Age),
    /// Nothing yet: ask again.
    Nothing,
    End,
}

impl Received {
    pub(super) fn has_bytes(&self) -> bool {
        matches!(self, Self::Bytes(_))
    }

    /// A copy of `bytes` with no spare room, which the queue would not count.
    pub(super) fn bytes(bytes: &[u8]) -> Self {
        if bytes.is_empty() { Self::Nothing } else { Self::Bytes(Bytes::copy_from_slice(bytes)) }
    }
}

/// An open pipe, port, socket, probe or followed file.
pub(super) trait Connection: Send {
    /// Waits for bytes, for at most about 100 ms if it can, so that a stop is noticed.
    fn read(&mut self) -> Result<Received, Error>;

    /// Ends the capture, leaves the other end working, and returns what was still on its way.
    fn close(&mut self) -> Result<Vec<Received>, Error> {
        Ok(Vec::new())
    }

    /// Fills `words` from the target's memory, and says whether it could.
    fn read_memory(&mut self, _address: u32, _words: &mut [u32]) -> bool {
        false
    }

    /// The framing, if the other end states it.
    fn framing(&self) -> Option<Framing> {
        None
    }
}

/// Makes a connection, and for a link makes it again once it is lost.
pub(super) struct Connector {
    pub(super) connect: Box<dyn FnMut() -> Result<Box<dyn Connection>, Error> + Send>,
    /// A link sends whether or not we read: it may drop, may reconnect, and has no saved form.
    pub(super) is_link: bool,
    /// What to check when nothing comes.
    pub(super) advice: String,
    pub(super) hint: Option<Hint>,
}

impl Connector {
    /// For an input that waits until it is read, as a pipe does.
    pub(super) fn patient(
        advice: String,
        connect: impl FnMut() -> Result<Box<dyn Connection>, Error> + Send + 'static,
    ) -> Self {
        Self { connect: Box::new(connect), is_link: false, advice, hint: None }
    }

    /// For an input that does not wait.
    pub(super) fn link(
        advice: Remedy,
        connect: impl FnMut() -> Result<Box<dyn Connection>, Error> + Send + 'static,
    ) -> Self {
        Self {
            connect: Box::new(connect),
            is_link: true,
            advice: advice.words.into(),
            hint: advice.hint,
        }
    }
}
