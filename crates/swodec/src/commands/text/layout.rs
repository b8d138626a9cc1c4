//! Lays console text out, as text, JSON or CSV.

use std::io::Write;
use std::path::Path;
use std::time::SystemTime;

use anstyle::AnsiColor;
use serde::Serialize;
use swo_analysis::caveat::Caveat;
use swo_analysis::defmt::{Level, Message, PORT};
use swo_analysis::table::{Cell, Extended};
use swo_analysis::text::{Fragment, Lines, Record};
use swo_analysis::{About, Labels};

use crate::args::TableFormat;
use crate::output::{json, json_line, table, units};

const WALL_CLOCK: &str = "wall_clock";
const DIM: anstyle::Style = anstyle::Style::new().dimmed();

#[derive(Clone, Copy)]
pub(super) struct Style<'a> {
    pub(super) format: TableFormat,
    pub(super) timestamps: bool,
    pub(super) wall_clock: bool,
    /// Some port was given a name or a type of its own.
    pub(super) has_port_labels: bool,
    pub(super) labels: &'a Labels<'a>,
    pub(super) clock: Option<u64>,
}

#[derive(Serialize)]
struct DatedRecord<'a> {
    #[serde(flatten)]
    record: Record<'a>,
    #[serde(skip_serializing_if = "Option::is_none")]
    wall_clock: Option<String>,
}

/// Writes into memory, which cannot fail.
pub(super) struct Layout<'a> {
    style: Style<'a>,
    names_ports: bool,
    in_colour: bool,
    csv: table::Csv,
    /// Absent for one port as plain text, which never waits for a newline.
    lines: Option<Lines>,
    is_mid_line: bool,
    pub(super) out: Vec<u8>,
    has_lines: bool,
}

impl Style<'_> {
    fn csv(&self, has_defmt: bool) -> table::Csv {
        let mut csv = table::Csv::of::<Record<'_>>().with_seconds("time", self.clock);
        csv.keys.retain(|&key| match key {
            "time" | "port" | "text" => true,
            "name" | "value" => self.has_port_labels,
            _ => has_defmt,
        });
        csv.keys.extend(self.wall_clock.then_some(WALL_CLOCK));
        csv
    }

    fn time_of_day(&self) -> Option<String> {
        self.wall_clock.then(|| humantime::format_rfc3339_millis(SystemTime::now()).to_string())
    }
}

impl<'a> Layout<'a> {
    /// For all ports, or for a file that has `only` one.
    pub(super) fn new(style: Style<'a>, only: Option<u8>, in_colour: bool) -> Self {
        let labels = style.labels;
        let has_prefix = |&port: &u8| labels.port_prefix(port).is_some();
        let names_ports = only.is_none() && labels.text_ports.iter().any(has_prefix);
        let has_defmt = labels.defmt.is_some() && only.is_none_or(|port| port == PORT);
        let csv = style.csv(has_defmt);
        let mut out = Vec::new();
        match style.format {
            TableFormat::Json => out.extend(b"{\"lines\":["),
            TableFormat::Csv => _ = csv.write_header(&mut out),
            TableFormat::Text => {}
        }
        let lines = (names_ports || style.format != TableFormat::Text).then(Lines::new);

        Self {
            style,
            names_ports,
            in_colour,
            csv,
            lines,
            is_mid_line: false,
            out,
            has_lines: false,
        }
    }

    pub(super) fn push(&mut self, fragment: Fragment<'_>) {
        if let Some(mut lines) = self.lines.take() {
            lines.push(fragment, |line| self.line(line));
            self.lines = Some(lines);
        } else if fragment.message.is_some() {
            Lines::new().push(fragment, |line| self.line(line));
        } else if fragment.is_cut {
            self.out.extend(std::mem::take(&mut self.is_mid_line).then_some(b'\n'));
        } else if !self.style.timestamps && !self.style.wall_clock {
            self.out.extend_from_slice(fragment.bytes);
            self.is_mid_line =
                fragment.bytes.last().map_or(self.is_mid_line, |&last| last != b'\n');
        } else {
            for part in fragment.bytes.split_inclusive(|&byte| byte == b'\n') {
                if !std::mem::replace(&mut self.is_mid_line, !part.ends_with(b"\n")) {
                    self.begin_line(fragment);
                }
                self.out.extend_from_slice(part);
            }
        }
    }

