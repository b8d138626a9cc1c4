//! One access to a watched variable.

use swo::Size;

use crate::stream::Time;

/// A payload. For a PC or an address, less than a word is only the low bits.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Part {
    /// The bits.
    pub value: u32,
    /// How many bytes were sent.
    pub size: Size,
}

/// One watched access. What the target did not send, or what was lost, is `None`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Access {
    /// When.
    pub time: Option<Time>,
    /// Which comparator matched.
    pub comparator: u8,
    /// Written, not read.
    pub write: Option<bool>,
    /// What was read or written.
    pub value: Option<Part>,
    /// The instruction that did it.
    pub pc: Option<Part>,
    /// Where.
    pub address: Option<Part>,
}
