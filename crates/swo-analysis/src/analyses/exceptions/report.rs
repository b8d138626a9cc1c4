//! The table of exceptions, and its worst moments.

use std::cmp::Reverse;

use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;

use crate::firmware::Labels;
use crate::ground::{Caveat, Code, length, point};
use crate::report::{
    About, Column, Highlight, Interval, Reason, Table, Tabular, Unit, Unsaved, has_about, row,
};
use crate::stream::Window;

/// A handler is periodic if its jitter is under this share of its period. Only then can it be late.
const PERIODIC: f64 = 0.25;
/// Fewer entries than this can seem periodic by chance.
const ENOUGH_ENTRIES: u64 = 10;

/// An interrupt waits up to this many cycles for a long instruction or the bus, with nothing amiss.
const USUAL_LATENCY: u64 = 16;

/// The column that a live screen puts after `count`. Only the screen knows for how long it has read.
pub const PER_SECOND: Column =
    Column::new("per s", Unit::Number, "Entries a second.").text(1).live(4);

/// Whether `number` is HardFault, MemManage, BusFault, UsageFault or SecureFault.
#[inline(always)]
pub(crate) fn is_fault(number: ExceptionNumber) -> bool {
    (3..=7).contains(&number.0)
}

row! {
    /// One exception. Times are in cycles, and `None` if no run could be timed.
    #[derive(Clone, Debug, Default, Deserialize)]
    pub struct Row {
        /// The exception's number: 15 is SysTick, and 16 is interrupt 0.
        number: u16 => Number.text(0).heading("no.");
        /// The handler.
        name: String => Text.text(11);
        /// How often its handler was entered.
        count: u64 => Number, Sum.text(1).live(2);
        /// Runs that were timed.
        timed: u64 => Number, Sum;
        /// Timed runs that begin or end on a delayed timestamp.
        delayed: u64 => Number, Sum;
        /// The sum of its runs, each from entry to exit.
        total: Option<u64> => Time, Sum.text(3);
        /// The same, without the handlers that interrupted it.
        own as "self": Option<u64> => Time, Sum.text(4);
        /// Its shortest run.
        min: Option<u64> => Time, Least.text(5).live(7);
        /// Its average run.
        mean: Option<f64> => Time, Either.text(6).live(3);
        /// The length that 99 runs in 100 stay within.
        p99: Option<u64> => Time, Either.text(7).live(5);
        /// Its longest run.
        max: Option<u64> => Time, Greatest.text(8).live(0);
        /// The mean time from one entry to the next.
        period: Option<f64> => Time, Either.text(9).live(8);
        /// The standard deviation of that time.
        jitter: Option<f64> => Time, Either.text(10).live(6);
        /// Its self time, as a share of the whole stream.
        share: Option<f64> => Share, Part.text(2).heading("cpu").live(1);
        /// When it was first entered.
        first_at: Option<u64> => Moment, Either.json_only();
        /// When the longest run began.
        max_at: Option<u64> => Moment, Either.json_only();
        /// The handler that kept that run waiting.
        max_behind: Option<String> => Text.json_only();
        /// The shortest time from one entry to the next.
        period_min: Option<u64> => Time, Least.json_only();
        /// The longest, or the silence at the end if that is longer.
        period_max: Option<u64> => Time, Greatest.json_only();
        /// When the entry came that ended the longest period.
        period_max_at: Option<u64> => Moment, Either.json_only();
        /// The handler that kept that entry waiting.
        period_max_behind: Option<String> => Text.json_only();
        /// The function that was sampled while that entry was overdue.
        period_max_after: Option<String> => Text.json_only();
        /// If its last run was still going when the stream ended, for how long it had.
        unfinished: Option<u64> => Time.json_only();
    } + bounds
}

impl Row {
    /// Whether it is HardFault, MemManage, BusFault, UsageFault or SecureFault.
    pub fn is_fault(&self) -> bool {
        is_fault(ExceptionNumber(self.number))
    }

    /// Its name, followed by the architecture's if that differs.
    pub fn name_in_full(&self) -> String {
        let number = ExceptionNumber(self.number).to_string();
        if self.name == number { number } else { format!("{} ({number})", self.name) }
    }

