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
        self.last_byte(fragment).map(|last| up_to_end_of_line(fragment, last))
    }

    /// Where in `fragment` the string ends.
    fn last_byte(&mut self, fragment: Fragment<'_>) -> Option<usize> {
        let text = self.tails.entry(fragment.port).or_default();
        let length = self.wanted.len().max(1);
        let past = text.len();
        text.extend_from_slice(fragment.bytes);
        let found = text.windows(length).position(|window| window.starts_with(&self.wanted));
        text.drain(..text.len().saturating_sub(length - 1));
        Some(found? + length - 1 - past)
    }

    /// Which of `all` is the first to end in `fragment`, and the part up to the end of that line.
    /// Of two that end at one byte, the earlier in `all` wins.
    pub fn find_first<'a>(
        all: &mut [Self],
        fragment: Fragment<'a>,
    ) -> Option<(usize, Fragment<'a>)> {
        let ends = all.iter_mut().map(|until| until.last_byte(fragment));
        let (last, index) =
            ends.enumerate().filter_map(|(index, last)| Some((last?, index))).min()?;
        Some((index, up_to_end_of_line(fragment, last)))
    }
}

fn up_to_end_of_line(fragment: Fragment<'_>, from: usize) -> Fragment<'_> {
    let newline = fragment.bytes[from..].iter().position(|&byte| byte == b'\n');
    let newline = newline.filter(|_| fragment.message.is_none());
    let end = newline.map_or(fragment.bytes.len(), |newline| from + newline + 1);
    Fragment { bytes: &fragment.bytes[..end], ..fragment }
}
