//! How often each exception runs, and for how long.

use hdrhistogram::Histogram;
use serde::{Deserialize, Serialize};
use swo::{Action, ExceptionNumber, Packet};

use crate::analysis::Analysis;
use crate::event::{Event, Gap, Run};
use crate::labels::Labels;
use crate::span::{Span, share};
use crate::spread::Spread;

/// Two digits keep the percentile within 1 %, and 512 histograms within a few megabytes.
const PERCENTILE_DIGITS: u8 = 2;
const EXCEPTIONS: usize = 512;

/// One exception. Times are in cycles, and `None` if no run could be timed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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
    /// Its own time as a share of the stream, from 0 to 1.
    pub share: Option<f64>,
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
    /// Times that the target dropped packets.
    #[serde(default)]
    pub overflows: u64,
    /// Gaps are so few that counts, shares and periods hold.
    #[serde(default)]
    pub reliable: bool,
    /// See [`Span::short_timestamps`]. The jitter is then mostly not the chip's.
    #[serde(default)]
    pub short_timestamps: bool,
    /// How often nesting met [its limit](crate::DEEPEST_NESTING).
    #[serde(default)]
    pub too_deep: u64,
    /// Every exception that was entered, by number.
    pub rows: Vec<Row>,
}

impl Report {
    /// Entries of all exceptions.
    pub fn runs(&self) -> u64 {
        self.rows.iter().map(|row| row.count).fold(0, u64::saturating_add)
    }
}

/// Counts exceptions, and sums up their whole runs: from enter to exit, with no gap between.
#[derive(Debug)]
pub struct Exceptions {
    /// By exception number.
    sums: Vec<HandlerSums>,
    too_deep: u64,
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
    durations: Option<Histogram<u64>>,
    /// The stretch and time of the last entry.
    last_entry: Option<(u64, u64)>,
    periods: Spread,
}

impl Default for Exceptions {
    fn default() -> Self {
        Self::new()
    }
}

impl Exceptions {
    /// No exception seen yet.
    pub fn new() -> Self {
        Self { sums: vec![HandlerSums::default(); EXCEPTIONS], too_deep: 0 }
    }

    /// The table so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        let entered = (0..).zip(&self.sums).filter(|(_, sums)| sums.count > 0);
        let rows = entered.map(|(number, sums)| sums.row(ExceptionNumber(number), span, labels));
        let rows: Vec<Row> = rows.collect();
        Report {
            cycles: span.cycles(),
            untimed: rows.iter().map(|row| row.count - row.timed).sum(),
            delayed: rows.iter().map(|row| row.delayed).sum(),
            overflows: span.overflows,
            reliable: span.is_reliable(rows.iter().map(|row| row.count).sum()),
            short_timestamps: span.short_timestamps,
            too_deep: self.too_deep,
            rows,
        }
    }
}

impl HandlerSums {
    #[inline(always)]
    fn add_entry(&mut self, event: &Event) {
        self.count += 1;
        let entry = event.time.map(|time| (event.stretch, time.cycles));
        if let (Some((last_stretch, last)), Some((stretch, now))) = (self.last_entry, entry)
            && last_stretch == stretch
        {
            self.periods.add(now.wrapping_sub(last) as i64 as f64);
        }
        self.last_entry = entry;
    }

    #[inline(always)]
    fn add_run(&mut self, run: Run) {
        // An analysis that has joined in mid-run leaves that run to whoever saw its entry.
        if self.timed == self.count {
            return;
        }
        if self.timed == 0 {
            self.min = run.total;
            self.durations = Histogram::new(PERCENTILE_DIGITS).ok();
        }
        self.timed += 1;
        self.delayed += u64::from(run.delayed);
        self.total = self.total.saturating_add(run.total);
        self.own = self.own.saturating_add(run.own);
        self.min = self.min.min(run.total);
        self.max = self.max.max(run.total);
        if let Some(durations) = &mut self.durations {
            // It grows to fit, and fails only for a run of centuries.
            let _ = durations.record(run.total);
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
            p99: self.durations.as_ref().map(|all| all.value_at_quantile(0.99).min(self.max)),
            max: if_timed(self.max),
            period: self.periods.mean(),
            jitter: self.periods.variance().map(f64::sqrt),
            share: share(if_timed(self.own), span.cycles()),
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
        let Packet::Exception { number, action } = event.packet else { return };
        let Some(sums) = self.sums.get_mut(usize::from(number.0)) else { return };
        if action == Action::Enter && !event.suspect {
            sums.add_entry(&event);
        }
        if let Some(transition) = event.transition {
            self.too_deep += u64::from(transition.too_deep);
            if let Some(run) = transition.finished {
                sums.add_run(run);
            }
        }
    }

    fn gap(&mut self, _: Gap) {}
}
