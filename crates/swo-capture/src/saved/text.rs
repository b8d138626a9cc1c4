//! Cuts a text form into numbered lines, and hands each to its layout.

use console::strip_ansi_codes;
use encoding_rs::{Decoder, UTF_8};

use super::annotation::Annotations;
use super::dump::Dump;
use super::hex::Hex;
use super::row::{Fault, Output, Reports};
use super::table::{Radix, Table};
use crate::error::Error;
use crate::hint::Remedy;
use crate::piece::{Batch, Sink};

/// Only plain hex has longer lines, and it is read in parts.
const LONGEST_LINE: usize = 64 << 10;

#[derive(Clone)]
pub(super) enum Layout {
    Hex(Hex),
    Dump(Dump),
    Table(Box<Table>),
    Annotations(Annotations),
}

impl Layout {
    pub(super) fn for_trial(self) -> Self {
        match self {
            Self::Dump(_) => Self::Dump(Dump::for_trial()),
            _ => self,
        }
    }

    /// A table's header does not say how its values are written, so it takes rows to know.
    pub(super) fn is_sure(&self) -> bool {
        !matches!(self, Self::Table(table) if table.radix.is_none())
    }
}

pub(super) struct Text {
    layout: Layout,
    decoder: Decoder,
    /// The start of a line whose end has not come.
    pending: String,
    after_carriage_return: bool,
    batch: Batch,
    reports: Reports,
    unread_characters: usize,
}

impl Text {
    pub(super) fn new(layout: Layout) -> Self {
        Self {
            layout,
            decoder: UTF_8.new_decoder(),
            pending: String::new(),
            after_carriage_return: false,
            batch: Batch::default(),
            reports: Reports::default(),
            unread_characters: 0,
        }
    }

    pub(super) fn description(&self) -> &'static str {
        match &self.layout {
            Layout::Hex(_) => "hex text",
            Layout::Dump(_) => "a hex dump",
            Layout::Annotations(_) => "a UART decoder's annotations",
            Layout::Table(table) if table.radix == Some(Radix::Decimal) => "CSV in decimal",
            Layout::Table(_) => "CSV",
        }
    }

    /// Takes over the columns that `other` has found in more of a live log.
    pub(super) fn learn_from(&mut self, other: &Self) {
        if let (Layout::Hex(ours), Layout::Hex(theirs)) = (&mut self.layout, &other.layout) {
            ours.columns = theirs.columns.clone();
        }
    }

    pub(super) fn bad_rows(&self) -> u64 {
        self.reports.bad_rows
    }

    /// How much text has been in bad rows, apart from the digits of bytes that were kept.
    pub(super) fn unread_characters(&self) -> usize {
        self.unread_characters
    }

    pub(super) fn feed(&mut self, bytes: &[u8], last: bool, sink: Sink<'_>) -> Result<(), Error> {
        let mut text = std::mem::take(&mut self.pending);
        text.reserve(self.decoder.max_utf8_buffer_length(bytes.len()).unwrap_or(0));
        let old = text.len();
        let _ = self.decoder.decode_to_string(bytes, &mut text, last);
        if !last && text.len() <= LONGEST_LINE && !text[old..].contains(['\n', '\r']) {
            self.pending = text;
            return Ok(());
        }
        let result = self.lines(&text, last, sink);
        self.batch.flush(sink);
        let unread = result?;
        text.drain(..text.len() - unread);
        self.pending = text;
        Ok(())
    }

    /// A terminal in hex mode ends a line only when it is full, so its whole words are read now.
    pub(super) fn release(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        if matches!(&self.layout, Layout::Hex(hex) if hex.can_read(&self.pending)) {
            let words = std::mem::take(&mut self.pending);
            self.row(&words, false, sink)?;
            self.batch.flush(sink);
        }
        Ok(())
    }

    /// Returns how many bytes of `text` are left unread.
    fn lines(&mut self, mut text: &str, last: bool, sink: Sink<'_>) -> Result<usize, Error> {
        while let Some(end) = text.bytes().position(|byte| byte == b'\n' || byte == b'\r') {
            let is_return = text.as_bytes()[end] == b'\r';
            if end > 0 || is_return || !self.after_carriage_return {
                self.row(&text[..end], true, sink)?;
                self.reports.lines += 1;
            }
            self.after_carriage_return = is_return;
            text = &text[end + 1..];
        }
        if last || text.len() > LONGEST_LINE {
            let (now, later) = match self.layout {
                Layout::Hex(_) if !last => Hex::split_long(text),
                _ => (text, ""),
            };
            self.row(now, last, sink)?;
            self.after_carriage_return = false;
            text = later;
        }
        Ok(text.len())
    }

    fn row(&mut self, line: &str, whole: bool, sink: Sink<'_>) -> Result<(), Error> {
        // A terminal's log keeps the colours of xxd, GDB or a shell.
        let line = &*strip_ansi_codes(line.trim_end_matches('\x1a'));
        let before = self.batch.0.len();
        let bad_rows = self.reports.bad_rows;
        let mut output = Output { batch: &mut self.batch, sink, reports: &mut self.reports };
        let result = match &mut self.layout {
            Layout::Hex(hex) => hex.row(line, whole, &mut output.batch.0),
            _ if line.trim().is_empty() => Ok(()),
            Layout::Dump(dump) => dump.row(line, &mut output),
            Layout::Table(table) => table.row(line, &mut output.batch.0),
            Layout::Annotations(annotations) => annotations.row(line, &mut output.batch.0),
        };
        let kept = output.batch.0.len().saturating_sub(before);
        output.reports.has_data |= kept > 0;
        match result {
            Ok(()) => {}
            Err(Fault::Bad(what)) => output.bad_row(&what),
            Err(Fault::Fatal { cause, remedy }) => {
                let cause = format!("line {}: {cause}", self.reports.lines + 1);
                return Err(Error::bad_input(cause, Remedy::new(remedy)));
            }
        }
        if self.reports.bad_rows > bad_rows {
            self.unread_characters += line.len().saturating_sub(3 * kept);
        }
        Ok(())
    }
}
