//! A report as it was saved in JSON, by this release or an earlier one.

use std::collections::{BTreeMap, BTreeSet};
use std::str::FromStr;

use serde::Deserialize;
use serde_json::Value;

use super::Error;
use crate::analyses::{calls, counters, data, exceptions, instructions, profile, tags, threads};
use crate::ground::{Caveat, Code};
use crate::report::{Column, Interval, Reason, Tabular};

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
    #[strum(serialize = "data by writer")]
    Writers,
    #[strum(serialize = "data by variable")]
    Variables,
    Instructions,
    Counters,
}

/// The fields by which each kind is known.
const MARKS: [(Kind, [&str; 2]); 9] = [
    (Kind::Profile, ["samples", "sleep"]),
    (Kind::Exceptions, ["cycles", "untimed"]),
    (Kind::Tags, ["known", "unknown"]),
    (Kind::Threads, ["handlers", "unknown"]),
    (Kind::Calls, ["unit", "arcs"]),
    (Kind::Writers, ["writes", "without_pc"]),
    (Kind::Variables, ["accesses", "partial"]),
    (Kind::Instructions, ["instructions", "unplaced"]),
    (Kind::Counters, ["pmu", "total_cycles"]),
];

impl Kind {
    pub(super) fn columns(self) -> &'static [Column] {
        match self {
            Self::Profile => profile::Row::COLUMNS,
            Self::Exceptions => exceptions::Row::COLUMNS,
            Self::Tags => tags::Row::COLUMNS,
            Self::Threads => threads::Row::COLUMNS,
            Self::Calls => calls::Row::COLUMNS,
            Self::Writers => data::WriterRow::COLUMNS,
            Self::Variables => data::VariableRow::COLUMNS,
            Self::Instructions => instructions::Row::COLUMNS,
            Self::Counters => counters::Row::COLUMNS,
        }
    }

    /// The column of its rows that has this key.
    pub(super) fn column(self, key: &str) -> Option<&'static Column> {
        self.columns().iter().find(|column| column.key == key)
    }
}

/// One field of a row.
#[derive(Clone, Copy, Debug)]
pub(super) struct Figure {
    pub(super) value: f64,
    /// Where the truth lies if gaps hide nothing, and why it is not exact then.
    pub(super) sound: (Interval, Reason),
    /// Where it lies.
    pub(super) bounds: Interval,
}

impl Figure {
    /// The figure of two rows of one name.
    fn merge(self, other: Self, join: fn(f64, f64) -> f64) -> Self {
        let merge =
            |a: Interval, b: Interval| Interval::new(join(a.low, b.low), join(a.high, b.high));
        let sound = (merge(self.sound.0, other.sound.0), self.sound.1.max(other.sound.1));
        Self {
            value: join(self.value, other.value),
            sound,
            bounds: merge(self.bounds, other.bounds),
        }
    }
}

/// A report of `profile`, `exceptions`, `tags`, `threads`, `calls`, `instructions`, `counters` or `data --by`.
/// It parses from their JSON.
#[derive(Clone, Debug)]
pub struct Saved {
    pub(super) kind: Kind,
    json: Value,
}

impl FromStr for Saved {
    type Err = Error;

    fn from_str(text: &str) -> Result<Self, Error> {
        Self::from_json(serde_json::from_str(text).map_err(Error::Json)?)
    }
}

impl Saved {
    pub(super) fn from_json(mut json: Value) -> Result<Self, Error> {
        if json.get("pmu").is_some() {
            let report: counters::Report = Deserialize::deserialize(&json).map_err(Error::Json)?;
            let wrapped: Vec<_> = report.rows().into_iter().filter(|row| row.wraps > 0).collect();
            json["rows"] = serde_json::to_value(wrapped).map_err(Error::Json)?;
        }
        let has = |fields: &[&str; 2]| fields.iter().all(|field| json.get(field).is_some());
        let found = MARKS.iter().find(|(_, fields)| has(fields) && json["rows"].is_array());
        let kind = found.ok_or(Error::NoReport)?.0;
        if kind == Kind::Profile {
            let others = ["sleep", "outside", "suspect"].map(
                |field| serde_json::json!({"name": format!("[{field}]"), "samples": json[field]}),
            );
            let is_empty = |count: &Value| count.is_null() || count.as_f64() == Some(0.0);
            let others = others.into_iter().filter(|row| !is_empty(&row["samples"]));
            json["rows"].as_array_mut().ok_or(Error::NoReport)?.extend(others);
        }
        if kind == Kind::Threads && !json["rows"][0].is_null() {
            let report: threads::Report = Deserialize::deserialize(&json).map_err(Error::Json)?;
            let others = report.other_rows().into_iter().filter(|row| row.own > Some(0));
            let others = others.filter_map(|row| serde_json::to_value(row).ok());
            json["rows"].as_array_mut().ok_or(Error::NoReport)?.extend(others);
        }
        Ok(Self { kind, json })
    }

    pub(super) fn without_rows(mut self) -> Self {
        self.json["rows"] = Value::Array(Vec::new());
        self
    }

    fn number(&self, field: &str) -> f64 {
        self.json[field].as_f64().unwrap_or(0.0)
    }

    /// The core's clock in Hz, if the report states it.
    pub fn clock(&self) -> Option<u64> {
        self.json["clock"].as_u64()
    }

