//! How often each exception runs, and for how long.

mod distribution;
pub(crate) mod entries;
mod percentile;
mod report;
mod runs;

use swo::{Action, ExceptionNumber, Packet};

pub use self::distribution::{Bin, Distribution};
use self::entries::{EXCEPTIONS, Entries, Entry};
use self::percentile::Percentiles;
pub(crate) use self::report::is_fault;
pub use self::report::{PER_SECOND, Report, Row};
pub use self::runs::{RunRecord, Runs};
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, Remedy, Spread, share};
use crate::report::{About, Doubts, too_deep};
use crate::stream::{Analysis, Event, Gap, Outside, Run, Span};

/// Counts exceptions, and sums up their whole runs: from enter to exit, with no gap between.
#[derive(Debug)]
pub struct Exceptions {
    /// By exception number.
    sums: Vec<HandlerSums>,
    entries: Entries,
    too_deep: u64,
    /// Goes up when the open runs are given up, which spares a pass over all handlers.
    open_since: u64,
    /// The time at which the stream ended.
    end: u64,
}

#[derive(Clone, Debug, Default)]
struct HandlerSums {
    count: u64,
    timed: u64,
    delayed: u64,
    total: u64,
    own: u64,
    min: u64,
    max: u64,
    durations: Option<Percentiles>,
    periods: Spread,
    period_min: u64,
    first_at: Option<u64>,
    /// The entry of the run that is going on, if that run is counted here.
    open: Option<Entry>,
    open_since: u64,
    /// The entry of the longest run, and the one that ended the longest period.
    longest: Entry,
    latest: Entry,
}

impl Default for Exceptions {
    fn default() -> Self {
        Self::new()
    }
}

impl Exceptions {
    /// No exception seen yet.
    pub fn new() -> Self {
        let sums = vec![HandlerSums { period_min: u64::MAX, ..HandlerSums::default() }; EXCEPTIONS];
        Self { sums, entries: Entries::default(), too_deep: 0, open_since: 0, end: 0 }
    }

    /// The table so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        let entered = (0..).zip(&self.sums).filter(|(_, sums)| sums.count > 0);
        let rows = entered.map(|(number, sums)| Row {
            unfinished: self
                .open_run(sums)
                .and_then(|entry| entry.time)
                .map(|at| self.end.saturating_sub(at)),
            ..sums.row(ExceptionNumber(number), span, labels)
        });
        let mut rows: Vec<Row> = rows.collect();
        rows.iter_mut().for_each(|row| row.bound(span.has_gaps()));
        let runs = rows.iter().map(|row| row.count).sum();
        Report {
            about: About::of(("this table", runs), span, labels, self.caveats(span, runs)),
            cycles: span.cycles(),
            untimed: rows.iter().map(|row| row.count - row.timed).sum(),
            delayed: rows.iter().map(|row| row.delayed).sum(),
            short_timestamps: span.short_timestamps,
            too_deep: self.too_deep,
            rows,
        }
    }

    fn caveats(&self, span: &Span, runs: u64) -> Vec<Option<Caveat>> {
        if runs == 0 {
            return vec![Some(match span.settings.window {
                Some(_) => Caveat::new(Code::Empty, "no exception was entered in the window"),
                None => Caveat::not_traced(
                    "exc",
                    "no exception was entered; enable EXCTRCENA in DWT_CTRL",
                ),
            })];
        }
        let untimed = span
            .cycles()
            .is_none()
            .then(|| Caveat::no_timestamps("exceptions are counted but not timed;"));
        let short = span.short_timestamps.then(|| {
            let message = "this chip loses a cycle at each timestamp, so times are short and most \
                           of the jitter is not the chip's";
            let bias = span.settings.timestamp_bias.saturating_add(1);
            Caveat::new(Code::Timing, message).mended_by(Remedy::TimestampBias(bias))
        });
        vec![untimed, short, too_deep(self.too_deep)]
    }

    /// A run is counted whole if it is entered while `is_counted`, and otherwise not at all.
    #[inline(always)]
    fn take(&mut self, event: &Event, is_counted: bool) {
        let Packet::Exception { number, action } = event.packet else { return };
        let Some(sums) = self.sums.get_mut(usize::from(number.0)) else { return };
        let Some(transition) = event.transition else {
            self.entries.add(number, action, event);
            self.open_since += 1;
            return;
        };
        self.too_deep += u64::from(transition.too_deep);
        // In thread mode no run is open, even one whose exit was not seen.
        self.open_since += u64::from(transition.depth == 0);
        match self.entries.add(number, action, event) {
            Some(entry) if is_counted => {
                sums.add_entry(entry);
                sums.open_since = self.open_since;
            }
            Some(_) => sums.open = None,
            None if action == Action::Exit => {
                if let Some((entry, run)) = sums.open.take().zip(transition.finished) {
                    sums.add_run(entry, run);
                }
            }
            None => {}
        }
    }

    fn open_run(&self, sums: &HandlerSums) -> Option<Entry> {
        sums.open.filter(|_| sums.open_since == self.open_since)
    }
}

