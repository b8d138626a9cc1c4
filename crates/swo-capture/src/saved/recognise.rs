//! Tells the saved form from the start of a file. In doubt it is binary.

use encoding_rs::{Encoding, UTF_8};

use super::dump::{self, Dump};
use super::hex::Hex;
use super::table::Table;
use super::text::Layout;
use crate::error::Error;
use crate::hint::{Hint, Remedy};
use crate::options::Form;

/// How many bytes are looked at.
pub(super) const HEAD: usize = 4096;

/// A long enough head may have this many stray control bytes, and still be text.
const MOST_GLITCHES: usize = 2;

const PUTTY: &[u8] = b"=~=~=~=~=~=~=~=~=~=~=~= PuTTY log ";
const EXPORT: Remedy =
    Remedy::new("decode the pin as a UART in the analyser, and export the bytes as hex CSV");
const READ_AS_GMON: Remedy = Remedy::hinted("read it as a profile", Hint::Gmon);

/// Files that people mistake for a capture: signature, cause, remedy.
const NOT_CAPTURES: [(&[u8], &str, Remedy); 6] = [
    (
        b"\x7fELF",
        "this is an ELF file, not a capture",
        Remedy::hinted("pass it as firmware", Hint::Firmware),
    ),
    (
        b"PK\x03\x04",
        "this is a zip archive such as a sigrok .sr or Saleae .sal session, not a capture",
        Remedy::new(
            "extract the bytes, as in `sigrok-cli -i FILE.sr -P uart:rx=D0:baudrate=N -B uart=rx`",
        ),
    ),
    (b"<SALEAE>", "this is a Saleae binary export: edges, not bytes", EXPORT),
    (
        b"\x1f\x8b\x08",
        "this is a gzip archive, not a capture",
        Remedy::new("pipe it through `zcat`"),
    ),
    (b"gmon\x01\0\0\0", "this is a gmon.out, not a capture", READ_AS_GMON),
    (b"gmon\0\0\0\x01", "this is a gmon.out, not a capture", READ_AS_GMON),
];

/// How much longer the start of a stream may be held.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Patience {
    /// Until it is surely binary.
    Wait,
    /// Until it is surely anything: the consumer is live.
    IfClear,
    /// The writer has paused, perhaps after a header.
    Paused,
    /// Enough has come.
    Full,
    /// Nothing more will come.
    Ended,
}

pub(super) enum Verdict {
    Undecided,
    Binary,
    Text(Layout),
}

/// The length of the line that PuTTY puts before a log, if `head` starts with a whole one.
pub(super) fn putty_header(head: &[u8]) -> Option<usize> {
    let line = head.iter().take(128).position(|&byte| byte == b'\n')? + 1;
    without_bom(head).starts_with(PUTTY).then_some(line)
}

fn without_bom(head: &[u8]) -> &[u8] {
    head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head)
}

/// Whether `head` could be anything but plain binary.
pub(super) fn may_be_saved(head: &[u8]) -> bool {
    putty_header(head).is_some() || is_utf16(head) || control_bytes(head) <= MOST_GLITCHES
}

/// Raw ITM is full of control bytes. Text has only colours, an end-of-file mark and the odd glitch.
fn control_bytes(head: &[u8]) -> usize {
    head.iter().filter(|&&byte| byte < b' ' && !b"\t\n\r\x0c\x1a\x1b".contains(&byte)).count()
}

/// A byte-order mark alone could be junk at the start of a capture, so the rest must fit too: a
/// shell maps each byte to Latin, Greek, Cyrillic, a symbol or the replacement character.
fn is_utf16(head: &[u8]) -> bool {
    let Some((encoding, 2)) = Encoding::for_bom(head) else { return false };
    let text = encoding.decode_with_bom_removal(head).0;
    let count = |test: fn(&char) -> bool| text.chars().filter(test).count();
    let mapped = count(|c| matches!(c, '\0'..='\u{4ff}' | '\u{2000}'..='\u{25ff}' | '\u{fffd}'));
    let all = count(|_| true);
    mapped * 50 >= all * 49 && count(char::is_ascii) * 4 >= all && all >= 2
}

