//! One check as it is written, and how it came out.

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::bounds::{Interval, Reason};
use crate::ground::Amount;

/// `NAME.FIELD OP VALUE`, such as `ADC_IRQHandler.max < 20us`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub struct Check {
    /// The name of a row, or a pattern in which `*` stands for any text.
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
        const FORM: &str = "expected NAME.FIELD OP VALUE, such as \"ADC_IRQHandler.max < 20us\", \
                            where OP is <, <=, >, >=, == or !=";
        // A name may hold these characters too, but a value does not.
        let (left, value) = text.split_at(text.rfind(['<', '>', '=']).ok_or(FORM)? + 1);
        let mut operators = ["<=", ">=", "==", "!=", "<", ">"].into_iter();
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

impl Check {
    /// Whether it holds for every value above some limit.
    pub(crate) fn is_lower_limit(&self) -> bool {
        matches!(self.operator, ">" | ">=")
    }

    pub(crate) fn verdict(&self, Interval { low, high }: Interval, limit: f64) -> Verdict {
        let (is_always_true, may_be_true) = match self.operator {
            "<" => (high < limit, low < limit),
            "<=" => (high <= limit, low <= limit),
            ">" => (low > limit, high > limit),
            ">=" => (low >= limit, high >= limit),
            "!=" => (limit < low || high < limit, low != limit || high != limit),
            _ => (low == limit && high == limit, low <= limit && limit <= high),
        };
        match (is_always_true, may_be_true) {
            (true, _) => Verdict::Pass,
            (_, true) => Verdict::Unproven,
            _ => Verdict::Fail,
        }
    }

    /// How near `value` comes to breaking it: the greater, the nearer.
    pub(super) fn strain(&self, value: f64, limit: f64) -> f64 {
        match self.operator {
            "<" | "<=" => value,
            ">" | ">=" => -value,
            "!=" => -(value - limit).abs(),
            _ => (value - limit).abs(),
        }
    }
}

/// How a check came out. The worst is the greatest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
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
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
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

/// Its value is never NaN.
impl Eq for Outcome {}

impl Outcome {
    /// The outcome of a check that has no figure.
    pub fn new(check: impl ToString, verdict: Verdict, reason: impl ToString) -> Self {
        Self {
            check: check.to_string(),
            verdict,
            value: None,
            reason: reason.to_string(),
            doubt: None,
        }
    }
}
