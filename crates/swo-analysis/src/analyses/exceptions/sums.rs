//! What the runs and the periods of one handler add up to, with their bounds.

use swo::ExceptionNumber;

use super::entries::Entry;
use super::overdue::Samples;
use super::report::Row;
use crate::firmware::Labels;
use crate::ground::{Length, Spread, share};
use crate::report::{Doubts, Durations, Interval, Reason, Unit};
use crate::stream::{Run, Span, Time};

/// How the stream, or its window, ends for one handler.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct End {
    /// The run that had not ended at the last timestamp.
    pub(super) run: Option<Run>,
    /// That run's exit came after all, though its timestamp did not.
    pub(super) has_left: bool,
    /// Entries that came after the last timestamp.
    pub(super) untimed_entries: u64,
    /// The time since its last entry.
    pub(super) silence: Option<Length>,
    /// For how long a run that began too early to be counted may have gone on.
    pub(super) carried_in: u64,
    /// Packets are missing.
    pub(super) is_partial: bool,
}

#[derive(Clone, Debug, Default)]
pub(super) struct HandlerSums {
    pub(super) count: u64,
    runs: Durations,
    delayed: u64,
    own: Length,
    /// The part of the runs that lies after the window.
    pub(super) overhang: u64,
    first_at: Option<u64>,
    /// The entry of the longest run.
    longest: Entry,
    periods: Periods,
    /// A period that ended in the window had a gap in it, before the window.
    pub(super) has_lost_period: bool,
}

#[derive(Clone, Debug, Default)]
struct Periods {
    spread: Spread,
    min: Length,
    max: Length,
    /// The sum of the squares of how far each can be off.
    squared_errors: f64,
    /// The start of the first, and the end of the last.
    from: Time,
    to: Time,
    /// The entry that ended the longest.
    latest: Entry,
    /// The last samples before that entry.
    samples: Option<Box<Samples>>,
}

impl Periods {
    #[inline(always)]
    fn add(&mut self, entry: Entry, start: Time, end: Time, samples: &Samples) {
        let period = start.until(end);
        if self.spread.count() == 0 {
            (self.min, self.from) = (period, start);
        }
        self.spread.add(period.seen as i64 as f64);
        self.squared_errors += (period.error() as i64 as f64).powi(2);
        self.min = self.min.min(period);
        self.max = self.max.max(period);
        self.to = end;
        if entry.period > self.latest.period {
            self.latest = entry;
            self.samples = Some(samples.clone().into());
        }
    }

    fn fill_in(&self, row: &mut Row, silence: Option<Length>, labels: &Labels<'_>) {
        let Some(mean) = self.spread.mean() else { return };
        let count = self.spread.count() as f64;
        let silence = silence.unwrap_or_default();
        let max = self.max.max(silence);
        row.period = Some(mean);
        row.jitter = self.spread.variance().map(f64::sqrt);
        row.period_min = Some(self.min.seen);
        row.period_max = Some(max.seen);
        if silence.seen <= self.max.seen {
            row.period_max_at = self.latest.time;
            row.period_max_behind = self.latest.behind.map(|number| labels.exception(number));
        }

        // The errors of neighbouring periods cancel, so only those of the two ends count.
        let all = self.from.until(self.to);
        let [less, more] = [all.seen - all.least, all.most - all.seen].map(|it| it as f64 / count);
        row.bounds.add(
            "period",
            Interval::new((mean - less).max(0.0), mean + more),
            Reason::Timing,
        );
        row.bounds.add("period_min", self.min.into(), Reason::Timing);
        row.bounds.add("period_max", max.into(), Reason::Timing);
        let error = (self.squared_errors / count).sqrt();
        let around = |jitter: f64| Interval::new((jitter - error).max(0.0), jitter + error);
        if let Some(jitter) = row.jitter {
            row.bounds.add("jitter", around(jitter), Reason::Timing);
        }
        if silence.least > self.max.most {
            row.open_up(["period_max", "period", "jitter"]);
        }
    }
}

