//! Looks for a text that may straddle packets.

use std::collections::BTreeMap;

use super::fragment::Fragment;
use crate::firmware::Labels;

/// Watches each port's text for one string.
#[derive(Clone, Debug)]
struct Until {
    wanted: Vec<u8>,
    /// For each port, as much of its past text as a match could begin in.
    tails: BTreeMap<u8, Vec<u8>>,
}

impl Until {
    fn new(wanted: &str) -> Self {
        Self { wanted: wanted.into(), tails: BTreeMap::new() }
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
}

/// Ends a test at the first of the texts that fail it, or at the one that passes it.
#[derive(Clone, Debug)]
pub struct Endings {
    /// The text that passes comes last, so a failure that ends at the same byte wins.
    watched: Vec<Until>,
    failures: usize,
    found: Option<usize>,
}

impl Endings {
    /// Waits for `until`, if there is such a text, and for each of `fail_on`.
    pub fn new(until: Option<&str>, fail_on: &[String]) -> Self {
        let watched = fail_on.iter().map(String::as_str).chain(until).map(Until::new).collect();
        Self { watched, failures: fail_on.len(), found: None }
    }

    /// The part of `fragment` that belongs to the test, which ends with the line of its ending.
    pub fn push<'a>(&mut self, fragment: Fragment<'a>) -> Option<Fragment<'a>> {
        if self.has_ended() {
            return None;
        }
        if fragment.is_cut {
            self.watched.iter_mut().for_each(|until| until.tails.clear());
        }
        let ends = self.watched.iter_mut().map(|until| until.last_byte(fragment));
        let first = ends.enumerate().filter_map(|(index, last)| Some((last?, index))).min();
        self.found = first.map(|(_, index)| index);
        Some(first.map_or(fragment, |(last, _)| up_to_end_of_line(fragment, last)))
    }

    /// Whether one of the texts has come.
    pub fn has_ended(&self) -> bool {
        self.found.is_some()
    }

    /// Why the test has not passed, if it has not.
    pub fn failure(&self, labels: &Labels<'_>) -> Option<String> {
        let text = |index: usize| Some(String::from_utf8_lossy(&self.watched.get(index)?.wanted));
        let has_unread =
            labels.defmt.as_ref().is_some_and(|it| it.dropped() > 0 || it.has_given_up());
        match (self.found, text(self.failures)) {
            (Some(index), _) if index < self.failures => {
                Some(format!("the target printed {:?}", text(index)?))
            }
            _ if has_unread && self.failures > 0 => {
                Some("a message that could not be read may have held the text of a failure".into())
            }
            (None, Some(until)) => Some(format!("the run ended without the text {until:?}")),
            _ => None,
        }
    }
}

fn up_to_end_of_line(fragment: Fragment<'_>, from: usize) -> Fragment<'_> {
    let newline = fragment.bytes[from..].iter().position(|&byte| byte == b'\n');
    let newline = newline.filter(|_| fragment.message.is_none());
    let end = newline.map_or(fragment.bytes.len(), |newline| from + newline + 1);
    Fragment { bytes: &fragment.bytes[..end], ..fragment }
}
