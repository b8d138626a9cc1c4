//! Tells the saved form from the start of a file, by comparing what each reading of it costs.

use std::collections::BTreeSet;

use console::strip_ansi_codes;
use encoding_rs::UTF_8;
use swo::framing::{self, Framing};
use swo::{Item, Packet};

use super::annotation::Annotations;
use super::columns::Columns;
use super::dump::{self, Dump};
use super::hex::Hex;
use super::prices::*;
use super::refuse;
use super::table::Table;
use super::text::{Layout, Text};
use crate::error::Error;
use crate::options::Form;
use crate::piece::Piece;

pub(super) enum Verdict {
    Binary,
    Form(Layout),
    /// Text that is no capture at all.
    OtherText(Error),
    /// Something that was a capture, or could be made into one.
    Unusable(Error),
}

/// Raw ITM is full of control bytes. Text has only colours, an end-of-file mark and the odd glitch.
fn glitches(text: &str) -> f64 {
    let price = |c: char| match c {
        '\t' | '\n' | '\r' | '\x0c' | '\x1a' | '\x1b' => 0.0,
        ..' ' => CONTROL,
        char::REPLACEMENT_CHARACTER => NOT_UTF8,
        _ => 0.0,
    };
    text.chars().map(price).sum()
}

/// Whether the glitches alone make every reading as text dearer than the binary one.
pub(super) fn is_surely_binary(head: &[u8]) -> bool {
    glitches(&UTF_8.decode(head).0) >= UNEXPLAINED * head.len() as f64 && !refuse::is_utf16(head)
}

/// The first header of `head`, if that is a console.
fn console_header(head: &[u8]) -> Option<u8> {
    (0..head.len().min(LONGEST_CUT)).find_map(|cut| {
        let header = |item: Item| match item.packet {
            Packet::Instrumentation { .. } => Some(item.header()),
            _ => None,
        };
        let headers: Vec<_> = swo::decode(&head[cut..]).map(header).collect();
        let is_long = |run: &&[Option<u8>]| run[0].is_some() && run.len() >= CONSOLE_WRITES;
        let runs = || headers.chunk_by(|a, b| a == b).filter(is_long);
        let regular: usize = runs().map(<[_]>::len).sum();
        runs().next()?[0].filter(|_| 10 * (regular + 1) >= MOST_TENTHS * headers.len())
    })
}

/// Whether `head` decodes without a flaw, and as few kinds of packet. Digits often do the first.
fn is_simple_itm(head: &[u8]) -> bool {
    (0..head.len().min(LONGEST_CUT)).any(|cut| {
        let items = || swo::decode(&head[cut..]);
        let headers: BTreeSet<u8> = items().map(|item| item.header()).collect();
        headers.len() <= FEW_HEADERS && !items().any(|item| item.packet.shows_damage())
    })
}

fn binary_price(head: &[u8], is_pure_text: bool) -> f64 {
    match console_header(head) {
        Some(b'0'..=b'9' | b'\n') => DOUBTFUL_CONSOLE_BYTE,
        Some(_) => CONSOLE_BYTE,
        None if is_simple_itm(head) => SOUND_BYTE,
        None if !is_pure_text && framing::explain(head).is_sound_raw => SOUND_BYTE,
        None => UNEXPLAINED,
    }
}

/// Reads `text` in `layout`, as the whole file would be read.
fn trial(text: &str, layout: Layout) -> (Text, Vec<u8>) {
    let mut reader = Text::new(layout.for_trial());
    let mut bytes = Vec::new();
    // A fault that ends the reading is reported when the file is really read.
    let _ = reader.feed(text.as_bytes(), true, &mut |piece| {
        if let Piece::Bytes(run) = piece {
            bytes.extend_from_slice(run);
        }
    });
    (reader, bytes)
}

fn form_cost(text: &str, layout: Layout) -> f64 {
    let needs_bytes = matches!(layout, Layout::Hex(_) | Layout::Dump(_));
    let price = if matches!(layout, Layout::Table(_)) { UNDER_HEADER } else { UNEXPLAINED };
    let (reader, mut bytes) = trial(text, layout);
    // Only `*` rows stand for more bytes than this, and those cost nothing.
    bytes.truncate(text.len() / 2);
    let trace = framing::explain(&bytes);
    let bytes_cost = match trace.is_sound_raw || trace.framing != Framing::Raw {
        _ if bytes.is_empty() && needs_bytes => f64::INFINITY,
        true => trace.bits.into(),
        false => GARBLED_BYTE * bytes.len() as f64,
    };
    bytes_cost + EXPECTED * text.len() as f64 + price * reader.unread_characters() as f64
}