    /// Says that a run or a period that has not ended may yet raise these figures.
    pub(super) fn open_up<const N: usize>(&mut self, keys: [&'static str; N]) {
        for key in keys {
            if let Some(seen) = self.cell(key).number() {
                self.bounds.add(key, Interval::at_least(seen), Reason::Unfinished);
            }
        }
    }

    /// Says that the columns that are `affected` lack some runs or periods.
    pub(super) fn doubt(&mut self, affected: impl Fn(&Column) -> bool) {
        for column in Self::COLUMNS.iter().filter(|it| affected(it)) {
            if let Some(interval) =
                self.cell(column.key).number().and_then(|it| column.loss.interval(it))
            {
                self.bounds.add(column.key, interval, Reason::Gap);
            }
        }
    }

    /// Its period, if it is periodic.
    fn steady_period(&self) -> Option<f64> {
        let is_steady = |period: &f64| self.jitter.is_some_and(|jitter| jitter < PERIODIC * period);
        self.period.filter(|period| self.count >= ENOUGH_ENTRIES && is_steady(period))
    }

    /// By how many cycles its longest period exceeds the mean, if it is periodic.
    fn excess(&self) -> Option<u64> {
        Some(self.period_max?.saturating_sub(self.steady_period()?.round() as u64))
            .filter(|&it| it > USUAL_LATENCY)
    }

    /// The same, if an entry has ended that period.
    pub(super) fn lateness(&self) -> Option<u64> {
        // One short period lowers the mean, and makes every other seem a little late.
        let stands_out =
            |&late: &u64| self.jitter.is_some_and(|jitter| late as f64 >= jitter / 2.0);
        self.period_max_at.and(self.excess()).filter(stands_out)
    }

    /// Says that it was periodic, and has stopped coming.
    pub(super) fn silence(&self, clock: Option<u64>) -> Option<Caveat> {
        let cycles = self.excess().and(self.period_max).filter(|_| self.period_max_at.is_none())?;
        let message = format!(
            "{} did not come in the last {}, which is over its period",
            self.name,
            length(cycles, clock)
        );
        Some(Caveat::new(Code::Unfinished, message))
    }
}

/// The table of exceptions.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The length of the stream. `None` without timestamps.
    pub cycles: Option<u64>,
    /// Runs that were entered but not timed.
    pub untimed: u64,
    /// Timed runs that begin or end on a delayed timestamp.
    pub delayed: u64,
    /// See [`Span::short_timestamps`](crate::Span::short_timestamps). The jitter is then mostly not
    /// the chip's.
    #[serde(default)]
    pub short_timestamps: bool,
    /// How often nesting met [its limit](crate::DEEPEST_NESTING).
    #[serde(default)]
    pub too_deep: u64,
    /// Every exception that was entered, by number.
    pub rows: Vec<Row>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
    /// The handlers that ran, but were entered before counting began.
    #[serde(skip)]
    pub(super) unlisted: Unsaved<Vec<Row>>,
    /// The row of a handler that never ran, if exceptions are traced.
    #[serde(skip)]
    pub(super) blank: Unsaved<Option<Row>>,
}
has_about!(Report);

impl Report {
    /// Entries of all exceptions.
    pub fn runs(&self) -> u64 {
        self.rows.iter().map(|row| row.count).fold(0, u64::saturating_add)
    }

    /// Faults, and then the handlers that take most time.
    pub fn gravest_first(&self) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        rows.sort_by_key(|row| Reverse((row.is_fault(), row.own, row.count)));
        rows
    }

    /// Each fault, in words.
    pub fn faults(&self) -> impl Iterator<Item = String> {
        self.rows.iter().filter(|row| row.is_fault()).map(|row| {
            let when = row.first_at.map(|at| format!(" at {}", point(at, self.about.clock)));
            let again = (row.count > 1).then(|| format!(", {} times in all", row.count));
            let ending = row.unfinished.map(|_| ", never left".into());
            let rest: String = [when, again, ending].into_iter().flatten().collect();
            format!("Fault: {}{rest}", ExceptionNumber(row.number))
        })
    }

    /// The longest run of all, and the entry that is furthest behind its period.
    pub fn worst_moments(&self) -> impl Iterator<Item = Highlight> {
        let latest = self.latest().and_then(|(row, late)| {
            let what =
                format!("Latest entry: {}, {} late", row.name, length(late, self.about.clock));
            let mut highlight =
                self.highlight(&what, row.period_max_at?, late, row.period_max_behind.as_ref());
            highlight.message.extend(row.period_max_after.as_deref().map(|name| match name {
                "sleep" => ", while the core slept".into(),
                _ => format!(", while {name} ran"),
            }));
            Some(highlight)
        });
        self.longest_run().into_iter().chain(latest)
    }

    pub(crate) fn longest_run(&self) -> Option<Highlight> {
        let row = self.rows.iter().max_by_key(|row| row.max)?;
        let what = format!("Longest run: {}, {}", row.name, length(row.max?, self.about.clock));
        Some(self.highlight(&what, row.max_at?, row.max?, row.max_behind.as_ref()))
    }

    /// The handler with the entry that is furthest behind its period, and how far.
    pub(crate) fn latest(&self) -> Option<(&Row, u64)> {
        let row = self.rows.iter().max_by_key(|row| row.lateness())?;
        Some((row, row.lateness()?))
    }

    fn highlight(&self, what: &str, at: u64, cycles: u64, behind: Option<&String>) -> Highlight {
        let blocker = self.rows.iter().find(|row| Some(&row.name) == behind);
        let waited = behind.map_or(String::new(), |name| format!(", behind {name}"));
        // Far enough back to show the entry of what it waited for.
        let lead = cycles.saturating_add(blocker.and_then(|row| row.max).unwrap_or(0));
        let to = at.saturating_add(cycles.saturating_mul(2)).saturating_add(1);
        let message = format!("{what}, at {}{waited}", point(at, self.about.clock));
        Highlight { message, window: Window { from: at.saturating_sub(lead), to } }
    }
}

impl Table for Report {
    type Row = Row;

    fn all_rows(&self) -> impl Iterator<Item = Row> + Clone {
        self.rows.iter().cloned()
    }

    fn rows_to_match(&self, column: &Column) -> impl Iterator<Item = Row> {
        let unlisted = self.unlisted.0.iter().filter(|_| column.loss.adds_up());
        self.rows.iter().chain(unlisted).cloned()
    }

    fn row_for(&self, name: &str, labels: &Labels<'_>) -> Option<Row> {
        let ExceptionNumber(number) = labels.exception_called(name)?;
        let ran = self.rows.iter().chain(&self.unlisted.0).find(|row| row.number == number);
        ran.cloned().or_else(|| Some(Row { number, name: name.into(), ..self.blank.0.clone()? }))
    }
}