impl HandlerSums {
    #[inline(always)]
    fn add_entry(&mut self, entry: Entry) {
        if self.count == 0 {
            self.first_at = entry.time;
        }
        self.count += 1;
        self.open = Some(entry);
        if let Some(period) = entry.period {
            self.periods.add(period as i64 as f64);
            self.period_min = self.period_min.min(period);
            if entry.period > self.latest.period {
                self.latest = entry;
            }
        }
    }

    #[inline(always)]
    fn add_run(&mut self, entry: Entry, run: Run) {
        if self.timed == 0 {
            self.min = run.total;
            self.durations = Percentiles::new();
        }
        self.timed += 1;
        self.delayed += u64::from(run.delayed);
        self.total = self.total.saturating_add(run.total);
        self.own = self.own.saturating_add(run.own);
        self.min = self.min.min(run.total);
        if run.total > self.max || self.timed == 1 {
            self.max = run.total;
            self.longest = entry;
        }
        if let Some(durations) = &mut self.durations {
            durations.add(run.total);
        }
    }

    fn row(&self, number: ExceptionNumber, span: &Span, labels: &Labels<'_>) -> Row {
        let if_timed = |cycles| (self.timed > 0).then_some(cycles);
        Row {
            number: number.0,
            name: labels.exception(number),
            count: self.count,
            timed: self.timed,
            delayed: self.delayed,
            total: if_timed(self.total),
            own: if_timed(self.own),
            min: if_timed(self.min),
            mean: if_timed(self.total).map(|total| total as f64 / self.timed as f64),
            p99: self.durations.as_ref().map(|all| all.at(0.99).min(self.max)),
            max: if_timed(self.max),
            period: self.periods.mean(),
            jitter: self.periods.variance().map(f64::sqrt),
            share: share(if_timed(self.own), span.cycles()),
            first_at: self.first_at,
            max_at: self.longest.time,
            max_behind: self.longest.behind.map(|number| labels.exception(number)),
            period_min: self.latest.period.map(|_| self.period_min),
            period_max: self.latest.period,
            period_max_at: self.latest.time,
            period_max_behind: self.latest.behind.map(|number| labels.exception(number)),
            unfinished: None,
            bounds: Doubts::default(),
        }
    }
}

impl Analysis for Exceptions {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Exception { .. })
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        self.take(&event, true);
    }

    fn gap(&mut self, _: Gap) {
        self.open_since += 1;
    }

    #[inline(always)]
    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.take(&event, false),
            Outside::Gap(gap) => self.gap(gap),
            _ => {}
        }
    }

    fn awaits_more(&self) -> bool {
        self.sums.iter().any(|sums| self.open_run(sums).is_some())
    }

    fn finish(&mut self, cycles: u64) {
        self.end = cycles;
    }
}
