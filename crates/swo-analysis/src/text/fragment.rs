//! A piece of console text, and a line as a record.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};

use crate::event::Time;

/// Some bytes that one port sent at one time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fragment<'a> {
    /// The stimulus port.
    pub port: u8,
    /// When, unless the console is [untimed](super::Console::untimed).
    pub time: Option<Time>,
    /// The text, without NULs.
    pub bytes: &'a [u8],
}

/// A whole line, in the shape of the command's JSON.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The time of its first byte, in cycles.
    pub time: Option<u64>,
    /// The stimulus port.
    pub port: u8,
    /// The text. Bytes that are no UTF-8 are replaced.
    pub text: Cow<'a, str>,
}

impl<'a> From<Fragment<'a>> for Record<'a> {
    fn from(line: Fragment<'a>) -> Self {
        let time = line.time.map(|time| time.cycles);
        Self { time, port: line.port, text: String::from_utf8_lossy(line.bytes) }
    }
}
