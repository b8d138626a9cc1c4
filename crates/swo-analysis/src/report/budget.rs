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
//! assert_eq!(budget.judge(&report, &Labels::default())[0].verdict, Verdict::Unproven);
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

use wildmatch::WildMatchPattern;

pub use super::check::{Check, Outcome, Verdict};
use super::table::{Column, Interval, Reason, Table, Tabular, Unit, bound};
use crate::firmware::Labels;
use crate::ground::{Amount, Code, most_alike, seconds};

/// Only `*` is special. Names may hold a `?`, but none holds a NUL.
pub(crate) type Pattern = WildMatchPattern<'*', '\0'>;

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

/// Checks that fit a table, with their limits in its units.
#[derive(Clone, Debug)]
pub struct Budget {
    /// Take gaps to hide nothing.
    pub allows_gaps: bool,
    limits: Vec<(Check, f64)>,
    columns: Vec<Column>,
    clock: Option<u64>,
}

/// The value of `check` in the unit of its column.
pub(crate) fn limit(check: &Check, columns: &[Column], clock: Option<u64>) -> Result<f64, Error> {
    let unit_of =
        |key: &str| columns.iter().find(|column| column.key == key).map(|column| column.unit);
    let misfit = match (check.value, unit_of(&check.field)) {
        (Amount::Plain(number), Some(Unit::Share)) if number.abs() > 1.0 => {
            Some("a bare share runs from 0 to 1; for a percentage, add %")
        }
        (Amount::Plain(_), _) | (Amount::Share(_), Some(Unit::Share)) => None,
        (Amount::Share(_), _) if unit_of("relative").is_some() => {
            Some("what is compared is no share; for a change in percent, check `relative`")
        }
        (Amount::Share(_), _) => Some("only a share is a percentage; the field is called `share`"),
        (_, Some(Unit::Time | Unit::Moment) | None) => None,
        _ => Some("that field is no time"),
    };
    if let Some(reason) = misfit {
        return Err(Error::WrongUnit(check.clone(), reason));
    }
    check.value.resolve(clock).ok_or_else(|| Error::NoClock(check.clone()))
}

/// Whether `row` is `name` with what tells it from others that are called so.
fn is_twin_called(row: &str, name: &str) -> bool {
    row.strip_prefix(name).is_some_and(|rest| {
        rest.starts_with(" (") && rest.ends_with(')')
            || rest.starts_with('<') && rest.ends_with('>')
    })
}

/// Whether `name`, which may be a pattern, stands for the row that is called `row`.
pub(crate) fn is_called(row: &str, name: &str) -> bool {
    let is_of_its_kind = row.starts_with('[') == name.starts_with('[');
    let matches = || is_of_its_kind && name.contains('*') && Pattern::new(name).matches(row);
    row == name || is_twin_called(row, name) || matches()
}

/// The rows that `name` stands for. A name that a row has beats a pattern, as `operator*` is one.
fn rows_named<T: Table>(
    name: &str,
    column: &Column,
    table: &T,
    labels: &Labels<'_>,
) -> impl Iterator<Item = T::Row> {
    let mut named: Vec<_> = table.all_rows().filter(|row| row.name() == name).collect();
    if named.is_empty() {
        named.extend(table.rows_to_match(column).filter(|row| is_twin_called(&row.name(), name)));
    }
    if named.is_empty() {
        named.extend(table.row_for(name, labels));
    }
    let pattern = (named.is_empty() && name.contains('*')).then(|| Pattern::new(name));
    let matching = pattern.map(|pattern| {
        // Rows such as `[sleep]` are no code, and have no budget unless they are asked for.
        let is_of_its_kind = |row: &str| row.starts_with('[') == name.starts_with('[');
        let matches = move |row: &str| is_of_its_kind(row) && pattern.matches(row);
        table.rows_to_match(column).filter(move |row| matches(&row.name()))
    });
    named.into_iter().chain(matching.into_iter().flatten())
}

impl Budget {
    /// Checks for a table with these `columns`.
    ///
    /// # Errors
    /// If the value of one does not fit its column. That shows before any trace is read.
    pub fn new(checks: &[Check], columns: &[Column], clock: Option<u64>) -> Result<Self, Error> {
        let limits = checks.iter().map(|check| Ok((check.clone(), limit(check, columns, clock)?)));
        let limits = limits.collect::<Result<_, _>>()?;
        Ok(Self { allows_gaps: false, limits, columns: columns.into(), clock })
    }