    pub(super) fn caveat(&self) -> Option<Caveat> {
        self.lines.as_ref()?.caveat()
    }

    pub(super) fn finish(&mut self, about: &About) {
        let lines = self.lines.take().unwrap_or_default();
        lines.unfinished().for_each(|line| self.line(line));
        if self.style.format == TableFormat::Json {
            // The fields of `about` go on in the object that is open.
            let mut fields = Vec::new();
            _ = json_line(&mut fields, about);
            self.out.extend(b"\n],".iter().chain(&fields[1..]));
        }
    }

    fn begin_line(&mut self, line: Fragment<'_>) {
        if self.style.format != TableFormat::Text {
            return;
        }
        if let Some(time) = self.style.time_of_day() {
            _ = write!(self.out, "{time} ");
        }
        if self.style.timestamps {
            let time = units::moment(line.time.map(|time| time.cycles), self.style.clock);
            _ = write!(self.out, "[{time}] ");
        }
    }

    fn line(&mut self, line: Fragment<'_>) {
        self.begin_line(line);
        let style = self.style;
        let record = || DatedRecord {
            record: Record::new(line, style.labels),
            wall_clock: style.time_of_day(),
        };
        match style.format {
            TableFormat::Text => self.text_line(line),
            TableFormat::Json => {
                self.out.extend(
                    if std::mem::replace(&mut self.has_lines, true) { ",\n" } else { "\n" }.bytes(),
                );
                _ = json(&mut self.out, &record());
            }
            TableFormat::Csv => {
                let DatedRecord { record: row, wall_clock } = record();
                let cell = wall_clock.map_or(Cell::Unknown, |time| Cell::Text(time.into()));
                let row = Extended::new(row, WALL_CLOCK, cell);
                _ = self.csv.write_rows(&mut self.out, [row].into_iter());
            }
        }
    }

    fn text_line(&mut self, line: Fragment<'_>) {
        if let Some(prefix) = self.style.labels.port_prefix(line.port).filter(|_| self.names_ports)
        {
            _ = write!(self.out, "{prefix}: ");
        }
        match line.message {
            Some(message) => self.message(message),
            None => self.out.extend(line.bytes),
        }
        self.out.push(b'\n');
    }

    fn message(&mut self, message: &Message) {
        let mut text = message.to_string();
        if let Some(level) = message.level.filter(|_| self.in_colour) {
            let colour = colour(level);
            text = text.replacen(&level.to_string(), &format!("{colour}{level}{colour:#}"), 1);
        }
        self.out.extend(text.bytes());
        if let Some((file, line)) = message.file.as_ref().zip(message.line) {
            let dim = if self.in_colour { DIM } else { anstyle::Style::new() };
            _ = write!(self.out, "  {dim}({}:{line}){dim:#}", short_path(file));
        }
    }
}

/// A file outside the project is mostly a crate's, such as `…/heapless-0.8.0/src/vec.rs`.
fn short_path(path: &str) -> &str {
    let third_last = path.rmatch_indices(['/', '\\']).nth(2).filter(|_| Path::new(path).has_root());
    third_last.map_or(path, |(at, _)| &path[at + 1..])
}

fn colour(level: Level) -> anstyle::Style {
    match level {
        Level::Trace => DIM,
        Level::Debug => AnsiColor::Blue.on_default(),
        Level::Info => AnsiColor::Green.on_default(),
        Level::Warn => AnsiColor::Yellow.on_default(),
        Level::Error => AnsiColor::Red.on_default(),
    }
}
