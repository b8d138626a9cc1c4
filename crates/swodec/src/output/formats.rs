//! A report, or a stream of records, in the format that was asked for.

use std::io::{self, Write};
use std::ops::Deref;

use anyhow::Result;
use serde::Serialize;
use swo_analysis::About;
use swo_analysis::table::{Table, Tabular};

use super::table::Csv;
use super::{json_line, print, print_and_clear};

/// The formats of a table.
#[derive(Clone, Copy, PartialEq, Eq, clap::ValueEnum)]
pub enum TableFormat {
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
}

impl TableFormat {
    /// Prints `report` as JSON, its rows as CSV, or else what `text` writes.
    pub fn print_report<T: Table + Serialize + Deref<Target = About>>(
        self,
        report: &T,
        text: impl FnOnce(&mut dyn Write) -> io::Result<()>,
    ) -> Result<()> {
        let clock = report.clock.filter(|_| T::Row::column("self").is_some());
        let csv = Csv::of::<T::Row>().with_seconds("self", clock);
        print(|out| match self {
            Self::Text => text(out),
            Self::Json => json_line(out, report),
            Self::Csv => csv.write(out, report.all_rows()),
        })
    }

    /// Prints what comes before a stream of records.
    pub fn print_header(self, csv: &Csv) -> Result<()> {
        print(|out| if self == Self::Csv { csv.write_header(out) } else { Ok(()) })
    }

    /// Prints a line for each record.
    pub fn print_records<R: Tabular + Serialize>(
        self,
        csv: &Csv,
        mut records: impl Iterator<Item = R>,
        text: impl Fn(&mut Vec<u8>, &R) -> io::Result<()>,
    ) -> Result<()> {
        let mut out = Vec::new();
        match self {
            Self::Text => records.try_for_each(|record| text(&mut out, &record))?,
            Self::Json => records.try_for_each(|record| json_line(&mut out, &record))?,
            Self::Csv => csv.write_rows(&mut out, records)?,
        }
        print_and_clear(&mut out)
    }
}
