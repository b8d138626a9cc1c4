//! Chooses the columns of a table that fit a pane, and writes rows in them.

use ratatui::style::Stylize;
use ratatui::text::{Line, Span};

use super::text::{left_aligned, right_aligned, width};
use crate::commands::top::table::{Row, Sort, SortKey, Table};

/// Names give way to a column that must show, but not below this width.
const NARROWEST_NAME: usize = 8;
/// Names get this much, or a third of a wide pane, before any other column is added.
const READABLE_NAME: usize = 18;
/// Only the label of a watched value can be wider.
const WIDEST_CELL: usize = 24;

pub(super) struct Columns<'a> {
    table: &'a Table,
    sort: Sort,
    name_width: usize,
    /// The index and the width of each column that shows, from left to right.
    shown: Vec<(usize, usize)>,
    gap: usize,
}

impl<'a> Columns<'a> {
    /// Measures all rows, so that scrolling does not move the columns.
    pub(super) fn fit(table: &'a Table, sort: Sort, room: usize) -> Self {
        let mut columns = Self { table, sort, name_width: 0, shown: Vec::new(), gap: 1 };
        let names = table.rows.iter().map(|row| width(&row.name));
        let longest_name = names.fold(width(&columns.name_heading()), usize::max);

        let is_sorted = |index| sort.key == SortKey::Column(index);
        let mut by_rank: Vec<_> =
            table.columns.iter().map(|it| it.rank.unwrap_or(0)).enumerate().collect();
        by_rank.sort_by_key(|&(index, rank)| (rank > 0, !is_sorted(index), rank));
        let mut left = room;
        for (index, rank) in by_rank {
            let must_show = rank == 0 || is_sorted(index);
            let for_names = if must_show { NARROWEST_NAME } else { READABLE_NAME.max(room / 3) };
            let cells = table.rows.iter().map(|row| width(&row.cells[index].text));
            let widest = cells.fold(width(&columns.heading(index)), usize::max).min(WIDEST_CELL);
            if longest_name.min(for_names) + columns.gap + widest > left {
                break;
            }
            left -= columns.gap + widest;
            columns.shown.push((index, widest));
        }
        columns.shown.sort_unstable();
        columns.name_width = longest_name.min(left);
        if left - columns.name_width >= columns.shown.len() {
            columns.gap += 1;
        }
        columns
    }

    pub(super) fn width(&self) -> usize {
        self.name_width + self.shown.iter().map(|(_, width)| self.gap + width).sum::<usize>()
    }

    fn mark(&self, key: SortKey) -> &'static str {
        let ascending = (key == SortKey::Name) != self.sort.reversed;
        match (self.sort.key == key, ascending) {
            (false, _) => "",
            (true, true) => "▲",
            (true, false) => "▼",
        }
    }

    fn name_heading(&self) -> String {
        format!("name{}", self.mark(SortKey::Name))
    }

    fn heading(&self, index: usize) -> String {
        format!("{}{}", self.mark(SortKey::Column(index)), self.table.columns[index].heading)
    }

    fn cell(&self, text: &str, width: usize) -> String {
        " ".repeat(self.gap) + &right_aligned(text, width)
    }

    pub(super) fn headings(&self) -> Line<'static> {
        let styled = |key, text: String| -> Span<'static> {
            if self.sort.key == key { text.bold() } else { text.dim() }
        };
        let name = styled(SortKey::Name, left_aligned(&self.name_heading(), self.name_width));
        let others = self.shown.iter().map(|&(index, width)| {
            styled(SortKey::Column(index), self.cell(&self.heading(index), width))
        });
        [name].into_iter().chain(others).collect()
    }

    pub(super) fn line(&self, row: &Row) -> Line<'static> {
        let name = left_aligned(&row.name, self.name_width);
        let cells =
            self.shown.iter().map(|&(index, width)| self.cell(&row.cells[index].text, width));
        let line: Line<'_> = [name].into_iter().chain(cells).collect();
        if row.is_fault { line.red().bold() } else { line }
    }
}
