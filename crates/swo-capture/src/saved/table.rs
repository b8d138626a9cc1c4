//! A logic analyser's CSV export: one byte a row.

use std::collections::VecDeque;

use csv::{Reader, ReaderBuilder, StringRecord};

use super::annotation::is_frame_part;
use super::columns::commonest;
use super::hex::prefixed_byte;
use super::prices::MOST_TENTHS;
use super::row::{Fault, quoted};
use crate::error::Error;
use crate::hint::Remedy;

#[derive(Clone)]
pub(super) struct Table {
    splitter: Splitter,
    header: Vec<String>,
    past_header: bool,
    value: usize,
    /// The columns that mark errors, each with a spreadsheet's word for "false" if it has one.
    errors: Vec<(usize, String)>,
    /// The column that names the analyser, and the first name in it.
    analyser: Option<(usize, Option<String>)>,
    /// `None` if no row has been seen.
    pub(super) radix: Option<Radix>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Radix {
    /// Each value says, as `0x17` does.
    Marked,
    Hex,
    Decimal,
}

impl Radix {
    fn byte(self, text: &str) -> Option<u8> {
        match self {
            Self::Marked => marked_byte(text),
            Self::Hex if text.len() != 2 || text.starts_with('+') => None,
            Self::Hex => u8::from_str_radix(text, 16).ok(),
            Self::Decimal => text.parse().ok(),
        }
    }
}

/// Splits one line at a time, so that a stray quote spoils one row and not the rest.
struct Splitter {
    delimiter: u8,
    reader: Reader<VecDeque<u8>>,
    record: StringRecord,
}

impl Clone for Splitter {
    fn clone(&self) -> Self {
        Self::new(self.delimiter)
    }
}

impl Splitter {
    fn new(delimiter: u8) -> Self {
        let mut builder = ReaderBuilder::new();
        builder.delimiter(delimiter).has_headers(false).flexible(true);
        let reader = builder.from_reader(VecDeque::new());
        Self { delimiter, reader, record: StringRecord::new() }
    }

    fn split(&mut self, line: &str) -> Option<&StringRecord> {
        self.reader.get_mut().extend(line.as_bytes().iter().chain(b"\n"));
        if self.reader.read_record(&mut self.record).is_err() || self.reader.is_done() {
            *self = Self::new(self.delimiter);
            return None;
        }
        Some(&self.record)
    }
}

fn cell(text: &str) -> &str {
    text.trim().trim_matches('"').trim()
}

fn is_no(mark: &str) -> bool {
    ["", "0", "false"].iter().any(|no| mark.eq_ignore_ascii_case(no))
}

/// A spreadsheet writes "false" in its own language. Most rows have no error, so it is their word.
fn translated_no(marks: Vec<String>) -> Option<String> {
    let is_yes = |mark: &String| {
        ["1", "true", "framing", "parity", "error"]
            .iter()
            .any(|yes| mark.to_lowercase().contains(yes))
    };
    let is_translated = !marks.iter().any(|mark| is_no(mark) || is_yes(mark));
    commonest(marks.into_iter().map(|mark| (mark, 1))).filter(|_| is_translated)
}

/// The value of `0x17`, `0b0001 0111` or `A (0x41)`.
fn marked_byte(text: &str) -> Option<u8> {
    let inner = text.strip_suffix(')').and_then(|text| text.rsplit_once('('));
    let text = inner.map_or(text, |(_, inner)| inner);
    match text.strip_prefix("0b") {
        Some(bits) => u8::from_str_radix(&bits.replace(' ', ""), 2).ok(),
        None => prefixed_byte(text).filter(|_| text.starts_with('0')),
    }
}

impl Table {
    fn from_header(line: &str, forced: bool) -> Option<Self> {
        let names_a_value =
            ["value", "data", "uart"].iter().any(|n| line.to_lowercase().contains(n));
        [b',', b';', b'\t', b'|'].into_iter().filter(|_| names_a_value).find_map(|delimiter| {
            let mut splitter = Splitter::new(delimiter);
            let header: Vec<_> =
                splitter.split(line)?.iter().map(|n| cell(n).to_lowercase()).collect();
            let find = |name: &str| header.iter().position(|column| column == name);
            // DSView names the column after the decoder and its row.
            let decoder = header
                .iter()
                .position(|column| column.contains("uart:"))
                .filter(|_| header.len() > 1);
            let value = find("value").or(find("data")).or(decoder)?;
            (forced || header.iter().any(|column| column.contains("time"))).then_some(())?;
            let errors = (0..header.len()).filter(|&at| header[at].contains("error"));
            Some(Self {
                errors: errors.map(|column| (column, String::new())).collect(),
                analyser: find("name").map(|column| (column, None)),
                splitter,
                header,
                past_header: false,
                value,
                radix: None,
            })
        })
    }

