//! The table of tags.

use serde::{Deserialize, Serialize};

use crate::firmware::Labels;
use crate::ground::{length, point, share};
use crate::report::{About, Doubts, Highlight, Table, Unsaved, has_about, row};
use crate::stream::Window;

row! {
    /// One tag. Times are in cycles, and `None` if nothing could be timed.
    #[derive(Clone, Debug, Default, Deserialize)]
    pub struct Row {
        /// The number that the firmware sent.
        tag: u8 => Number.text(0);
        /// Its name, if it has been given one.
        name: String => Text.text(9);
        /// How often it was entered.
        count: u64 => Number, Sum.text(1).live(1);
        /// How long it was the current tag.
        own as "self": Option<u64> => Time, Sum.text(3).live(2);
        /// The same with the tags inside it.
        total: Option<u64> => Time, Sum.text(4);
        /// Its self time, as a share of the whole stream.
        share: Option<f64> => Share, Part.text(2).live(0);
        /// Its shortest run from entering to leaving, whatever ran in between.
        min: Option<u64> => Time, Least.text(5).optional();
        /// Its average run.
        mean: Option<f64> => Time, Either.text(6).optional().live(4);
        /// The length that 99 runs in 100 stay within.
        p99: Option<u64> => Time, Either.text(7).optional();
        /// Its longest run.
        max: Option<u64> => Time, Greatest.text(8).optional().live(3);
        /// When its longest run began.
        max_at: Option<u64> => Moment, Either.json_only();
    } + bounds
}

/// All tags.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Cycles given to tags.
    pub known: u64,
    /// Cycles across gaps, which belong to no known tag. With local timestamps, a lower bound.
    pub unknown: u64,
    /// Stretches between two changes of tag that were given to no tag.
    pub untimed: u64,
    /// Timed stretches that begin or end on a delayed timestamp.
    pub delayed: u64,
    /// How often nesting met [its limit](crate::DEEPEST_NESTING).
    #[serde(default)]
    pub too_deep: u64,
    /// Each tag that was seen, by number.
    pub rows: Vec<Row>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
    /// The row of a tag that never came, if any did.
    #[serde(skip)]
    pub(super) blank: Unsaved<Option<Row>>,
}
has_about!(Report);

impl Report {
    /// Whether any tag has come. Under a kernel, tag 0 has a row all the same.
    pub fn has_tags(&self) -> bool {
        self.rows.iter().any(|row| row.tag != 0)
    }

    /// The longest run of any tag.
    pub fn longest_run(&self) -> Option<Highlight> {
        let row = self.rows.iter().max_by_key(|row| row.max)?;
        let (max, from, clock) = (row.max?, row.max_at?, self.about.clock);
        let message =
            format!("Longest run: {}, {}, at {}", row.name, length(max, clock), point(from, clock));
        Some(Highlight {
            message,
            window: Window { from, to: from.saturating_add(max).saturating_add(max / 8 + 1) },
        })
    }

    /// The cycles that belong to no known tag as a row, if there are any. It has no tag or count.
    pub fn unknown_row(&self) -> Option<Row> {
        let own = Some(self.unknown);
        let share = share(own, Some(self.known.saturating_add(self.unknown)));
        let row = Row {
            name: "[unknown]".into(),
            own,
            share,
            bounds: Doubts::partial_if(self.is_partial()),
            ..Row::default()
        };
        (self.unknown > 0).then_some(row)
    }
}

impl Table for Report {
    type Row = Row;

    fn all_rows(&self) -> impl Iterator<Item = Row> + Clone {
        self.rows.iter().cloned()
    }

    fn row_for(&self, name: &str, labels: &Labels<'_>) -> Option<Row> {
        Some(Row { tag: labels.tag_names.find(name)?, name: name.into(), ..self.blank.0.clone()? })
    }
}
