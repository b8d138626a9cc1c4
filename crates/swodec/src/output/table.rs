//! Rows as aligned text or as CSV, in the columns that they declare.

use std::io::{self, Write};

use swo_analysis::table::{Cell, Column, Loss, Reading, Tabular, Unit};

use super::safe;
use super::units::{self, UNKNOWN};

/// The columns that a table of text has, from left to right.
pub fn shown<'a>(all: impl IntoIterator<Item = &'a Column>) -> Vec<Column> {
    let mut shown: Vec<_> = all.into_iter().copied().filter(|it| it.place.is_some()).collect();
    shown.sort_by_key(|column| column.place);
    shown
}

/// One cell, for people, with a sign if it is only a bound. Times are in seconds if there is a
/// `clock`.
pub fn figure(row: &impl Tabular, column: &Column, clock: Option<u64>) -> String {
    if let Cell::Text(text) = row.cell(column.key) {
        return text.into();
    }
    marked(row, column, |number| match column.unit {
        Unit::Share => units::percent(Some(number)),
        Unit::Time => units::span(Some(number), clock),
        Unit::Seconds => format!("{number:.6}"),
        Unit::Address => format!("{:#010x}", number as u64),
        Unit::Moment => units::moment(Some(number as u64), clock).trim().into(),
        _ => format!("{number:.0}"),
    })
}

/// A number in the words of `show`, after the sign for what it is.
pub fn marked(row: &impl Tabular, column: &Column, show: impl Fn(f64) -> String) -> String {
    match row.reading(column) {
        None => UNKNOWN.into(),
        Some(Reading::Exactly(number)) => show(number),
        Some(Reading::AtLeast(number)) => format!("≥{}", show(number)),
        Some(Reading::AtMost(number)) => format!("≤{}", show(number)),
        Some(Reading::Roughly(number)) => format!("~{}", show(number)),
    }
}

/// Writes `rows` in the [`shown`] ones of `columns`. `words` is [`figure`], or builds on it.
pub fn write<'a, R: Tabular>(
    out: &mut dyn Write,
    columns: impl IntoIterator<Item = &'a Column>,
    rows: impl Iterator<Item = R> + Clone,
    words: impl Fn(&R, &Column) -> String,
) -> io::Result<()> {
    let mut columns = shown(columns);
    let has_values = |key| rows.clone().any(|row| row.cell(key) != Cell::Unknown);
    columns.retain(|column| !column.is_optional || has_values(column.key));
    let headings: Vec<_> = columns.iter().map(|column| column.heading).collect();
    align(out, &headings, rows.map(|row| columns.iter().map(|it| words(&row, it)).collect()))
}

/// The same for no more than `limit` rows, with a line that counts the rest.
pub fn write_first<'a, R: Tabular>(
    out: &mut dyn Write,
    columns: impl IntoIterator<Item = &'a Column>,
    (rows, limit): (impl Iterator<Item = R> + Clone, usize),
    words: impl Fn(&R, &Column) -> String,
) -> io::Result<()> {
    write(out, columns, rows.clone().take(limit), words)?;
    write_hidden(out, rows.count(), limit)
}

/// Numbers to the right, and then a name, which may be of any length, in the last column.
pub fn align(
    out: &mut dyn Write,
    headings: &[&str],
    rows: impl Iterator<Item = Vec<String>> + Clone,
) -> io::Result<()> {
    let lines =
        std::iter::once(headings.iter().map(|&heading| heading.into()).collect()).chain(rows);
    let mut widths = vec![0; headings.len()];
    for cells in lines.clone() {
        widths
            .iter_mut()
            .zip(cells)
            .for_each(|(width, cell)| *width = cell.chars().count().max(*width));
    }
    for cells in lines {
        let Some((name, numbers)) = cells.split_last() else { continue };
        for (cell, width) in numbers.iter().zip(&widths) {
            write!(out, "{:>width$}  ", safe::printable(cell))?;
        }
        writeln!(out, "{}", safe::printable(name))?;
    }
    Ok(())
}

/// The blanks before a function that is so many calls deep. The deepest are indented no further.
pub fn indentation(depth: usize) -> String {
    const DEEPEST: usize = 32;
    "  ".repeat(depth.min(DEEPEST))
}

/// Says how many of `all` rows a table leaves out.
pub fn write_hidden(out: &mut dyn Write, all: usize, limit: usize) -> io::Result<()> {
    match all.saturating_sub(limit) {
        0 => Ok(()),
        hidden => writeln!(out, "[{hidden} more; --limit 0 shows all]"),
    }
}

/// A CSV table.
pub struct Csv {
    pub keys: Vec<&'static str>,
    /// The column in cycles that is repeated in seconds at the end of a row, and the clock.
    timed: Option<(&'static str, u64)>,
    /// The last column names the figures that are not exact.
    has_bounds: bool,
}

impl Csv {
    pub fn of<R: Tabular>() -> Self {
        let columns = R::COLUMNS.iter().filter(|column| column.is_in_csv);
        let has_bounds = R::COLUMNS.iter().any(|column| column.loss != Loss::Harmless);
        Self { keys: columns.map(|column| column.key).collect(), timed: None, has_bounds }
    }

    /// Adds a column that has `key` in seconds, if the clock is known.
    pub fn with_seconds(self, key: &'static str, clock: Option<u64>) -> Self {
        Self { timed: clock.map(|clock| (key, clock)), ..self }
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        rows: impl Iterator<Item = impl Tabular>,
    ) -> io::Result<()> {
        self.write_header(out)?;
        self.write_rows(out, rows)
    }

    pub fn write_header(&self, out: &mut dyn Write) -> io::Result<()> {
        let last =
            self.timed.map(|_| "seconds").into_iter().chain(self.has_bounds.then_some("bounds"));
        writeln!(out, "{}", self.keys.iter().copied().chain(last).collect::<Vec<_>>().join(","))
    }

    /// What is unknown is an empty cell.
    pub fn write_rows(
        &self,
        out: &mut dyn Write,
        rows: impl Iterator<Item = impl Tabular>,
    ) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        for row in rows {
            let cells = self.keys.iter().map(|key| match row.cell(key) {
                Cell::Text(text) => safe::cell(&text),
                Cell::Flag(flag) => flag.to_string(),
                Cell::Whole(number) => number.to_string(),
                // With the digits that JSON has.
                Cell::Real(number) => {
                    serde_json::Number::from_f64(number).map_or(String::new(), |it| it.to_string())
                }
                _ => String::new(),
            });
            let seconds = self.timed.map(|(key, clock)| {
                let seconds = row.cell(key).number().map(|cycles| cycles / clock as f64);
                seconds.map_or(String::new(), |seconds| seconds.to_string())
            });
            let bounds = self.has_bounds.then(|| {
                let bounds = row.bounds();
                let inexact = self.keys.iter().copied().filter(|key| bounds.contains_key(key));
                inexact.collect::<Vec<_>>().join(" ")
            });
            writer.write_record(cells.chain(seconds).chain(bounds)).map_err(|error| match error
                .into_kind()
            {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })?;
        }
        writer.flush()
    }
}