impl HandlerSums {
    /// `times` are those of the entry before, and of this one.
    #[inline(always)]
    pub(super) fn add_entry(
        &mut self,
        entry: Entry,
        times: Option<(Time, Time)>,
        samples: &Samples,
    ) {
        if self.count == 0 {
            self.first_at = entry.time;
        }
        self.count += 1;
        if let Some((start, end)) = times.filter(|_| entry.period.is_some()) {
            self.periods.add(entry, start, end, samples);
        }
    }

    #[inline(always)]
    pub(super) fn add_run(&mut self, entry: Entry, run: Run) {
        let [total, own] = run.lengths();
        if self.runs.add(total) {
            self.longest = entry;
        }
        self.delayed += u64::from(run.delayed);
        self.own += own;
    }

    /// Whether a run that has not ended has already outlasted all that have.
    pub(super) fn is_outlasted_by(&self, run: Run) -> bool {
        self.runs.is_outlasted_by(run.total)
    }

    pub(super) fn row(
        &self,
        number: ExceptionNumber,
        end: End,
        span: &Span,
        labels: &Labels<'_>,
    ) -> Row {
        let unfinished = end.run.filter(|_| !end.has_left);
        let mut row = Row {
            number: number.0,
            name: labels.exception(number),
            count: self.count,
            timed: self.runs.count,
            delayed: self.delayed,
            first_at: self.first_at,
            unfinished: unfinished.map(|run| run.total),
            bounds: Doubts::partial_if(end.is_partial),
            ..Row::default()
        };
        row.bounds.add_drift(span.end.unsure);
        self.fill_in_finished_runs(&mut row, labels);
        self.fill_in_all_runs(&mut row, end, span);
        self.periods.fill_in(&mut row, end.silence, labels);
        if let Some((late, at)) = row.lateness().zip(row.period_max_at) {
            let samples = self.periods.samples.as_ref();
            row.period_max_after =
                samples.and_then(|it| it.commonest(at.saturating_sub(late)..at, labels));
        }
        // Every capture may end in mid-run, so that alone is no gap.
        if self.runs.count + u64::from(end.run.is_some()) + end.untimed_entries < self.count {
            row.doubt(|column| column.unit != Unit::Number);
        }
        if self.has_lost_period {
            row.doubt(|column| column.key.starts_with("period") || column.key == "jitter");
        }
        row
    }

    fn fill_in_finished_runs(&self, row: &mut Row, labels: &Labels<'_>) {
        (row.min, row.mean, row.p99) = self.runs.figures(&mut row.bounds);
        row.max_at = self.longest.time;
        row.max_behind = self.longest.behind.map(|number| labels.exception(number));
    }

    /// Fills in what a run counts towards even if it has not ended.
    fn fill_in_all_runs(&self, row: &mut Row, end: End, span: &Span) {
        let is_timed = self.runs.count > 0 || end.run.is_some() || self.count == 0;
        if !is_timed || span.cycles().is_none() {
            return;
        }
        let [so_far, own_so_far] = end.run.map(|run| run.lengths()).unwrap_or_default();
        let (total, own) = (self.runs.total + so_far, self.own + own_so_far);
        let max = self.runs.max.max(so_far);
        row.total = Some(total.seen);
        row.own = Some(own.seen);
        row.share = share(row.own, span.cycles());
        row.max = (self.count > 0).then_some(max.seen);

        row.bounds.add("max", max.into(), Reason::Timing);
        row.bounds.add_times([own, total], span.length(), Reason::Timing);
        let carried_in = Length::up_to(end.carried_in);
        row.bounds.add_times(
            [own + carried_in, total + carried_in],
            span.length(),
            Reason::Unplaced,
        );
        // A run is counted whole, but only its part in the window is a share of that.
        let open_overhang = end.run.map_or(0, |run| overhang(run, span.last_moment().cycles));
        let inside = (own + carried_in).less(Length::up_to(self.overhang + open_overhang));
        row.bounds.add("share", Interval::share(inside, span.length()), Reason::Unplaced);

        if let Some(run) = end.run.filter(|&run| self.is_outlasted_by(run)) {
            (row.max_at, row.max_behind) = (Some(run.start), None);
            row.open_up(["max", "total", "self", "mean", "p99"]);
        }
    }
}

/// The part of `run` that lies after `edge`.
pub(super) fn overhang(run: Run, edge: u64) -> u64 {
    run.start.saturating_add(run.total).saturating_sub(edge).min(run.total)
}
