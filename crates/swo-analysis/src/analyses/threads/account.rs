//! Gives each cycle to a thread, to the handlers, or to the unknown.

use std::cmp::Reverse;

use swo::{Action, ExceptionNumber, Item, Packet};

use super::report::{Report, Row};
use crate::firmware::{Labels, Source};
use crate::ground::share;
use crate::report::{About, Doubts};
use crate::stream::context::orbcode::is_switch_mark;
use crate::stream::{Analysis, Event, Gap, News, Outside, PEND_SV, Span, Switch, Thread, Time};

/// After this many packets about PendSV, a pointer that never changed in it stands out.
const PEND_SV_EVIDENCE: u64 = 16;

/// Sums up the time of each thread. It needs [`Settings::threads`](crate::Settings::threads).
#[derive(Clone, Debug, Default)]
pub struct Threads {
    /// By the threads' indexes.
    sums: Vec<ThreadSums>,
    handlers: u64,
    idle: u64,
    /// What has been running since `counted_until`.
    thread: Option<Thread>,
    exception: Option<ExceptionNumber>,
    counted_until: u64,
    /// Something changed at a time that is not known, so nothing counts until the next known time.
    is_untimed: bool,
    /// When the running thread was switched in, if that was seen in the window.
    switched_at: Option<u64>,
    /// The last thread that was known.
    last_thread: Option<Thread>,
    is_outside: bool,
    evidence: Evidence,
}

#[derive(Clone, Copy, Debug, Default)]
struct ThreadSums {
    /// `None` for a thread that has not run here.
    thread: Option<Thread>,
    switches: u64,
    own: u64,
    total: u64,
    longest: Option<Stretch>,
    longest_wait: Option<Stretch>,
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
    has_hooks: bool,
    pend_sv_packets: u64,
    has_switch_in_pend_sv: bool,
}

impl Threads {
    /// No thread seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The table so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        let labels = &labels.with(&span.learned);
        let mut all = self.clone();
        all.count_until(span.end);
        all.end_stretch(span.end);
        let cycles = span.cycles();
        let if_timed = |time: u64| cycles.map(|_| time);
        let mut rows: Vec<Row> = all.sums.iter().filter_map(|s| s.row(cycles, labels)).collect();
        rows.sort_by_key(|row| (Reverse((row.own, row.switches)), row.address));
        let switches = all.sums.iter().map(|sums| sums.switches).sum();
        let known = all.handlers + all.sums.iter().map(|sums| sums.own).sum::<u64>();
        let Evidence { has_exceptions, has_hooks, pend_sv_packets, .. } = all.evidence;
        let mut report = Report {
            about: About::default(),
            cycles,
            handlers: if_timed(all.handlers),
            idle: if_timed(all.idle),
            unknown: cycles.map(|cycles| cycles.saturating_sub(known)),
            has_exceptions,
            has_hooks,
            changes_before_pend_sv: matches!(span.settings.threads, Some(Source::Pointer(_)))
                && rows.len() > 1
                && pend_sv_packets >= PEND_SV_EVIDENCE
                && !all.evidence.has_switch_in_pend_sv,
            rows,
        };
        report.about = match span.thread_doubt {
            // Advice on how to time threads misleads where there may be none.
            Some(_) => About { reliable: false, ..About::new(span, labels, []) },
            None => About::of(("this table", switches), span, labels, report.caveats(span, labels)),
        };
        let doubts = Doubts::partial_if(report.is_partial());
        report.rows.iter_mut().for_each(|row| row.bounds = doubts.clone());
        report
    }

    /// Gives the cycles up to `now` to what has been running.
    #[inline(always)]
    fn count_until(&mut self, now: u64) {
        let cycles = now.saturating_sub(self.counted_until);
        self.counted_until = now;
        let was_untimed = std::mem::take(&mut self.is_untimed);
        let Some(exception) = self.exception.filter(|_| !was_untimed && !self.is_outside) else {
            return;
        };
        let in_handler = if exception == ExceptionNumber::THREAD { 0 } else { cycles };
        self.handlers += in_handler;
        if let Some(thread) = self.thread {
            let sums = &mut self.sums[thread.index()];
            sums.thread = Some(thread);
            sums.total += cycles;
            sums.own += cycles - in_handler;
            if thread.address == 0 && exception == PEND_SV {
                self.idle += cycles;
            }
        }
    }

    #[inline(always)]
    fn change_at(&mut self, time: Option<Time>) {
        match time {
            Some(time) => self.count_until(time.cycles),
            None => self.is_untimed = true,
        }
    }

    fn end_stretch(&mut self, end: u64) {
        if let Some((thread, start)) = self.thread.zip(self.switched_at.take()) {
            let sums = thread.entry(&mut self.sums);
            sums.longest = sums.longest.max(Some(Stretch::between(start, end)));
        }
    }

    fn run(&mut self, thread: Option<Thread>) {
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
        self.switched_at = stretches.map(|stretch| stretch.start.0).min();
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
        // With no time, the stretch is known to have lasted as far as it has been counted.
        self.end_stretch(self.counted_until);
        match switch.to {
            Some(thread) if switch.undoes_earlier => self.undo_switches(thread),
            Some(thread) if !self.is_outside => self.count_switch(thread, switch),
            _ => {}
        }
        self.evidence.has_switch_in_pend_sv |= self.exception == Some(PEND_SV);
        self.run(switch.to);
    }

    fn count_switch(&mut self, thread: Thread, switch: Switch) {
        let now = switch.time.map(|time| time.cycles);
        self.switched_at = now;
        let sums = thread.entry(&mut self.sums);
        sums.thread = Some(thread);
        sums.switches += u64::from(self.last_thread != Some(thread));
        let wait = now.zip(switch.waited).map(|(now, waited)| (now.saturating_sub(waited), now));
        let wait = wait.map(|(start, end)| Stretch::between(start, end));
        sums.longest_wait = sums.longest_wait.max(wait);
    }
}

impl ThreadSums {
    fn row(&self, cycles: Option<u64>, labels: &Labels<'_>) -> Option<Row> {
        let address = self.thread?.address;
        let own = cycles.map(|_| self.own);
        Some(Row {
            address: Some(address),
            name: labels.thread(address),
            switches: Some(self.switches),
            own,
            total: cycles.map(|_| self.total),
            share: share(own, cycles),
            max: self.longest.map(|stretch| stretch.length),
            max_at: self.longest.map(|stretch| stretch.start.0),
            latency_max: self.longest_wait.map(|wait| wait.length),
            latency_max_at: self.longest_wait.map(|wait| wait.start.0),
            ..Row::default()
        })
    }
}

impl Analysis for Threads {
    fn join_stream(&mut self, before: &Span) {
        self.is_outside = before.settings.window.is_some_and(|w| !w.contains(before.end));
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
    }

    fn gap(&mut self, gap: Gap) {
        self.count_until(gap.cycles);
        self.exception = gap.exception;
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.event(event),
            Outside::Switch(switch) => self.switch(switch),
            Outside::Gap(gap) => self.gap(gap),
            Outside::WindowOpens(cycles) | Outside::WindowCloses(cycles) => {
                self.count_until(cycles);
                self.is_outside = matches!(news, Outside::WindowCloses(_));
            }
        }
    }

    fn awaits_more(&self) -> bool {
        self.switched_at.is_some()
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Switch(switch) => self.switch(switch),
            News::Literal(Item { packet: Packet::Instrumentation { port, value, .. }, .. }) => {
                self.evidence.has_hooks |= is_switch_mark(port, value);
            }
            _ => {}
        }
    }
}
