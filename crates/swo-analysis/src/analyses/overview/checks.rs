//! Checks on any table of an overview.

use std::collections::HashMap;
use std::ops::DerefMut;

use super::report::Report;
use crate::analyses::diff::{self, Baseline};
use crate::analyses::{calls, data, exceptions, profile, tags, threads};
use crate::firmware::Labels;
use crate::report::budget::{self, Budget, Check, Error, Outcome, Verdict};
use crate::report::{Column, Table, Tabular, Unit};
use crate::stream::Window;

/// The name of each table, and its columns.
const TABLES: [(&str, &[Column]); 7] = [
    ("exceptions", exceptions::Row::COLUMNS),
    ("threads", threads::Row::COLUMNS),
    ("tags", tags::Row::COLUMNS),
    ("profile", profile::Row::COLUMNS),
    ("calls", calls::Row::COLUMNS),
    ("variables", data::VariableRow::COLUMNS),
    ("writers", data::WriterRow::COLUMNS),
];

/// An outcome, with the moment of its figure if that has one.
pub(super) type Judged = (Outcome, Option<Window>);

trait Checkable {
    fn lists(&self, name: &str) -> bool;
    fn judge(&mut self, check: &Check, budget: &Budget, labels: &Labels<'_>) -> Option<Judged>;
}

impl<T: Table + DerefMut> Checkable for T {
    fn lists(&self, name: &str) -> bool {
        self.all_rows().any(|row| budget::is_called(&row.name(), name))
    }

    fn judge(&mut self, check: &Check, budget: &Budget, labels: &Labels<'_>) -> Option<Judged> {
        let outcome = budget.judge(&*self, labels).pop()?;
        self.checks.push(outcome.clone());
        let has_value = |row: &T::Row| row.cell(&check.field).number() == outcome.value;
        let row = self.all_rows().filter(has_value).max_by_key(|row| row.name() == check.name);
        Some((outcome, row.and_then(|row| Window::of_figure(&row, &check.field))))
    }
}

impl Window {
    /// When the figure of `row` in the column `key` happened, if the row says that.
    pub fn of_figure<R: Tabular>(row: &R, key: &str) -> Option<Self> {
        let number = |key: &str| row.cell(key).number().map(|number| number as u64);
        if R::column(key)?.unit == Unit::Moment {
            return number(key).map(|at| Self { from: at, to: at.saturating_add(1) });
        }
        let (length, at) = number(key).zip(number(&format!("{key}_at")))?;
        // Only a period is dated by its end.
        let from = if key.starts_with("period") { at.saturating_sub(length) } else { at };
        Some(Self { from, to: from.saturating_add(length).saturating_add(1) })
    }
}

#[derive(Clone, Debug)]
struct Aimed {
    /// Its name is without the table's, and without `compared`.
    check: Check,
    /// For a check on a change: the field that changes.
    compared: Option<String>,
    /// The tables that it may be on.
    budgets: Vec<(&'static str, Budget)>,
}

/// Checks whose NAME may begin with its table, as in `threads:control.away_max < 3ms`. One without must
/// hold in each table that has its row and its field.
///
/// A check on a change has a column of a [`diff::Row`] after its field, as in `SysTick.max.relative < 5%`.
#[derive(Clone, Debug, Default)]
pub struct Checks {
    aimed: Vec<Aimed>,
    /// What changes are measured from. Without it, no check on one is proven.
    pub baseline: Option<Baseline>,
}

/// What stands for all checks on changes, where gaps are allowed.
const CHANGES: &str = "diff";

/// The tables that `name` stands for. Those of writers count something else than a function's runs, so
/// they must be asked for.
fn is_meant(table: &str, prefix: Option<&str>) -> bool {
    prefix.map_or(table != "writers", |it| {
        it == table || it == "data" && ["variables", "writers"].contains(&table)
    })
}

impl Checks {
    /// Checks on times are in cycles of `clock`.
    ///
    /// # Errors
    /// If the value of one fits its field in no table.
    pub fn new(checks: &[Check], clock: Option<u64>) -> Result<Self, Error> {
        let aimed = checks.iter().map(|check| Aimed::new(check, clock));
        Ok(Self { aimed: aimed.collect::<Result<_, _>>()?, baseline: None })
    }

    /// Takes gaps to hide nothing in the table of this name, or else in all. Changes are called `diff`.
    pub fn allow_gaps(&mut self, table: Option<&str>) {
        for Aimed { compared, budgets, .. } in &mut self.aimed {
            for (name, budget) in budgets {
                let name = if compared.is_some() { CHANGES } else { name };
                budget.allows_gaps |= table.is_none() || is_meant(name, table);
            }
        }
    }

