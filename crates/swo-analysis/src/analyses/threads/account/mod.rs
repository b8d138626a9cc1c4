//! Gives each cycle to a thread, to the handlers, or to the unknown.

mod summary;

use std::cmp::Reverse;

use swo::{Action, ExceptionNumber, Packet};

use super::runs::RunRecord;
use super::waits::Waits;
use crate::firmware::Labels;
use crate::ground::Length;
use crate::report::Reason;
use crate::stream::{
    Analysis, Cause, Event, Gap, Needs, News, Outside, PEND_SV, Span, Switch, Thread, Time,
};

/// Sums up the time of each thread, if the [settings](crate::Settings::threads) or the stream show
/// any.
#[derive(Clone, Debug, Default)]
pub struct Threads {
    /// By the threads' indexes.
    sums: Vec<ThreadSums>,
    /// The time in handlers, but for that in which PendSV idles.
    busy: Length,
    idle: Length,
    /// The time in which no thread or no handler is known, and what of it came before any gap.
    unplaced: Length,
    unplaced_before_gap: Option<Length>,
    /// What has been running since `counted_until`.
    thread: Option<Thread>,
    exception: Option<ExceptionNumber>,
    counted_until: Time,
    /// The last timestamp.
    now: Time,
    /// Something changed at a time that is not known, so nothing counts until the next known time.
    is_untimed: bool,
    /// Switches that had no timestamp, and the time that the clock showed at the last of them.
    untimed_switches: (u64, u64),
    /// When the running thread was switched in, if that was seen in the window.
    switched_at: Option<Time>,
    /// When PendSV first ran since then, with the thread's own and total time so far.
    first_pend_sv: Option<(Time, [Length; 2])>,
    /// The last thread that was known.
    last_thread: Option<Thread>,
    is_outside: bool,
    /// The window began between a gap and the next switch.
    opens_blind: bool,
    evidence: Evidence,
    /// The thread that most likely runs while none is known.
    held: Option<Thread>,
    /// The overflows that have spared a switch and its time.
    harmless_overflows: u64,
    is_switch_timed: bool,
    waits: Waits,
    /// Only if the runs are to be drained: those that have ended, and the one that goes on.
    runs: Option<Vec<RunRecord>>,
    run: RunRecord,
}

#[derive(Clone, Copy, Debug, Default)]
struct ThreadSums {
    /// `None` for a thread that has not run here.
    thread: Option<Thread>,
    switches: u64,
    own: Length,
    total: Length,
    longest: Option<Stretch>,
    max: Length,
    /// Why a stretch may have been longer than it was seen to be.
    cut_by: Option<Reason>,
    /// What of its time it was only held to run.
    held: u64,
}

/// The longer of two is the greater, and else the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Stretch {
    length: u64,
    start: Reverse<u64>,
}

impl Stretch {
    fn between(start: u64, end: u64) -> Self {
        Self { length: end.saturating_sub(start), start: Reverse(start) }
    }
}

/// What the stream shows of how it should be read.
#[derive(Clone, Copy, Debug, Default)]
struct Evidence {
    has_exceptions: bool,
    pend_sv_packets: u64,
    has_switch_in_pend_sv: bool,
}

impl Threads {
    /// No thread seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Also keeps each run, until that is [drained](Threads::drain).
    #[must_use]
    pub fn with_runs(self) -> Self {
        Self { runs: Some(Vec::new()), ..self }
    }

