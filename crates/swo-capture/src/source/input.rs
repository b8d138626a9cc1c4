//! What to read.

use std::fs::File;
use std::io::{Cursor, Read};
use std::path::{Path, PathBuf};

use super::file::FILE_REMEDY;
use crate::error::Error;
use crate::hint::Remedy;
use crate::saved::read_saved;

const LARGEST_RING: usize = 16 << 20;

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
    /// If the file cannot be opened, is larger than 16 MiB, or has no such byte.
    pub fn ring(path: &Path, oldest: u64) -> Result<Self, Error> {
        let failed = |error| Error::io(path.display(), error, FILE_REMEDY);
        let mut file = Vec::new();
        let mut start = File::open(path).map_err(failed)?.take(LARGEST_RING as u64 + 1);
        if start.read_to_end(&mut file).map_err(failed)? > LARGEST_RING {
            let cause = format!("{} is larger than {} MiB", path.display(), LARGEST_RING >> 20);
            return Err(Error::bad_input(cause, Remedy::new("dump only the ring")));
        }
        // The offset counts the ring's bytes, and not those of a hex dump.
        let mut ring = read_saved(file, LARGEST_RING)?;
        let length = ring.len() as u64;
        if oldest > length {
            let cause =
                format!("{} has {length} bytes, so its oldest is not at {oldest}", path.display());
            return Err(Error::bad_input(
                cause,
                Remedy::new("give the write address less the ring's address"),
            ));
        }
        ring.rotate_left(oldest as usize);
        Ok(Self::Reader(Box::new(Cursor::new(ring))))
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
