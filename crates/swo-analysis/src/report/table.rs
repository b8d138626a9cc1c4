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

use std::borrow::Cow;
use std::collections::BTreeMap;

use serde::ser::{SerializeMap, Serializer};

use super::about::About;
pub use super::bounds::{Doubts, Interval, Reason};
use crate::firmware::Labels;
use crate::ground::Value;

/// A table of text shows a figure as it stands if the truth is within this part of it.
const UNMARKED_ERROR: f64 = 0.01;

/// What the values of a column are.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Unit {
    /// A name or other text, or true or false.
    Text,
    /// A count, or a number that stands for something.
    Number,
    /// A place in memory.
    Address,
    /// A length of time, in cycles.
    Time,
    /// A point in time, in cycles since the start of the stream.
    Moment,
    /// A length of time in seconds.
    Seconds,
    /// A part of a whole, from 0 to 1.
    Share,
    /// That of whatever is compared.
    Compared,
}

/// How missing packets bear on a column.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Loss {
    /// Not at all: it is no measurement.
    Harmless,
    /// It adds up, so the truth is at least what was seen. Where there is no row, it is 0.
    Sum,
    /// The truth is at least what was seen.
    Greatest,
    /// The truth is at most what was seen.
    Least,
    /// It adds up, but the whole that it is a part of is in doubt too.
    Part,
    /// The truth may lie on either side.
    Either,
    /// As `Least`, for a figure that may be negative.
    Lowest,
    /// As `Either`, for such a figure.
    Any,
}

impl Loss {
    /// Whether the rows' values can be added, so that a missing row stands for 0.
    pub(crate) fn adds_up(self) -> bool {
        matches!(self, Self::Sum | Self::Part)
    }

    /// Where the truth lies if `seen` was measured, and packets are missing.
    pub(crate) fn interval(self, seen: f64) -> Option<Interval> {
        match self {
            Self::Harmless => None,
            Self::Sum | Self::Greatest => Some(Interval::at_least(seen)),
            Self::Least => Some(Interval::new(0.0, seen)),
            Self::Part => Some(Interval::new(0.0, seen.max(1.0))),
            Self::Either => Some(Interval::at_least(0.0)),
            Self::Lowest => Some(Interval::new(f64::NEG_INFINITY, seen)),
            Self::Any => Some(Interval::at_least(f64::NEG_INFINITY)),
        }
    }
}

/// One field of a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Column {
    /// Its name in JSON, in CSV and in checks.
    pub key: &'static str,
    /// Its name over a table of text.
    pub heading: &'static str,
    /// What its values are.
    pub unit: Unit,
    /// How missing packets bear on it.
    pub loss: Loss,
    /// Its place in a table of text, if it has one.
    pub place: Option<u8>,
    /// That table leaves it out if no row has a value.
    pub is_optional: bool,
    /// Its rank on a live screen, if it has one. A narrow screen drops the highest first.
    pub rank: Option<u8>,
    /// Whether CSV has it.
    pub is_in_csv: bool,
    doc: &'static str,
}

impl Column {
    /// A column that only JSON and CSV have. `doc` is a sentence on what it means.
    pub const fn new(key: &'static str, unit: Unit, doc: &'static str) -> Self {
        let loss = Loss::Harmless;
        Self {
            key,
            heading: key,
            unit,
            loss,
            place: None,
            is_optional: false,
            rank: None,
            is_in_csv: true,
            doc,
        }
    }

    /// What it means, as a phrase.
    pub fn meaning(&self) -> &'static str {
        self.doc.trim().trim_end_matches('.')
    }

    pub(crate) const fn loss(self, loss: Loss) -> Self {
        Self { loss, ..self }
    }

    pub(crate) const fn text(self, place: u8) -> Self {
        Self { place: Some(place), ..self }
    }

    pub(crate) const fn heading(self, heading: &'static str) -> Self {
        Self { heading, ..self }
    }

    pub(crate) const fn optional(self) -> Self {
        Self { is_optional: true, ..self }
    }

    /// Gives it a [rank](Column::rank).
    pub const fn live(self, rank: u8) -> Self {
        Self { rank: Some(rank), ..self }
    }

    pub(crate) const fn json_only(self) -> Self {
        Self { is_in_csv: false, ..self }
    }
}

/// The value of one column in one row. It serialises as that value.
#[derive(Clone, Debug, PartialEq, serde::Serialize)]
#[serde(untagged)]
#[non_exhaustive]
pub enum Cell<'a> {
    /// It is not known.
    Unknown,
    /// True or false.
    Flag(bool),
    /// A whole number.
    Whole(i128),
    /// Any other number.
    Real(f64),
    /// Text, which may hold any character.
    Text(Cow<'a, str>),
    /// A list, which only JSON has.
    List(serde_json::Value),
}

