//! How often each exception runs, and for how long.

use hdrhistogram::Histogram;
use serde::Serialize;
use swo::{Action, ExceptionNumber, Packet};

use crate::nesting::Nesting;
use crate::symbols::Symbols;
use crate::{Analysis, Event, Gap, Time};

/// Two digits keep the percentile within 1 %, and 512 histograms within a few megabytes.
const PERCENTILE_DIGITS: u8 = 2;

/// Counts exceptions, and times their whole runs: from enter to exit, with no gap between.
#[derive(Debug)]
pub struct Exceptions {
    /// By exception number.
    tallies: Vec<Tally>,
    nesting: Nesting<Run>,
    /// Goes up at every gap. Times of different stretches cannot be compared.
    stretch: u64,
}

#[derive(Clone, Copy, Debug)]
struct Run {
    /// `None` if its entry was not seen or not timed.
    start: Option<Time>,
    stretch: u64,
    /// Cycles spent in the handlers that interrupted it.
    nested: u64,
}

#[derive(Clone, Debug, Default)]
struct Tally {
    count: u64,
    timed: u64,
    delayed: u64,
    total: u64,
    own: u64,
    min: u64,
    max: u64,
    durations: Option<Histogram<u64>>,
    /// The stretch and time of the last entry.
    last_entry: Option<(u64, u64)>,
    periods: Spread,
}

/// Mean and standard deviation. Sums are taken about the first value, which keeps them precise.
#[derive(Clone, Debug, Default)]
struct Spread {
    count: u64,
    first: f64,
    sum: f64,
    squares: f64,
}

impl Spread {
    fn add(&mut self, value: f64) {
        if self.count == 0 {
            self.first = value;
        }
        self.count += 1;
        self.sum += value - self.first;
        self.squares += (value - self.first) * (value - self.first);
    }

    fn mean(&self) -> Option<f64> {
        (self.count > 0).then(|| self.first + self.sum / self.count as f64)
    }

    fn deviation(&self) -> Option<f64> {
        let count = self.count as f64;
        (self.count > 1)
            .then(|| (self.squares / count - (self.sum / count).powi(2)).max(0.0).sqrt())
    }
}

/// One exception. Times are in cycles, and `None` if no run could be timed.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// The exception number.
    pub number: u16,
    /// Its handler's name if the vector table gives one, else its architectural name.
    pub name: String,
    /// Entries.
    pub count: u64,
    /// Runs that were timed.
    pub timed: u64,
    /// Timed runs that begin or end on a delayed timestamp.
    pub delayed: u64,
    /// Time from enter to exit.
    pub total: Option<u64>,
    /// The same, less the handlers that interrupted it.
    #[serde(rename = "self")]
    pub own: Option<u64>,
    /// The shortest run.
    pub min: Option<u64>,
    /// The mean run.
    pub mean: Option<f64>,
    /// The 99th percentile of runs, to within 1 %.
    pub p99: Option<u64>,
    /// The longest run.
    pub max: Option<u64>,
    /// The mean time from one entry to the next.
    pub period: Option<f64>,
    /// The standard deviation of that time.
    pub jitter: Option<f64>,
}

/// The handler's name from the vector table, or else the architectural name.
pub(crate) fn name(number: u16, symbols: Option<&Symbols>) -> String {
    let handler = symbols.and_then(|symbols| symbols.handler(number));
    handler.map_or_else(|| ExceptionNumber(number).to_string(), String::from)
}

impl Default for Exceptions {
    fn default() -> Self {
        Self::new()
    }
}

impl Exceptions {
    /// No exception seen yet.
    pub fn new() -> Self {
        Self { tallies: vec![Tally::default(); 512], nesting: Nesting::default(), stretch: 0 }
    }

    /// Every exception that was entered, by number.
    pub fn rows(&self, symbols: Option<&Symbols>) -> Vec<Row> {
        let entered = (0..).zip(&self.tallies).filter(|(_, tally)| tally.count > 0);
        entered.map(|(number, tally)| tally.row(number, name(number, symbols))).collect()
    }

