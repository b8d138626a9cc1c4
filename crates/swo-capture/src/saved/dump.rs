//! Hex with offsets: `xxd`, `hexdump -C`, `od -t x1` and the NuttX shell.

use super::hex::push_pairs;
use super::text::{Fault, Output, quoted};
use crate::Error;

/// How many bytes the `*` rows of one dump may stand for.
const MOST_REPEATED: u64 = 256 << 20;
const BATCH: usize = 64 << 10;

#[derive(Default)]
pub(super) struct Dump {
    /// The offset that the next row should have; `None` at the start and after a bad row.
    expected: Option<u64>,
    last_row: Vec<u8>,
    repeating: bool,
    repeated: u64,
}

/// A row's offset, and the text after it.
fn split_offset(line: &str) -> Option<(u64, &str)> {
    let line = line.trim_start();
    let line = line.strip_prefix("0x").or(line.strip_prefix("0X")).unwrap_or(line);
    let (digits, rest) = line.split_at(line.bytes().take_while(u8::is_ascii_hexdigit).count());
    let (rest, radix) = match rest.strip_prefix(':') {
        Some(rest) => (rest, 16),
        // Only `od` writes seven digits, and it counts in octal.
        None => (rest, if digits.len() == 7 { 8 } else { 16 }),
    };
    let offset = u64::from_str_radix(digits, radix).ok()?;
    (digits.len() >= 4 && rest.chars().next().is_none_or(char::is_whitespace))
        .then_some((offset, rest))
}

/// Whether `line` has an offset and bytes, and is not just plain hex in groups.
pub(super) fn is_row(line: &str) -> bool {
    let mut words = line.split_whitespace();
    let (Some(offset), Some(first)) = (words.next(), words.next()) else { return false };
    let is_hex = first.bytes().all(|digit| digit.is_ascii_hexdigit());
    is_hex && (offset.ends_with(':') || offset.len() > first.len()) && split_offset(line).is_some()
}

/// Plain `hexdump` and `od` print words in the host's byte order, and pad an odd length.
pub(super) fn refuse_words(lines: &[&str]) -> Result<(), Error> {
    let in_words = |line: &&str| {
        let mut words = line.split_whitespace();
        words.next().is_some_and(|offset| offset.len() == 7 && !offset.ends_with(':'))
            && words.next().is_some_and(|first| first.len() > 2)
    };
    if lines.iter().filter(|line| is_row(line)).all(in_words) {
        let cause = "this dump shows words, whose byte order it does not state";
        return Err(Error::unusable(cause, "dump bytes, with `hexdump -C` or `xxd`"));
    }
    Ok(())
}

/// Whether `column` is `bytes` shown as characters, as the last column of a dump is.
fn shows(column: &str, bytes: &[u8]) -> bool {
    column.len() <= bytes.len() && {
        let shown = |&byte: &u8| if (0x20..0x7f).contains(&byte) { char::from(byte) } else { '.' };
        bytes.iter().map(shown).collect::<String>().trim().eq_ignore_ascii_case(column)
    }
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
        if !push_pairs(word, &mut bytes) {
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
    pub(super) fn row(&mut self, line: &str, output: &mut Output<'_, '_>) -> Result<(), Fault> {
        let Some((offset, text)) = split_offset(line) else {
            self.repeating |= line.trim() == "*";
            // NuttX heads each block with "FILE at OFFSET:".
            let heading = line.to_lowercase().contains(" at ") && line.trim_end().ends_with(':');
            if line.trim() == "*" || heading || line.trim_start().starts_with('#') {
                return Ok(());
            }
            self.expected = None;
            return Err(Fault::Bad(format!("{} is not a row of the dump; skipped", quoted(line))));
        };
        let repeating = std::mem::take(&mut self.repeating);
        match self.expected.take() {
            Some(expected) if repeating && offset > expected => {
                self.repeat(offset - expected, output)?;
            }
            // NuttX starts again at 0 in each block.
            Some(expected) if offset != expected && offset != 0 => {
                output.bad_row(&format!("the offset is {offset:#x} where {expected:#x} was due"));
            }
            _ => {}
        }
        self.last_row = row_bytes(text)?;
        self.expected = offset.checked_add(self.last_row.len() as u64);
        output.batch.0.extend_from_slice(&self.last_row);
        Ok(())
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
