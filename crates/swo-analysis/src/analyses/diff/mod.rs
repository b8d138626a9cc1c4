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

mod changes;
mod saved;

use std::collections::{BTreeMap, BTreeSet};

use serde::{Deserialize, Serialize};

pub use self::changes::{Baseline, Change};
use self::saved::Figure;
pub use self::saved::{Kind, Saved};
use crate::firmware::Labels;
use crate::ground::{Caveat, Code};
use crate::report::{
    About, Cell, Column, Doubts, Interval, Reason, Table, Tabular, ToCell, Unit, has_about, row,
    to_cell,
};

/// What is compared unless another field is asked for.
pub const DEFAULT_FIELD: &str = "share";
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
    #[error(
        "this is no report of profile, exceptions, tags, threads, calls, instructions, counters, writers or variables; save one of those"
    )]
    NoReport,
    /// It is JSON, but not of an overview.
    #[error("this is no report of all tables; save a whole report as JSON")]
    NoOverview,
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
    /// One name. Where a report has no such row, a sum or a share is 0 if the two name their rows
    /// alike. Anything else is `None`.
    #[derive(Clone, Debug, Deserialize)]
    pub struct Row {
        /// The row.
        name: String => Text.text(5);
        /// The row's value in the first report.
        old: Option<f64> => Compared, Any.text(0);
        /// The same in the second.
        new: Option<f64> => Compared, Any.text(1);
        /// New less old. A * marks a change that is beyond sampling error.
        change: Option<f64> => Compared, Any.text(2);
        /// The change as a part of the old value, with the sign of the change.
        #[serde(default)]
        relative: Option<f64> => Share, Any.text(4);
        /// Whether its share has changed by more than sampling error; unknown if nothing was sampled.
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
    /// The row of each exception, for checks that give its number.
    #[serde(skip)]
    exceptions: BTreeMap<u16, String>,
}
has_about!(Report);

impl Table for Report {
    type Row = Row;

    fn all_rows(&self) -> impl Iterator<Item = Row> + Clone {
        self.rows.iter().cloned()
    }

    /// A row that has come or gone has changed beyond any budget, and the table shows it.
    fn rows_to_match(&self, _: &Column) -> impl Iterator<Item = Row> {
        self.all_rows().filter(|row| row.presence == Presence::Both)
    }

    fn row_for(&self, name: &str, labels: &Labels<'_>) -> Option<Row> {
        let name = self.exceptions.get(&labels.exception_called(name)?.0)?;
        self.all_rows().find(|row| row.name == *name)
    }
}

impl Report {
    /// The columns of its rows, in the unit of the field that is compared.
    pub fn columns(&self) -> Vec<Column> {
        Row::columns_in(self.unit.unwrap_or(Unit::Number))
    }
}

impl Row {
    /// Its columns, where what is compared has this `unit`.
    pub(crate) fn columns_in(unit: Unit) -> Vec<Column> {
        let in_unit = |column: &Column| {
            let mut column = *column;
            if column.unit == Unit::Compared {
                column.unit = unit;
            }
            column
        };
        Self::COLUMNS.iter().map(in_unit).collect()
    }
}

/// Adds where a change lies, if the two figures lie within these bounds.
fn doubt_change(doubts: &mut Doubts, [old, new]: [Interval; 2], reason: Reason) {
    doubts.add("change", Interval::new(new.low - old.high, new.high - old.low), reason);
    doubts.add("relative", relative_change(old, new), reason);
}

/// Where `(new - old) / |old|` lies. It is at its extremes where both figures are at theirs.
fn relative_change(old: Interval, new: Interval) -> Interval {
    if old.low < 0.0 && old.high > 0.0 {
        return Interval::at_least(f64::NEG_INFINITY);
    }
    let sign = if old.low < 0.0 { -1.0 } else { 1.0 };
    let ratio = |new: f64, old: f64| if new == 0.0 { 0.0 } else { new / old.abs() };
    let corners =
        [new.low, new.high].map(|new| [old.low, old.high].map(|old| ratio(new, old) - sign));
    let corners = corners.as_flattened().iter().copied();
    Interval::new(corners.clone().fold(f64::NAN, f64::min), corners.fold(f64::NAN, f64::max))
}

