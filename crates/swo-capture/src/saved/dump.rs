//! Hex with offsets: `xxd`, `hexdump -C`, `od -t x1`, GDB and the NuttX shell.

use super::columns::{LONGEST_PREFIX, shows, words};
use super::hex::{prefixed_byte, push_pairs};
use super::prices::ROWS_PER_ODD_ROW;
use super::row::{Fault, Output, quoted};
use crate::error::Error;
use crate::hint::Remedy;

/// How many bytes the `*` rows of one dump may stand for.
const MOST_REPEATED: u64 = 256 << 20;
const BATCH: usize = 64 << 10;

#[derive(Clone, Default)]
pub(super) struct Dump {
    /// The offset that the next row should have; `None` at the start and after a bad row.
    expected: Option<u64>,
    radix: Option<u32>,
    last_row: Vec<u8>,
    repeating: bool,
    repeated: u64,
    /// NuttX counts from 0 again in each block. These are where the present block and the next begin.
    block: u64,
    next_block: Option<u64>,
}

/// The offset in a heading such as NuttX's `FILE at OFFSET:`.
fn heading(line: &str) -> Option<u64> {
    let lower = line.trim_end().strip_suffix(':')?.to_lowercase();
    let (_, digits) = lower.rsplit_once(" at ")?;
    u64::from_str_radix(digits.trim_start_matches("0x"), 16).ok().filter(|_| !is_row(line))
}

/// A row's offset, whether a colon ends it, and the text after it. A logger's prefix may come first.
fn split_offset(line: &str) -> Option<(&str, bool, &str)> {
    let after_prefix = words(line).take(LONGEST_PREFIX).filter_map(|(_, rest)| offset_first(rest));
    let is_set_apart = |&(offset, colon, text): &(&str, bool, &str)| {
        colon || text.split_whitespace().next().is_none_or(|word| offset.len() > word.len())
    };
    let rows = offset_first(line).into_iter().chain(after_prefix.filter(is_set_apart));
    // A prefix may begin with a number too.
    rows.clone().find(|&(.., text)| row_bytes(text).is_ok()).or_else(|| rows.clone().next())
}

fn offset_first(line: &str) -> Option<(&str, bool, &str)> {
    let line = line.trim_start_matches(|c: char| c.is_whitespace() || "->|".contains(c));
    let line = line.strip_prefix("0x").or(line.strip_prefix("0X")).unwrap_or(line);
    let (digits, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_hexdigit).count());
    // GDB names the place too: `0x20000000 <buffer+8>:`.
    let symbol_end = rest.strip_prefix(" <").and_then(|symbol| symbol.split_once(">:"));
    let after_colon = symbol_end.map(|(_, after)| after).or(rest.strip_prefix(':'));
    let rest = after_colon.unwrap_or(rest);
    let is_offset =
        (4..=16).contains(&digits.len()) && rest.chars().next().is_none_or(char::is_whitespace);
    is_offset.then_some((digits, after_colon.is_some(), rest))
}

/// Whether a colon ends the offset, and the text after it, unless `line` is plain hex in groups.
fn split_row(line: &str) -> Option<(bool, &str)> {
    let (offset, colon, text) = split_offset(line)?;
    (colon || offset.len() > text.split_whitespace().next()?.len()).then_some((colon, text))
}

/// Whether `line` has an offset and bytes.
pub(super) fn is_row(line: &str) -> bool {
    split_row(line).is_some_and(|(_, text)| row_bytes(text).is_ok_and(|bytes| !bytes.is_empty()))
}

/// Plain `hexdump` and `od`, and `xxd -e`, print words in the host's byte order.
pub(super) fn refuse_words(lines: &[&str]) -> Result<(), Error> {
    let in_words = |line: &&&str| {
        split_row(line).is_some_and(|(colon, text)| {
            let is_word = |word: &str| word.len() > 2 && push_pairs(word, &mut Vec::new());
            let has_words = text.split_whitespace().take(2).all(is_word) && !text.trim().is_empty();
            has_words && (!colon || row_bytes(text).is_err())
        })
    };
    if ROWS_PER_ODD_ROW * lines.iter().filter(in_words).count() > lines.len() {
        let cause = "this dump shows words, whose byte order it does not state";
        return Err(Error::bad_input(cause, Remedy::new("dump bytes, with `hexdump -C` or `xxd`")));
    }
    Ok(())
}

