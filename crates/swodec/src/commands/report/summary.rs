//! The findings, the checks and the changes in words, for the page, for a terminal and for markdown.

use std::io::{self, Write};
use std::path::Path;

use swo_analysis::Window;
use swo_analysis::budget::Verdict;
use swo_analysis::caveat::Code;
use swo_analysis::diff::Change;
use swo_analysis::overview::{Gravity, Report};
use swo_analysis::table::Unit;

use super::privacy::Privacy;
use super::sheet;
use crate::output::safe::printable;
use crate::output::{hints, units};

/// A pull request's comment holds 65,536 characters.
const MARKDOWN_ROWS: usize = 10;
const MARKDOWN_LINES: usize = 100;

#[derive(Clone)]
pub(super) struct Card {
    pub(super) gravity: &'static str,
    pub(super) title: &'static str,
    pub(super) message: String,
    pub(super) details: Vec<String>,
    pub(super) table: &'static str,
    pub(super) moment: Option<(Window, String)>,
}

#[derive(Clone)]
pub(super) struct Summary {
    pub(super) title: String,
    /// The length, the clock and the firmware.
    pub(super) facts: String,
    pub(super) cards: Vec<Card>,
    /// The verdict, the check and the reason. Those that have passed come last.
    pub(super) checks: Vec<[String; 3]>,
    /// The table, the row, the field, the old and the new figure, and the change.
    pub(super) changes: Option<Vec<[String; 6]>>,
}

fn change_in_words(change: &Change, clock: Option<u64>) -> [String; 6] {
    let amount = |value: Option<f64>| match (value, change.unit) {
        (None, _) => units::UNKNOWN.into(),
        (_, Unit::Share) => units::percent(value),
        (_, Unit::Time) => units::span(value, clock),
        (Some(value), _) => ((value * 1e3).round() / 1e3).to_string(),
    };
    let relative = match (change.old, change.new) {
        (None, _) => "new".into(),
        (_, None) => "vanished".into(),
        (Some(0.0), _) => "from 0".into(),
        (Some(old), Some(new)) => format!("{:+.0}%", 100.0 * (new - old) / old.abs()),
    };
    let name = printable(&change.name).into();
    [
        change.table.into(),
        name,
        change.field.into(),
        amount(change.old),
        amount(change.new),
        relative,
    ]
}

fn facts(report: &Report) -> String {
    let doctor = &report.doctor;
    let is_noise = doctor.caveats.iter().any(|caveat| caveat.code == Code::Noise);
    let parts = [
        doctor.cycles.filter(|_| !is_noise).map(|cycles| units::length(cycles, doctor.clock)),
        Some(units::count(doctor.bytes, "byte")),
        doctor.clock.map(|hertz| format!("{} MHz", hertz as f64 / 1e6)),
        (!doctor.elf.is_empty()).then(|| doctor.elf.join(", ")),
    ];
    printable(&parts.into_iter().flatten().collect::<Vec<_>>().join(", ")).into()
}

impl Summary {
    /// `command` gives the call that lists a window of the capture, which is the file `input` if any.
    pub(super) fn new(
        report: &Report,
        input: Option<&Path>,
        command: &dyn Fn(Window) -> String,
    ) -> Self {
        let cards = report.findings.iter().map(|finding| Card {
            gravity: finding.gravity.into(),
            title: finding.title,
            message: printable(&finding.message).into(),
            details: finding
                .caveats
                .iter()
                .map(|it| printable(&hints::caveat(it)).into())
                .collect(),
            table: finding.table,
            moment: finding.window.map(|window| (window, printable(&command(window)).into())),
        });
        let mut checks: Vec<_> = report.checks.iter().collect();
        checks.sort_by_key(|outcome| std::cmp::Reverse(outcome.verdict));
        let checks = checks.into_iter().map(|outcome| {
            let verdict = match outcome.verdict {
                Verdict::Pass => "pass",
                Verdict::Unproven => "unproven",
                Verdict::Fail => "fail",
            };
            [verdict, &outcome.check, &outcome.reason].map(|text| printable(text).into())
        });
        let in_words = |change| change_in_words(change, report.doctor.clock);
        let name = input.and_then(Path::file_name).map(|name| name.to_string_lossy());
        Self {
            title: printable(name.as_deref().filter(|&name| name != "-").unwrap_or("a capture"))
                .into(),
            facts: facts(report),
            cards: cards.collect(),
            checks: checks.collect(),
            changes: report.changes.as_ref().map(|changes| changes.iter().map(in_words).collect()),
        }
    }

