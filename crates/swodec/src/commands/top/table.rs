//! A table as the screen gets it: text to show, and numbers to sort by.

use std::cmp::Ordering;

use swo_analysis::Value;
use swo_analysis::table::Column;

use crate::output::safe::printable;

/// The most rows that a snapshot keeps of one table.
pub(super) const KEPT_ROWS: usize = 1000;

pub(super) struct Cell {
    pub(super) text: String,
    /// What the text stands for, if that is known.
    pub(super) number: Option<f64>,
}

#[derive(Default)]
pub(super) struct Row {
    pub(super) name: String,
    /// One for each column.
    pub(super) cells: Vec<Cell>,
    pub(super) is_fault: bool,
    /// The latest finite values of a watched variable, oldest first.
    pub(super) history: Vec<Value>,
}

impl Row {
    pub(super) fn new(name: &str, cells: Vec<Cell>) -> Self {
        Self { name: printable(name).into(), cells, ..Self::default() }
    }
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) enum SortKey {
    /// The order in which the rows came.
    Unsorted,
    Name,
    Column(usize),
}

/// Names run from A to Z and numbers from the greatest down, unless reversed.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub(super) struct Sort {
    pub(super) key: SortKey,
    pub(super) reversed: bool,
}

impl Sort {
    fn compare(self, a: &Row, b: &Row) -> Ordering {
        let order = match self.key {
            SortKey::Unsorted => Ordering::Equal,
            SortKey::Name => a.name.to_lowercase().cmp(&b.name.to_lowercase()),
            SortKey::Column(column) => {
                let number = |row: &Row| row.cells.get(column)?.number;
                match (number(a), number(b)) {
                    (Some(a), Some(b)) => b.total_cmp(&a),
                    // What is not known comes last in both directions.
                    (a, b) => return b.is_some().cmp(&a.is_some()),
                }
            }
        };
        if self.reversed { order.reverse() } else { order }
    }
}

#[derive(Default)]
pub(super) struct Table {
    pub(super) title: &'static str,
    pub(super) columns: Vec<Column>,
    /// The column that sorts the rows until the user picks another.
    pub(super) main_column: Option<usize>,
    pub(super) rows: Vec<Row>,
    /// How many more rows the analysis has.
    pub(super) not_kept: usize,
    /// Too many packets are missing for the numbers to hold.
    pub(super) unreliable: bool,
}

impl Table {
    /// Keeps the first of `rows`, so the most important must lead.
    pub(super) fn new(
        title: &'static str,
        columns: Vec<Column>,
        rows: impl ExactSizeIterator<Item = Row>,
    ) -> Self {
        let not_kept = rows.len().saturating_sub(KEPT_ROWS);
        Self { title, columns, rows: rows.take(KEPT_ROWS).collect(), not_kept, ..Self::default() }
    }

    pub(super) fn first_sort(&self) -> Sort {
        Sort { key: self.main_column.map_or(SortKey::Unsorted, SortKey::Column), reversed: false }
    }

    /// The sort by the next column to the right, or by the first after the last.
    pub(super) fn sort_after(&self, sort: Sort) -> Sort {
        let key = match sort.key {
            SortKey::Unsorted => SortKey::Name,
            SortKey::Name => SortKey::Column(0),
            SortKey::Column(column) if column + 1 < self.columns.len() => {
                SortKey::Column(column + 1)
            }
            SortKey::Column(_) if self.main_column.is_none() => SortKey::Unsorted,
            SortKey::Column(_) => SortKey::Name,
        };
        Sort { key, reversed: false }
    }

    /// Faults lead in every order.
    pub(super) fn sorted(&self, sort: Sort) -> Vec<&Row> {
        let mut rows: Vec<_> = self.rows.iter().collect();
        if sort.key == SortKey::Unsorted && sort.reversed {
            rows.reverse();
        }
        rows.sort_by(|a, b| b.is_fault.cmp(&a.is_fault).then_with(|| sort.compare(a, b)));
        rows
    }
}
