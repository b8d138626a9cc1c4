//! What is declared of one field of a row.

use super::Interval;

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