    /// Finds the header among the first `lines`, and the radix from the rows after it.
    pub(super) fn recognise(lines: &[&str], forced: bool) -> Result<Option<Self>, Error> {
        let mut rows = lines.iter();
        let Some(mut table) = rows.find_map(|line| Self::from_header(line, forced)) else {
            return Ok(None);
        };
        let mut cells = |column| -> Vec<String> {
            let of_row =
                |line: &&str| Some(cell(table.splitter.split(line)?.get(column)?).to_owned());
            rows.clone().filter_map(of_row).collect()
        };
        for (column, word_for_no) in &mut table.errors {
            *word_for_no = translated_no(cells(*column)).unwrap_or_default();
        }
        let values: Vec<String> = cells(table.value)
            .into_iter()
            .filter(|value| !value.is_empty() && !is_frame_part(value))
            .collect();
        if values.is_empty() {
            return Ok(Some(table));
        }
        let read_by = |radix: Radix| values.iter().filter_map(|value| radix.byte(value)).count();
        // Single digits could be characters, and a leading zero means hex.
        let decimal = |value: &String| value.parse::<u8>().is_ok_and(|n| n.to_string() == *value);
        table.radix = if 2 * read_by(Radix::Marked) >= values.len() {
            Some(Radix::Marked)
        } else if values.iter().all(decimal) && values.iter().any(|value| value.len() > 1) {
            Some(Radix::Decimal)
        } else {
            (10 * read_by(Radix::Hex) >= MOST_TENTHS * values.len()).then_some(Radix::Hex)
        };
        table.radix.is_some().then_some(Some(table)).ok_or_else(|| {
            Error::bad_input(
                "this CSV's values are not 0x numbers, and ASCII mode loses data",
                Remedy::new("set the analyser's display radix to hex and export again"),
            )
        })
    }

    pub(super) fn row(&mut self, line: &str, out: &mut Vec<u8>) -> Result<(), Fault> {
        let bad = |what: &str| Fault::Bad(format!("{what}; row skipped"));
        let record = self.splitter.split(line);
        let field = |column: usize| record.and_then(|record| record.get(column)).map(cell);
        if field(self.value).is_some_and(|name| name.eq_ignore_ascii_case(&self.header[self.value]))
        {
            self.past_header = true;
            return Ok(());
        }
        let blank = record.is_some_and(|record| record.iter().all(|text| cell(text).is_empty()));
        let is_comment = line.starts_with('#') && field(self.value).is_none();
        if !self.past_header || blank || is_comment {
            return Ok(());
        }
        let is_set = |(column, no): &(usize, String)| {
            field(*column).is_some_and(|it| !is_no(it) && it != no)
        };
        if self.errors.iter().any(is_set) {
            return Err(bad("the analyser marked a framing or parity error"));
        }
        let text =
            field(self.value).ok_or_else(|| bad(&format!("{} has no value", quoted(line))))?;
        if is_frame_part(text) {
            return Ok(());
        }
        let byte = self.radix.unwrap_or(Radix::Marked).byte(text);
        let byte = byte.ok_or_else(|| bad(&format!("{} is not a byte", quoted(text))))?;
        if let Some((column, first)) = &mut self.analyser
            && let Some(name) = field(*column).filter(|name| !name.is_empty())
            && !first.get_or_insert_with(|| name.into()).eq_ignore_ascii_case(name)
        {
            return Err(Fault::Fatal {
                cause: format!("a second analyser, {}, is mixed into the table", quoted(name)),
                remedy: "export only the analyser on the SWO pin",
            });
        }
        out.push(byte);
        Ok(())
    }
}
