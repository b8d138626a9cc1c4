//! What to read.

use std::io::Read;
use std::path::PathBuf;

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
