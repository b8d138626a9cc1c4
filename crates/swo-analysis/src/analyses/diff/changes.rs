//! What has changed beyond noise between two overviews, in every table and field.

use std::str::FromStr;

use serde::Serialize;
use serde_json::Value;

use super::{Error, Kind, Presence, Report, Row, Saved, compare};
use crate::report::{Column, Loss, Reason, Tabular, Unit, bound};

/// The tables of an overview, each with the field that stands for a row that has come or gone.
const TABLES: [(&str, &str); 9] = [
    ("exceptions", "count"),
    ("threads", "switches"),
    ("tags", "count"),
    ("calls", "count"),
    ("data", "count"),
    ("writers", "count"),
    ("profile", "share"),
    ("instructions", "share"),
    ("counters", "wraps"),
];
/// These say how a row was measured, or depend on where the capture happened to end.
const IGNORED: [&str; 3] = ["timed", "delayed", "last"];

/// Two runs of one firmware differ by up to this part of a figure, and by more for an extreme.
const NOISE: f64 = 0.05;
const NOISE_OF_EXTREMES: f64 = 0.1;
/// A count of N may differ by so many times the root of N.
const DEVIATIONS: f64 = 3.0;
/// An interrupt may wait so long for an instruction or the bus.
const NOISE_CYCLES: f64 = 16.0;
/// No table shows a smaller share.
const NOISE_SHARE: f64 = 0.001;

/// One figure that differs from a baseline beyond noise.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Change {
    /// Its table.
    pub table: &'static str,
    /// Its row.
    pub name: String,
    /// Its column.
    pub field: &'static str,
    /// `None` if the row is new.
    pub old: Option<f64>,
    /// `None` if the row has vanished.
    pub new: Option<f64>,
    /// What the two are.
    #[serde(skip)]
    pub unit: Unit,
}

/// An [overview](crate::overview::Report) as it was saved in JSON.
#[derive(Clone, Debug)]
pub struct Baseline(Value);

impl FromStr for Baseline {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let baseline = Self(serde_json::from_str(text).map_err(Error::Json)?);
        baseline.0.get("swodec_report").ok_or(Error::NoOverview)?;
        TABLES.iter().try_for_each(|(table, _)| baseline.table(table).map(drop))?;
        Ok(baseline)
    }
}

impl Baseline {
    pub(crate) fn of(report: &impl Serialize) -> Result<Self, Error> {
        serde_json::to_value(report).map(Self).map_err(Error::Json)
    }

    fn table(&self, name: &str) -> Result<Option<Saved>, Error> {
        let json = self.0.get(name).filter(|json| !json.is_null());
        json.map(|json| Saved::from_json(json.clone())).transpose()
    }

    /// `None` unless both have the table with that field.
    pub(crate) fn compare(&self, new: &Self, table: &str, field: &str) -> Option<Report> {
        compare(&self.table(table).ok()??, &new.table(table).ok()??, field).ok()
    }

    pub(crate) fn has_gaps(&self) -> bool {
        ["overflows", "losses"].iter().any(|key| self.0["doctor"][key].as_u64() > Some(0))
    }

    pub(crate) fn changes_to(&self, new: &Self) -> Result<Vec<Change>, Error> {
        let doctor = |key: &str| self.0["doctor"][key].as_f64().zip(new.0["doctor"][key].as_f64());
        let lengths = doctor("cycles").or(doctor("itm_bytes")).filter(|&(a, b)| a > 0.0 && b > 0.0);
        let scale = lengths.map_or(1.0, |(old, new)| new / old);
        let mut changes = Vec::new();
        for (table, main_field) in TABLES {
            let (old, new) = match (self.table(table)?, new.table(table)?) {
                (Some(old), Some(new)) => (old, new),
                (Some(old), None) => (old.clone(), old.without_rows()),
                (None, Some(new)) => (new.clone().without_rows(), new),
                (None, None) => continue,
            };
            changes.extend(Pair { table, main_field, old, new, scale }.changes()?);
        }
        for field in ["overflows", "losses", "clock"] {
            let (old, new) = doctor(field).unwrap_or_default();
            // Times are compared in cycles, so a new clock changes them all. One that is measured varies.
            let has_changed = match field {
                "clock" => (new - old).abs() > NOISE / 2.0 * old,
                _ => (old == 0.0) != (new == 0.0),
            };
            let (name, old, new) = ("capture".into(), Some(old), Some(new));
            let change = Change { table: "doctor", name, field, old, new, unit: Unit::Number };
            changes.extend(has_changed.then_some(change));
        }
        Ok(changes)
    }
}

