//! Gives every cycle between two changes of tag to the tags that were open.

use super::report::{Report, Row};
use crate::firmware::Labels;
use crate::firmware::tag_names::TAGS;
use crate::ground::{Caveat, Code, Remedy, share};
use crate::report::{About, Doubts, too_deep};
use crate::stream::{Nesting, Span, Time, Window, split_tag};

/// When a change of tag happened, by both clocks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moment {
    pub(super) local: Option<Time>,
    pub(super) cyccnt: Option<u32>,
}

impl Moment {
    /// The cycles up to `later`, and whether they rest on a delayed timestamp.
    fn until(self, later: Self) -> Option<(u64, bool)> {
        if let Some((from, to)) = self.cyccnt.zip(later.cyccnt) {
            return Some((to.wrapping_sub(from).into(), false));
        }
        let (from, to) = self.local.zip(later.local)?;
        Some((to.cycles.saturating_sub(from.cycles), from.delayed || to.delayed))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct TagSums {
    seen: bool,
    count: u64,
    own: u64,
    total: u64,
}

#[derive(Debug, Default)]
pub(super) struct Account {
    /// Only the cycles and the entries in it count.
    pub(super) window: Option<Window>,
    sums: Vec<TagSums>,
    /// With each run, the set of tags that are open at or around it.
    nesting: Nesting<u128>,
    /// The last change that had a time; at first, the start of the stream.
    last: Moment,
    /// Whether it is known what has run since `last`.
    sure: bool,
    changes: u64,
    known: u64,
    unknown: u64,
    timed: u64,
    untimed: u64,
    delayed: u64,
    too_deep: u64,
}

impl Account {
    /// Tag 0 is current at the start of a stream. At a later `start`, it is not known what is.
    pub(super) fn new(start: Option<u64>) -> Self {
        let last = Moment { local: Some(Time::at(start.unwrap_or(0))), cyccnt: None };
        let sums = vec![TagSums::default(); TAGS];
        Self { sums, last, sure: start.is_none(), ..Self::default() }
    }

    pub(super) fn report(&self, port: u8, span: &Span, labels: &Labels<'_>) -> Report {
        let if_timed = |cycles| (self.timed > 0).then_some(cycles);
        let whole = Some(self.known.saturating_add(self.unknown));
        let seen = (0..).zip(&self.sums).filter(|(_, sums)| sums.seen);
        let rows = seen.map(|(tag, sums)| Row {
            tag,
            name: labels.tag_names.name(tag),
            count: sums.count,
            own: if_timed(sums.own),
            total: if_timed(sums.total),
            share: share(if_timed(sums.own), whole),
            bounds: Doubts::partial_if(span.has_gaps()),
        });
        let rows: Vec<Row> = rows.collect();
        let lack = if rows.is_empty() {
            let message = format!("no tag on port {port}; check that ITM_TER enables it");
            Some(Caveat::new(Code::Empty, message).mended_by(Remedy::TagPort))
        } else {
            let start = "tags are counted but not timed; send CYCCNT with each, or";
            (self.timed == 0).then(|| Caveat::no_timestamps(start))
        };
        let caveats = [lack, too_deep(self.too_deep)];
        Report {
            about: About::of(("this table", self.changes), span, labels, caveats),
            known: self.known,
            unknown: self.unknown,
            untimed: self.untimed,
            delayed: self.delayed,
            too_deep: self.too_deep,
            rows,
        }
    }

    /// Takes a byte from the tag port.
    pub(super) fn change(&mut self, byte: u8, now: Moment) {
        let (tag, entered) = split_tag(byte);
        let is_first = self.changes == 0;
        if is_first && now.cyccnt.is_some() {
            // CYCCNT at the start of the stream is not known, so its account opens here.
            self.last = now;
            self.sure = true;
        } else {
            // A capture that opens with a resume began inside some activity, not in tag 0.
            self.sure &= entered || !is_first;
            self.close_stretch(now);
        }
        self.changes += 1;
        let sums = &mut self.sums[usize::from(tag)];
        let at = now.local.or(self.last.local).map_or(0, |time| time.cycles);
        if self.window.is_none_or(|window| window.contains(at)) {
            sums.seen = true;
            sums.count += u64::from(entered);
        }
        let change = self.nesting.on_tag(byte);
        self.too_deep += u64::from(change.too_deep);
        let around = self.nesting.open[..change.keep].last().map_or(1, |(_, open)| *open);
        self.nesting.apply(change, around | 1 << tag);
    }

    /// Changes may be missing here. The next byte says what is current, but not what is around it.
    pub(super) fn gap(&mut self) {
        self.sure = false;
        self.nesting.open.clear();
    }

    /// The same, and CYCCNT has started again.
    pub(super) fn restart(&mut self) {
        self.gap();
        self.last.cyccnt = None;
    }

    /// Gives the time after the last change to its tag, if local timestamps go on until `cycles`.
    pub(super) fn finish(&mut self, cycles: u64) {
        let goes_on = self.last.local.is_some_and(|last| last.cycles < cycles);
        let is_by_local_time = self.last.cyccnt.is_none() || self.window.is_some();
        if self.changes > 0 && goes_on && is_by_local_time {
            self.close_stretch(Moment { local: Some(Time::at(cycles)), cyccnt: None });
        }
    }

    /// Gives the time from the last change up to `now` to whatever was open.
    fn close_stretch(&mut self, now: Moment) {
        match self.part_in_window(now) {
            Some((0, _)) if self.window.is_some() => {}
            Some((cycles, delayed)) if self.sure => self.credit(cycles, delayed),
            lost => {
                self.unknown = self.unknown.saturating_add(lost.map_or(0, |(cycles, _)| cycles));
                self.untimed += 1;
            }
        }
        self.sure = now.local.is_some() || now.cyccnt.is_some();
        if self.sure {
            // A window needs a place in local time for every change, if only a rough one.
            let rough = self.window.and(self.last.local);
            self.last = Moment { local: now.local.or(rough), ..now };
        }
    }

    /// As [`Moment::until`]. Only local time says where a window's edge cuts a stretch.
    fn part_in_window(&self, now: Moment) -> Option<(u64, bool)> {
        let whole = self.last.until(now);
        let (Some(window), Some(start)) = (self.window, self.last.local) else { return whole };
        let end = now.local.unwrap_or(start).cycles;
        if window.contains(start.cycles) && end <= window.to {
            return whole;
        }
        Some((window.overlap(start.cycles, end), false))
    }

    fn credit(&mut self, cycles: u64, delayed: bool) {
        self.known = self.known.saturating_add(cycles);
        self.timed += 1;
        self.delayed += u64::from(delayed);
        let (current, mut open) = self.nesting.open.last().copied().unwrap_or((0, 1));
        let sums = &mut self.sums[usize::from(current)];
        sums.seen = true;
        sums.own = sums.own.saturating_add(cycles);
        while let Some(sums) = self.sums.get_mut(open.trailing_zeros() as usize) {
            sums.total = sums.total.saturating_add(cycles);
            open &= open - 1;
        }
    }
}
