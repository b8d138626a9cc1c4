//! Small files of text that flags name.

use std::fs::File;
use std::io::Read;
use std::path::Path;
use std::str::FromStr;

use anyhow::{Context, Result, ensure};

/// Reads all of `reader`, unless it holds more than `mebibytes`.
pub fn read_at_most(reader: impl Read, mebibytes: u64, advice: &str) -> Result<Vec<u8>> {
    let mut bytes = Vec::new();
    let length = reader.take((mebibytes << 20) + 1).read_to_end(&mut bytes)?;
    ensure!(length as u64 <= mebibytes << 20, "over {mebibytes} MiB; {advice}");
    Ok(bytes)
}

/// The same for text, which may be UTF-8, or UTF-16 with its mark.
pub fn read_text(reader: impl Read, mebibytes: u64) -> Result<String> {
    let bytes = read_at_most(reader, mebibytes, "is it the right file?")?;
    Ok(encoding_rs::UTF_8.decode(&bytes).0.into())
}

/// Parses the file that `flag` names, if it names one.
pub fn parse<T>(flag: &str, path: Option<&Path>, mebibytes: u64) -> Result<T>
where
    T: Default + FromStr<Err: std::error::Error + Send + Sync + 'static>,
{
    let Some(path) = path else { return Ok(T::default()) };
    let parse = || anyhow::Ok(read_text(File::open(path)?, mebibytes)?.parse()?);
    parse().with_context(|| format!("{flag} {}", path.display()))
}