    pub(super) fn without_paths(mut self, privacy: &Privacy) -> Self {
        for Card { message, details, moment, .. } in &mut self.cards {
            details.iter_mut().chain([message]).for_each(|text| *text = privacy.text(text));
            moment.iter_mut().for_each(|(_, command)| *command = privacy.command(command));
        }
        self
    }

    pub(super) fn write_text(&self, out: &mut dyn Write) -> io::Result<()> {
        writeln!(out, "{}: {}", self.title, self.facts)?;
        for Card { title, message, details, moment, .. } in &self.cards {
            writeln!(out, "\n{title}\n  {message}")?;
            let lines = details.iter().chain(moment.iter().map(|(_, command)| command));
            lines.into_iter().try_for_each(|line| writeln!(out, "  {line}"))?;
        }
        let Some(changes) = self.changes.as_ref().filter(|it| !it.is_empty()) else {
            return Ok(());
        };
        let cells = |[table, name, field, old, new, change]: &[String; 6]| {
            vec![old.clone(), new.clone(), change.clone(), format!("{table}:{name}.{field}")]
        };
        writeln!(out)?;
        crate::output::table::align(
            out,
            &["old", "new", "change", "figure"],
            changes.iter().map(cells),
        )
    }

    pub(super) fn write_markdown(&self, out: &mut dyn Write, report: &Report) -> io::Result<()> {
        writeln!(out, "## swodec report on {}\n\n{}\n", plain(&self.title), plain(&self.facts))?;
        for card in self.cards.iter().filter(|card| card.table != "checks") {
            let is_note = card.gravity == <&str>::from(Gravity::Note);
            let sign = if is_note { "" } else { "⚠️ " };
            writeln!(out, "- {sign}**{}.** {}", card.title, plain(&card.message))?;
            card.details.iter().try_for_each(|detail| writeln!(out, "  - {}", plain(detail)))?;
        }
        write_table(
            out,
            "### Checks",
            &["verdict", "check", "reason"],
            &self.checks,
            MARKDOWN_LINES,
        )?;
        let headings = ["table", "name", "field", "old", "new", "change"];
        let changes = self.changes.as_deref().unwrap_or_default();
        write_table(out, "### Changes", &headings, changes, MARKDOWN_LINES)?;
        for sheet in sheet::all(report, MARKDOWN_ROWS).iter().filter(|it| !it.rows.is_empty()) {
            let headings: Vec<_> = sheet.columns.iter().map(|column| column.heading).collect();
            let texts = |row: &Vec<sheet::Cell>| row.iter().map(|it| it.text.clone()).collect();
            let rows: Vec<Vec<_>> = sheet.rows.iter().map(texts).collect();
            let start = format!("<details><summary>{}</summary>", sheet.title);
            write_table(out, &start, &headings, &rows, MARKDOWN_ROWS)?;
            write_more(out, sheet.hidden)?;
            writeln!(out, "\n</details>")?;
        }
        Ok(())
    }
}

/// `text` as markdown that shows just that, and neither links nor mentions anybody.
fn plain(text: &str) -> String {
    let is_in_word = |at: usize| {
        let (before, after) = (text[..at].chars().next_back(), text[at + 1..].chars().next());
        [before, after].into_iter().all(|c| c.is_some_and(char::is_alphanumeric))
    };
    let escape = |(at, c): (usize, char)| match c {
        '<' => "&lt;".into(),
        '>' => "&gt;".into(),
        '&' => "&amp;".into(),
        '@' | '#' => format!("\\{c}&#8203;"),
        '_' if is_in_word(at) => c.into(),
        '\\' | '`' | '*' | '_' | '[' | ']' | '|' | '~' | '$' => format!("\\{c}"),
        _ => c.into(),
    };
    let escaped: String = text.char_indices().map(escape).collect();
    escaped.replace("://", ":&#8203;//").replace("www.", "www&#8203;.")
}

fn write_more(out: &mut dyn Write, hidden: usize) -> io::Result<()> {
    if hidden == 0 { Ok(()) } else { writeln!(out, "\nAnd {hidden} more.") }
}

fn write_table(
    out: &mut dyn Write,
    start: &str,
    headings: &[&str],
    rows: &[impl AsRef<[String]>],
    limit: usize,
) -> io::Result<()> {
    if rows.is_empty() {
        return Ok(());
    }
    writeln!(out, "\n{start}\n\n| {} |\n|{}", headings.join(" | "), "---|".repeat(headings.len()))?;
    for row in rows.iter().take(limit) {
        let cells: Vec<_> = row.as_ref().iter().map(|cell| plain(cell)).collect();
        writeln!(out, "| {} |", cells.join(" | "))?;
    }
    write_more(out, rows.len().saturating_sub(limit))
}