    /// How often nesting went past 1,024 deep, so that the open runs were given up.
    pub fn too_deep(&self) -> u64 {
        self.nesting.too_deep
    }

    /// Ends the runs beyond `keep`. Only the one that `exited` is whole: others lost their exit.
    #[inline(always)]
    fn unwind(&mut self, keep: usize, exited: bool, time: Option<Time>) {
        while self.nesting.open.len() > keep
            && let Some((number, run)) = self.nesting.open.pop()
        {
            let start = run.start.filter(|_| run.stretch == self.stretch);
            let Some((start, end)) = start.zip(time) else { continue };
            let duration = end.cycles.saturating_sub(start.cycles);
            if exited && self.nesting.open.len() == keep {
                let own = duration.saturating_sub(run.nested);
                self.tallies[usize::from(number)].add_run(
                    duration,
                    own,
                    start.delayed || end.delayed,
                );
            }
            if let Some((_, outer)) = self.nesting.open.last_mut() {
                outer.nested = outer.nested.saturating_add(duration);
            }
        }
    }
}

impl Tally {
    #[inline(always)]
    fn add_entry(&mut self, stretch: u64, time: Option<Time>) {
        self.count += 1;
        let entry = time.map(|time| (stretch, time.cycles));
        if let (Some((last_stretch, last)), Some((_, now))) = (self.last_entry, entry)
            && last_stretch == stretch
        {
            self.periods.add(now.saturating_sub(last) as f64);
        }
        self.last_entry = entry;
    }

    #[inline(always)]
    fn add_run(&mut self, duration: u64, own: u64, delayed: bool) {
        if self.timed == 0 {
            (self.min, self.durations) = (duration, Histogram::new(PERCENTILE_DIGITS).ok());
        }
        self.timed += 1;
        self.delayed += u64::from(delayed);
        self.total = self.total.saturating_add(duration);
        self.own = self.own.saturating_add(own);
        (self.min, self.max) = (self.min.min(duration), self.max.max(duration));
        if let Some(durations) = &mut self.durations {
            // It grows to fit, and fails only for a run of centuries.
            let _ = durations.record(duration);
        }
    }

    fn row(&self, number: u16, name: String) -> Row {
        let if_timed = |cycles| (self.timed > 0).then_some(cycles);
        let p99 = self.durations.as_ref().map(|all| all.value_at_quantile(0.99).min(self.max));
        Row {
            number,
            name,
            count: self.count,
            timed: self.timed,
            delayed: self.delayed,
            total: if_timed(self.total),
            own: if_timed(self.own),
            min: if_timed(self.min),
            mean: if_timed(self.total).map(|total| total as f64 / self.timed as f64),
            p99,
            max: if_timed(self.max),
            period: self.periods.mean(),
            jitter: self.periods.deviation(),
        }
    }
}

impl Analysis for Exceptions {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Exception { number: ExceptionNumber(0..512), .. })
    }

    #[inline(always)]
    fn event(&mut self, Event { packet, time, .. }: Event) {
        let Packet::Exception { number, action } = packet else { return };
        if number == ExceptionNumber::THREAD && action == Action::Enter {
            // No core enters thread mode: this is a return that lost a byte.
            self.stretch += 1;
            return;
        }
        let change = self.nesting.on_exception(number, action);
        // An exit that was never entered means lost packets. An untimed event hides self time.
        let stray_exit = action == Action::Exit && change.keep == self.nesting.open.len();
        if stray_exit || time.is_none() {
            self.stretch += 1;
        }
        self.unwind(change.keep, action == Action::Exit, time);
        let entered = action == Action::Enter;
        if entered {
            self.tallies[usize::from(number.0)].add_entry(self.stretch, time);
        }
        let start = time.filter(|_| entered);
        self.nesting.apply(change, Run { start, stretch: self.stretch, nested: 0 });
    }

    fn gap(&mut self, _: Gap) {
        self.stretch += 1;
    }
}