impl Cell<'_> {
    /// Its value, if that is a number. True is 1.
    pub fn number(&self) -> Option<f64> {
        match *self {
            Self::Flag(flag) => Some(flag.into()),
            Self::Whole(number) => Some(number as f64),
            Self::Real(number) => Some(number),
            Self::Unknown | Self::Text(_) | Self::List(_) => None,
        }
    }
}

/// A type that a column can have.
pub trait ToCell {
    /// Its value.
    fn to_cell(&self) -> Cell<'_>;
}

macro_rules! to_cell {
    ($($($type:ty),+ => |$value:ident| $cell:expr;)*) => {
        $($(impl ToCell for $type {
            fn to_cell(&self) -> Cell<'_> {
                let $value = self;
                $cell
            }
        })+)*
    };
}
pub(crate) use to_cell;

to_cell! {
    u8, u16, u32, u64, i64 => |number| Cell::Whole((*number).into());
    f64 => |number| Cell::Real(*number);
    bool => |flag| Cell::Flag(*flag);
    String, &str, Cow<'_, str> => |text| Cell::Text(Cow::Borrowed(text));
    swo::Size => |size| Cell::Whole(u8::from(*size).into());
    // By way of its text, a float keeps the digits that it is shown with.
    Value => |value| match *value {
        Value::Float(float) if !float.is_finite() => Cell::Unknown,
        Value::Float(_) => value.to_string().parse().map_or(Cell::Unknown, Cell::Real),
        _ => Cell::Whole(value.as_f64() as i128),
    };
}

impl<T: serde::Serialize> ToCell for Vec<T> {
    fn to_cell(&self) -> Cell<'_> {
        serde_json::to_value(self).map_or(Cell::Unknown, Cell::List)
    }
}

impl<T: ToCell> ToCell for Option<T> {
    fn to_cell(&self) -> Cell<'_> {
        self.as_ref().map_or(Cell::Unknown, T::to_cell)
    }
}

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

/// Declares a row's struct and its columns at once.
///
/// A field is `NAME: TYPE => UNIT`, or `NAME as "KEY": …` if JSON calls it otherwise. Its [`Loss`]
/// may follow after a comma, and then calls of [`Column`]'s methods. Its doc comment is its meaning.
/// `+ bounds` after the struct makes it a row of measurements, which has [`Doubts`] and writes its
/// bounds to JSON.
macro_rules! row {
    (
        $(#[$attribute:meta])*
        pub struct $name:ident $(<$life:lifetime>)? {$(
            $(#[doc = $doc:literal])+
            $(#[serde $serde:tt])?
            $field:ident $(as $key:literal)?: $type:ty
                => $unit:ident $(, $loss:ident)? $(.$method:ident($($argument:expr)?))*;
        )*} $(+ $bounds:ident)?
    ) => {
        $(#[$attribute])*
        #[non_exhaustive]
        pub struct $name $(<$life>)? {
            $($(#[doc = $doc])+ $(#[serde $serde])? $(#[serde(rename = $key)])? pub $field: $type,)*
            $(#[serde(default)] pub(crate) $bounds: $crate::report::table::Doubts,)?
        }

        const _: () = {
            use $crate::report::table::*;

            impl $(<$life>)? Tabular for $name $(<$life>)? {
                const COLUMNS: &'static [Column] = &[$(
                    Column::new([$($key,)? stringify!($field)][0], Unit::$unit, concat!($($doc),+))
                        $(.loss(Loss::$loss))? $(.$method($($argument)?))*
                ),*];

                fn cell(&self, key: &str) -> Cell<'_> {
                    match key {
                        $(_ if key == [$($key,)? stringify!($field)][0] => self.$field.to_cell(),)*
                        _ => Cell::Unknown,
                    }
                }

                $(fn doubts(&self) -> Option<&Doubts> {
                    Some(&self.$bounds)
                })?
            }

            row!(@measured $name $($bounds)?);
        };
    };
    (@measured $name:ident) => {};
    (@measured $name:ident $bounds:ident) => {
        impl serde::Serialize for $name {
            fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
                serialize_with_bounds(self, serializer)
            }
        }

        impl PartialEq for $name {
            fn eq(&self, other: &Self) -> bool {
                let is_same = |column: &Column| self.cell(column.key) == other.cell(column.key);
                Self::COLUMNS.iter().all(is_same) && self.bounds() == other.bounds()
            }
        }
    };
}
pub(crate) use row;
