//! Notices that timestamps have been switched off while other trace goes on.

use serde::{Deserialize, Serialize};
use swo::{Item, Relation};

/// A full link holds timestamps back, but seldom behind this many bytes.
const SHORTEST_STOP: u64 = 512;
/// A stop is also this many times as long as any wait for a timestamp before it.
const STOP_FACTOR: u64 = 8;
/// Fewer timestamps than this may be junk.
const TELLING_COUNT: u64 = 4;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct Stamps {
    /// Where the packets begin that wait for a timestamp.
    waiting_from: u64,
    /// A wait for fewer bytes than this needs no closer look, and nearly all are.
    usual_wait: u64,
    longest_wait: u64,
    /// It goes only up to [`TELLING_COUNT`].
    count: u64,
    /// They had stopped before the last gap.
    had_stopped: bool,
}

impl Stamps {
    /// Whether none has come for too long before `position`.
    pub(super) fn have_stopped(&self, position: u64) -> bool {
        let limit = SHORTEST_STOP.max(self.longest_wait.saturating_mul(STOP_FACTOR));
        self.had_stopped
            || self.count == TELLING_COUNT && position.saturating_sub(self.waiting_from) > limit
    }

    /// Takes a timestamp, and returns whether it is the first after a stop.
    #[inline(always)]
    pub(super) fn timestamp(&mut self, item: &Item, relation: Relation) -> bool {
        let is_usual = item.offset.wrapping_sub(self.waiting_from) < self.usual_wait;
        let ends_stop = !is_usual && self.end_unusual_wait(item.offset, relation);
        self.waiting_from = item.end();
        ends_stop
    }

    /// One that was only held back says that it is delayed.
    #[cold]
    fn end_unusual_wait(&mut self, offset: u64, relation: Relation) -> bool {
        let ends_stop = self.have_stopped(offset) && relation == Relation::Synchronous;
        if !ends_stop && self.count > 0 {
            self.longest_wait = self.longest_wait.max(offset.saturating_sub(self.waiting_from));
        }
        self.had_stopped = false;
        self.count = TELLING_COUNT.min(self.count + 1);
        self.usual_wait = if self.count == TELLING_COUNT { self.longest_wait + 1 } else { 0 };
        ends_stop
    }

    /// Takes the bytes of a packet that gets no timestamp.
    pub(super) fn skip(&mut self, bytes: u64) {
        self.waiting_from += bytes;
    }

    /// Timestamps may have been lost at `offset`.
    pub(super) fn gap(&mut self, offset: u64, end: u64) {
        self.had_stopped = self.have_stopped(offset);
        self.waiting_from = end;
        self.usual_wait = 0;
    }
}
