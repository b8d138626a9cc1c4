//! Keeps the start of a stream until its framing is sure.

use swo::framing::{self, WINDOW};

use crate::piece::{Age, Gap, Piece, Sink};

/// An idle pin says nothing of the framing, so long runs of `00` or `FF` leave the window in blocks
/// of this size. It is a whole number of TPIU frames.
const IDLE_BLOCK: usize = 128;
/// So much of such a run stays.
const IDLE_KEPT: usize = 32;

#[derive(Default)]
pub(super) struct Start {
    pub(super) window: Vec<u8>,
    /// What is not in the window, and where it belongs.
    marks: Vec<(usize, Mark)>,
    /// How many bytes at the end of the window are the same, with no gap among them.
    run: usize,
}

enum Mark {
    Gap(Gap),
    Age(Age),
    Idle { byte: u8, blocks: u64 },
}

impl Start {
    pub(super) fn is_full(&self) -> bool {
        self.window.len() >= WINDOW && self.window.len() >= framing::bytes_needed(&self.window)
            || self.marks.len() >= WINDOW
    }

    /// Takes bytes until the window is full, and returns how many that were.
    pub(super) fn fill(&mut self, bytes: &[u8]) -> usize {
        let mut needed = framing::bytes_needed(&self.window);
        for (index, &byte) in bytes.iter().enumerate() {
            self.push(byte);
            if self.window.len() == needed {
                needed = framing::bytes_needed(&self.window);
            }
            if self.window.len() >= needed {
                return index + 1;
            }
        }
        bytes.len()
    }

    fn push(&mut self, byte: u8) {
        self.run = if self.window.last() == Some(&byte) { self.run + 1 } else { 1 };
        self.window.push(byte);
        if self.run < IDLE_KEPT + IDLE_BLOCK || !matches!(byte, 0x00 | 0xff) {
            return;
        }
        self.run = IDLE_KEPT;
        self.window.truncate(self.window.len() - IDLE_BLOCK);
        match self.marks.last_mut() {
            Some((at, Mark::Idle { blocks, .. })) if *at == self.window.len() => *blocks += 1,
            _ => self.marks.push((self.window.len(), Mark::Idle { byte, blocks: 1 })),
        }
    }

    pub(super) fn gap(&mut self, gap: Gap) {
        self.run = 0;
        self.marks.push((self.window.len(), Mark::Gap(gap)));
    }

    pub(super) fn age(&mut self, age: Age) {
        self.run = 0;
        self.marks.push((self.window.len(), Mark::Age(age)));
    }

    /// Passes everything on in order. Frames have no use for the idle blocks.
    pub(super) fn replay(&self, with_idle: bool, sink: Sink<'_>) {
        let mut from = 0;
        for (at, mark) in &self.marks {
            sink(Piece::Bytes(&self.window[from..*at]));
            from = *at;
            match *mark {
                Mark::Gap(gap) => sink(Piece::Gap(gap)),
                Mark::Age(age) => sink(Piece::Age(age)),
                Mark::Idle { byte, blocks } if with_idle => {
                    (0..blocks).for_each(|_| sink(Piece::Bytes(&[byte; IDLE_BLOCK])));
                }
                Mark::Idle { .. } => {}
            }
        }
        sink(Piece::Bytes(&self.window[from..]));
    }

    /// Whether the window looks like raw ITM, allowing for junk at first.
    pub(super) fn ends_cleanly(&self) -> bool {
        let middle = self.window.len() as u64 / 2;
        let mut second_half = swo::decode(&self.window).filter(|item| item.end() > middle);
        !second_half.any(|item| item.packet.shows_damage())
    }
}
