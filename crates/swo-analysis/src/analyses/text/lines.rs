//! Joins each port's fragments into lines.

use std::collections::BTreeMap;

use super::fragment::Fragment;
use crate::ground::{Caveat, Code, count};
use crate::stream::Time;

/// A line is broken once it has this many bytes.
pub const LONGEST_LINE: usize = 64 << 10;

/// Keeps each port's unfinished line.
#[derive(Clone, Debug, Default)]
pub struct Lines {
    open: BTreeMap<u8, (Option<Time>, Vec<u8>)>,
    /// How often a line was broken at [`LONGEST_LINE`].
    pub(crate) broken: u64,
}

impl Lines {
    /// No text seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Calls `visit` with each line that ends in `fragment`: without its CR LF, and with the time
    /// of its first byte. A defmt message stays whole, even if it has several lines.
    pub fn push(&mut self, fragment: Fragment<'_>, mut visit: impl FnMut(Fragment<'_>)) {
        if fragment.is_cut {
            return self.end_all(visit);
        } else if fragment.message.is_some() {
            let bytes = fragment.bytes.strip_suffix(b"\n").unwrap_or(fragment.bytes);
            return visit(Fragment { bytes, ..fragment });
        }
        let (time, line) = self.open.entry(fragment.port).or_default();
        for &byte in fragment.bytes {
            // A character is kept whole, unless the bytes are no UTF-8 at all.
            let continues = byte & 0xc0 == 0x80 && line.len() < LONGEST_LINE + 3;
            if line.len() >= LONGEST_LINE && byte != b'\n' && !continues {
                self.broken += 1;
                visit(Fragment { time: *time, bytes: line, ..fragment });
                line.clear();
            }
            if line.is_empty() {
                *time = fragment.time;
            }
            if byte == b'\n' {
                let bytes = line.strip_suffix(b"\r").unwrap_or(line);
                visit(Fragment { time: *time, bytes, ..fragment });
                line.clear();
            } else {
                line.push(byte);
            }
        }
    }

    pub(crate) fn is_open(&self, port: u8) -> bool {
        self.open.get(&port).is_some_and(|(_, line)| !line.is_empty())
    }

    /// The lines that have begun and not ended, by port.
    pub fn unfinished(&self) -> impl Iterator<Item = Fragment<'_>> {
        let begun = self.open.iter().filter(|(_, (_, line))| !line.is_empty());
        begun.map(|(&port, &(time, ref bytes))| Fragment {
            port,
            time,
            bytes,
            ..Default::default()
        })
    }

    /// Ends the [unfinished](Lines::unfinished) lines, as a gap does, and calls `visit` with each.
    pub fn end_all(&mut self, visit: impl FnMut(Fragment<'_>)) {
        self.unfinished().for_each(visit);
        self.open.clear();
    }

    /// Says how often a line was broken at [`LONGEST_LINE`], if one was.
    pub fn caveat(&self) -> Option<Caveat> {
        let times = count(self.broken, "time");
        let message =
            format!("a line met the limit of {LONGEST_LINE} bytes and was broken, {times}");
        (self.broken > 0).then(|| Caveat::new(Code::Limit, message))
    }
}
