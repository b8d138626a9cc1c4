//! Lays console text out, and keeps it harmless on a terminal.

use std::io::{self, IsTerminal};

use anyhow::Result;
use serde::Serialize;
use serde_json::Value;
use swo_analysis::Settings;
use swo_analysis::text::{Fragment, Lines, Record};

use super::Args;
use crate::args::TableFormat;
use crate::output::{json, note_line_limit, print_and_clear, safe, table, units};

const COLUMNS: [&str; 3] = ["time", "port", "text"];

/// Lines that were given a time, or should have been.
#[derive(Clone, Copy, Default)]
pub(super) struct LineCounts {
    pub(super) lines: u64,
    pub(super) untimed: u64,
    pub(super) delayed: u64,
}

/// A line in JSON, with the number that it shows under `--as`.
#[derive(Serialize)]
struct JsonLine<'a> {
    #[serde(flatten)]
    record: Record<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    value: Option<Value>,
}

/// JSON has no NaN or infinity, so those are `null`.
fn number(text: &str) -> Value {
    let bits = text.strip_prefix("0x").and_then(|digits| u32::from_str_radix(digits, 16).ok());
    bits.map_or_else(|| serde_json::from_str(text).unwrap_or_default(), Value::from)
}

pub(super) struct Printer {
    format: TableFormat,
    csv: table::Csv,
    shows_numbers: bool,
    names_ports: bool,
    /// For the stamps, if lines get them.
    stamps: Option<Settings>,
    /// Absent for one port as text, which never waits for a newline.
    lines: Option<Lines>,
    mid_line: bool,
    out: Vec<u8>,
    terminal: Option<(encoding_rs::Decoder, safe::Terminal)>,
    pub(super) counts: LineCounts,
}

impl Printer {
    pub(super) fn new(args: &Args, names_ports: bool, settings: Settings) -> Self {
        let format = args.format;
        let csv = table::Csv::new(&COLUMNS).with_seconds("time", &settings);
        let mut out = Vec::new();
        match format {
            TableFormat::Json => out.extend(b"{\"lines\":["),
            TableFormat::Csv => _ = csv.write_header(&mut out),
            TableFormat::Text => {}
        }
        let decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        Self {
            format,
            csv,
            shows_numbers: args.numbers.is_some(),
            names_ports,
            stamps: args.timestamps.then_some(settings),
            lines: (names_ports || format != TableFormat::Text).then(Lines::new),
            mid_line: false,
            out,
            terminal: io::stdout().is_terminal().then(|| (decoder, safe::Terminal::default())),
            counts: LineCounts::default(),
        }
    }

    pub(super) fn push(&mut self, fragment: Fragment<'_>) {
        if let Some(mut lines) = self.lines.take() {
            lines.push(fragment, |line| self.line(line));
            self.lines = Some(lines);
        } else if self.stamps.is_none() {
            self.out.extend_from_slice(fragment.bytes);
            self.mid_line = fragment.bytes.last().map_or(self.mid_line, |&last| last != b'\n');
        } else {
            for part in fragment.bytes.split_inclusive(|&byte| byte == b'\n') {
                if !std::mem::replace(&mut self.mid_line, !part.ends_with(b"\n")) {
                    self.begin_line(fragment);
                }
                self.out.extend_from_slice(part);
            }
        }
    }

    /// Ends every open line, because what follows a gap does not continue it.
    pub(super) fn end_lines(&mut self) {
        if let Some(mut lines) = self.lines.take() {
            lines.end_all(|line| self.line(line));
            self.lines = Some(lines);
        } else if std::mem::take(&mut self.mid_line) {
            self.out.push(b'\n');
        }
    }

    fn begin_line(&mut self, line: Fragment<'_>) {
        self.counts.lines += 1;
        self.counts.untimed += u64::from(line.time.is_none());
        self.counts.delayed += u64::from(line.time.is_some_and(|time| time.delayed));
        if let Some(settings) = self.stamps.filter(|_| self.format == TableFormat::Text) {
            let time = units::moment(line.time.map(|time| time.cycles), &settings);
            self.out.extend(format!("[{time}] ").bytes());
        }
    }

    /// Writes into memory, which cannot fail.
    fn line(&mut self, line: Fragment<'_>) {
        self.begin_line(line);
        match self.format {
            TableFormat::Text => {
                if self.names_ports {
                    self.out.extend(format!("{}: ", line.port).bytes());
                }
                self.out.extend(line.bytes.iter().chain(b"\n"));
            }
            TableFormat::Json => {
                let comma = if self.counts.lines > 1 { "," } else { "" };
                self.out.extend(comma.bytes().chain([b'\n']));
                let record = Record::from(line);
                let value = self.shows_numbers.then(|| number(&record.text));
                _ = json(&mut self.out, &JsonLine { record, value });
            }
            TableFormat::Csv => _ = self.csv.write_rows(&mut self.out, [Record::from(line)].iter()),
        }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.write(false)
    }

    pub(super) fn finish(&mut self) -> Result<()> {
        let lines = self.lines.take().unwrap_or_default();
        lines.unfinished().for_each(|line| self.line(line));
        if self.format == TableFormat::Json {
            self.out.extend(b"\n]}\n");
        }
        let written = self.write(true);
        note_line_limit(lines.broken());
        written
    }

    fn write(&mut self, last: bool) -> Result<()> {
        if let Some((decoder, terminal)) = &mut self.terminal {
            let room = decoder.max_utf8_buffer_length(self.out.len()).unwrap_or(0);
            let mut text = String::with_capacity(room);
            let mut shown = String::new();
            let _ = decoder.decode_to_string(&self.out, &mut text, last);
            terminal.push(&text, &mut shown);
            if last {
                terminal.finish(&mut shown);
            }
            self.out = shown.into();
        }
        print_and_clear(&mut self.out)
    }
}
