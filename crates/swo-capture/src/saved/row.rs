//! What every text form needs to read a row: a place for its bytes, and a way to report a fault.

use crate::notice::Notice;
use crate::piece::{Batch, Gap, Piece, Sink};

const BAD_ROWS_NAMED: u64 = 3;

/// What is wrong with a row.
pub(super) enum Fault {
    /// Bytes are missing here, and reading goes on.
    Bad(String),
    /// Nothing sensible can follow.
    Fatal { cause: String, remedy: &'static str },
}

/// Where a layout puts the bytes of a row.
pub(super) struct Output<'a, 'b> {
    pub(super) batch: &'a mut Batch,
    pub(super) sink: Sink<'b>,
    pub(super) reports: &'a mut Reports,
}

#[derive(Default)]
pub(super) struct Reports {
    /// The number of whole lines read.
    pub(super) lines: u64,
    pub(super) bad_rows: u64,
    pub(super) has_data: bool,
}

impl Output<'_, '_> {
    /// Reports a fault of the current line, and marks a gap unless no data has come yet.
    pub(super) fn bad_row(&mut self, what: &str) {
        self.reports.bad_rows += 1;
        if self.reports.bad_rows <= BAD_ROWS_NAMED {
            let notice = Notice::BadRow { line: self.reports.lines + 1, fault: what.into() };
            (self.sink)(Piece::Notice(&notice));
        }
        if self.reports.has_data {
            self.batch.gap(Gap::BadRow, self.sink);
        }
    }
}

/// The start of `text`, quoted and safe to print.
pub(super) fn quoted(text: &str) -> String {
    format!("{:?}", text.trim().chars().take(24).collect::<String>())
}
