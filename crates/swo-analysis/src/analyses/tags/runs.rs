//! The runs of tags: from entering to leaving, whatever ran in between.

use serde::{Deserialize, Serialize};

use super::account::Moment;
use super::report::Row;
use crate::firmware::tag_names::TAGS;
use crate::ground::Length;
use crate::report::{Durations, Interval, Reason, Tabular, row};

row! {
    /// One run of a tag. Times are in cycles, and `None` if they are not known.
    #[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
    pub struct RunRecord {
        /// The number that the firmware sent.
        tag: u8 => Number;
        /// The tag's name.
        name: String => Text;
        /// When it was entered.
        time: Option<u64> => Moment;
        /// The time until it was left.
        total: Option<u64> => Time;
        /// The time since the same tag was last entered in the window.
        period: Option<u64> => Time;
        /// The address of the thread that entered it.
        address: Option<u32> => Address;
        /// That thread's name.
        thread: Option<String> => Text;
    }
}

/// A run that has been entered in the window.
#[derive(Clone, Copy, Debug)]
pub(super) struct Begun {
    pub(super) tag: u8,
    start: Moment,
    period: Option<u64>,
    thread: Option<u32>,
}

#[derive(Clone, Debug, Default)]
struct TagRuns {
    durations: Durations,
    longest_at: Option<u64>,
    last_entry: Option<Moment>,
}

#[derive(Debug, Default)]
pub(super) struct Runs {
    by_tag: Vec<TagRuns>,
    /// Only if they are to be drained.
    pub(super) records: Option<Vec<RunRecord>>,
}

impl Runs {
    pub(super) fn begin(&mut self, tag: u8, start: Moment, thread: Option<u32>) -> Begun {
        self.by_tag.resize(TAGS, TagRuns::default());
        let last = self.by_tag[usize::from(tag)].last_entry.replace(start);
        Begun { tag, start, period: last.and_then(|last| Some(last.until(start)?.0.seen)), thread }
    }

    /// With no `end`, it is given up.
    pub(super) fn end(&mut self, Begun { tag, start, period, thread }: Begun, end: Option<Moment>) {
        let (time, runs) =
            (start.local.map(|time| time.cycles), &mut self.by_tag[usize::from(tag)]);
        let total = end.and_then(|end| start.until(end)).map(|(total, _)| total);
        if total.is_some_and(|total| runs.durations.add(total)) {
            runs.longest_at = time;
        }
        if let Some(records) = &mut self.records {
            let total = total.map(|total| total.seen);
            records.push(RunRecord {
                tag,
                time,
                total,
                period,
                address: thread,
                ..RunRecord::default()
            });
        }
    }

    pub(super) fn gap(&mut self) {
        self.by_tag.iter_mut().for_each(|runs| runs.last_entry = None);
    }

    /// `open` are the tag's runs that had not ended by `end`.
    pub(super) fn fill_in(&self, row: &mut Row, open: &[Begun], end: Moment) {
        let Some(TagRuns { durations, longest_at, .. }) = self.by_tag.get(usize::from(row.tag))
        else {
            return;
        };
        (row.min, row.mean, row.p99) = durations.figures(&mut row.bounds);
        (row.max, row.max_at) = (row.min.map(|_| durations.max.seen), *longest_at);
        let so_far = open.iter().filter_map(|run| Some((run.start.until(end)?.0, run.start.local)));
        let longest: Option<(Length, _)> = so_far.max_by_key(|(length, _)| length.seen);
        let max = durations.max.max(longest.map(|(length, _)| length).unwrap_or_default());
        row.bounds.add("max", max.into(), Reason::Timing);
        if let Some((length, start)) =
            longest.filter(|(it, _)| it.seen > 0 && durations.is_outlasted_by(it.seen))
        {
            (row.max, row.max_at) = (Some(length.seen), start.map(|time| time.cycles));
            for key in ["max", "mean", "p99"] {
                let seen = row.cell(key).number().map(Interval::at_least);
                seen.into_iter().for_each(|it| row.bounds.add(key, it, Reason::Unfinished));
            }
        }
        if durations.count + (open.len() as u64) < row.count {
            for column in ["min", "mean", "p99", "max"].into_iter().filter_map(Row::column) {
                let lost =
                    row.cell(column.key).number().and_then(|seen| column.loss.interval(seen));
                lost.into_iter().for_each(|it| row.bounds.add(column.key, it, Reason::Gap));
            }
        }
    }
}
