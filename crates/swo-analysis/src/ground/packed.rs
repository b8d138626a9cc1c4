//! Inner state as one word of text, to store in a file.

use base64::prelude::{BASE64_STANDARD, Engine};
use serde::Serialize;
use serde::de::DeserializeOwned;

/// No state comes near this size.
const LARGEST: usize = 32 << 20;

/// JSON, compressed with zlib, in Base64. The checksum of zlib shows any damage.
pub(crate) fn pack(state: &impl Serialize) -> serde_json::Result<String> {
    let json = serde_json::to_vec(state)?;
    Ok(BASE64_STANDARD.encode(miniz_oxide::deflate::compress_to_vec_zlib(&json, 3)))
}

pub(crate) fn unpack<T: DeserializeOwned>(word: &str) -> Option<T> {
    let bytes = BASE64_STANDARD.decode(word).ok()?;
    let json = miniz_oxide::inflate::decompress_to_vec_zlib_with_limit(&bytes, LARGEST).ok()?;
    serde_json::from_slice(&json).ok()
}
