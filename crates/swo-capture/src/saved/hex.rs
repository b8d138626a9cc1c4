//! Hex without offsets: a terminal's hex mode or log, `xxd -p`, or an array in source code.

use super::columns::Columns;
use super::row::{Fault, quoted};

/// So many bytes are no words of a title that happen to be hex.
const LONG_START: usize = 8;

#[derive(Clone, Default)]
pub(super) struct Hex {
    comment: Option<Comment>,
    /// In C, a number without `0x` is decimal.
    open_braces: usize,
    /// Bytes have stood outside braces, so this is no C. A `{` or a `/*` then counts only in its line.
    is_log: bool,
    /// A part of this line has been read already.
    in_line: bool,
    pub(super) columns: Columns,
}

#[derive(Clone, Copy, PartialEq)]
enum Comment {
    Block,
    Line,
}

pub(super) fn is_separator(c: char) -> bool {
    c.is_whitespace() || ",;:-{}[]()\"'\\".contains(c)
}

/// Appends the bytes that an even number of hex digits stand for.
pub(super) fn push_pairs(digits: &str, bytes: &mut Vec<u8>) -> bool {
    let start = bytes.len();
    bytes.resize(start + digits.len() / 2, 0);
    hex::decode_to_slice(digits, &mut bytes[start..]).inspect_err(|_| bytes.truncate(start)).is_ok()
}

/// The value of `0x17`, `0X7` or `0x17u`.
pub(super) fn prefixed_byte(word: &str) -> Option<u8> {
    let digits = word.strip_prefix('0').unwrap_or(word).strip_prefix(['x', 'X'])?;
    let digits = digits.strip_suffix(['u', 'U']).unwrap_or(digits);
    u8::from_str_radix(digits, 16).ok().filter(|_| digits.len() <= 2 && !digits.starts_with('+'))
}

/// Whether `rest` begins with a comment, and not with a `#` that has taken the place of a digit.
fn is_hash_comment(before: &str, rest: &str) -> bool {
    let word = rest.split(is_separator).next().unwrap_or_default();
    let is_pair = matches!(word.as_bytes(), [_, digit] if digit.is_ascii_hexdigit());
    rest.starts_with('#') && before.chars().next_back().is_none_or(is_separator) && !is_pair
}

impl Hex {
    pub(super) fn new(columns: Columns) -> Self {
        Self { columns, ..Self::default() }
    }

    /// Whether the words in `start` can be read before their line has ended.
    pub(super) fn can_read(&self, start: &str) -> bool {
        start.ends_with([' ', ',']) && (self.in_line || self.columns.can_split(start))
    }

    /// Splits an unfinished line after its last whole word, or its last whole byte.
    pub(super) fn split_long(line: &str) -> (&str, &str) {
        let word = line.rsplit(is_separator).next().map_or(0, str::len);
        let left = if word > 16 { word % 2 } else { word };
        line.split_at_checked(line.len() - left).unwrap_or((line, ""))
    }

    /// Reads a line, or a part of one unless `whole`. Of a bad line, only a long good start is kept.
    pub(super) fn row(&mut self, line: &str, whole: bool, out: &mut Vec<u8>) -> Result<(), Fault> {
        let has_begun = std::mem::replace(&mut self.in_line, !whole) || self.comment.is_some();
        let line = line.trim_start_matches('\x1a');
        // OpenOCD's Tcl port tells of halts and resets between the trace.
        if line.starts_with("type target_") && !line.starts_with("type target_trace") {
            return Ok(());
        }
        let line = if has_begun { line } else { self.columns.bytes_in(line) };
        let (start, mut rest, mut result) = (out.len(), line, Ok(()));
        while !rest.is_empty() {
            let code;
            (code, rest) = self.next_code(rest);
            result = result.and_then(|()| self.words(code, out));
        }
        if whole && self.is_log {
            self.open_braces = 0;
            if self.comment.take() == Some(Comment::Block) {
                result = Err(Fault::Bad("a comment is not closed; the row ends there".into()));
            }
        }
        self.comment.take_if(|comment| whole && *comment == Comment::Line);
        if result.is_err() && out.len() - start < LONG_START {
            out.truncate(start);
        }
        result
    }

    /// The text before the next comment, and what follows that comment's opening.
    fn next_code<'a>(&mut self, text: &'a str) -> (&'a str, &'a str) {
        match self.comment {
            Some(Comment::Line) => ("", ""),
            Some(Comment::Block) => {
                let after = text.split_once("*/").map(|(_, after)| after);
                if after.is_some() {
                    self.comment = None;
                }
                ("", after.unwrap_or(""))
            }
            None => match text.find(['/', '#']).map(|at| text.split_at(at)) {
                Some((code, rest)) if rest.starts_with("/*") => {
                    self.comment = Some(Comment::Block);
                    (code, &rest[2..])
                }
                Some((code, rest)) if rest.starts_with("//") || is_hash_comment(code, rest) => {
                    self.comment = Some(Comment::Line);
                    (code, "")
                }
                _ => (text, ""),
            },
        }
    }

    fn words(&mut self, mut code: &str, out: &mut Vec<u8>) -> Result<(), Fault> {
        if let Some((name, value)) = code.split_once('=') {
            // A declaration. What `xxd -i` ends with, a length, has no list.
            match value.find(['{', '[', '"']) {
                Some(list) => code = &value[list..],
                None if name.contains('[') || value.trim_end().ends_with(';') => return Ok(()),
                None => {}
            }
        }
        self.open_braces += code.matches('{').count();
        let (in_braces, start) = (self.open_braces > 0, out.len());
        self.open_braces = self.open_braces.saturating_sub(code.matches('}').count());
        for word in code.split(is_separator).filter(|word| !word.is_empty()) {
            if let Some(byte) = prefixed_byte(word) {
                out.push(byte);
            } else if in_braces || !push_pairs(word, out) {
                // An unbroken run of digits may be cut in the middle of its last byte.
                push_pairs(word.get(..word.len() - 1).filter(|_| !in_braces).unwrap_or(""), out);
                return Err(Fault::Bad(format!(
                    "{} is not hex bytes; the row ends there",
                    quoted(word)
                )));
            }
        }
        self.is_log |= !in_braces && out.len() > start;
        Ok(())
    }
}
