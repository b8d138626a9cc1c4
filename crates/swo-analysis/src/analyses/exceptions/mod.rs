//! How often each exception runs, and for how long.

mod distribution;
pub(crate) mod entries;
mod overdue;
mod report;
mod runs;
mod sums;

use swo::{Action, ExceptionNumber, Packet};

pub use self::distribution::{Bin, Distribution};
use self::entries::{EXCEPTIONS, Entries, Entry};

use self::overdue::Samples;
pub(crate) use self::report::is_fault;
pub use self::report::{PER_SECOND, Report, Row};
pub use self::runs::{RunRecord, Runs};
use self::sums::{End, HandlerSums, overhang};
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, number_twins};
use crate::report::{About, Unsaved, too_deep, unfinished};
use crate::stream::{Analysis, Event, Gap, News, Outside, Span, Time, Window};

/// Within this many entries, a return names the handler that a stream began in, if there is one.
const ENTRIES_TO_ANCHOR: u64 = 16;

/// Counts exceptions, and sums up their runs: from enter to exit, with no gap between.
#[derive(Debug)]
pub struct Exceptions {
    /// By exception number.
    handlers: Vec<Handler>,
    entries: Entries,
    samples: Samples,
    too_deep: u64,
    /// Goes up when the open runs are given up, which spares a pass over all handlers.
    open_since: u64,
    /// When counting began, and the time at which it ends.
    start: Time,
    edge: u64,
    /// The last timestamp in the window.
    now: Time,
    /// The first timestamp after the last gap in the window, once it has come.
    sound_since: Option<Time>,
    /// All entries, even those outside the window.
    entered: u64,
    /// The core has not been seen in thread mode since the last gap before the window.
    is_blind: bool,
    has_gap_before: bool,
    /// A return to thread mode has shown that nothing is left of the runs that the stream began in.
    is_anchored: bool,
    is_past_window: bool,
}

#[derive(Clone, Debug, Default)]
struct Handler {
    sums: HandlerSums,
    /// The run that is going on, unless `open_since` shows that it has been given up.
    open: Option<OpenRun>,
    open_since: u64,
    /// The last entry before the end of the window.
    last_entry: Option<Time>,
    /// The time that may have gone to a run that began before counting did.
    carried_in: u64,
    /// An exit has come without its entry.
    has_lost_entry: bool,
}

#[derive(Clone, Copy, Debug)]
enum OpenRun {
    Counted(Entry),
    /// It began before counting did.
    CarriedIn,
    /// It began after the window.
    Later,
}

impl Default for Exceptions {
    fn default() -> Self {
        Self::new()
    }
}

impl Exceptions {
    /// No exception seen yet.
    pub fn new() -> Self {
        Self {
            handlers: vec![Handler::default(); EXCEPTIONS],
            entries: Entries::default(),
            samples: Samples::default(),
            too_deep: 0,
            open_since: 0,
            start: Time::at(0),
            edge: u64::MAX,
            now: Time::at(0),
            sound_since: Some(Time::at(0)),
            entered: 0,
            is_blind: false,
            has_gap_before: false,
            is_anchored: false,
            is_past_window: false,
        }
    }

