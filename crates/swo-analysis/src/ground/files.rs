//! Small files that are read whole.

use std::io::{self, Read};

/// Reads all of `reader`.
///
/// # Errors
/// If that fails, or if it holds more than `mebibytes`. The message then ends with `advice`.
pub fn read_at_most(reader: impl Read, mebibytes: u64, advice: &str) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if reader.take((mebibytes << 20) + 1).read_to_end(&mut bytes)? as u64 > mebibytes << 20 {
        return Err(io::Error::other(format!("over {mebibytes} MiB; {advice}")));
    }
    Ok(bytes)
}

/// The same for text, which may be UTF-8, or UTF-16 with its mark.
///
/// # Errors
/// As for [`read_at_most`].
pub fn read_text(reader: impl Read, mebibytes: u64, advice: &str) -> io::Result<String> {
    Ok(encoding_rs::UTF_8.decode(&read_at_most(reader, mebibytes, advice)?).0.into())
}
