//! Checks on a report, which never pass on what the trace could not show.
//!
//! ```
//! use swo_analysis::budget::{Check, Verdict};
//!
//! let check: Check = "SysTick.max < 20us".parse()?;
//! let limit = check.value.resolve(Some(72_000_000)).unwrap();
//! let rows = [serde_json::json!({"name": "SysTick", "max": 1000})];
//! assert_eq!(check.judge(limit, &rows, false), Verdict::Holds);
//! assert_eq!(check.judge(limit, &rows, true), Verdict::Hidden(1000.0));
//! # Ok::<(), &str>(())
//! ```

use std::fmt;
use std::str::FromStr;

use serde::Serialize;
use serde_json::Value;

use crate::ground::amount::Amount;

/// A gap can only make these seem smaller than they were, and those larger.
const AT_LEAST: [&str; 9] =
    ["count", "timed", "samples", "switches", "total", "self", "max", "period_max", "latency_max"];
const AT_MOST: [&str; 2] = ["min", "period_min"];
/// These are taken over the timed runs only.
const OF_RUNS: [&str; 7] = ["total", "self", "min", "mean", "p99", "max", "share"];
/// These are neither times nor shares.
const COUNTS: [&str; 8] =
    ["count", "timed", "delayed", "samples", "switches", "number", "tag", "address"];
/// A comparison's values are in the unit of whatever it compares.
const OF_ANY_UNIT: [&str; 3] = ["old", "new", "change"];

/// `NAME.FIELD OP VALUE`, such as `ADC_IRQHandler.max < 20us`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// The name of a row.
    pub name: String,
    /// A field of that row's JSON.
    pub field: String,
    /// What the field is compared with.
    pub value: Amount,
    operator: &'static str,
    text: String,
}

/// How a [`Check`] came out. A number is what was measured.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Verdict {
    /// It is proven.
    Holds,
    /// It is false.
    Fails(f64),
    /// It is false of a run that had lasted this long, and had not ended when the stream did.
    StillRunning(f64),
    /// It is true of what was seen, but a gap could hide a breach.
    Hidden(f64),
    /// No row has the name.
    NoRow,
    /// The row has no number in that field.
    NoValue,
}

impl FromStr for Check {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORM: &str = "expected NAME.FIELD OP VALUE, such as 'ADC_IRQHandler.max < 20us', \
                            where OP is <, <=, >, >= or ==";
        // A name may hold these characters too, but a value does not.
        let (left, value) = text.split_at(text.rfind(['<', '>', '=']).ok_or(FORM)? + 1);
        let mut operators = ["<=", ">=", "==", "<", ">"].into_iter();
        let (left, operator) =
            operators.find_map(|op| Some((left.strip_suffix(op)?, op))).ok_or(FORM)?;
        let (name, field) = left.trim().rsplit_once('.').ok_or(FORM)?;
        let is_word = field.chars().all(|c| c.is_ascii_alphanumeric() || c == '_');
        if name.is_empty() || field.is_empty() || !is_word {
            return Err(FORM);
        }
        let value = value.parse()?;
        match value {
            _ if OF_ANY_UNIT.contains(&field) => {}
            Amount::Share(_) if field != "share" => {
                return Err("only a share is a percentage; the field is called `share`");
            }
            Amount::Nanoseconds(_) if field == "share" || COUNTS.contains(&field) => {
                return Err("that field is no time");
            }
            _ => {}
        }
        Ok(Self {
            name: name.into(),
            field: field.into(),
            value,
            operator,
            text: text.trim().into(),
        })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

impl Check {
    /// Judges every row of that name. `limit` is the [resolved](Amount::resolve) value, and
    /// `has_gaps` says that packets are missing from the stream.
    pub fn judge(
        &self,
        limit: f64,
        rows: impl IntoIterator<Item = impl Serialize>,
        has_gaps: bool,
    ) -> Verdict {
        let rows = rows.into_iter().filter_map(|row| serde_json::to_value(row).ok());
        let named = rows.filter(|row| row["name"] == self.name[..]);
        let verdicts = named.map(|row| self.judge_row(limit, &row, has_gaps));
        let gravity = |verdict: &Verdict| match verdict {
            Verdict::Holds => 0,
            Verdict::Hidden(_) => 1,
            _ => 2,
        };
        verdicts.max_by_key(gravity).unwrap_or(Verdict::NoRow)
    }

    fn is_true_of(&self, measured: f64, limit: f64) -> bool {
        match self.operator {
            "<" => measured < limit,
            "<=" => measured <= limit,
            ">" => measured > limit,
            ">=" => measured >= limit,
            _ => measured == limit,
        }
    }

    fn judge_row(&self, limit: f64, row: &Value, has_gaps: bool) -> Verdict {
        let field = &self.field[..];
        let unfinished = row["unfinished"].as_f64();
        if let Some(so_far) =
            unfinished.filter(|_| field == "max" && self.operator.starts_with('<'))
            && !self.is_true_of(so_far, limit)
        {
            return Verdict::StillRunning(so_far);
        }
        let Some(measured) = row[field].as_f64().or(row[field].as_bool().map(f64::from)) else {
            return Verdict::NoValue;
        };
        if !self.is_true_of(measured, limit) {
            return Verdict::Fails(measured);
        }
        // Every capture may end in mid-run, so that alone is no gap.
        let seen = row["timed"].as_u64().map(|timed| timed + u64::from(unfinished.is_some()));
        let has_untimed_runs = seen.is_some() && seen < row["count"].as_u64();
        let is_proven = self.operator.starts_with('>') && AT_LEAST.contains(&field)
            || self.operator.starts_with('<') && AT_MOST.contains(&field);
        let is_partial = has_gaps || has_untimed_runs && OF_RUNS.contains(&field);
        if is_partial && !is_proven { Verdict::Hidden(measured) } else { Verdict::Holds }
    }
}