    /// The table so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        let labels = &span.labels(labels);
        let (mut rows, mut unlisted, mut caveats) = (Vec::new(), Vec::new(), Vec::new());
        for (number, handler) in (0..).map(ExceptionNumber).zip(&self.handlers) {
            let sums = &handler.sums;
            let end = self.end_of(number, handler, span);
            if sums.count > 0 {
                let row = sums.row(number, end, span, labels);
                let overlong = end.run.filter(|&run| !end.has_left && sums.is_outlasted_by(run));
                let overlong = overlong.map(|run| unfinished(&row.name, run.total, span));
                caveats.push(overlong.or_else(|| row.silence(span.settings.clock)));
                rows.push(row);
            } else if end.carried_in > 0 {
                unlisted.push(sums.row(number, end, span, labels));
            }
        }
        number_twins(rows.iter_mut().map(|row| &mut row.name));
        let nothing = End { is_partial: self.is_partial(span), ..End::default() };
        let blank = HandlerSums::default().row(ExceptionNumber::THREAD, nothing, span, labels);
        let runs = rows.iter().map(|row| row.count).sum();
        caveats.extend([self.lack(span, runs), too_deep(self.too_deep)]);
        Report {
            about: About::of(("this table", runs), span, labels, caveats),
            cycles: span.cycles(),
            untimed: rows.iter().map(|row| row.count - row.timed).sum(),
            delayed: rows.iter().map(|row| row.delayed).sum(),
            short_timestamps: span.short_timestamps,
            too_deep: self.too_deep,
            rows,
            unlisted: Unsaved(unlisted),
            blank: Unsaved((self.entered > 0).then_some(blank)),
        }
    }

    fn is_partial(&self, span: &Span) -> bool {
        span.has_gaps() || self.is_blind
    }

    fn end_of(&self, number: ExceptionNumber, handler: &Handler, span: &Span) -> End {
        let counted = Window { from: self.start.cycles, to: self.edge };
        let open = span.ending.open.iter().find(|(open, _)| *open == number);
        let run = open
            .and_then(|(_, run)| *run)
            .filter(|run| counted.contains(run.start) && handler.sums.count > 0);
        let untimed = |action| {
            span.ending.untimed.iter().filter(|&&it| it == (number, action)).count() as u64
        };
        let is_carried_on = matches!(self.open_run(handler), Some(OpenRun::CarriedIn));
        let quiet_since = handler
            .last_entry
            .zip(self.sound_since)
            .map(|(entry, sound)| std::cmp::max_by_key(sound, entry, |it| it.cycles));
        End {
            run,
            has_left: untimed(Action::Exit) > 0,
            untimed_entries: if counted.contains(span.end.cycles) {
                untimed(Action::Enter)
            } else {
                0
            },
            silence: quiet_since.map(|since| since.until(span.last_moment())),
            carried_in: if is_carried_on {
                span.length().most
            } else {
                handler.carried_in.min(span.length().most)
            },
            is_partial: self.is_partial(span) || handler.has_lost_entry,
        }
    }

    fn lack(&self, span: &Span, runs: u64) -> Option<Caveat> {
        Some(match (runs, span.settings.window) {
            (0, Some(_)) => Caveat::new(Code::Empty, "no exception was entered in the window"),
            (0, None) => {
                Caveat::not_traced("exc", "no exception was entered; enable EXCTRCENA in DWT_CTRL")
            }
            _ if span.cycles().is_some() => return None,
            _ => Caveat::no_timestamps("exceptions are counted but not timed;"),
        })
    }

    /// A run is counted whole if it is entered while `is_counted`, and otherwise not at all.
    #[inline(always)]
    fn take(&mut self, event: &Event, is_counted: bool) {
        let Packet::Exception { number, action } = event.packet else {
            if let (Packet::PcSample(sample), Some(time)) = (event.packet, event.time) {
                self.samples.add(time.cycles, sample);
            }
            return;
        };
        let entry = self.entries.add(number, action, event);
        let Some(handler) = self.handlers.get_mut(usize::from(number.0)) else { return };
        let Some(transition) = event.transition else { return self.give_up_open_runs() };
        self.too_deep += u64::from(transition.too_deep);
        let is_open = handler.open.is_some() && handler.open_since == self.open_since;
        // In thread mode no run is open, even one whose exit was not seen.
        self.open_since += u64::from(transition.depth == 0);

        if let Some(entry) = entry {
            self.entered += 1;
            handler.open_since = self.open_since;
            let last = handler.last_entry;
            if !self.is_past_window {
                handler.last_entry = event.time;
            }
            if is_counted {
                handler.sums.add_entry(entry, last.zip(event.time), &self.samples);
                handler.sums.has_lost_period |= self.has_gap_before && entry.period.is_none();
            }
            handler.open = Some(if is_counted {
                OpenRun::Counted(entry)
            } else if self.is_past_window {
                OpenRun::Later
            } else {
                OpenRun::CarriedIn
            });
        } else if number == ExceptionNumber::THREAD {
            self.is_anchored = true;
        } else if action == Action::Exit {
            match (handler.open.take(), transition.finished) {
                (Some(OpenRun::Counted(entry)), Some(run)) => {
                    handler.sums.add_run(entry, run);
                    if !is_counted {
                        handler.sums.overhang += overhang(run, self.edge);
                    }
                }
                (Some(OpenRun::Counted(_)), None) => {}
                _ if is_counted => {
                    handler.end_unseen_run(self.start, event.time.unwrap_or(self.now))
                }
                (None, _) if self.is_past_window && !self.is_anchored => {
                    handler.carried_in = u64::MAX
                }
                _ => {}
            }
        } else if !is_open && (!self.is_past_window || !self.is_anchored) {
            (handler.open, handler.open_since) = (Some(OpenRun::CarriedIn), self.open_since);
            if self.is_past_window {
                handler.carried_in = u64::MAX;
            }
        }
    }

    fn give_up_open_runs(&mut self) {
        self.open_since += 1;
    }

    fn open_run(&self, handler: &Handler) -> Option<OpenRun> {
        handler.open.filter(|_| handler.open_since == self.open_since)
    }

    /// What has been running since before the window has filled it.
    fn close_window(&mut self) {
        self.is_past_window = true;
        for handler in self.handlers.iter_mut().filter(|it| it.open_since == self.open_since) {
            if matches!(handler.open, Some(OpenRun::CarriedIn)) {
                handler.carried_in = u64::MAX;
            }
        }
    }
}

impl Handler {
    /// Takes the exit of a run whose entry was not counted. Only the first can have begun before
    /// `start`.
    #[cold]
    fn end_unseen_run(&mut self, start: Time, exit: Time) {
        self.has_lost_entry |= self.sums.count > 0 || self.carried_in > 0;
        self.carried_in = start.until(exit).most;
    }
}

impl Analysis for Exceptions {
    fn join_stream(&mut self, before: &Span) {
        self.start = before.end;
        self.edge = before.settings.window.map_or(u64::MAX, |window| window.to);
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Exception { .. } | Packet::PcSample(_))
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        self.take(&event, true);
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        if let News::ClockMoved(now) = news {
            self.now = now;
            self.sound_since.get_or_insert(now);
        }
    }

    fn gap(&mut self, _: Gap) {
        self.sound_since = None;
        self.give_up_open_runs();
    }

    #[inline(always)]
    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => {
                let is_return = matches!(
                    event.packet,
                    Packet::Exception { number: ExceptionNumber::THREAD, .. }
                );
                self.is_blind &= self.is_past_window || event.suspect || !is_return;
                self.take(&event, false);
            }
            Outside::Gap(gap) => {
                // Junk before the first timestamp has cost no time.
                let is_before = gap.cycles > 0 && !self.is_past_window;
                self.is_blind |= is_before;
                self.has_gap_before |= is_before;
                self.give_up_open_runs();
            }
            Outside::WindowOpens(time) => self.start = time,
            Outside::WindowCloses(_) => self.close_window(),
            Outside::Switch(_) => {}
        }
    }

    fn awaits_more(&self) -> bool {
        let is_counted = |handler| matches!(self.open_run(handler), Some(OpenRun::Counted(_)));
        self.handlers.iter().any(is_counted)
            || !self.is_anchored && (1..ENTRIES_TO_ANCHOR).contains(&self.entered)
    }
}
