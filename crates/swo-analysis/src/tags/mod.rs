//! Cycles by the firmware's own activities.
//!
//! Firmware writes one byte to the tag port whenever the current activity changes: bits 6:0 are the
//! tag that becomes current, and bit 7 is set if it is resumed rather than entered. A 4-byte write
//! that follows is CYCCNT, and is used instead of local timestamps.

mod names;

use serde::Serialize;
use swo::{Packet, Size};

pub use self::names::{Names, NamesError};
use crate::nesting::{Nesting, split_tag};
use crate::{Analysis, Event, Gap, Time};

/// The stimulus port that the firmware header uses unless told otherwise.
pub const DEFAULT_PORT: u8 = 24;

const TAGS: usize = 128;

/// One tag. Times are in cycles, and `None` if nothing could be timed.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The tag.
    pub tag: u8,
    /// Its name.
    pub name: String,
    /// Entries.
    pub count: u64,
    /// Time as the current tag.
    #[serde(rename = "self")]
    pub own: Option<u64>,
    /// Time as the current tag or around it. Tag 0 is around everything.
    pub total: Option<u64>,
}

/// All tags.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Each tag that was seen, by number.
    pub rows: Vec<Row>,
    /// Cycles across gaps, which belong to no known tag. With local timestamps, a lower bound.
    pub unknown: u64,
    /// Cycles given to tags.
    pub known: u64,
    /// Stretches between two changes of tag that were given to no tag.
    pub untimed: u64,
    /// Timed stretches that begin or end on a delayed timestamp.
    pub delayed: u64,
    /// How often nesting went past 1,024 deep, so that the outer runs were given up.
    pub too_deep: u64,
}

/// A change of tag, by both clocks.
#[derive(Clone, Copy, Debug, Default)]
struct Moment {
    local: Option<Time>,
    cyccnt: Option<u32>,
}

#[derive(Clone, Copy, Debug, Default)]
struct Tally {
    seen: bool,
    count: u64,
    own: u64,
    total: u64,
}

/// Accounts every cycle between two changes of tag to the tags that were open.
#[derive(Debug)]
pub struct Tags {
    port: u8,
    tallies: [Tally; TAGS],
    /// With each run, the set of tags that are open at or around it.
    nesting: Nesting<u128>,
    /// A tag byte whose CYCCNT may still come.
    pending: Option<(u8, Option<Time>)>,
    /// The last change that had a time; at first, the start of the stream.
    last: Moment,
    /// Whether it is known what has run since `last`.
    sure: bool,
    started: bool,
    known: u64,
    unknown: u64,
    timed: u64,
    untimed: u64,
    delayed: u64,
}

impl Tags {
    /// Reads tags from `port`.
    pub fn new(port: u8) -> Self {
        Self {
            port,
            tallies: [Tally::default(); TAGS],
            nesting: Nesting::default(),
            pending: None,
            last: Moment { local: Some(Time { cycles: 0, delayed: false }), cyccnt: None },
            sure: true,
            started: false,
            known: 0,
            unknown: 0,
            timed: 0,
            untimed: 0,
            delayed: 0,
        }
    }

    /// The account so far.
    pub fn report(&self, names: &Names) -> Report {
        let if_timed = |cycles| (self.timed > 0).then_some(cycles);
        let seen = (0..).zip(&self.tallies).filter(|(_, tally)| tally.seen);
        let rows = seen.map(|(tag, tally)| Row {
            tag,
            name: names.name(tag),
            count: tally.count,
            own: if_timed(tally.own),
            total: if_timed(tally.total),
        });
        let Self { unknown, known, untimed, delayed, .. } = *self;
        Report {
            rows: rows.collect(),
            unknown,
            known,
            untimed,
            delayed,
            too_deep: self.nesting.too_deep,
        }
    }

    fn settle(&mut self, cyccnt: Option<u32>) {
        let Some((byte, local)) = self.pending.take() else { return };
        let (tag, entered) = split_tag(byte);
        // A capture that opens with a resume began inside some activity, not in tag 0.
        self.sure &= self.started || entered;
        if self.started || cyccnt.is_none() {
            self.account(Moment { local, cyccnt });
        } else {
            // CYCCNT at the start of the stream is not known, so its account opens here.
            (self.last, self.sure) = (Moment { local, cyccnt }, true);
        }
        self.started = true;
        let tally = &mut self.tallies[usize::from(tag)];
        (tally.seen, tally.count) = (true, tally.count + u64::from(entered));
        let change = self.nesting.on_tag(byte);
        let around = self.nesting.open[..change.keep].last().map_or(1, |(_, open)| *open);
        self.nesting.apply(change, around | 1 << tag);
    }

    /// Gives the time from the last change up to `now` to whatever was open.
    fn account(&mut self, now: Moment) {
        let by_counter =
            self.last.cyccnt.zip(now.cyccnt).map(|(a, b)| (b.wrapping_sub(a).into(), false));
        let by_stamps = self.last.local.zip(now.local);
        let by_stamps =
            by_stamps.map(|(a, b)| (b.cycles.saturating_sub(a.cycles), a.delayed || b.delayed));
        match by_counter.or(by_stamps) {
            Some((cycles, delayed)) if self.sure => self.credit(cycles, delayed),
            lost => {
                self.unknown = self.unknown.saturating_add(lost.map_or(0, |(cycles, _)| cycles));
                self.untimed += 1;
            }
        }
        self.sure = now.local.is_some() || now.cyccnt.is_some();
        if self.sure {
            self.last = now;
        }
    }

    fn credit(&mut self, cycles: u64, delayed: bool) {
        self.known = self.known.saturating_add(cycles);
        self.timed += 1;
        self.delayed += u64::from(delayed);
        let (current, mut open) = self.nesting.open.last().copied().unwrap_or((0, 1));
        let tally = &mut self.tallies[usize::from(current)];
        (tally.seen, tally.own) = (true, tally.own.saturating_add(cycles));
        while let Some(tally) = self.tallies.get_mut(open.trailing_zeros() as usize) {
            tally.total = tally.total.saturating_add(cycles);
            open &= open - 1;
        }
    }
}

impl Analysis for Tags {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Instrumentation { port, .. } if *port == self.port)
    }

    fn event(&mut self, event: Event) {
        let Packet::Instrumentation { size, value, .. } = event.packet else { return };
        self.settle((size == Size::Word && !event.suspect).then_some(value));
        if size == Size::Byte && !event.suspect {
            self.pending = Some((value as u8, event.time));
        }
    }

    fn gap(&mut self, _: Gap) {
        self.settle(None);
        self.sure = false;
        // The next byte says what is current, but not what is around it.
        self.nesting.open.clear();
    }

    fn finish(&mut self, cycles: u64) {
        self.settle(None);
        let goes_on = self.last.local.is_some_and(|last| last.cycles < cycles);
        if self.started && goes_on && self.last.cyccnt.is_none() {
            self.account(Moment { local: Some(Time { cycles, delayed: false }), cyccnt: None });
        }
    }
}
