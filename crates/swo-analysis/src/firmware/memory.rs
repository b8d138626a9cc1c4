//! Reads a thread's name from the target's memory, or from a dump of it.

use std::sync::Arc;

use super::kernels::NameField;

/// A name is cut after this many bytes.
pub(super) const LONGEST_NAME: usize = 64;

/// A copy of a part of the target's memory.
#[derive(Clone)]
pub(crate) struct Dump {
    address: u32,
    bytes: Arc<Vec<u8>>,
}

impl std::fmt::Debug for Dump {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{} bytes at {:#010x}", self.bytes.len(), self.address)
    }
}

impl Dump {
    /// The `bytes` that lay at `address` and after it.
    #[cfg(feature = "capture")]
    pub(crate) fn new(address: u32, bytes: Vec<u8>) -> Self {
        Self { address, bytes: bytes.into() }
    }

    /// The address of each of its words.
    #[cfg(feature = "capture")]
    pub(super) fn words(&self) -> impl Iterator<Item = u32> {
        (self.address..self.address.saturating_add(self.bytes.len() as u32))
            .filter(|it| it % 4 == 0)
    }

    /// What it holds from `address` on.
    pub(super) fn from(&self, address: u32) -> Option<&[u8]> {
        let start = address.checked_sub(self.address)? as usize;
        self.bytes.get(start..).filter(|rest| !rest.is_empty())
    }
}

impl NameField {
    /// The name of the thread at `thread`. `read` gives up to so many bytes from an address.
    pub(super) fn read(
        self,
        thread: u32,
        mut read: impl FnMut(u32, usize) -> Option<Vec<u8>>,
    ) -> Option<String> {
        let bytes = match self {
            Self::Array { offset, length } => {
                read(thread.checked_add(offset)?, LONGEST_NAME.min(length as usize))?
            }
            Self::Pointer { offset } => {
                let pointer = read(thread.checked_add(offset)?, size_of::<u32>())?;
                let pointer = u32::from_le_bytes(pointer.try_into().ok()?);
                read(Some(pointer).filter(|&pointer| pointer != 0)?, LONGEST_NAME)?
            }
        };
        text(&bytes)
    }
}

/// The text before the first NUL, if there is any.
pub(super) fn text(bytes: &[u8]) -> Option<String> {
    let name = bytes[..bytes.len().min(LONGEST_NAME)].split(|&byte| byte == 0).next()?;
    (!name.is_empty()).then(|| String::from_utf8_lossy(name).into())
}