    /// Those of its caveats that leave a comparison without proof.
    pub(super) fn grave_caveats(&self) -> Vec<Caveat> {
        let mut caveats = Vec::<Caveat>::deserialize(&self.json["caveats"]).unwrap_or_default();
        caveats.retain(|caveat| caveat.code.spoils_all() || caveat.code == Code::CutShort);
        // Earlier releases had only this field to say so.
        let misfit = &self.json["elf_mismatch"];
        if misfit.is_object() && self.json.get("caveats").is_none() {
            caveats.push(Caveat::new(
                Code::ElfMismatch,
                "a report was made with an ELF file that does not fit",
            ));
        }
        caveats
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
        let of_instructions =
            ["gaps", "unplaced", "mismatches"].iter().filter(|_| self.kind == Kind::Instructions);
        signs.iter().chain(of_instructions).any(|field| self.number(field) > 0.0)
    }

    fn rows(&self) -> impl Iterator<Item = &Value> {
        self.json["rows"].as_array().into_iter().flatten()
    }

    /// Whether what has a row here would have the same in `other`. That is not so if one of them
    /// lacks that kind of trace or the ELF file, or has its rows by something else.
    pub(super) fn names_alike(&self, other: &Self) -> bool {
        let has_elf = |report: &Self| Some(!report.json["elf"].as_array()?.is_empty());
        let own: BTreeSet<_> = self.names().collect();
        has_elf(self).zip(has_elf(other)).is_none_or(|(one, other)| one == other)
            && other.names().any(|name| own.contains(name))
    }

    /// Rows such as `[sleep]` are left out, as every report may have them.
    fn names(&self) -> impl Iterator<Item = &str> {
        self.rows().filter_map(|row| row["name"].as_str()).filter(|name| !name.starts_with('['))
    }

    /// The number and the name of each row that is an exception's.
    pub(super) fn exceptions(&self) -> impl Iterator<Item = (u16, String)> {
        let rows = self.rows().filter(|_| self.kind == Kind::Exceptions);
        rows.filter_map(|row| {
            Some((row["number"].as_u64()?.try_into().ok()?, row["name"].as_str()?.into()))
        })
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
            Kind::Writers | Kind::Variables => return None,
            Kind::Instructions | Kind::Counters => return row["share"].as_f64(),
            Kind::Calls => (&row["self"], self.number("cost")),
            Kind::Tags => (&row["self"], self.number("known") + self.number("unknown")),
        };
        part.as_f64().filter(|_| whole > 0.0).map(|part| part / whole)
    }

    /// `value`, which `row` has for `column`, with its bounds. Earlier releases stated none, but
    /// had the fields that they follow from.
    pub(super) fn figure(&self, row: &Value, column: &Column, value: f64) -> Figure {
        let exact = Interval::exact(value);
        let stated =
            Interval::deserialize(&row["bounds"][column.key]).map_or(exact, |it| it.join(exact));
        let number = |field: &str| row[field].as_u64();
        let is_open = number("unfinished").is_some();
        let has_untimed_runs =
            number("timed").is_some_and(|timed| Some(timed + u64::from(is_open)) < number("count"));
        let is_old = row.get("bounds").is_none();
        let is_partial = self.has_gaps()
            || has_untimed_runs && column.key != "count" && (is_old || stated.high.is_infinite());
        let lost =
            column.loss.interval(value).filter(|_| is_partial && (is_old || stated == exact));

        let is_hung = is_open
            && number("unfinished") >= number("max")
            && !["count", "share"].contains(&column.key);
        let hung = column.loss.interval(value).filter(|_| is_hung && (is_old || is_partial));
        let sampled = self
            .samples()
            .filter(|_| column.key == "share")
            .map(|all| profile::wilson(number("samples").unwrap_or(0), all as u64));
        let sound = match (hung, sampled) {
            (Some(hung), _) => (hung, Reason::Unfinished),
            (_, Some(sampled)) if is_partial || is_old => (sampled, Reason::Sampling),
            _ if is_partial => (exact, Reason::Timing),
            (_, Some(_)) => (stated, Reason::Sampling),
            _ if self.kind == Kind::Variables => (stated, Reason::PartialWrite),
            _ if self.kind == Kind::Writers => (stated, Reason::Unplaced),
            _ if stated.high.is_infinite() => (stated, Reason::Unfinished),
            _ => (stated, Reason::Timing),
        };
        let bounds = lost.unwrap_or(stated).join(stated).join(sound.0);
        Figure { value, sound, bounds }
    }

    /// Rows that share a name are added up, or else the greatest stands for them.
    pub(super) fn by_name(&self, column: &Column) -> BTreeMap<&str, Option<Figure>> {
        let join = if column.loss.adds_up() { |a, b| a + b } else { f64::max };
        let mut figures = BTreeMap::new();
        for row in self.rows() {
            let Some(name) = row["name"].as_str() else { continue };
            let value =
                if column.key == "share" { self.share(row) } else { row[column.key].as_f64() };
            let figure = value.map(|value| self.figure(row, column, value));
            let slot: &mut Option<Figure> = figures.entry(name).or_default();
            *slot = slot.iter().copied().chain(figure).reduce(|a, b| a.merge(b, join));
        }
        figures
    }
}
