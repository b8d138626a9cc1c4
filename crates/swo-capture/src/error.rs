//! What can go wrong with a capture.

use std::io;
use std::path::PathBuf;

/// Why a capture could not start or go on.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// A source could not be opened or read.
    #[error("cannot read {place}: {cause}; {remedy}")]
    Source {
        /// The file, device or address.
        place: String,
        /// What the system said.
        cause: String,
        /// What to try.
        remedy: &'static str,
    },
    /// The recording could not be written.
    #[error("cannot record to {}: {cause}; check the folder and its free space", path.display())]
    Record {
        /// The recording.
        path: PathBuf,
        /// What the system said.
        cause: io::Error,
    },
    /// The recording would replace a file.
    #[error("{} exists; choose another name, or replace it with --force", .0.display())]
    RecordExists(PathBuf),
    /// The input is no capture, or was saved in a way that lost data.
    #[error("{cause}; {remedy}")]
    Unusable {
        /// What the input is.
        cause: String,
        /// How to get a capture instead.
        remedy: &'static str,
    },
    /// Reading a file was stopped, so any result would be partial.
    #[error("stopped before the end of {0}")]
    Interrupted(String),
    /// A probe or its target cannot do what was asked. The text names the remedy.
    #[error("{0}")]
    Probe(String),
    /// The target cannot be set up as asked.
    #[error(transparent)]
    Setup(#[from] crate::setup::Error),
}

impl Error {
    pub(crate) fn source(place: impl ToString, cause: impl ToString, remedy: &'static str) -> Self {
        Self::Source { place: place.to_string(), cause: cause.to_string(), remedy }
    }

    pub(crate) fn unusable(cause: impl ToString, remedy: &'static str) -> Self {
        Self::Unusable { cause: cause.to_string(), remedy }
    }
}
