//! A condition on a figure, with its name looked up.

use rustc_hash::FxHashSet;
use swo::ExceptionNumber;

use super::condition::Field;
use crate::firmware::Labels;
use crate::firmware::fit::EXCEPTION_NUMBERS;
use crate::firmware::tag_names::TAGS;
use crate::ground::{Address, ValueType, most_alike};
use crate::report::budget::{self, Check, Pattern, Verdict};
use crate::report::{Column, Interval, Unit};

/// Why a condition can never be met.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// Its value does not fit its field.
    #[error(transparent)]
    Value(#[from] budget::Error),
    /// For this reason.
    #[error("'{0}' can never be met: {1}")]
    Never(String, String),
}

/// What a figure is measured of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Subject {
    Handler(ExceptionNumber),
    Tag(u8),
    Thread(u32),
    Variable(u8),
    Port(u8),
}

impl Subject {
    pub(super) fn name(self, labels: &Labels<'_>) -> String {
        match self {
            Self::Handler(number) => labels.exception(number),
            Self::Tag(tag) => labels.tag_names.name(tag),
            Self::Thread(address) => labels.thread(address),
            Self::Variable(comparator) => labels.variables.name(comparator),
            Self::Port(port) => labels.port(port),
        }
    }

    /// All that `field` is measured of, but for threads, which only the stream can list.
    fn all(field: Field, labels: &Labels<'_>) -> Vec<Self> {
        let handlers = (1..EXCEPTION_NUMBERS).map(ExceptionNumber).map(Self::Handler);
        let ports = labels.ports.keys().filter(|&&port| labels.port_type(port).is_some());
        match field {
            Field::Total | Field::Period => {
                handlers.chain((1..TAGS as u8).map(Self::Tag)).collect()
            }
            Field::Value => {
                (0..4).map(Self::Variable).chain(ports.map(|&it| Self::Port(it))).collect()
            }
            Field::Away | Field::Latency | Field::Response => Vec::new(),
        }
    }

    /// The values that it can have.
    fn range(self, labels: &Labels<'_>) -> Interval {
        let value_type = match self {
            Self::Variable(comparator) => {
                labels.variables.of(comparator).value_type.unwrap_or(ValueType::Hex)
            }
            Self::Port(port) => labels.port_type(port).unwrap_or(ValueType::Hex),
            _ => return Interval::at_least(0.0),
        };
        let count = |size: swo::Size| 256_f64.powi(size.bytes() as i32);
        match value_type {
            ValueType::Unsigned(size) => Interval::new(0.0, count(size) - 1.0),
            ValueType::Signed(size) => Interval::new(-count(size) / 2.0, count(size) / 2.0 - 1.0),
            ValueType::Hex => Interval::new(0.0, u32::MAX.into()),
            ValueType::Float => Interval::new(f64::NEG_INFINITY, f64::INFINITY),
        }
    }
}

#[derive(Clone, Debug)]
pub(super) struct Limit {
    pub(super) check: Check,
    pub(super) field: Field,
    /// In cycles, for a time.
    pub(super) value: f64,
    pub(super) subjects: FxHashSet<Subject>,
}

impl Limit {
    pub(super) fn new(
        check: &Check,
        field: Field,
        labels: &Labels<'_>,
        clock: Option<u64>,
    ) -> Result<Self, Error> {
        let unit = if field == Field::Value { Unit::Number } else { Unit::Time };
        let value = budget::limit(check, &[Column::new(field.into(), unit, "")], clock)?;
        let mut limit = Self { check: check.clone(), field, value, subjects: FxHashSet::default() };
        let all = Subject::all(field, labels);
        let handler = labels.exception_called(&check.name).map(Subject::Handler);
        let is_meant = |it: &Subject| Some(*it) == handler || limit.is_for(&it.name(labels));
        limit.subjects = all.iter().copied().filter(is_meant).collect();

        let never = |reason| Err(Error::Never(check.to_string(), reason));
        let ranges = || limit.subjects.iter().map(|subject| subject.range(labels));
        let range = ranges().reduce(Interval::join).unwrap_or(Interval::at_least(0.0));
        if limit.subjects.is_empty() && !all.is_empty() {
            let kinds = if field == Field::Value {
                "watched variable or port of numbers"
            } else {
                "handler or tag"
            };
            let alike = most_alike(&check.name, all.iter().map(|it| it.name(labels)));
            let advice = alike
                .map_or("; give the file or the setting that names it".into(), |it| {
                    format!("; did you mean {it:?}?")
                });
            never(format!("no {kinds} is called {:?}{advice}", check.name))
        } else if limit.verdict(range) == Verdict::Fail {
            never(format!("{} has no such {}", check.name, check.field))
        } else {
            Ok(limit)
        }
    }

    fn is_for(&self, name: &str) -> bool {
        name == self.check.name || Pattern::new(&self.check.name).matches(name)
    }

    /// Takes the thread at `address` as a subject, if it is meant.
    pub(super) fn consider_thread(&mut self, address: u32, labels: &Labels<'_>) {
        let is_at = |text: &str| text.eq_ignore_ascii_case(&Address(address.into()).to_string());
        if self.field.is_of_threads()
            && (is_at(&self.check.name) || address != 0 && self.is_for(&labels.thread(address)))
        {
            self.subjects.insert(Subject::Thread(address));
        }
    }

    #[inline]
    pub(super) fn covers(&self, subject: Subject, field: Field) -> bool {
        self.field == field && self.subjects.contains(&subject)
    }

    pub(super) fn verdict(&self, interval: Interval) -> Verdict {
        self.check.verdict(interval, self.value)
    }
}