    /// Takes the runs that have ended, or have been given up.
    pub fn drain<'a>(&'a mut self, labels: &'a Labels<'_>) -> impl Iterator<Item = RunRecord> + 'a {
        let runs = self.runs.iter_mut().flat_map(|runs| runs.drain(..));
        runs.map(|run| RunRecord { name: labels.thread(run.address), ..run })
    }

    /// Gives the cycles up to `now` to what has been running.
    #[inline(always)]
    fn count_until(&mut self, now: Time) {
        let time = std::mem::replace(&mut self.counted_until, now).until(now);
        let was_untimed = std::mem::take(&mut self.is_untimed);
        if self.is_outside {
            return;
        }
        if let Some(thread) = self.held {
            return self.count_held(thread, time);
        }
        let Some(exception) = self.exception.filter(|_| !was_untimed) else {
            return self.unplaced += time;
        };
        let Some(thread) = self.thread else {
            // The time in a handler is known to be that, but it is missing from some thread's
            // total.
            self.unplaced += time;
            if exception != ExceptionNumber::THREAD {
                self.busy += time;
            }
            return;
        };
        let sums = &mut self.sums[thread.index()];
        sums.thread = Some(thread);
        sums.total += time;
        match exception {
            ExceptionNumber::THREAD => sums.own += time,
            PEND_SV if thread.address == 0 => self.idle += time,
            _ => self.busy += time,
        }
    }

    /// What the overflow has cost is most likely the exit from the handler that made the switch.
    #[cold]
    fn count_held(&mut self, thread: Thread, time: Length) {
        self.unplaced += time;
        let sums = thread.entry(&mut self.sums);
        sums.thread = Some(thread);
        sums.held = sums.held.saturating_add(time.most);
        sums.total += time;
        match self.exception {
            Some(ExceptionNumber::THREAD) | None => sums.own += time,
            Some(_) => self.busy += time,
        }
    }

    #[inline(always)]
    fn change_at(&mut self, time: Option<Time>) {
        match time {
            Some(time) => self.count_until(time),
            None => self.lose_time(),
        }
    }

    /// Something has changed at some time after the last timestamp.
    #[cold]
    fn lose_time(&mut self) {
        if self.now.cycles > self.counted_until.cycles {
            self.count_until(self.now);
        }
        self.is_untimed = true;
    }

    /// Ends the running thread's stretch. If that was `cut_by` something, it may have gone on.
    fn end_stretch(&mut self, end: Time, cut_by: Option<Reason>) {
        let Some((thread, start)) = self.thread.zip(self.switched_at.take()) else { return };
        let sums = thread.entry(&mut self.sums);
        let stretch = Some(Stretch::between(start.cycles, end.cycles));
        // Every capture ends in some stretch, which matters only once that is the longest.
        let matters = cut_by != Some(Reason::Unfinished) || stretch > sums.longest;
        sums.cut_by = cut_by.filter(|_| matters).or(sums.cut_by);
        sums.longest = sums.longest.max(stretch);
        sums.max = sums.max.max(start.until(end));
        if let Some(runs) = &mut self.runs {
            let total = (cut_by.is_none() && !self.is_untimed).then(|| start.until(end).seen);
            runs.push(RunRecord { total, ..std::mem::take(&mut self.run) });
        }
    }

    /// Takes back what the running thread was given since PendSV may first have switched unseen.
    fn take_back_since_pend_sv(&mut self) {
        let Some((thread, (time, [own, total]))) = self.thread.zip(self.first_pend_sv) else {
            return;
        };
        let sums = thread.entry(&mut self.sums);
        self.unplaced += Length::exact(sums.total.most.saturating_sub(total.most));
        (sums.own, sums.total) = (own, total);
        self.end_stretch(time, Some(Reason::Gap));
    }

    fn run(&mut self, thread: Option<Thread>) {
        self.first_pend_sv = None;
        self.thread = thread;
        self.last_thread = thread.or(self.last_thread);
        if let Some(thread) = thread {
            thread.entry(&mut self.sums);
        }
    }

    /// Gives all threads' time so far to `thread`.
    fn undo_switches(&mut self, thread: Thread) {
        let earlier = std::mem::take(&mut self.sums);
        let own = earlier.iter().map(|sums| sums.own).sum();
        let stretches = earlier.iter().filter_map(|sums| sums.longest);
        self.switched_at = stretches.map(|stretch| stretch.start.0).min().map(Time::at);
        *thread.entry(&mut self.sums) = ThreadSums {
            thread: self.switched_at.map(|_| thread),
            switches: self.switched_at.is_some().into(),
            own,
            total: own,
            ..ThreadSums::default()
        };
    }

    fn switch(&mut self, switch: Switch) {
        self.change_at(switch.time);
        let is_untimed = switch.to.is_some() && switch.time.is_none();
        if is_untimed && (!self.is_outside || self.switched_at.is_some()) {
            self.untimed_switches = (self.untimed_switches.0 + 1, self.now.cycles);
        }
        self.run.blocked = switch.has_blocked;
        // With no time, the stretch is known to have lasted as far as it has been counted.
        self.end_stretch(self.counted_until, switch.to.is_none().then_some(Reason::Gap));
        let away = self.waits.switch(switch, !self.is_outside);
        let (address, time) =
            (switch.to.map_or(0, |it| it.address), switch.time.map(|it| it.cycles));
        self.run =
            RunRecord { address, time, away, latency: switch.waited, ..RunRecord::default() };
        self.held = switch.held;
        self.is_switch_timed =
            switch.time.is_some() || self.is_switch_timed && switch.held.is_some();
        self.harmless_overflows +=
            u64::from(switch.held.is_some() && self.is_switch_timed && !self.is_outside);
        match switch.to {
            Some(thread) if switch.undoes_earlier => self.undo_switches(thread),
            Some(thread) if !self.is_outside => self.count_switch(thread, switch),
            _ => {}
        }
        self.evidence.has_switch_in_pend_sv |= self.exception == Some(PEND_SV);
        self.run(switch.to);
    }

    fn count_switch(&mut self, thread: Thread, switch: Switch) {
        self.switched_at = switch.time;
        let sums = thread.entry(&mut self.sums);
        sums.thread = Some(thread);
        sums.switches += u64::from(self.last_thread != Some(thread) && !switch.is_found);
        if switch.is_found {
            sums.cut_by = Some(Reason::Unplaced);
        }
    }
}

