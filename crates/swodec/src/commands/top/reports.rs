//! Turns the reports of the analyses into tables.

use std::cmp::Reverse;

use swo_analysis::data::Access;
use swo_analysis::exceptions::PER_SECOND;
use swo_analysis::profile::{self, By};
use swo_analysis::table::{self as declared, Column, Extended, Table as _, Tabular, Unit};
use swo_analysis::{Labels, Value};

use super::model::{Model, Shown};
use super::table::{Cell, Row, Table};
use crate::output::safe::printable;
use crate::output::table::{figure, shown};
use crate::output::units::UNKNOWN;

const WATCHED: [Column; 2] = [
    Column::new("value", Unit::Number, "The latest.").live(0),
    Column::new("count", Unit::Number, "How many came.").live(1),
];

/// The columns that the rows declare for a live screen, and an `extra` one. The shares sort it.
fn table<R: Tabular>(
    title: &'static str,
    extra: Option<&Column>,
    rows: impl ExactSizeIterator<Item = R> + Clone,
    (clock, reliable): (Option<u64>, bool),
) -> Table {
    let mut live = shown(R::COLUMNS.iter().chain(extra));
    let has_values = |key| rows.clone().any(|row| row.cell(key) != declared::Cell::Unknown);
    live.retain(|column| column.rank.is_some() && (!column.is_optional || has_values(column.key)));
    let rows = rows.map(|row| {
        let cell = |column| Cell {
            text: figure(&row, column, clock),
            number: row.cell(column.key).number(),
        };
        Row::new(&row.name(), live.iter().map(cell).collect())
    });
    let mut table = Table::new(title, live.clone(), rows);
    table.main_column = live.iter().position(|column| column.unit == Unit::Share);
    table.unreliable = !reliable && !table.rows.is_empty();
    table
}

pub(super) fn hot(report: &profile::Report, by: By) -> Table {
    let title = match by {
        By::Line => "Lines",
        By::Function => "Functions",
        _ => "Addresses",
    };
    let [_sleep, others @ ..] = report.other_rows();
    let mut rows: Vec<&profile::Row> =
        report.rows.iter().chain(others.iter().map(|it| &**it)).collect();
    rows.retain(|row| row.samples > 0);
    rows.sort_by_key(|row| Reverse(row.samples));
    let rows = rows.iter().map(|row| report.row(row.name.clone(), row.samples));
    let mut table = table(title, None, rows, (None, report.reliable));
    // A pane is too narrow for a file's folders.
    for row in table.rows.iter_mut().filter(|_| by == By::Line) {
        row.name = row.name.rsplit(['/', '\\']).next().unwrap_or("").into();
    }
    table
}

pub(super) fn exceptions(shown: &Shown<'_>, labels: &Labels<'_>) -> Table {
    let by_host = shown.elapsed.map(|elapsed| elapsed.as_secs_f64());
    let seconds = shown.span.seconds().or(by_host).filter(|&seconds| seconds > 0.0);
    let report = shown.sums.1.report(&shown.span, labels);
    let rows = report.gravest_first();
    let with_rates = rows.iter().map(|&row| {
        let rate = seconds.map(|seconds| declared::Cell::Real(row.count as f64 / seconds));
        Extended::new(row, PER_SECOND.key, rate.unwrap_or(declared::Cell::Unknown))
    });
    let mut table =
        table("Exceptions", Some(&PER_SECOND), with_rates, (report.about.clock, report.reliable));
    table.rows.iter_mut().zip(rows).for_each(|(shown, row)| shown.is_fault = row.is_fault());
    table
}

pub(super) fn threads(shown: &Shown<'_>, labels: &Labels<'_>) -> Table {
    let report = shown.sums.3.report(&shown.span, labels);
    let mut rows: Vec<_> = report.all_rows().filter(|_| !report.rows.is_empty()).collect();
    rows.sort_by_key(|row| Reverse(row.own));
    let mut table = table("Threads", None, rows.iter(), (report.about.clock, report.reliable));
    // The heading is `cpu`, to match the pane of exceptions below it.
    table.columns.iter_mut().filter(|it| it.heading == "share").for_each(|it| it.heading = "cpu");
    table
}

pub(super) fn tags(shown: &Shown<'_>, labels: &Labels<'_>) -> Table {
    let mut report = shown.sums.2.report(&shown.span, labels);
    report.rows.sort_by_key(|row| Reverse(row.own));
    table("Tags", None, report.rows.iter(), (report.about.clock, report.reliable))
}

/// The comparators, and then the ports that carry numbers.
pub(super) fn watched(model: &Model, labels: &Labels<'_>) -> Table {
    let variables = &labels.variables;
    let seen = (0..).zip(&model.accesses).filter(|(_, (count, _))| *count > 0);
    let comparators = seen.map(|(comparator, (accesses, history))| {
        let values = history.iter().filter_map(|access| variables.value(access));
        let tells = |it: &&Access| it.write == Some(true) || variables.value(it).is_some();
        let label = history.iter().rev().find(tells).and_then(|latest| {
            let partial = variables.is_partial(latest).then(|| "partial write".into());
            partial.or_else(|| variables.label(latest, labels.symbols))
        });
        watched_row(&variables.name(comparator), *accesses, values.collect(), label)
    });
    let ports = model.numbers.iter().map(|(&port, (writes, history))| {
        watched_row(&labels.port(port), *writes, history.iter().copied().collect(), None)
    });
    let rows: Vec<_> = comparators.chain(ports).collect();
    Table::new("Watched", WATCHED.into(), rows.into_iter())
}

/// A `label`, such as an enumerator's name, stands in for the latest value.
fn watched_row(name: &str, accesses: u64, mut history: Vec<Value>, label: Option<String>) -> Row {
    let latest = history.last();
    let text = label.or_else(|| latest.map(Value::to_string));
    let value = Cell {
        text: printable(text.as_deref().unwrap_or(UNKNOWN)).into(),
        number: latest.map(|value| value.as_f64()).filter(|number| !number.is_nan()),
    };
    history.retain(|value| value.as_f64().is_finite());
    let count = Cell { text: accesses.to_string(), number: Some(accesses as f64) };
    Row { history, ..Row::new(name, vec![value, count]) }
}
