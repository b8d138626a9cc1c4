//! Columns, which describe the fields of typed rows.
//!
//! A column is declared once, at its field. Tables in text and CSV, help, checks and comparisons
//! all read that declaration.
//!
//! ```
//! use swo_analysis::table::{Tabular, Unit};
//!
//! let max = swo_analysis::exceptions::Row::column("max").unwrap();
//! assert_eq!((max.unit, max.meaning()), (Unit::Time, "Its longest run"));
//! ```

mod cell;
mod column;
mod declare;

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::ser::{SerializeMap, Serializer};

pub(crate) use self::cell::to_cell;
pub use self::cell::{Cell, ToCell};
pub use self::column::{Column, Loss, Unit};
pub(crate) use self::declare::row;
use super::about::About;
pub use super::bounds::{Doubts, Interval, Reason};
use crate::firmware::Labels;

/// A table of text shows a figure as it stands if the truth is within this part of it.
const UNMARKED_ERROR: f64 = 0.01;

/// A figure as one number, with what that number is.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Reading {
    /// The truth, to within a hundredth of it, or the last digit that a table shows.
    Exactly(f64),
    /// A lower bound.
    AtLeast(f64),
    /// An upper bound.
    AtMost(f64),
    /// What was seen. The truth may lie on either side.
    Roughly(f64),
}

/// A row that columns describe.
pub trait Tabular {
    /// In the order of JSON and CSV.
    const COLUMNS: &'static [Column];

    /// The value in the column with this key.
    fn cell(&self, key: &str) -> Cell<'_>;

    /// The text of its column `name`.
    fn name(&self) -> Cow<'_, str> {
        match self.cell("name") {
            Cell::Text(name) => name,
            _ => "".into(),
        }
    }

    /// What keeps its figures from being exact, if it is a row of measurements.
    fn doubts(&self) -> Option<&Doubts> {
        None
    }

    /// Where the truth lies, for each figure that is not exact.
    fn bounds(&self) -> BTreeMap<&'static str, Interval> {
        let bound = |column: &Column| Some((column.key, bound(self, column, |_| true)?.0));
        Self::COLUMNS.iter().filter_map(bound).collect()
    }

    /// How a figure is to be shown to people, who must not take a bound for the truth.
    fn reading(&self, column: &Column) -> Option<Reading> {
        let seen = self.cell(column.key).number()?;
        // Everybody knows that samples have an error.
        let counts = |reason| !matches!(reason, Reason::Sampling | Reason::Chance);
        let Some((Interval { low, high }, _)) = bound(self, column, counts) else {
            return Some(Reading::Exactly(seen));
        };
        let last_digit = match column.unit {
            Unit::Time => 1.0,
            Unit::Share => 0.001,
            _ => 0.0,
        };
        let slack = (UNMARKED_ERROR * seen.abs()).max(last_digit);
        Some(match (seen - low > slack, high - seen > slack) {
            (false, false) => Reading::Exactly(seen),
            (false, true) => Reading::AtLeast(low),
            (true, false) => Reading::AtMost(high),
            // A bound that is far below what was seen would say less than that does.
            (true, true) if high.is_infinite() && low > seen / 2.0 => Reading::AtLeast(low),
            (true, true) => Reading::Roughly(seen),
        })
    }

    /// The column with this key.
    fn column(key: &str) -> Option<&'static Column> {
        Self::COLUMNS.iter().find(|column| column.key == key)
    }
}

impl<R: Tabular> Tabular for &R {
    const COLUMNS: &'static [Column] = R::COLUMNS;

    fn cell(&self, key: &str) -> Cell<'_> {
        R::cell(self, key)
    }

    fn doubts(&self) -> Option<&Doubts> {
        R::doubts(self)
    }
}

/// A row with what it does not hold itself: its doubts, or one more cell.
#[derive(Clone, Debug)]
pub struct Extended<R> {
    pub(crate) row: R,
    pub(crate) doubts: Option<Doubts>,
    pub(crate) extra: (&'static str, Cell<'static>),
}

impl<R> Extended<R> {
    /// `row` with `cell` under `key`.
    pub fn new(row: R, key: &'static str, cell: Cell<'static>) -> Self {
        Self { row, doubts: None, extra: (key, cell) }
    }
}

impl<R> std::ops::Deref for Extended<R> {
    type Target = R;

    fn deref(&self) -> &R {
        &self.row
    }
}

impl<R: Tabular> Tabular for Extended<R> {
    const COLUMNS: &'static [Column] = R::COLUMNS;

    fn cell(&self, key: &str) -> Cell<'_> {
        if key == self.extra.0 { self.extra.1.clone() } else { self.row.cell(key) }
    }

    fn doubts(&self) -> Option<&Doubts> {
        self.doubts.as_ref().or(self.row.doubts())
    }
}

impl<R: Tabular> serde::Serialize for Extended<R> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serialize_with_bounds(self, serializer)
    }
}

/// A report whose rows have names, and can be checked.
pub trait Table: std::ops::Deref<Target = About> {
    /// The type of its rows.
    type Row: Tabular + Clone;

    /// All of its rows, with those of their own such as `[sleep]`.
    fn all_rows(&self) -> impl Iterator<Item = Self::Row> + Clone;

    /// The rows that a pattern for names is tried on, in a check of `column`.
    fn rows_to_match(&self, _column: &Column) -> impl Iterator<Item = Self::Row> {
        self.all_rows()
    }

    /// The row for a name that no row has. It may be another name for one, or that of something
    /// that `labels` know and that never ran.
    fn row_for(&self, _name: &str, _labels: &Labels<'_>) -> Option<Self::Row> {
        None
    }
}

/// Where the truth of one figure lies, by the doubts that `counts` picks, and the gravest of those.
pub(crate) fn bound(
    row: &(impl Tabular + ?Sized),
    column: &Column,
    counts: impl Fn(Reason) -> bool,
) -> Option<(Interval, Reason)> {
    let doubts = row.doubts()?;
    let seen = || row.cell(column.key).number();
    let lost = doubts.is_partial().then(|| column.loss.interval(seen()?)).flatten();
    let drift = doubts.drift() as f64;
    let drifts = column.unit == Unit::Moment && drift > 0.0;
    let later = drifts.then(seen).flatten().map(|seen| Interval::new(seen, seen + drift));
    let general =
        later.map(|it| (it, Reason::Timing)).into_iter().chain(lost.map(|it| (it, Reason::Gap)));
    let all = doubts.stated(column.key).chain(general).filter(|&(_, doubt)| counts(doubt));
    all.reduce(|a, b| (a.0.join(b.0), a.1.max(b.1)))
}

pub(crate) fn serialize_with_bounds<R: Tabular, S: Serializer>(
    row: &R,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    R::COLUMNS
        .iter()
        .try_for_each(|column| map.serialize_entry(column.key, &row.cell(column.key)))?;
    map.serialize_entry("bounds", &row.bounds())?;
    map.end()
}