    /// Adds each outcome to its table. Returns them all, and then those of the console.
    pub(super) fn judge(&self, report: &mut Report, labels: &Labels<'_>) -> Vec<Judged> {
        let has_changes = self.aimed.iter().any(|aimed| aimed.compared.is_some());
        let old = self.baseline.as_ref().filter(|_| has_changes);
        let runs = old.and_then(|old| Some((old, Baseline::of(&*report).ok()?)));
        let judge = |aimed: &Aimed| {
            let is_tag = |row: &tags::Row| aimed.check.name.parse() == Ok(row.tag);
            if aimed.budgets.len() > 1 && report.tags.rows.iter().any(is_tag) {
                return aimed.unproven(
                    "a tag has that number too; give the row's name, or put `exceptions:` first",
                );
            }
            match (&aimed.compared, &runs) {
                (None, _) => aimed.judge(tables_of(report), labels),
                (Some(field), Some((old, new))) => aimed.judge_change(field, [old, new], labels),
                (Some(_), None) => aimed.unproven("there is no baseline to compare with"),
            }
        };
        let mut all: Vec<_> = self.aimed.iter().map(judge).collect();
        all.extend(report.text.checks.iter().map(|outcome| (outcome.clone(), None)));
        all
    }
}

type Tables<'a> = HashMap<&'static str, &'a mut dyn Checkable>;

fn tables_of(report: &mut Report) -> Tables<'_> {
    Tables::from([
        ("exceptions", &mut report.exceptions as &mut dyn Checkable),
        ("threads", &mut report.threads),
        ("tags", &mut report.tags),
        ("profile", &mut report.profile),
        ("calls", &mut report.calls),
        ("variables", &mut report.data),
        ("writers", &mut report.writers),
    ])
}

impl Aimed {
    fn new(written: &Check, clock: Option<u64>) -> Result<Self, Error> {
        let is_table = |&(prefix, rest): &(&str, &str)| {
            !rest.starts_with(':') && TABLES.iter().any(|(table, _)| is_meant(table, Some(prefix)))
        };
        let split = written.name.split_once(':').filter(is_table);
        let name = split.map_or(&written.name[..], |(_, name)| name.trim());
        let is_of_change = diff::Row::column(&written.field).is_some();
        let change = name.rsplit_once('.').filter(|_| is_of_change);
        let (name, field) = change.unwrap_or((name, &written.field));
        let mut check = written.clone();
        check.name = name.into();

        let unit = |columns: &[Column]| Some(columns.iter().find(|it| it.key == field)?.unit);
        let meant = TABLES.iter().filter(|(table, _)| is_meant(table, split.map(|it| it.0)));
        let mut tables: Vec<_> = meant.clone().filter(|(_, it)| unit(it).is_some()).collect();
        // Its own table says best that it lacks the field.
        tables.extend(meant.take(usize::from(tables.is_empty() && split.is_some())));
        let (mut budgets, mut misfit) = (Vec::new(), None);
        for &(table, columns) in tables {
            let changes =
                change.map(|_| diff::Row::columns_in(unit(columns).unwrap_or(Unit::Number)));
            let columns = changes.as_deref().unwrap_or(columns);
            match Budget::new(std::slice::from_ref(&check), columns, clock) {
                Ok(budget) => budgets.push((table, budget)),
                Err(error) => misfit = misfit.or(Some(error)),
            }
        }
        let compared = change.map(|(_, field)| field.into());
        misfit.filter(|_| budgets.is_empty()).map_or(Ok(Self { check, compared, budgets }), Err)
    }

    fn unproven(&self, reason: impl ToString) -> Judged {
        (Outcome::new(&self.check, Verdict::Unproven, reason), None)
    }

    fn judge_change(&self, field: &str, [old, new]: [&Baseline; 2], labels: &Labels<'_>) -> Judged {
        let compare = |&(table, _): &(&'static str, Budget)| {
            let key = if table == "variables" { "data" } else { table };
            Some((table, old.compare(new, key, field)?))
        };
        let mut changes: Vec<_> = self.budgets.iter().filter_map(compare).collect();
        let tables = changes.iter_mut().map(|(name, table)| (*name, table as &mut dyn Checkable));
        self.judge(tables.collect(), labels)
    }

    /// Whether the firmware's names put the check's name in this table, though it may have no row there.
    fn belongs_to(&self, table: &str, labels: &Labels<'_>) -> bool {
        let name = &self.check.name;
        match table {
            "exceptions" => labels.exception_called(name).is_some(),
            "threads" => labels.threads.lists(name),
            "tags" => labels.tag_names.find(name).is_some(),
            _ => false,
        }
    }

    fn judge(&self, mut tables: Tables<'_>, labels: &Labels<'_>) -> Judged {
        let check = &self.check;
        let has_row = |(table, _): &&(&str, Budget)| {
            self.belongs_to(table, labels)
                || tables.get(table).is_some_and(|it| it.lists(&check.name))
        };
        let mut chosen: Vec<_> = self.budgets.iter().filter(has_row).collect();
        if chosen.is_empty() {
            // It may be a function that never ran.
            let of_functions = ["profile", "calls", "writers"];
            let first = self.budgets.iter().find(|(table, _)| of_functions.contains(table));
            let is_function = labels.function_called(&check.name).is_some();
            let only = self.budgets.first().filter(|_| self.budgets.len() == 1);
            chosen.extend(first.filter(|_| is_function).or(only));
        }
        let is_alone = chosen.len() == 1;
        let judged = chosen.into_iter().filter_map(|(table, budget)| {
            let (mut outcome, moment) = tables.get_mut(table)?.judge(check, budget, labels)?;
            outcome.reason.extend((!is_alone).then(|| format!(" (in the table `{table}`)")));
            Some((outcome, moment))
        });
        judged.max_by_key(|(outcome, _)| outcome.verdict).unwrap_or_else(|| {
            let field = self.compared.as_ref().unwrap_or(&check.field);
            self.unproven(format!("no table has a row {:?} with `{field}`", check.name))
        })
    }
}