/// Ports 4 to 15 have printable headers, so a console on one of them is all text.
fn is_console(head: &[u8]) -> bool {
    let stride = match head.first().map(|header| header & 7) {
        Some(1) => 2,
        // Blanks between pairs of digits have these strides too.
        _ if head.iter().any(u8::is_ascii_whitespace) => return false,
        Some(2) => 3,
        Some(3) => 5,
        _ => return false,
    };
    head.len() >= 2 * stride && head.iter().step_by(stride).all(|byte| *byte == head[0])
}

pub(super) fn judge(
    head: &[u8],
    forced: Option<Form>,
    patience: Patience,
) -> Result<Verdict, Error> {
    let is_cut = |signature: &[u8]| signature.starts_with(head);
    let marked = matches!(Encoding::for_bom(head), Some((_, 2)));
    let might_be_special = NOT_CAPTURES.iter().any(|(signature, ..)| is_cut(signature))
        || (head.len() < 128 && without_bom(head).starts_with(PUTTY));
    if patience < Patience::Full
        && (head.is_empty() || might_be_special && patience < Patience::Paused)
    {
        return Ok(Verdict::Undecided);
    }
    if forced.is_none() {
        if let Some((_, cause, remedy)) = NOT_CAPTURES.iter().find(|(s, ..)| head.starts_with(s)) {
            return Err(Error::bad_input(cause, *remedy));
        }
        let surely_binary = if marked {
            patience >= Patience::Paused && !is_utf16(head)
        } else {
            let is_short = patience > Patience::Wait && head.len() < 256;
            control_bytes(head) > if is_short { 0 } else { MOST_GLITCHES }
                || patience > Patience::Wait && is_console(head)
        };
        if surely_binary {
            return Ok(Verdict::Binary);
        }
    }
    if patience == Patience::Wait {
        return Ok(Verdict::Undecided);
    }
    let text = UTF_8.decode(head).0;
    match layout(&text, forced, patience)? {
        Some(layout) => Ok(Verdict::Text(layout)),
        None if patience == Patience::IfClear => Ok(Verdict::Undecided),
        None if patience == Patience::Paused && (forced.is_some() || Table::awaits_rows(&text)) => {
            Ok(Verdict::Undecided)
        }
        None if forced == Some(Form::Csv) => {
            Err(Error::bad_input("no CSV header with a `Value` or `data` column was found", EXPORT))
        }
        None if forced == Some(Form::Hex) => Ok(Verdict::Text(Layout::Hex(Hex::default()))),
        None if marked => Err(Error::bad_input(
            "this is binary data turned into UTF-16 text, as `>` does in Windows PowerShell, \
             and bytes were lost",
            Remedy::hinted("redirect in cmd.exe, or capture again and record", Hint::Record),
        )),
        None => Ok(Verdict::Binary),
    }
}

fn layout(text: &str, forced: Option<Form>, patience: Patience) -> Result<Option<Layout>, Error> {
    let mut lines: Vec<&str> = text.split(['\r', '\n']).filter(|l| !l.trim().is_empty()).collect();
    if patience != Patience::Ended && !text.ends_with(['\r', '\n']) {
        // The last line is cut. If it is the only one, its whole words will have to do.
        let words = lines.pop().filter(|_| lines.is_empty() && patience >= Patience::Paused);
        lines.extend(words.map(|line| Hex::split_long(line).0));
    }
    if forced != Some(Form::Hex)
        && let Some(table) =
            Table::recognise(&lines, forced.is_some(), patience == Patience::Ended)?
    {
        return Ok(Some(Layout::Table(Box::new(table))));
    }
    // A few bytes with no blank among them are as likely to be packets that happen to be digits.
    let too_slight = text.len() < 8 && !text.contains([' ', '\n']);
    if forced == Some(Form::Csv) || forced.is_none() && too_slight {
        return Ok(None);
    }
    dump::refuse_words(&lines)?;
    let rows = lines.iter().filter(|line| dump::is_row(line)).count();
    let (good, bad) = Hex::survey(&lines);
    if rows > 0 && rows * 3 >= lines.len() {
        Ok(Some(Layout::Dump(Dump::default())))
    } else if good > 0 && good * 3 > bad {
        Ok(Some(Layout::Hex(Hex::default())))
    } else {
        Ok(None)
    }
}
