//! Gives every cycle between two changes of tag to the tags that were open.

use super::lanes::{Lanes, OpenTags};
use super::report::{Report, Row};
use super::runs::{Begun, Runs};
use crate::firmware::Labels;
use crate::firmware::tag_names::TAGS;
use crate::ground::{Caveat, Code, Length, Remedy, number_twins, share};
use crate::report::{About, Doubts, Interval, Reason, Unsaved, too_deep, unfinished};
use crate::stream::{Span, Thread, Time, Window, split_tag};

/// CYCCNT begins again after this many cycles.
const WRAP: u64 = 1 << 32;

/// When a change of tag happened, by both clocks.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Moment {
    pub(super) local: Option<Time>,
    pub(super) cyccnt: Option<u32>,
}

impl Moment {
    /// The cycles up to `later`, and whether they rest on a delayed timestamp.
    pub(super) fn until(self, later: Self) -> Option<(Length, bool)> {
        let stamped = self.local.zip(later.local);
        let Some((from, to)) = self.cyccnt.zip(later.cyccnt) else {
            return stamped.map(|(from, to)| (from.until(to), from.delayed || to.delayed));
        };
        // CYCCNT is the finer clock, and the timestamps tell how often it has wrapped.
        let counted = u64::from(to.wrapping_sub(from));
        let beyond = stamped.map_or(0, |(from, to)| from.until(to).seen.saturating_sub(counted));
        let wraps = beyond.saturating_add(WRAP / 2) / WRAP;
        Some((Length::exact(counted.saturating_add(wraps.saturating_mul(WRAP))), false))
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct TagSums {
    seen: bool,
    count: u64,
    own: Length,
    total: Length,
    /// What may have to be added to those two, as the stream began inside this tag.
    before_seen: [Length; 2],
}

#[derive(Debug, Default)]
pub(super) struct Account {
    /// Only the cycles and the entries in it count.
    pub(super) window: Option<Window>,
    sums: Vec<TagSums>,
    nesting: OpenTags,
    pub(super) runs: Runs,
    /// Only if threads are followed.
    pub(super) lanes: Option<Lanes>,
    /// The last change that had a time; at first, the start of the stream.
    last: Moment,
    /// Whether it is known what has run since `last`.
    sure: bool,
    changes: u64,
    known: Length,
    unknown: Length,
    /// What of `unknown` came before the first change.
    lead: Length,
    /// Since a gap, no change has gone back to tag 0. So it is not known which tags are around the
    /// open ones.
    is_adrift: bool,
    /// The known time that has passed so.
    adrift: Length,
    /// Tag 0 has been gone back to, so the stream is not inside a tag that it began in.
    is_anchored: bool,
    /// The time given to tag 0 at the start, if a gap came before anything showed that to be right.
    doubted_lead: u64,
    has_lost_stretch: bool,
    longest_stretch: u64,
    /// The last stretch, if it had not ended and was the longest.
    overlong: Option<u64>,
    timed: u64,
    untimed: u64,
    delayed: u64,
    too_deep: u64,
    /// The run that the last change has ended, if that had no time. A capture may end before its timestamp.
    untimed_exit: Option<Begun>,
}

impl Account {
    /// Tag 0 is current at the start of a stream. At a later `start`, it is not known what is.
    pub(super) fn new(start: Option<Time>) -> Self {
        let last = Moment { local: Some(start.unwrap_or_default()), cyccnt: None };
        let sums = vec![TagSums::default(); TAGS];
        Self { sums, last, sure: start.is_none(), ..Self::default() }
    }

    pub(super) fn report(&self, port: u8, span: &Span, labels: &Labels<'_>) -> Report {
        let seen = (0..).zip(&self.sums).filter(|(_, sums)| sums.seen && self.changes > 0);
        let mut rows: Vec<Row> =
            seen.map(|(tag, sums)| self.row(tag, sums, span, labels)).collect();
        number_twins(rows.iter_mut().map(|row| &mut row.name));
        let current = self.nesting.current().map(|tag| labels.tag_names.name(tag as u8));
        let overlong =
            current.zip(self.overlong).map(|(name, cycles)| unfinished(&name, cycles, span));
        let blank = self.row(u8::MAX, &TagSums::default(), span, labels);
        let lack = if rows.is_empty() {
            let message = format!("no tag on port {port}; check that ITM_TER enables it");
            Some(Caveat::new(Code::Empty, message).mended_by(Remedy::TagPort))
        } else {
            let start = "tags are counted but not timed; send CYCCNT with each, or";
            (self.timed == 0).then(|| Caveat::no_timestamps(start))
        };
        let caveats = [lack, overlong, too_deep(self.too_deep)];
        // Switches alone end stretches too.
        let if_tagged = |count: u64| if self.changes > 0 { count } else { 0 };
        Report {
            about: About::of(("this table", self.changes), span, labels, caveats),
            known: if_tagged(self.known.seen),
            unknown: if_tagged(self.unknown.seen),
            untimed: if_tagged(self.untimed),
            delayed: if_tagged(self.delayed),
            too_deep: self.too_deep,
            blank: Unsaved((self.changes > 0).then_some(blank)),
            rows,
        }
    }

    fn row(&self, tag: u8, sums: &TagSums, span: &Span, labels: &Labels<'_>) -> Row {
        let if_timed = |time: Length| (self.timed > 0).then_some(time.seen);
        let whole = self.known + self.unknown;
        // A stretch with no time, other than the one before the first change, is as good as a gap.
        let mut bounds = Doubts::partial_if(span.has_gaps() || self.has_lost_stretch);
        bounds.add_times([sums.own, sums.total], whole, Reason::Timing);

        let [own_before, total_before] = sums.before_seen;
        let lead = Length::up_to(self.lead.most);
        let [own_unseen, total_unseen] = self.lanes.as_ref().map(Lanes::unseen).unwrap_or_default();
        let mut own = sums.own + own_before + lead + own_unseen;
        if tag == 0 {
            own =
                own.less(own_unseen).less(self.sums.iter().map(|other| other.before_seen[0]).sum());
        }
        let total = sums.total + total_before + lead + total_unseen;
        bounds.add_times([own, total], whole, Reason::Unplaced);
        let [unknown, adrift] = [self.unknown.most, self.adrift.most].map(Length::up_to);
        // After a gap, nothing shows again that a thread is in no tag.
        let is_unproven = self.lanes.is_some() && self.is_adrift;
        let hidden = Length::up_to(if is_unproven { self.known.most } else { 0 });
        let own = match tag {
            0 => own.less(Length::up_to(self.doubted_lead) + hidden),
            _ => own + hidden,
        };
        let total = total + hidden;
        bounds.add_times([own + unknown, total + unknown + adrift], whole, Reason::Gap);

        if self.overlong.is_some() && self.nesting.depth_of(tag.into()).is_some() {
            bounds.add("total", Interval::at_least(total.least as f64), Reason::Unfinished);
        }
        if self.overlong.is_some() && self.nesting.current() == Some(tag.into()) {
            bounds.add("self", Interval::at_least(own.least as f64), Reason::Unfinished);
        }
        let share = share(if_timed(sums.own), Some(whole.seen));
        let name = labels.tag_names.name(tag);
        let mut row = Row {
            tag,
            name,
            count: sums.count,
            own: if_timed(sums.own),
            total: if_timed(sums.total),
            share,
            bounds,
            ..Row::default()
        };
        row.bounds.add_drift(span.end.unsure);
        let open: Vec<_> =
            self.open_runs().chain(self.untimed_exit).filter(|run| run.tag == tag).collect();
        let end =
            span.cycles().map_or(self.last, |_| Moment { local: Some(span.end), cyccnt: None });
        self.runs.fill_in(&mut row, &open, end);
        row
    }

    /// Those that were entered in the window, in all threads.
    pub(super) fn open_runs(&self) -> impl Iterator<Item = Begun> {
        let lanes = self.lanes.iter().flat_map(Lanes::parked).chain([&self.nesting]);
        lanes.flat_map(|tags| &tags.open).filter_map(|(_, (_, run))| *run)
    }

    /// Hands the open runs out with no end.
    pub(super) fn give_up_runs(&mut self) {
        let open: Vec<_> = self.open_runs().collect();
        open.into_iter().for_each(|run| self.runs.end(run, None));
    }

    /// Whether a later change may yet show that the stream began inside a tag.
    pub(super) fn may_be_in_unseen_tag(&self) -> bool {
        self.changes > 0 && !self.is_anchored && !self.is_adrift
    }

    /// Takes a byte from the tag port.
    pub(super) fn change(&mut self, byte: u8, now: Moment) {
        let (tag, entered) = split_tag(byte);
        let is_first = self.changes == 0;
        if self.lanes.is_some() {
            self.close_stretch(now);
        } else if is_first && now.cyccnt.is_some() {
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
        let is_counted = self.window.is_none_or(|window| window.contains(at));
        if is_counted {
            sums.seen |= entered || self.lanes.is_none();
            sums.count += u64::from(entered);
        }
        let change = match self.lanes {
            Some(_) => self.nesting.on_tag_in_thread(byte),
            None => self.nesting.on_tag(byte),
        };
        match &mut self.lanes {
            _ if entered => {}
            Some(lanes) if self.nesting.open.is_empty() => lanes.leave_unseen(),
            Some(_) => {}
            None => self.resume(tag, change.begin.is_some()),
        }
        self.too_deep += u64::from(change.too_deep);
        let (kept, ended) = self.nesting.open.split_at(change.keep);
        let mut ended = ended.iter().rev().filter_map(|(_, (_, run))| *run);
        ended.clone().for_each(|run| self.runs.end(run, (!change.too_deep).then_some(now)));
        self.untimed_exit = ended.next().filter(|_| now.local.is_none() && now.cyccnt.is_none());
        let thread = self.lanes.as_ref().and_then(Lanes::thread).map(|thread| thread.address);
        let run = (entered && is_counted).then(|| self.runs.begin(tag, now, thread));
        let around = kept.last().map_or(1, |(_, (open, _))| *open);
        self.nesting.apply(change, (around | 1 << tag, run));
    }

    /// Another thread runs, with the tags that it had open.
    pub(super) fn switch(&mut self, to: Option<Thread>, time: Option<Time>) {
        match to {
            Some(_) => self.close_stretch(Moment { local: time, cyccnt: None }),
            None => self.gap(),
        }
        self.lanes.iter_mut().for_each(|lanes| lanes.switch(to, &mut self.nesting));
    }

    /// Goes back to `tag`. If that `is_new`, all so far has been inside it.
    fn resume(&mut self, tag: u8, is_new: bool) {
        if is_new && !self.is_anchored && !self.is_adrift {
            let before = [self.sums[0].own.most, self.known.most].map(Length::up_to);
            self.sums[usize::from(tag)].before_seen = before;
        }
        self.is_anchored |= tag == 0;
        self.is_adrift &= tag != 0;
    }

    /// Changes may be missing here. The next byte says what is current, but not what is around it.
    pub(super) fn gap(&mut self) {
        if !self.is_anchored && !self.is_adrift {
            self.doubted_lead = self.sums[0].own.most;
        }
        self.sure = false;
        self.is_adrift = true;
        self.give_up_runs();
        self.runs.gap();
        self.lanes.iter_mut().for_each(Lanes::gap);
        self.nesting.open.clear();
    }

    /// The last gap was junk at the start, before which no thread's tags were known either.
    pub(super) fn excuse_junk(&mut self) {
        self.is_adrift &= self.lanes.is_none() || self.timed > 0;
    }

    /// A gap at which CYCCNT has started again.
    pub(super) fn restart(&mut self) {
        self.gap();
        self.last.cyccnt = None;
    }

    /// Gives the time after the last change to its tag, if local timestamps go on until `end`.
    pub(super) fn finish(&mut self, end: Time) {
        let Some(last) =
            self.last.local.filter(|last| self.changes > 0 && last.cycles < end.cycles)
        else {
            return;
        };
        let cycles = end.cycles - last.cycles;
        self.overlong = Some(cycles).filter(|&cycles| self.sure && cycles > self.longest_stretch);
        self.close_stretch(Moment { local: Some(end), cyccnt: None });
    }

    /// Gives the time from the last change up to `now` to whatever was open.
    fn close_stretch(&mut self, now: Moment) {
        // A capture may end between a change and its timestamp, so only a later time shows a loss.
        let is_timed = now.local.is_some() || now.cyccnt.is_some();
        match self.part_in_window(now) {
            Some((Length { seen: 0, .. }, _)) if self.window.is_some() => {}
            Some((time, delayed)) if self.sure => self.credit(time, delayed),
            lost => {
                let time = lost.map(|(time, _)| time).unwrap_or_default();
                self.unknown += time;
                self.untimed += 1;
                if self.changes == 0 {
                    self.lead += time;
                } else {
                    self.has_lost_stretch |= is_timed || !self.sure;
                }
            }
        }
        self.sure = is_timed;
        if self.sure {
            // A window needs a place in local time for every change, if only a rough one.
            let rough = self.window.and(self.last.local);
            self.last = Moment { local: now.local.or(rough), ..now };
        }
    }

    /// As [`Moment::until`]. Only local time says where a window's edge cuts a stretch.
    fn part_in_window(&self, now: Moment) -> Option<(Length, bool)> {
        let whole = self.last.until(now);
        let (Some(window), Some(start)) = (self.window, self.last.local) else { return whole };
        let end = now.local.unwrap_or(start);
        if window.contains(start.cycles) && end.cycles <= window.to {
            return whole;
        }
        let outside = start.until(end).seen - window.overlap(start.cycles, end.cycles);
        Some((start.until(end).less(Length::exact(outside)), false))
    }

    fn credit(&mut self, time: Length, delayed: bool) {
        self.known += time;
        if self.is_adrift {
            self.adrift += time;
        }
        self.longest_stretch = self.longest_stretch.max(time.seen);
        self.timed += 1;
        self.delayed += u64::from(delayed);
        let (current, mut open) =
            self.nesting.open.last().map_or((0, 1), |(tag, (open, _))| (*tag, *open));
        self.lanes.iter_mut().for_each(|lanes| lanes.spend(time, !self.nesting.open.is_empty()));
        let sums = &mut self.sums[usize::from(current)];
        sums.seen = true;
        sums.own += time;
        while let Some(sums) = self.sums.get_mut(open.trailing_zeros() as usize) {
            sums.total += time;
            open &= open - 1;
        }
    }
}
