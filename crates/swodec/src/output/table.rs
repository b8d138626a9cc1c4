//! Tables, as aligned text or as CSV.

use std::io::{self, Write};

use serde::Serialize;
use serde_json::Value;
use swo_analysis::Settings;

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

/// A CSV table: some fields of each row's JSON form.
pub struct Csv {
    columns: Vec<&'static str>,
    /// The field in cycles that is repeated in seconds at the end of a row, and the clock.
    timed: Option<(&'static str, u64)>,
}

impl Csv {
    pub fn new(columns: &[&'static str]) -> Self {
        Self { columns: columns.into(), timed: None }
    }

    /// Adds a column that has `field` in seconds, if the clock is known.
    pub fn with_seconds(self, field: &'static str, settings: &Settings) -> Self {
        Self { timed: settings.clock.map(|clock| (field, clock)), ..self }
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        rows: impl Iterator<Item = impl Serialize>,
    ) -> io::Result<()> {
        self.write_header(out)?;
        self.write_rows(out, rows)
    }

    pub fn write_header(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}{}", self.columns.join(","), self.timed.map_or("", |_| ",seconds"))
    }

    /// What is unknown is an empty cell.
    pub fn write_rows(
        &self,
        out: &mut dyn Write,
        rows: impl Iterator<Item = impl Serialize>,
    ) -> io::Result<()> {
        let mut writer = csv::Writer::from_writer(out);
        for row in rows {
            // By way of text, so that a float keeps its shortest form.
            let row: Value = serde_json::from_slice(&serde_json::to_vec(&row)?)?;
            let cells = self.columns.iter().map(|&column| match &row[column] {
                Value::Null => String::new(),
                Value::String(text) => safe::cell(text),
                // Whether a number keeps its text depends on a feature of `serde_json`.
                float if float.is_f64() => Value::from(float.as_f64()).to_string(),
                other => other.to_string(),
            });
            let seconds = self.timed.map(|(field, clock)| {
                let seconds = row[field].as_f64().map(|cycles| cycles / clock as f64);
                seconds.map_or(String::new(), |seconds| seconds.to_string())
            });
            writer.write_record(cells.chain(seconds)).map_err(|error| match error.into_kind() {
                csv::ErrorKind::Io(error) => error,
                other => io::Error::other(format!("{other:?}")),
            })?;
        }
        writer.flush()
    }
}
