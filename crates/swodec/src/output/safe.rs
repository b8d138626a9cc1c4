//! Keeps text from a target or an ELF file from being taken as anything but text.

use std::borrow::Cow;

use console::AnsiCodeIterator;

/// The longest colour sequence that is passed on.
const LONGEST_COLOUR: usize = 64;

/// Controls, and the marks that reorder the text around them.
fn is_unsafe(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' | '\u{fffe}' | '\u{ffff}')
        || matches!(c, '\u{61c}' | '\u{200e}' | '\u{200f}')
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

/// The same JSON, with escapes for the unsafe characters that JSON itself allows.
pub fn json(text: &str) -> String {
    let escape = |c| if is_unsafe(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    text.chars().map(escape).collect()
}

/// `text` as a CSV cell that a spreadsheet will not run as a formula. A number is none.
pub fn cell(text: &str) -> String {
    let is_formula =
        text.trim_start().starts_with(['=', '+', '-', '@']) && text.trim().parse::<f64>().is_err();
    format!("{}{}", if is_formula { "'" } else { "" }, printable(text))
}

/// `text` as a frame of a folded stack. There, `;` ends a frame, `# ` begins a comment, and a second
/// number at the end makes the graph a differential one.
pub fn frame(text: &str) -> String {
    let text = printable(text).replace(';', ",");
    let name = text.trim_end_matches(|c: char| c.is_ascii_digit() || c == '.' || c == ' ');
    let (name, numbers) = text.split_at(name.len());
    name.replacen("# ", "#\u{a0}", usize::from(name.starts_with("# ")))
        + &numbers.replace(' ', "\u{a0}")
}

/// `text` as one word of this system's shells, whatever it holds.
pub fn shell_word(text: &str) -> String {
    if cfg!(windows) {
        return windows_word(text);
    }
    shlex::Quoter::new().allow_nul(true).quote(text).unwrap_or_default().into()
}

/// cmd.exe and PowerShell share only double quotes, in which each still acts on some characters.
/// Those become `?`, which no file's name holds, so the command fails and does nothing else.
fn windows_word(text: &str) -> String {
    let is_plain = |c: char| c.is_alphanumeric() || r"_-./\:".contains(c);
    if !text.is_empty() && !text.starts_with('-') && text.chars().all(is_plain) {
        return text.into();
    }
    let inside = text.replace(['"', '%', '$', '`', '\u{201c}', '\u{201d}', '\u{201e}'], "?");
    // A backslash before the closing quote would escape it.
    let backslashes = &inside[inside.trim_end_matches('\\').len()..];
    format!("\"{inside}{backslashes}\"")
}

/// Whether an escape sequence does nothing but set colours.
fn is_colour(sequence: &str) -> bool {
    let are_parameters = |text: &str| text.chars().all(|c| c.is_ascii_digit() || ";:".contains(c));
    let parameters = sequence.strip_prefix("\x1b[").and_then(|rest| rest.strip_suffix('m'));
    sequence.len() <= LONGEST_COLOUR && parameters.is_some_and(are_parameters)
}

/// The pieces of console text: colours, and else text in which other sequences are spelled out.
fn pieces(text: &str) -> impl Iterator<Item = (String, bool)> {
    AnsiCodeIterator::new(text).map(|(piece, _)| {
        if is_colour(piece) {
            return (piece.into(), true);
        }
        let mut shown = String::new();
        for c in piece.chars() {
            if "\n\r\t".contains(c) { shown.push(c) } else { push_visibly(&mut shown, c) }
        }
        (shown, false)
    })
}

/// Makes a console stream fit for a terminal: colours pass, and other sequences are spelled out.
#[derive(Default)]
pub struct Terminal {
    /// The start of what may still turn out to be a colour.
    held: String,
    is_coloured: bool,
}

impl Terminal {
    /// What to show of `text`. After the last, the terminal is left in its own colours.
    pub fn show(&mut self, text: &str, is_last: bool) -> String {
        let mut text = std::mem::take(&mut self.held) + text;
        let may_go_on =
            |&at: &usize| is_colour(&format!("{}m", &text[at..])) || at + 1 == text.len();
        if let Some(at) = text.rfind('\x1b').filter(may_go_on).filter(|_| !is_last) {
            self.held = text.split_off(at);
        }
        let pieces = pieces(&text).inspect(|(_, is_colour)| self.is_coloured |= is_colour);
        let shown: String = pieces.map(|(piece, _)| piece).collect();
        if is_last && self.is_coloured { format!("{shown}{}", anstyle::Reset) } else { shown }
    }
}

/// A console line for a screen that has colours of its own.
pub fn without_colours(line: &[u8]) -> String {
    let line = String::from_utf8_lossy(line);
    let plain = pieces(&line).filter(|(_, is_colour)| !is_colour).map(|(piece, _)| piece);
    plain.collect::<String>().replace(['\r', '\t'], " ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn colours_pass_and_other_sequences_do_not_however_they_are_cut() {
        let input = "\x1b[1;31mred\x1b[2J\x1b]0;title\x07\u{9b}é\r\n\x1b[";
        let mut terminal = Terminal::default();
        let mut out: String = input.chars().map(|c| terminal.show(&c.to_string(), false)).collect();
        out += &terminal.show("", true);
        assert_eq!(out, "\x1b[1;31mred\\x1b[2J\\x1b]0;title\\x07\\u{9b}é\r\n\\x1b[\x1b[0m");
        assert_eq!(without_colours(b"\x1b[32mmain\x1b[0m: up"), "main: up");
    }

    #[test]
    fn json_stays_the_same_json() {
        let text = "a\u{7f}\u{9b}\u{202e}\u{200f}é";
        let escaped = json(&serde_json::to_string(text).unwrap());
        assert_eq!(escaped, r#""a\u007f\u009b\u202e\u200fé""#);
        assert_eq!(serde_json::from_str::<String>(&escaped).unwrap(), text);
    }

    #[test]
    fn frames_are_neither_counts_nor_comments() {
        let frames = ["foo 5", "foo 1.5 2", "# x", "a;b c2"].map(frame);
        assert_eq!(frames, ["foo\u{a0}5", "foo\u{a0}1.5\u{a0}2", "#\u{a0}x", "a,b c2"]);
    }

    #[test]
    fn a_word_for_windows_is_plain_or_in_double_quotes() {
        let words = [r"C:\fw\app.elf", "my app & co.elf", r"a b\", "$(calc)%PATH%\""];
        let quoted = [r"C:\fw\app.elf", "\"my app & co.elf\"", r#""a b\\""#, "\"?(calc)?PATH??\""];
        assert_eq!(words.map(windows_word), quoted);
    }

    #[test]
    fn cells_are_no_formulas() {
        assert_eq!([cell("=1+1"), cell("a\nb"), cell("main")], ["'=1+1", "a\\nb", "main"]);
        assert_eq!([cell("-0.058"), cell("-1e-7"), cell("-1+1")], ["-0.058", "-1e-7", "'-1+1"]);
    }
}
