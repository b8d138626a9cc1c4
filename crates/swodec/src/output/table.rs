//! Tables, as aligned text or as CSV.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;

use super::safe;

/// Numbers to the right, and then a name, which may be of any length, in the last column.
pub fn text(
    out: &mut dyn Write,
    headings: &[&str],
    rows: impl Iterator<Item = Vec<String>> + Clone,
) -> io::Result<()> {
    let lines =
        std::iter::once(headings.iter().map(|&heading| heading.into()).collect()).chain(rows);
    let mut widths = vec![0; headings.len()];
    for cells in lines.clone() {
        widths.iter_mut().zip(cells).for_each(|(width, cell)| *width = cell.len().max(*width));
    }
    for cells in lines {
        let Some((name, numbers)) = cells.split_last() else { continue };
        for (cell, width) in numbers.iter().zip(&widths) {
            write!(out, "{cell:>width$}  ")?;
        }
        writeln!(out, "{}", safe::printable(name))?;
    }
    Ok(())
}

/// A whole CSV table: these fields of each row's JSON form.
pub fn csv(
    out: &mut dyn Write,
    columns: &[&str],
    rows: impl Iterator<Item = impl Serialize>,
) -> io::Result<()> {
    csv_header(out, columns)?;
    csv_rows(out, columns, rows)
}

pub fn csv_header(out: &mut dyn Write, columns: &[&str]) -> io::Result<()> {
    writeln!(out, "{}", columns.join(","))
}

/// More rows of a CSV table. What is unknown is an empty cell.
pub fn csv_rows(
    out: &mut dyn Write,
    columns: &[&str],
    rows: impl Iterator<Item = impl Serialize>,
) -> io::Result<()> {
    let mut writer = csv::Writer::from_writer(out);
    for row in rows {
        // By way of text, so that a float keeps its shortest form.
        let row: Value = serde_json::from_slice(&serde_json::to_vec(&row)?)?;
        let cells = columns.iter().map(|&column| match &row[column] {
            Value::Null => String::new(),
            Value::String(text) => safe::cell(text),
            other => other.to_string(),
        });
        writer.write_record(cells).map_err(|error| match error.into_kind() {
            csv::ErrorKind::Io(error) => error,
            other => io::Error::other(format!("{other:?}")),
        })?;
    }
    writer.flush()
}
