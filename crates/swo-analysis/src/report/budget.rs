//! Checks on a report. One passes only if it holds for every value within the figure's bounds.
//!
//! ```
//! use swo_analysis::budget::{Budget, Verdict};
//! use swo_analysis::exceptions::{Exceptions, Row};
//! use swo_analysis::table::Tabular;
//! use swo_analysis::{Engine, Labels, Settings};
//!
//! let budget = Budget::new(&["SysTick.max < 20us".parse()?], Row::COLUMNS, Some(72_000_000))?;
//! let mut engine = Engine::new(Exceptions::new(), Settings::default());
//! engine.feed(&[0x0e, 0x0f, 0x10, 0x10, 0x0e, 0x0f, 0x20, 0x50]); // SysTick runs for 5 cycles.
//! engine.feed(&[0x70]); // An overflow may hide a longer run.
//! engine.finish();
//! let report = engine.analysis.report(&engine.span(), &Labels::default());
//! assert_eq!(budget.judge(&report)[0].verdict, Verdict::Unproven);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use std::fmt;
use std::str::FromStr;

use serde::Serialize;

use super::table::{Column, Interval, Reason, Table, Tabular, Unit, bound};
use crate::ground::{Amount, most_alike, seconds};

/// `NAME.FIELD OP VALUE`, such as `ADC_IRQHandler.max < 20us`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// The name of a row.
    pub name: String,
    /// The key of a column.
    pub field: String,
    /// What the field is compared with.
    pub value: Amount,
    operator: &'static str,
    text: String,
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
        let text = text.trim().into();
        Ok(Self { name: name.into(), field: field.into(), value: value.parse()?, operator, text })
    }
}

impl fmt::Display for Check {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text)
    }
}

/// Why a check cannot be made, whatever the stream holds.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Its value is a time, and no clock is known.
    #[error("'{0}' needs the clock; or give cycles")]
    NoClock(Check),
    /// Its value does not fit its field, for this reason.
    #[error("'{0}': {1}")]
    WrongUnit(Check, &'static str),
}

/// How a check came out. The worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Verdict {
    /// It holds for every value within the bounds.
    Pass,
    /// It holds for some of them, or there is no such figure.
    Unproven,
    /// It holds for none of them.
    Fail,
}

/// A check with its verdict. It prints as one sentence.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Outcome {
    /// The check, as it was written.
    pub check: String,
    /// How it came out.
    pub verdict: Verdict,
    /// What was seen.
    pub value: Option<f64>,
    /// Why it came out so.
    pub reason: String,
    /// Why the figure is not exact, if it is not.
    #[serde(skip)]
    pub doubt: Option<Reason>,
}

impl fmt::Display for Outcome {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let verdict = match self.verdict {
            Verdict::Pass => "passes",
            Verdict::Unproven => "cannot be proven",
            Verdict::Fail => "fails",
        };
        write!(f, "'{}' {verdict}: {}", self.check, self.reason)
    }
}

/// Checks that fit a table, with their limits in its units.
#[derive(Clone, Debug)]
pub struct Budget {
    /// Take gaps to hide nothing.
    pub allows_gaps: bool,
    limits: Vec<(Check, f64)>,
    clock: Option<u64>,
}

impl Check {
    fn limit(&self, columns: &[Column], clock: Option<u64>) -> Result<f64, Error> {
        let unit = columns.iter().find(|column| column.key == self.field).map(|column| column.unit);
        let misfit = match (self.value, unit) {
            (Amount::Plain(_), _) | (_, Some(Unit::Compared)) => None,
            (Amount::Share(_), Some(Unit::Share)) => None,
            (Amount::Share(_), _) => {
                Some("only a share is a percentage; the field is called `share`")
            }
            (_, Some(Unit::Time | Unit::Moment) | None) => None,
            _ => Some("that field is no time"),
        };
        if let Some(reason) = misfit {
            return Err(Error::WrongUnit(self.clone(), reason));
        }
        self.value.resolve(clock).ok_or_else(|| Error::NoClock(self.clone()))
    }

