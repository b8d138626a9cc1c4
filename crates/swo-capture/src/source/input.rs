//! What to read.

use std::fs::File;
use std::io::{Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use super::file::FILE_REMEDY;
use crate::error::Error;
use crate::hint::Remedy;

/// Where the bytes come from.
#[non_exhaustive]
pub enum Input {
    /// A file or a FIFO.
    File(PathBuf),
    /// Standard input.
    Stdin,
    /// Any reader. Like a pipe, it is read on a thread and never drops a byte.
    Reader(Box<dyn Read + Send>),
    /// A file from its first byte, and then whatever is added. It may not exist yet.
    Follow(PathBuf),
    /// A serial port wired to the SWO pin.
    Uart {
        /// Such as `/dev/ttyUSB0` or `COM3`.
        device: String,
        /// Bits a second.
        baud: u32,
    },
    /// A debug server, as `HOST:PORT`.
    Tcp(String),
    /// A USB probe.
    #[cfg(feature = "usb")]
    Probe(super::probe::Config),
}

impl Input {
    /// A dump of a ring in RAM, read from its `oldest` byte round to its newest.
    ///
    /// # Errors
    /// If the file cannot be opened, or has no such byte.
    pub fn ring(path: &Path, oldest: u64) -> Result<Self, Error> {
        let failed = |error| Error::io(path.display(), error, FILE_REMEDY);
        let (mut older, newer) =
            (File::open(path).map_err(failed)?, File::open(path).map_err(failed)?);
        let length = older.metadata().map_err(failed)?.len();
        if oldest > length {
            let cause =
                format!("{} has {length} bytes, so its oldest is not at {oldest}", path.display());
            return Err(Error::bad_input(
                cause,
                Remedy::new("give the write address less the ring's address"),
            ));
        }
        older.seek(SeekFrom::Start(oldest)).map_err(failed)?;
        Ok(Self::Reader(Box::new(older.chain(newer.take(oldest)))))
    }

    /// Whether it receives the SWO pin itself.
    pub(crate) fn is_a_pin(&self) -> bool {
        match self {
            Self::Uart { .. } => true,
            #[cfg(feature = "usb")]
            Self::Probe(_) => true,
            _ => false,
        }
    }
}