/// The bounds of two sampled figures, narrowed so that they hold for their difference as often as
/// each did alone. Two independent errors are seldom both at their worst.
fn together(old: Figure, new: Figure) -> [Interval; 2] {
    let sides = [old, new].map(|it| [it.value - it.sound.0.low, it.sound.0.high - it.value]);
    let [[old_below, old_above], [new_below, new_above]] = sides;
    let part = |a: f64, b: f64| if a + b > 0.0 { a.hypot(b) / (a + b) } else { 1.0 };
    let (falling, rising) = (part(old_above, new_below), part(old_below, new_above));
    [
        Interval::new(old.value - rising * old_below, old.value + falling * old_above),
        Interval::new(new.value - falling * new_below, new.value + rising * new_above),
    ]
}

/// The doubts of a row with these figures. `is_chance` if their difference is within sampling
/// error.
fn doubts(figures: [Option<Figure>; 2], is_chance: bool) -> Doubts {
    let mut doubts = Doubts::default();
    for (key, figure) in ["old", "new"].into_iter().zip(figures) {
        if let Some(Figure { sound: (interval, reason), bounds, .. }) = figure {
            doubts.add(key, interval, reason);
            doubts.add(key, bounds, Reason::Gap);
        }
    }
    if let [Some(old), Some(new)] = figures {
        let reason = if is_chance { Reason::Chance } else { old.sound.1.max(new.sound.1) };
        let sound = if reason == Reason::Sampling {
            together(old, new)
        } else {
            [old.sound.0, new.sound.0]
        };
        doubt_change(&mut doubts, sound, reason);
        if old.bounds == old.sound.0 && new.bounds == new.sound.0 {
            return doubts;
        }
        doubt_change(&mut doubts, [old.bounds, new.bounds], Reason::Gap);
    }
    doubts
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
    let column = old.kind.column(field).filter(|_| !old.lacks(field) && !new.lacks(field));
    let column = column.ok_or_else(|| Error::NoField(old.kind, field.into()))?;
    let reports = [old, new];
    let figures = reports.map(|report| report.by_name(column));
    let samples = reports.map(|report| {
        report.kind.column("samples").map(|it| report.by_name(it)).unwrap_or_default()
    });
    let totals = old.samples().zip(new.samples()).filter(|&(old, new)| old > 0.0 && new > 0.0);
    let names: BTreeSet<&str> =
        figures.iter().flat_map(|by_name| by_name.keys().copied()).collect();
    let is_zero_if_absent = column.loss.adds_up() && old.names_alike(new);
    let absent = reports.map(|report| {
        is_zero_if_absent.then(|| report.figure(&serde_json::Value::Null, column, 0.0))
    });
    let has_gaps = old.has_gaps() || new.has_gaps();
    let row = |&name: &&str| {
        let found = figures.each_ref().map(|by_name| by_name.get(name).copied());
        let figures = [0, 1].map(|side| found[side].unwrap_or(absent[side]));
        let [old, new] = figures.map(|figure| figure.map(|it| it.value));
        let counts = samples
            .each_ref()
            .map(|all| all.get(name).copied().flatten().map_or(0.0, |it| it.value));
        let significant = totals.map(|(a, b)| differ((counts[0], a), (counts[1], b), names.len()));
        let change = old.zip(new).map(|(old, new)| new - old);
        Row {
            bounds: doubts(figures, significant == Some(false)),
            name: name.into(),
            old,
            new,
            change,
            relative: change
                .zip(old)
                .map(|(change, old)| if change == 0.0 { 0.0 } else { change / old.abs() })
                .filter(|it| it.is_finite() && found[0].is_some()),
            significant,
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
    let mut caveats = Vec::from_iter(has_gaps.then(|| Caveat::new(Code::Gaps, lost)));
    caveats.extend(reports.into_iter().flat_map(Saved::grave_caveats));
    caveats.dedup();
    let clock = old.clock().filter(|&clock| new.clock() == Some(clock));
    let mut about = About { caveats, clock, ..About::default() };
    about.reliable = !has_gaps && about.spoiler().is_none();
    let is_count = column.unit == Unit::Time && old.unit() == Some("instructions");
    let unit = if is_count { Unit::Number } else { column.unit };
    let exceptions = old.exceptions().chain(new.exceptions()).collect();
    Ok(Report { field: field.into(), unit: Some(unit), has_gaps, rows, about, exceptions })
}