/// The character column can look like hex, so it is known by showing the bytes before it.
fn row_bytes(text: &str) -> Result<Vec<u8>, Fault> {
    let (mut bytes, mut rest, mut in_words) = (Vec::new(), text.trim_end(), false);
    loop {
        let column = rest.trim_start();
        let fenced = column.starts_with(['|', '>']) && !bytes.is_empty();
        if column.is_empty() || fenced || shows(column, &bytes) {
            return Ok(bytes);
        }
        let (word, after) =
            column.split_at(column.find(char::is_whitespace).unwrap_or(column.len()));
        if let Some(byte) = prefixed_byte(word).filter(|_| word.len() == 4) {
            bytes.push(byte);
        } else if !push_pairs(word, &mut bytes) {
            // An edited row keeps its old characters. But after words, they are the only proof
            // of the byte order.
            let set_apart = rest.starts_with("  ") && bytes.len() != 8 || bytes.len() == 16;
            return if set_apart && !in_words && !bytes.is_empty() {
                Ok(bytes)
            } else {
                Err(Fault::Bad(format!("{} is not hex bytes; row skipped", quoted(word))))
            };
        }
        in_words |= word.len() > 4;
        rest = after;
    }
}

impl Dump {
    /// One that gives up at a long `*`, to try the form out quickly.
    pub(super) fn for_trial() -> Self {
        Self { repeated: MOST_REPEATED - BATCH as u64, ..Self::default() }
    }

    pub(super) fn row(&mut self, line: &str, output: &mut Output<'_, '_>) -> Result<(), Fault> {
        if let Some(offset) = heading(line) {
            self.next_block = Some(offset);
            return Ok(());
        }
        let Some((digits, _, text)) = split_offset(line) else {
            self.repeating |= line.trim() == "*";
            if line.trim() == "*" || line.trim_start().starts_with('#') {
                return Ok(());
            }
            self.expected = None;
            return Err(Fault::Bad(format!("{} is not a row of the dump; skipped", quoted(line))));
        };
        let mut offset = self.offset(digits);
        if offset == 0 {
            self.block = self.next_block.take().unwrap_or(0);
        }
        offset = offset.saturating_add(self.block);
        let repeating = std::mem::take(&mut self.repeating);
        match self.expected.take() {
            Some(expected) if repeating && offset > expected => {
                self.repeat(offset - expected, output)?;
            }
            Some(expected) if offset != expected => {
                output.bad_row(&format!("the offset is {offset:#x} where {expected:#x} was due"));
            }
            _ => {}
        }
        self.last_row = row_bytes(text)?;
        self.expected = offset.checked_add(self.last_row.len() as u64);
        output.batch.0.extend_from_slice(&self.last_row);
        Ok(())
    }

    /// `od` counts in octal and `xxd -d` in decimal, which shows in how one row follows another.
    fn offset(&mut self, digits: &str) -> u64 {
        let read = |radix| u64::from_str_radix(digits, radix).ok();
        let usual = self.radix.unwrap_or(if digits.len() == 7 { 8 } else { 16 });
        if self.radix.is_none() && self.expected >= Some(10) {
            self.radix = [16, 10, 8].into_iter().find(|&radix| read(radix) == self.expected);
        }
        read(self.radix.unwrap_or(usual)).or(read(16)).unwrap_or(0)
    }

    fn repeat(&mut self, length: u64, output: &mut Output<'_, '_>) -> Result<(), Fault> {
        self.repeated = self.repeated.saturating_add(length);
        if self.repeated > MOST_REPEATED {
            return Err(Fault::Fatal {
                cause: format!("`*` rows stand for more than {} MiB", MOST_REPEATED >> 20),
                remedy: "check this row's offset, or read the binary file itself",
            });
        }
        let width = self.last_row.len() as u64;
        if length.checked_rem(width) != Some(0) {
            output.bad_row("the offset after `*` is not a whole number of rows on");
            return Ok(());
        }
        for _ in 0..length / width {
            output.batch.0.extend_from_slice(&self.last_row);
            if output.batch.0.len() >= BATCH {
                output.batch.flush(output.sink);
            }
        }
        Ok(())
    }
}