    /// One outcome for each check. Of several rows that it names, the worst counts. `labels` say
    /// which names are known although they have no row.
    pub fn judge(&self, table: &impl Table, labels: &Labels<'_>) -> Vec<Outcome> {
        let judge = |(check, limit): &(Check, f64)| {
            let outcome = self.judge_rows(check, *limit, table, labels);
            let Some(spoiler) = table.spoiler() else { return outcome };
            let reason = format!("the whole table is in doubt ({})", spoiler.code.name());
            Outcome { value: outcome.value, ..Outcome::new(check, Verdict::Unproven, reason) }
        };
        self.limits.iter().map(judge).collect()
    }

    fn judge_rows(
        &self,
        check: &Check,
        limit: f64,
        table: &impl Table,
        labels: &Labels<'_>,
    ) -> Outcome {
        let Some(column) = self.columns.iter().find(|column| column.key == check.field) else {
            return self.no_column(check);
        };
        let is_cut_short = table.has(Code::CutShort);
        let rows = rows_named(&check.name, column, table, labels);
        let outcomes = rows.map(|row| self.judge_row(check, limit, &row, column, is_cut_short));
        let strain =
            |outcome: &Outcome| outcome.value.map_or(f64::MIN, |it| check.strain(it, limit));
        let worst =
            outcomes.max_by(|a, b| a.verdict.cmp(&b.verdict).then(strain(a).total_cmp(&strain(b))));
        worst.unwrap_or_else(|| no_row(check, table))
    }

    fn judge_row(
        &self,
        check: &Check,
        limit: f64,
        row: &impl Tabular,
        column: &Column,
        is_cut_short: bool,
    ) -> Outcome {
        let name = row.name();
        let subject = if name == check.name { "it" } else { &name };
        let Some(value) = row.cell(column.key).number() else {
            let reason = format!("{subject} has no value for `{}`", column.key);
            return Outcome::new(check, Verdict::Unproven, reason);
        };
        let counts = |reason| reason != Reason::Gap || !self.allows_gaps;
        let unseen = column.loss.interval(value).filter(|_| is_cut_short);
        let doubts =
            bound(row, column, counts).into_iter().chain(unseen.map(|it| (it, Reason::CutShort)));
        let (interval, doubt) = doubts
            .fold((Interval::exact(value), None), |(all, _), (interval, reason)| {
                (all.join(interval), Some(reason))
            });
        let verdict = match doubt {
            // Two runs of one firmware must not fail a check.
            Some(Reason::Chance) => {
                check.verdict(Interval::exact(0.0), limit).min(Verdict::Unproven)
            }
            _ => check.verdict(interval, limit),
        };
        let mut reason = format!("{subject} is {}", self.describe(check, value));
        match doubt {
            Some(Reason::Chance) => reason += &format!(", {}", Reason::Chance.phrase()),
            Some(doubt) if verdict == Verdict::Unproven => {
                reason += &format!(
                    ", but may be {}, {}",
                    self.describe_range(check, interval),
                    doubt.phrase()
                );
            }
            Some(Reason::Unfinished) => reason += " so far",
            _ => {}
        }
        Outcome { value: Some(value), doubt, ..Outcome::new(check, verdict, reason) }
    }

    /// `value` as it is in JSON, and in the unit that `check` was written in.
    fn describe(&self, check: &Check, value: f64) -> String {
        let plain = (value * 1e6).round() / 1e6;
        match (check.value, self.clock) {
            (Amount::Nanoseconds(_), Some(clock)) => {
                format!("{} ({plain} cycles)", seconds(value / clock as f64))
            }
            (Amount::Share(_), _) => format!("{:.3}%", 100.0 * value),
            _ => plain.to_string(),
        }
    }

    fn describe_range(&self, check: &Check, Interval { low, high }: Interval) -> String {
        match [low, high].map(|end| end.is_finite().then(|| self.describe(check, end))) {
            [Some(low), Some(high)] => format!("anything from {low} to {high}"),
            [Some(low), None] => format!("anything from {low} up"),
            [None, Some(high)] => format!("anything up to {high}"),
            [None, None] => "anything".into(),
        }
    }

    /// A table's heading may differ from its key, so those are listed.
    fn no_column(&self, check: &Check) -> Outcome {
        let numbers = self.columns.iter().filter(|column| column.unit != Unit::Text);
        let keys: Vec<&str> = numbers.map(|column| column.key).collect();
        let reason =
            format!("the row has no value for `{}`; it has {}", check.field, keys.join(", "));
        Outcome::new(check, Verdict::Unproven, reason)
    }
}

/// Says that the row is missing, and suggests one with a like name.
fn no_row(check: &Check, table: &impl Table) -> Outcome {
    let alike = most_alike(&check.name, table.all_rows().map(|row| row.name().into_owned()));
    let advice = alike.map(|name| format!("; did you mean {name:?}?")).unwrap_or_default();
    Outcome::new(check, Verdict::Unproven, format!("no row is called {:?}{advice}", check.name))
}