/// One table of both runs.
struct Pair {
    table: &'static str,
    main_field: &'static str,
    old: Saved,
    new: Saved,
    /// How many times as long as the old run the new one is.
    scale: f64,
}

impl Pair {
    fn is_compared(&self, column: &Column) -> bool {
        let is_measured = column.loss != Loss::Harmless
            || column.key.starts_with("stack_")
            || column.key == "priority";
        let is_all_shares = matches!(self.old.kind, Kind::Profile | Kind::Instructions);
        is_measured
            && column.unit != Unit::Moment
            && !IGNORED.contains(&column.key)
            && (!is_all_shares || column.key == self.main_field)
            && !self.old.lacks(column.key)
            && !self.new.lacks(column.key)
    }

    fn changes(&self) -> Result<Vec<Change>, Error> {
        let main = compare(&self.old, &self.new, self.main_field)?;
        let counts: std::collections::HashMap<_, _> = main
            .rows
            .iter()
            .map(|row| (&row.name, row.old.unwrap_or(0.0).max(row.new.unwrap_or(0.0))))
            .collect();
        let mut changes = Vec::new();
        for column in self.old.kind.columns().iter().filter(|column| self.is_compared(column)) {
            let report = compare(&self.old, &self.new, column.key)?;
            for row in &report.rows {
                let count = counts.get(&row.name).copied().filter(|_| self.main_field != "share");
                let is_told = match row.presence {
                    _ if row.significant == Some(false) => false,
                    Presence::Both => self.is_beyond_noise(row, column, count),
                    _ if column.key != self.main_field => false,
                    // A row such as `[unknown]` has no count, and comes with any gap.
                    Presence::New => row.new > Some(0.0),
                    Presence::Vanished => row.old > Some(0.0),
                };
                changes.extend(is_told.then(|| Change {
                    table: self.table,
                    name: row.name.clone(),
                    field: column.key,
                    old: row.old.filter(|_| row.presence != Presence::New),
                    new: row.new.filter(|_| row.presence != Presence::Vanished),
                    unit: report.unit.unwrap_or(column.unit),
                }));
            }
        }
        changes.sort_by(|a, b| a.name.cmp(&b.name));
        Ok(changes)
    }

    /// `count` is how many runs the row rests on.
    fn is_beyond_noise(&self, row: &Row, column: &Column, count: Option<f64>) -> bool {
        let Some((old, new)) = row.old.zip(row.new) else { return false };
        if column.key == "priority" {
            return old != new;
        }
        let expected = if column.loss == Loss::Sum { old * self.scale } else { old };
        let by_chance = count.filter(|&count| count > 0.0).map_or(0.0, |it| DEVIATIONS / it.sqrt());
        let part = match column.loss {
            // With few runs, one more at the capture's edge is a large part. So more is allowed, up
            // to a doubling.
            Loss::Sum | Loss::Part => by_chance.clamp(NOISE, 1.0),
            Loss::Either if column.key != "jitter" => NOISE,
            _ => NOISE_OF_EXTREMES,
        };
        let least = match column.unit {
            Unit::Time => NOISE_CYCLES,
            Unit::Share => NOISE_SHARE,
            _ => 0.0,
        };
        let is_proven = |(change, _): (crate::report::Interval, Reason)| {
            let expected_change = expected - old;
            expected_change < change.low || change.high < expected_change
        };
        let bounds = Row::column("change")
            .and_then(|it| bound(row, it, |why| !matches!(why, Reason::Sampling | Reason::Chance)));
        (new - expected).abs() > (part * expected.abs().min(new.abs())).max(least)
            && bounds.is_none_or(is_proven)
    }
}
