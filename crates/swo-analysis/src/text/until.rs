//! Looks for a text that may straddle packets.

use std::collections::BTreeMap;

use super::fragment::Fragment;

/// Watches each port's text for one string.
#[derive(Clone, Debug)]
pub struct Until {
    wanted: Vec<u8>,
    /// For each port, as much of its past text as a match could begin in.
    tails: BTreeMap<u8, Vec<u8>>,
}

impl Until {
    /// Looks for `wanted`.
    pub fn new(wanted: &str) -> Self {
        Self { wanted: wanted.into(), tails: BTreeMap::new() }
    }

    /// Forgets the text so far, so that no match spans a gap.
    pub fn restart(&mut self) {
        self.tails.clear();
    }

    /// If the string ends in `fragment`, the part of it up to the end of that line.
    pub fn find<'a>(&mut self, fragment: Fragment<'a>) -> Option<Fragment<'a>> {
        let text = self.tails.entry(fragment.port).or_default();
        let length = self.wanted.len().max(1);
        let past = text.len();
        text.extend_from_slice(fragment.bytes);
        let found = text.windows(length).position(|window| window.starts_with(&self.wanted));
        text.drain(..text.len().saturating_sub(length - 1));
        let last = found? + length - 1 - past;
        let newline = fragment.bytes[last..].iter().position(|&byte| byte == b'\n');
        let end = newline.map_or(fragment.bytes.len(), |newline| last + newline + 1);
        Some(Fragment { bytes: &fragment.bytes[..end], ..fragment })
    }
}