/// Every reading of `text` as text, and what it costs.
fn text_readings(text: &str, forced: Option<Form>) -> Vec<(f64, Verdict)> {
    let plain = strip_ansi_codes(text);
    let lines: Vec<&str> = plain.split(['\r', '\n']).filter(|l| !l.trim().is_empty()).collect();
    let form = |layout: Layout| (form_cost(text, layout.clone()), Verdict::Form(layout));
    let unusable = |error| (EXPECTED * text.len() as f64, Verdict::Unusable(error));
    let mut readings = Vec::new();
    if forced != Some(Form::Hex) {
        match Table::recognise(&lines, forced.is_some()) {
            Ok(table) => readings.extend(table.map(|table| form(Layout::Table(Box::new(table))))),
            Err(error) => readings.push(unusable(error)),
        }
    }
    if forced != Some(Form::Csv) {
        let has_offsets = lines.iter().any(|line| dump::is_row(line));
        // Offsets that mostly follow each other are no mere prefix, as they show a missing row.
        let is_dump = has_offsets
            && ROWS_PER_ODD_ROW as u64 * trial(text, Layout::Dump(Dump::default())).0.bad_rows()
                < lines.len() as u64 - 1;
        let hex = Hex::new(if is_dump { Columns::default() } else { Columns::find(&lines) });
        let ambiguity = refuse::stray_column(&hex, &lines).filter(|_| forced.is_none());
        let (cost, verdict) = form(Layout::Hex(hex));
        readings.push((cost, ambiguity.map_or(verdict, Verdict::Unusable)));
        readings.extend(dump::refuse_words(&lines).err().map(unusable));
        if has_offsets {
            readings.push(form(Layout::Dump(Dump::default())));
        }
        if lines.iter().any(|line| Annotations::is_row(line)) {
            readings.push(form(Layout::Annotations(Annotations::default())));
        }
    }
    let (levels, others): (Vec<&str>, _) = lines.iter().partition(|l| refuse::is_level_row(l));
    if levels.len() >= LEVEL_ROWS {
        let unread = others.iter().filter(|line| !line.starts_with(';')).map(|line| line.len());
        let cost = OTHER_TEXT * unread.sum::<usize>() as f64;
        readings.push((cost, Verdict::Unusable(refuse::levels())));
    }
    if forced.is_none() {
        let error = refuse::other_text(lines.first().unwrap_or(&""));
        readings.push((OTHER_TEXT * text.chars().count() as f64, Verdict::OtherText(error)));
    }
    readings
}

/// The cheapest reading of `head`, which is the whole input if `is_whole`.
pub(super) fn judge(head: &[u8], forced: Option<Form>, is_whole: bool) -> Verdict {
    if forced.is_none() && is_surely_binary(head) {
        return Verdict::Binary;
    }
    let all = UTF_8.decode(head).0;
    let text = if is_whole { &all } else { Hex::split_long(&all).0 };
    let cheapest = text_readings(text, forced).into_iter().min_by(|a, b| a.0.total_cmp(&b.0));
    let Some((cost, verdict)) = cheapest else {
        let cause = "no CSV header with a `Value` or `data` column was found";
        return Verdict::Unusable(Error::bad_input(cause, refuse::EXPORT));
    };
    if forced.is_some() {
        return verdict;
    }
    if refuse::is_utf16(head) {
        let is_mangled = matches!(verdict, Verdict::OtherText(_)) && glitches(text) > 0.0
            || glitches(text) >= UNEXPLAINED * text.len() as f64;
        return if is_mangled { Verdict::Unusable(refuse::mangled()) } else { verdict };
    }
    let judged = head.len().saturating_sub(all.len() - text.len());
    let glitches = glitches(&all);
    let is_better = cost + glitches + CLEARLY < binary_price(head, glitches == 0.0) * judged as f64;
    if is_better { verdict } else { Verdict::Binary }
}
