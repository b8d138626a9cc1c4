//! What can go wrong with a capture.

use std::io;
use std::path::PathBuf;

use crate::hint::{Hint, Remedy};
use crate::setup;

/// Why a capture could not start or go on.
///
/// The message is complete: it has the cause and the remedy. So a program that also prints the
/// error's [`source`](std::error::Error::source) says the cause twice.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The recording could not be written.
    #[error("cannot record to {}: {cause}; check the folder and its free space", path.display())]
    Record {
        /// The recording.
        path: PathBuf,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// The recording would replace a file.
    #[error("{} exists; choose another name, or replace it", .0.display())]
    RecordExists(PathBuf),
    /// Another run is writing the recording.
    #[error("another run is recording to {}; choose another name, or end that run", .0.display())]
    RecordInUse(PathBuf),
    /// Reading a file was stopped, so any result would be partial.
    #[error("stopped before the end of {0}")]
    Interrupted(String),
    /// The text that should select a probe does not parse.
    #[error("a probe is `auto` or VID:PID[:SERIAL] in hex")]
    BadSelector,
    /// The target cannot be set up as asked.
    #[error(transparent)]
    Setup(#[from] setup::Error),
    /// A source could not be opened or read.
    #[error("cannot read {place}: {cause}; {remedy}")]
    #[non_exhaustive]
    Io {
        /// The file, device or address.
        place: String,
        /// What the system said, in one line.
        cause: String,
        /// The system's error. That of a USB stack is wrapped in it.
        source: io::Error,
        /// What to try.
        remedy: &'static str,
        /// The same, for a program.
        hint: Option<Hint>,
    },
    /// The input is no capture, or was saved in a way that lost data.
    #[error("{cause}; {remedy}")]
    #[non_exhaustive]
    BadInput {
        /// What the input is.
        cause: String,
        /// How to get a capture instead.
        remedy: &'static str,
        /// The same, for a program.
        hint: Option<Hint>,
    },
    /// The source cannot be shared.
    #[error("cannot share on {address}: {cause}; choose another port, or a host of this computer")]
    #[non_exhaustive]
    Share {
        /// The host and the port.
        address: String,
        /// What the system said.
        #[source]
        cause: io::Error,
    },
    /// A probe or its target cannot do what was asked.
    #[error("{reason}")]
    #[non_exhaustive]
    Unsupported {
        /// Why not, and the remedy.
        reason: String,
        /// The probe's error, if it gave one.
        source: Option<io::Error>,
        /// The remedy, for a program.
        hint: Option<Hint>,
    },
}

impl Error {
    /// What the user could change, if a program may have its own name for that.
    pub fn hint(&self) -> Option<Hint> {
        match self {
            Self::Io { hint, .. }
            | Self::BadInput { hint, .. }
            | Self::Unsupported { hint, .. } => *hint,
            Self::RecordExists(_) => Some(Hint::Overwrite),
            Self::BadSelector => Some(Hint::ListProbes),
            Self::Setup(error) => error.hint(),
            _ => None,
        }
    }

    pub(crate) fn io(place: impl ToString, source: io::Error, remedy: Remedy) -> Self {
        Self::io_explained(place, source.to_string(), source, remedy)
    }

    /// For an error whose own message says too little.
    pub(crate) fn io_explained(
        place: impl ToString,
        cause: String,
        source: io::Error,
        remedy: Remedy,
    ) -> Self {
        Self::Io {
            place: place.to_string(),
            cause,
            source,
            remedy: remedy.words,
            hint: remedy.hint,
        }
    }

    pub(crate) fn bad_input(cause: impl ToString, remedy: Remedy) -> Self {
        Self::BadInput { cause: cause.to_string(), remedy: remedy.words, hint: remedy.hint }
    }

    #[cfg(feature = "usb")]
    pub(crate) fn unsupported(reason: impl ToString, hint: Option<Hint>) -> Self {
        Self::Unsupported { reason: reason.to_string(), source: None, hint }
    }
}
