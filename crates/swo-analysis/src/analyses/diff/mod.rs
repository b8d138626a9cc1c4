//! Before against after: what changed between two saved reports.
//!
//! ```
//! use swo_analysis::diff::compare;
//!
//! let old = r#"{"samples":1000,"sleep":500,"rows":[{"name":"crc","samples":500}]}"#.parse()?;
//! let new = r#"{"samples":1000,"sleep":750,"rows":[{"name":"crc","samples":250}]}"#.parse()?;
//! let report = compare(&old, &new, "share")?;
//! let crc = report.rows.iter().find(|row| row.name == "crc").unwrap();
//! assert_eq!((crc.change, crc.significant), (Some(-0.25), Some(true)));
//! # Ok::<(), swo_analysis::diff::Error>(())
//! ```

mod saved;

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};

pub use self::saved::{Kind, Saved};
use crate::ground::{Caveat, Code};
use crate::report::{
    About, Cell, Doubts, Interval, Reason, Table, ToCell, Unit, has_about, row, to_cell,
};

/// A report takes about ten times its size in memory, so a larger one should be refused.
pub const LARGEST_REPORT_MIB: u64 = 4;
/// Two runs of one firmware show a significant row less often than this, however many rows they have.
const FALSE_ALARMS: f64 = 0.01;

/// Why two reports cannot be compared.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It is not JSON.
    #[error("this is not one JSON document ({0}); save the report as JSON")]
    Json(serde_json::Error),
    /// It is JSON, but of something else.
    #[error("this is no report of profile, exceptions, tags, threads or calls; save one of those")]
    NoReport,
    /// The kinds of the old report and the new.
    #[error("one report is from {0} and the other from {1}; compare two of one kind")]
    KindsDiffer(Kind, Kind),
    /// They are of calls, in different units.
    #[error("one report is in cycles and the other in instructions; compare two of one kind")]
    UnitsDiffer,
    /// The kind of the reports, and the field that was asked for.
    #[error("the rows of a report from {0} have no number called {1:?}; choose one of theirs")]
    NoField(Kind, String),
}

/// Which reports have a row.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Presence {
    /// Both.
    Both,
    /// Only the new one.
    New,
    /// Only the old one.
    Vanished,
}

row! {
    /// One name. Where a report has no such row, a sum or a share is 0, and anything else is `None`.
    #[derive(Clone, Debug, Deserialize)]
    pub struct Row {
        /// The row.
        name: String => Text.text(4);
        /// The row's value in the first report.
        old: Option<f64> => Compared, Either.text(0);
        /// The same in the second.
        new: Option<f64> => Compared, Either.text(1);
        /// New less old. A * marks a change that is beyond sampling error.
        change: Option<f64> => Compared, Either.text(2);
        /// Whether its share has changed by more than sampling error. `None` if nothing was sampled.
        significant: Option<bool> => Text.text(3).heading("");
        /// Which reports have it.
        presence: Presence => Text;
    } + bounds
}

to_cell! {
    Presence => |presence| Cell::Text(format!("{presence:?}").to_lowercase().into());
}

/// The comparison of one field.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The field.
    pub field: String,
    /// What its values are.
    #[serde(skip)]
    pub unit: Option<Unit>,
    /// Packets were missing from either stream.
    pub has_gaps: bool,
    /// The greatest change first, whichever its sign. Those that have none come last.
    pub rows: Vec<Row>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Report);

impl Table for Report {
    type Row = Row;

    fn all_rows(&self) -> impl Iterator<Item = Row> + Clone {
        self.rows.iter().cloned()
    }
}

/// A test of two proportions, each given as samples and all samples, among `rows` such tests.
fn differ(old: (f64, f64), new: (f64, f64), rows: usize) -> bool {
    let pooled = (old.0 + new.0) / (old.1 + new.1);
    let per_sample = 1.0 / old.1 + 1.0 / new.1;
    let error = (pooled * (1.0 - pooled) * per_sample).sqrt();
    // Counts are whole numbers, which matters for the small ones.
    let difference = (new.0 / new.1 - old.0 / old.1).abs() - per_sample / 2.0;
    // The normal distribution's two tails beyond this hold less than the row's part of the alarms.
    let bound = (2.0 * (rows as f64 / FALSE_ALARMS).ln()).sqrt();
    difference > bound * error
}

/// Matches the rows of two reports by name, and compares `field`.
///
/// # Errors
/// If the reports are of different kinds, or their rows lack the field.
pub fn compare(old: &Saved, new: &Saved, field: &str) -> Result<Report, Error> {
    if old.kind != new.kind {
        return Err(Error::KindsDiffer(old.kind, new.kind));
    }
    if old.unit() != new.unit() {
        return Err(Error::UnitsDiffer);
    }
    if old.lacks(field) || new.lacks(field) {
        return Err(Error::NoField(old.kind, field.into()));
    }
    let values = [old, new].map(|report| report.by_name(field));
    let samples = [old, new].map(|report| report.by_name("samples"));
    let totals = old.samples().zip(new.samples()).filter(|&(old, new)| old > 0.0 && new > 0.0);
    let names: BTreeSet<&str> = values.iter().flat_map(|by_name| by_name.keys().copied()).collect();
    let column = old.kind.column(field);
    let absent = column.is_some_and(|column| column.loss.adds_up()).then_some(0.0);
    let has_gaps = old.has_gaps() || new.has_gaps();
    let mut bounds = Doubts::default();
    for key in ["old", "new", "change"].into_iter().filter(|_| has_gaps) {
        bounds.add(key, Interval::at_least(-f64::INFINITY), Reason::Gap);
    }
    let row = |&name: &&str| {
        let found = values.each_ref().map(|by_name| by_name.get(name).copied());
        let [old, new] = found.map(|value| value.unwrap_or(absent));
        let counts = samples.each_ref().map(|all| all.get(name).copied().flatten().unwrap_or(0.0));
        Row {
            bounds: bounds.clone(),
            name: name.into(),
            old,
            new,
            change: old.zip(new).map(|(old, new)| new - old),
            significant: totals.map(|(a, b)| differ((counts[0], a), (counts[1], b), names.len())),
            presence: match found {
                [None, _] => Presence::New,
                [_, None] => Presence::Vanished,
                _ => Presence::Both,
            },
        }
    };
    let mut rows: Vec<Row> = names.iter().map(row).collect();
    let size = |row: &Row| row.change.map_or(-1.0, f64::abs);
    rows.sort_by(|a, b| size(b).total_cmp(&size(a)));
    let lost = "packets were missing from a capture, so a change may be in what was lost";
    let caveats = Vec::from_iter(has_gaps.then(|| Caveat::new(Code::Gaps, lost)));
    let about = About { caveats, reliable: !has_gaps, ..About::default() };
    Ok(Report {
        field: field.into(),
        unit: column.map(|column| column.unit),
        has_gaps,
        rows,
        about,
    })
}
