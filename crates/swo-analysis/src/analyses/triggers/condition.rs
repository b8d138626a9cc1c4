//! A condition as it is written.

use std::fmt;
use std::str::FromStr;

use strum::{EnumString, IntoStaticStr};

use crate::report::budget::Check;

/// What to wait for. It parses from `fault`, `gap`, `reset`, `text:STRING` or `NAME.FIELD OP VALUE`.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum Condition {
    /// A fault is entered.
    Fault,
    /// Packets are missing.
    Gap,
    /// The target is reset.
    Reset,
    /// The console has this text.
    Text(String),
    /// A figure of a single happening meets this.
    Figure(Check, Field),
}

/// What is measured of a happening.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, EnumString, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Field {
    /// The length of a handler's or a tag's run.
    Total,
    /// The time from one entry of a handler or a tag to the next.
    Period,
    /// The time from a thread's losing the processor to having it again.
    Away,
    /// The time from a thread's becoming ready to its running.
    Latency,
    /// The time from a thread's becoming ready until it blocks again.
    Response,
    /// The value of a watched variable, or of a port of numbers.
    Value,
}

impl Field {
    /// Whether it is measured of threads.
    pub fn is_of_threads(self) -> bool {
        matches!(self, Self::Away | Self::Latency | Self::Response)
    }
}

impl FromStr for Condition {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        const FORMS: &str = "expected fault, gap, reset, text:STRING, or NAME.FIELD OP VALUE such as \
                             \"TIM2_IRQHandler.period > 150us\"";
        const FIELDS: &str = "a trigger looks at one happening: total or period of a handler or a tag, \
                              away, latency or response of a thread, or value of a variable or a port";
        match (text.trim_start().strip_prefix("text:"), &text.trim().to_lowercase()[..]) {
            (Some(""), _) => Err("give the text after `text:`"),
            (Some(wanted), _) => Ok(Self::Text(wanted.into())),
            (_, "fault") => Ok(Self::Fault),
            (_, "gap") => Ok(Self::Gap),
            (_, "reset") => Ok(Self::Reset),
            _ if !text.contains(['<', '>', '=']) => Err(FORMS),
            _ => {
                let check: Check = text.parse()?;
                let field = check.field.parse().map_err(|_| FIELDS)?;
                Ok(Self::Figure(check, field))
            }
        }
    }
}

impl fmt::Display for Condition {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Fault => f.write_str("fault"),
            Self::Gap => f.write_str("gap"),
            Self::Reset => f.write_str("reset"),
            Self::Text(wanted) => write!(f, "text:{wanted}"),
            Self::Figure(check, _) => check.fmt(f),
        }
    }
}

impl Condition {
    /// What it measures, if anything.
    pub fn field(&self) -> Option<Field> {
        if let Self::Figure(_, field) = self { Some(*field) } else { None }
    }

    pub(super) fn needs_time(&self) -> bool {
        self.field().is_some_and(|field| field != Field::Value)
    }
}
