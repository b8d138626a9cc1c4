//! A report as it was saved in JSON, by this release or an earlier one.

use std::collections::BTreeMap;
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

use super::Error;
use crate::analyses::{calls, exceptions, profile, tags, threads};
use crate::report::{Column, Tabular};

/// Which command a report came from.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
#[allow(missing_docs, reason = "each is the command's name")]
pub enum Kind {
    Profile,
    Exceptions,
    Tags,
    Threads,
    Calls,
}

/// The fields by which each kind is known.
const MARKS: [(Kind, [&str; 2]); 5] = [
    (Kind::Profile, ["samples", "sleep"]),
    (Kind::Exceptions, ["cycles", "untimed"]),
    (Kind::Tags, ["known", "unknown"]),
    (Kind::Threads, ["handlers", "unknown"]),
    (Kind::Calls, ["unit", "arcs"]),
];

impl Kind {
    /// The column of its rows that has this key.
    pub(super) fn column(self, key: &str) -> Option<&'static Column> {
        match self {
            Self::Profile => profile::Row::column(key),
            Self::Exceptions => exceptions::Row::column(key),
            Self::Tags => tags::Row::column(key),
            Self::Threads => threads::Row::column(key),
            Self::Calls => calls::Row::column(key),
        }
    }
}

/// A report of `profile`, `exceptions`, `tags`, `threads` or `calls`. It parses from their JSON.
#[derive(Clone, Debug)]
pub struct Saved {
    pub(super) kind: Kind,
    json: Value,
}

impl FromStr for Saved {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        let mut json: Value = serde_json::from_str(text).map_err(Error::Json)?;
        let has = |fields: &[&str; 2]| fields.iter().all(|field| json.get(field).is_some());
        let found = MARKS.iter().find(|(_, fields)| has(fields) && json["rows"].is_array());
        let kind = found.ok_or(Error::NoReport)?.0;
        if kind == Kind::Profile {
            let others = ["sleep", "outside", "suspect"].map(
                |field| serde_json::json!({"name": format!("[{field}]"), "samples": json[field]}),
            );
            let others = others.into_iter().filter(|row| row["samples"].as_u64() > Some(0));
            json["rows"].as_array_mut().ok_or(Error::NoReport)?.extend(others);
        }
        if kind == Kind::Threads {
            let report: threads::Report = Deserialize::deserialize(&json).map_err(Error::Json)?;
            let others = report.other_rows().into_iter().filter(|row| row.own > Some(0));
            let others = others.filter_map(|row| serde_json::to_value(row).ok());
            json["rows"].as_array_mut().ok_or(Error::NoReport)?.extend(others);
        }
        Ok(Self { kind, json })
    }
}

impl Saved {
    fn number(&self, field: &str) -> f64 {
        self.json[field].as_f64().unwrap_or(0.0)
    }

    /// What a report of calls measures in.
    pub(super) fn unit(&self) -> Option<&str> {
        self.json["unit"].as_str()
    }

    /// All samples, if this is a profile.
    pub(super) fn samples(&self) -> Option<f64> {
        (self.kind == Kind::Profile).then(|| self.number("samples"))
    }

    /// The first release counted no gaps, but left their traces.
    pub(super) fn has_gaps(&self) -> bool {
        let is_old = self.json.get("overflows").is_none();
        let signs: &[&str] = if is_old {
            &["suspect", "untimed", "unknown"]
        } else {
            &["overflows", "losses", "lost"]
        };
        signs.iter().any(|field| self.number(field) > 0.0)
    }

    fn rows(&self) -> impl Iterator<Item = &Value> {
        self.json["rows"].as_array().into_iter().flatten()
    }

    pub(super) fn lacks(&self, field: &str) -> bool {
        let is_number = |row: &Value| row.get(field).is_some_and(|v| v.is_number() || v.is_null());
        field != "share" && self.rows().next().is_some_and(|row| !is_number(row))
    }

    /// The first release's profiles and tags had no shares.
    fn share(&self, row: &Value) -> Option<f64> {
        let (part, whole) = match self.kind {
            Kind::Profile => (&row["samples"], self.number("samples")),
            Kind::Exceptions | Kind::Threads => (&row["self"], self.number("cycles")),
            Kind::Calls => (&row["self"], self.number("cost")),
            Kind::Tags => (&row["self"], self.number("known") + self.number("unknown")),
        };
        part.as_f64().filter(|_| whole > 0.0).map(|part| part / whole)
    }

    /// Rows that share a name are added up, or else the greatest stands for them.
    pub(super) fn by_name(&self, field: &str) -> BTreeMap<&str, Option<f64>> {
        let adds_up = self.kind.column(field).is_some_and(|column| column.loss.adds_up());
        let join = if adds_up { |a, b| a + b } else { f64::max };
        let mut values = BTreeMap::new();
        for row in self.rows() {
            let Some(name) = row["name"].as_str() else { continue };
            let value = if field == "share" { self.share(row) } else { row[field].as_f64() };
            let slot: &mut Option<f64> = values.entry(name).or_default();
            *slot = slot.iter().copied().chain(value).reduce(join);
        }
        values
    }
}