impl Analysis for Threads {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME | Needs::THREADS
    }

    fn join_stream(&mut self, before: &Span) {
        self.is_outside = before.settings.window.is_some_and(|it| !it.contains(before.end.cycles));
        self.counted_until = before.end;
        self.exception = Some(ExceptionNumber::THREAD);
        self.run(before.thread);
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Exception { .. })
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        let Packet::Exception { number, action } = event.packet else { return };
        // An exit with no entry shows that the time before it was not what it seemed.
        self.is_untimed |= action == Action::Exit && self.exception != Some(number);
        self.change_at(event.time);
        self.exception = event.exception;
        self.evidence.has_exceptions = true;
        self.evidence.pend_sv_packets += u64::from(number == PEND_SV);
        if number == PEND_SV && action == Action::Enter && self.first_pend_sv.is_none() {
            let sums = self.thread.map(|thread| &self.sums[thread.index()]);
            self.first_pend_sv = sums.map(|sums| (self.counted_until, [sums.own, sums.total]));
        }
    }

    fn gap(&mut self, gap: Gap) {
        // A reset may have come at any time since the last change.
        if gap.cause == Cause::Reset {
            self.end_stretch(self.counted_until, Some(Reason::Gap));
        } else {
            self.count_until(gap.time());
        }
        // Junk before the first timestamp has cost no time.
        if gap.cycles > 0 {
            self.unplaced_before_gap.get_or_insert(self.unplaced);
        }
        if gap.cause == Cause::Reset {
            self.is_untimed = true;
            self.count_until(gap.time());
        } else if gap.cause == Cause::SetupChanged {
            self.take_back_since_pend_sv();
        }
        self.exception = gap.exception;
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.event(event),
            Outside::Switch(switch) => self.switch(switch),
            Outside::Gap(gap) => self.gap(gap),
            Outside::WindowOpens(time) | Outside::WindowCloses(time) => {
                self.count_until(time);
                self.is_outside = matches!(news, Outside::WindowCloses(_));
                if self.is_outside {
                    self.waits.close(time)
                } else {
                    self.waits.open(time)
                }
                self.opens_blind |=
                    !self.is_outside && self.thread.is_none() && self.unplaced_before_gap.is_some();
            }
        }
    }

    fn finish(&mut self, _: u64) {
        if let Some(runs) = self.runs.as_mut().filter(|_| self.switched_at.is_some()) {
            runs.push(std::mem::take(&mut self.run));
        }
    }

    fn awaits_more(&self) -> bool {
        self.switched_at.is_some()
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Switch(switch) => self.switch(switch),
            News::ClockMoved(now) => self.now = now,
            _ => {}
        }
    }
}