    fn verdict(&self, Interval { low, high }: Interval, limit: f64) -> Verdict {
        let (is_always_true, may_be_true) = match self.operator {
            "<" => (high < limit, low < limit),
            "<=" => (high <= limit, low <= limit),
            ">" => (low > limit, high > limit),
            ">=" => (low >= limit, high >= limit),
            _ => (low == limit && high == limit, low <= limit && limit <= high),
        };
        match (is_always_true, may_be_true) {
            (true, _) => Verdict::Pass,
            (_, true) => Verdict::Unproven,
            _ => Verdict::Fail,
        }
    }

    fn unproven(&self, reason: String) -> Outcome {
        Outcome {
            check: self.text.clone(),
            verdict: Verdict::Unproven,
            value: None,
            reason,
            doubt: None,
        }
    }
}

impl Budget {
    /// Checks for a table with these `columns`.
    ///
    /// # Errors
    /// If the value of one does not fit its column. That shows before any trace is read.
    pub fn new(checks: &[Check], columns: &[Column], clock: Option<u64>) -> Result<Self, Error> {
        let limits = checks.iter().map(|check| Ok((check.clone(), check.limit(columns, clock)?)));
        Ok(Self { allows_gaps: false, limits: limits.collect::<Result<_, _>>()?, clock })
    }

    /// One outcome for each check. Of several rows with its name, the worst counts.
    pub fn judge(&self, table: &impl Table) -> Vec<Outcome> {
        let judge = |(check, limit): &(Check, f64)| {
            let named = table.all_rows().filter(|row| row.name() == check.name);
            let rows = named.chain(table.empty_row(&check.name));
            let outcomes = rows.map(|row| self.judge_row(check, *limit, &row));
            outcomes.max_by_key(|outcome| outcome.verdict).unwrap_or_else(|| no_row(check, table))
        };
        self.limits.iter().map(judge).collect()
    }

    fn judge_row<R: Tabular>(&self, check: &Check, limit: f64, row: &R) -> Outcome {
        let value = row.cell(&check.field).number();
        let counts = |doubt| doubt != Reason::Gap || !self.allows_gaps;
        let (interval, doubt) =
            R::column(&check.field).and_then(|it| bound(row, it, counts)).unzip();
        let Some(interval) = interval.or(value.map(|exact| Interval::new(exact, exact))) else {
            return no_value(check, row);
        };
        let verdict = check.verdict(interval, limit);
        let seen = self.describe(check, value.unwrap_or(interval.low));
        let reason = match (verdict, doubt) {
            (_, Some(Reason::Unfinished)) => {
                format!("the last run had not ended after {}", self.describe(check, interval.low))
            }
            (Verdict::Unproven, _) => {
                format!("what was seen gives {seen}, but a gap could hide a breach")
            }
            _ => format!("it is {seen}"),
        };
        Outcome { check: check.text.clone(), verdict, value, reason, doubt }
    }

    /// `value` as it is in JSON, and in the unit that `check` was written in.
    fn describe(&self, check: &Check, value: f64) -> String {
        match (check.value, self.clock) {
            (Amount::Nanoseconds(_), Some(clock)) => {
                format!("{} ({value} cycles)", seconds(value / clock as f64))
            }
            (Amount::Share(_), _) => format!("{:.3}%", 100.0 * value),
            _ => value.to_string(),
        }
    }
}

/// Says that the row is missing, and suggests one with a like name.
fn no_row(check: &Check, table: &impl Table) -> Outcome {
    let alike = most_alike(&check.name, table.all_rows().map(|row| row.name().into_owned()));
    let advice = alike.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
    check.unproven(format!("no row is called {:?}{advice}", check.name))
}

/// Says that the value is missing. A table's heading may differ from its key, so those are listed.
fn no_value<R: Tabular>(check: &Check, row: &R) -> Outcome {
    let keys = R::COLUMNS.iter().map(|column| column.key);
    let keys: Vec<&str> = keys.filter(|key| row.cell(key).number().is_some()).collect();
    check.unproven(format!(
        "the row has no value for `{}`; it has {}",
        check.field,
        keys.join(", ")
    ))
}
