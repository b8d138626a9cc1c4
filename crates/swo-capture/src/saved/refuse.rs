//! Inputs that people mistake for a capture, and what to do about each.

use encoding_rs::Encoding;
use swo::framing::{Framing, explain};

use super::hex::Hex;
use super::prices::{COLUMN_ROWS, STRAY_COLUMN};
use crate::error::Error;
use crate::hint::{Hint, Remedy};

pub(super) const EXPORT: Remedy =
    Remedy::new("decode the pin as a UART in the analyser, and export the bytes as hex CSV");
const READ_AS_GMON: Remedy = Remedy::hinted("read it as a profile", Hint::Gmon);

/// Signature, cause, remedy.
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

/// Refuses a file that says what else it is.
pub(super) fn by_signature(head: &[u8]) -> Result<(), Error> {
    match NOT_CAPTURES.iter().find(|(signature, ..)| head.starts_with(signature)) {
        Some((_, cause, remedy)) => Err(Error::bad_input(cause, *remedy)),
        None => Ok(()),
    }
}

/// Whether more bytes could complete a signature.
pub(super) fn may_become_signature(head: &[u8]) -> bool {
    NOT_CAPTURES.iter().any(|(signature, ..)| signature.starts_with(head))
}

/// A byte-order mark alone could be junk at the start of a capture, so the rest must fit too: a
/// shell maps each byte to Latin, Greek, Cyrillic, a symbol or the replacement character.
pub(super) fn is_utf16(head: &[u8]) -> bool {
    let Some((encoding, 2)) = Encoding::for_bom(head) else { return false };
    let text = encoding.decode_with_bom_removal(head).0;
    let count = |test: fn(&char) -> bool| text.chars().filter(test).count();
    let mapped = count(|c| matches!(c, '\0'..='\u{4ff}' | '\u{2000}'..='\u{25ff}' | '\u{fffd}'));
    let all = count(|_| true);
    // Binary that begins like a byte-order mark reads as Chinese, and has little ASCII.
    mapped * 50 >= all * 49 && count(char::is_ascii) * 4 >= all && all >= 2
}

pub(super) fn mangled() -> Error {
    Error::bad_input(
        "this is binary data turned into UTF-16 text, as `>` does in Windows PowerShell, \
         and bytes were lost",
        Remedy::hinted("redirect in cmd.exe, or capture again and record", Hint::Record),
    )
}

/// Whether `line` has only the levels of some pins, perhaps after a time.
pub(super) fn is_level_row(line: &str) -> bool {
    let is_level = |cell: &str| matches!(cell.trim().trim_matches('"'), "0" | "1");
    let cells = line.split([',', ';', '\t']);
    let is_time = |cell: &str| cell.trim().trim_matches('"').parse::<f64>().is_ok();
    let mut levels = cells.clone().skip(1).peekable();
    is_level(line) || cells.take(1).all(is_time) && levels.peek().is_some() && levels.all(is_level)
}

pub(super) fn levels() -> Error {
    let remedy = "run the analyser's UART decoder first, and export its bytes in hex";
    Error::bad_input("these are the levels of a pin, not bytes", Remedy::new(remedy))
}

/// Refuses a log whose rows are trace only without their first or last bytes. Those may be a count
/// or a checksum, but nothing in the text says so.
pub(super) fn stray_column(hex: &Hex, lines: &[&str]) -> Option<Error> {
    let mut hex = hex.clone();
    let row = |line: &&str| {
        let mut bytes = Vec::new();
        hex.row(line, true, &mut bytes).ok().filter(|()| !bytes.is_empty()).map(|()| bytes)
    };
    let rows: Vec<_> = lines.iter().filter_map(row).collect();
    let whole = rows.concat();
    let plain = explain(&whole);
    let is_better = |&(first, last, _): &(usize, usize, &str)| {
        let inner = rows.iter().filter_map(|row| row.get(first..row.len().checked_sub(last)?));
        let bytes = inner.collect::<Vec<_>>().concat();
        let trace = explain(&bytes);
        let bits = trace.bits as usize + 8 * (whole.len() - bytes.len()) + STRAY_COLUMN;
        (trace.is_sound_raw || trace.framing != Framing::Raw) && bits < plain.bits as usize
    };
    let cuts = [
        (1, 0, "first byte"),
        (0, 1, "last byte"),
        (2, 0, "first two bytes"),
        (3, 0, "first three bytes"),
    ];
    let (.., column) = cuts.into_iter().filter(|_| rows.len() >= COLUMN_ROWS).find(is_better)?;
    let cause = format!(
        "this hex log is trace only without the {column} of each row, which may be a count, a time \
         or a checksum"
    );
    Some(Error::bad_input(cause, Remedy::new("cut that column away, or log the bytes alone")))
}

pub(super) fn other_text(first_line: &str) -> Error {
    let start = super::row::quoted(first_line);
    Error::bad_input(
        format!("this is text, and no known way to save a capture: it begins {start}"),
        Remedy::hinted(
            "save the bytes as binary, hex or an analyser's CSV, or else read this as binary",
            Hint::Binary,
        ),
    )
}
