//! The key line, the help and the latest note.

use ratatui::Frame;
use ratatui::layout::Constraint::Length;
use ratatui::layout::Rect;
use ratatui::style::Stylize;
use ratatui::text::Line;
use ratatui::widgets::{Clear, Padding, Paragraph};

use super::pane::border;
use super::text::{start, width};
use crate::commands::top::screen::Overlay;
use crate::output::safe::printable;

const KEYS: [(&str, &str); 10] = [
    ("q", "quit"),
    ("p", "pause"),
    ("r", "reset"),
    ("t", "recent"),
    ("l", "lines"),
    ("Tab", "pane"),
    ("↑↓", "move"),
    ("s/S", "sort"),
    ("z", "zoom"),
    ("?", "help"),
];
const HELP: &str = "\
Tab Shift-Tab  focus the next or the previous pane
↑ ↓ j k        scroll by a row
PgUp PgDn      scroll by a page
Home End       first or last row; End follows the console again
s S            sort by the next column; reverse the order
Enter z        fill the screen with the pane; Esc goes back
p              pause the screen; capture goes on
r              reset all sums
t              all since the start, or the last 2 s of a live stream
l              functions, or source lines (needs --elf)
n              the whole of the latest note
?              this help
q              quit

Times are cycles unless --clock is given.";
const NOTE_GOES_ON: &str = "… (n shows all)";
/// A note takes at most one line in this many.
const LINES_PER_NOTE_LINE: u16 = 12;
/// The border and the padding on both sides of an overlay.
const OVERLAY_MARGINS: u16 = 4;

pub(super) fn key_line(room: u16) -> Line<'static> {
    let with_gap = |gap: &str| -> Line<'static> {
        KEYS.iter()
            .flat_map(|(key, action)| [key.bold(), format!(" {action}{gap}").dim()])
            .collect()
    };
    let airy = with_gap("  ");
    if airy.width() <= room.into() { airy } else { with_gap(" ") }
}

fn note_lines(note: &str, room: u16) -> Vec<String> {
    let lines = note.lines().map(|line| textwrap::fill(&printable(line), usize::from(room)));
    lines.flat_map(|text| text.lines().map(String::from).collect::<Vec<_>>()).collect()
}

/// As much of a note as leaves the panes their room.
pub(super) fn short_note(note: &str, screen: Rect) -> Vec<Line<'static>> {
    let most = usize::from(screen.height / LINES_PER_NOTE_LINE).max(1);
    let mut lines = note_lines(note, screen.width);
    if lines.len() > most {
        lines.truncate(most);
        let room = usize::from(screen.width).saturating_sub(width(NOTE_GOES_ON));
        lines[most - 1] = start(&lines[most - 1], room) + NOTE_GOES_ON;
    }
    lines.into_iter().map(Line::from).collect()
}

pub(super) fn draw_overlay(frame: &mut Frame<'_>, area: Rect, overlay: Overlay, note: &str) {
    let (title, lines) = match overlay {
        Overlay::Help => ("Help", HELP.lines().map(String::from).collect()),
        Overlay::Note if note.is_empty() => ("Note", vec!["There has been no note.".into()]),
        Overlay::Note => ("Note", note_lines(note, area.width.saturating_sub(OVERLAY_MARGINS))),
    };
    let widest = lines.iter().map(|line| width(line)).max().unwrap_or(0);
    let columns = (widest + usize::from(OVERLAY_MARGINS)).min(area.width.into());
    let rows = (lines.len() + 2).min(area.height.into());
    let area = area.centered(Length(columns as u16), Length(rows as u16));
    let block = border(title).padding(Padding::horizontal(1));
    frame.render_widget(Clear, area);
    frame.render_widget(Paragraph::new(lines.join("\n")).block(block), area);
}
