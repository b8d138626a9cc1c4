//! Reads an ELF file, and the files that it leaves its debug information to.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use object::Object;

pub(super) const SIGNATURE: &[u8] = b"\x7fELF";

/// Reads the signature first, so that a huge capture given by mistake is not read whole.
pub(super) fn read_if_elf(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    file.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
    if bytes == SIGNATURE {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

/// The same for a path from an ELF file, which could name a FIFO or a device.
pub(super) fn read_companion(path: &Path) -> Option<Vec<u8>> {
    path.is_file().then(|| read_if_elf(path).ok())?
}

/// The bytes of the file that the section `.gnu_debuglink` names, or else why they cannot be had.
pub(super) fn debug_file(
    file: &object::File<'_>,
    folder: &Path,
) -> Option<Result<Vec<u8>, String>> {
    let (name, checksum) = file.gnu_debuglink().ok()??;
    let name = String::from_utf8_lossy(name);
    let places = [folder.into(), folder.join(".debug")];
    let mut fault = "is not beside it";
    for bytes in places.iter().filter_map(|place| read_companion(&place.join(&*name))) {
        if crc32fast::hash(&bytes) == checksum {
            return Some(Ok(bytes));
        }
        fault = "is of another build";
    }
    Some(Err(format!("has its debug information in {name}, which {fault}")))
}
