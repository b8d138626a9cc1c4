//! Keeps text from a target or an ELF file from being taken as anything but text.

use std::borrow::Cow;

/// The longest colour sequence that is passed on.
const LONGEST_COLOUR: usize = 64;

/// Controls, and the marks that reorder the text around them.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
}

fn push_visibly(out: &mut String, c: char) {
    match c {
        _ if !is_unsafe(c) => out.push(c),
        '\0'..='\x7f' => out.extend((c as u8).escape_ascii().map(char::from)),
        _ => out.extend(c.escape_unicode()),
    }
}

/// `text` on one line, with every control character spelled out.
pub fn printable(text: &str) -> Cow<'_, str> {
    if !text.contains(is_unsafe) {
        return text.into();
    }
    let mut out = String::new();
    text.chars().for_each(|c| push_visibly(&mut out, c));
    out.into()
}

/// `text` as a CSV cell that a spreadsheet will not run as a formula.
pub fn cell(text: &str) -> String {
    let guard = if text.trim_start().starts_with(['=', '+', '-', '@']) { "'" } else { "" };
    format!("{guard}{}", printable(text))
}

/// Makes a console stream fit for a terminal: colours pass, and other sequences are spelled out.
#[derive(Default)]
pub struct Terminal {
    /// An escape sequence that may still turn out to be a colour.
    sequence: String,
    coloured: bool,
}

impl Terminal {
    pub fn push(&mut self, text: &str, out: &mut String) {
        for c in text.chars() {
            let continues = match self.sequence.len() {
                0 => false,
                1 => c == '[',
                length => length < LONGEST_COLOUR && (c.is_ascii_digit() || ";:m".contains(c)),
            };
            if continues {
                self.sequence.push(c);
                if c == 'm' {
                    out.extend(self.sequence.drain(..));
                    self.coloured = true;
                }
                continue;
            }
            self.give_up(out);
            match c {
                '\x1b' => self.sequence.push(c),
                '\n' | '\r' | '\t' => out.push(c),
                _ => push_visibly(out, c),
            }
        }
    }

    /// Leaves the terminal in its own colours.
    pub fn finish(&mut self, out: &mut String) {
        self.give_up(out);
        if std::mem::take(&mut self.coloured) {
            out.push_str("\x1b[0m");
        }
    }

    fn give_up(&mut self, out: &mut String) {
        self.sequence.drain(..).for_each(|c| push_visibly(out, c));
    }
}

/// A console line for a screen that has colours of its own.
pub fn without_colours(line: &[u8]) -> String {
    let mut terminal = Terminal::default();
    let mut shown = String::new();
    terminal.push(&String::from_utf8_lossy(line), &mut shown);
    terminal.finish(&mut shown);
    // Every escape that is left begins a colour, which ends at its `m`.
    let mut parts = shown.split('\x1b');
    let first = parts.next();
    let plain = first.into_iter().chain(parts.filter_map(|part| Some(part.split_once('m')?.1)));
    plain.collect::<String>().replace(['\r', '\t'], " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_pass_and_other_sequences_do_not_however_they_are_cut() {
        let input = "\x1b[1;31mred\x1b[2J\x1b]0;title\x07\u{9b}é\r\n\x1b[";
        let mut terminal = Terminal::default();
        let mut out = String::new();
        input.chars().for_each(|c| terminal.push(&c.to_string(), &mut out));
        terminal.finish(&mut out);
        assert_eq!(out, "\x1b[1;31mred\\x1b[2J\\x1b]0;title\\x07\\u{9b}é\r\n\\x1b[\x1b[0m");
        assert_eq!(without_colours(b"\x1b[32mmain\x1b[0m: up"), "main: up");
    }

    #[test]
    fn cells_are_no_formulas() {
        assert_eq!([cell("=1+1"), cell("a\nb"), cell("main")], ["'=1+1", "a\\nb", "main"]);
    }
}
