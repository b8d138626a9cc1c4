//! Lays a snapshot out. A pane appears once it has data.

mod columns;
mod graph;
mod layout;
mod pane;
mod text;
mod words;

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{LineGauge, Paragraph, Wrap};

use super::model::WINDOW;
use super::panes::Panes;
use super::screen::Screen;
use super::snapshot::Snapshot;

/// Drawing also tells each pane how far it can scroll.
pub(super) fn draw(frame: &mut Frame<'_>, screen: &mut Screen) {
    let snapshot = &screen.snapshot;
    let note_lines = words::short_note(&snapshot.message, frame.area());
    let note_height = Length(note_lines.len() as u16);
    let fault_height = Length(snapshot.fault.is_some().into());
    let heights = [Length(1), fault_height, Fill(1), note_height, Length(1), Length(1)];
    let [title, fault, body, note, link, keys] = Layout::vertical(heights).areas(frame.area());
    draw_title(frame, title, screen);
    frame.render_widget(snapshot.fault.as_deref().unwrap_or("").red().bold(), fault);
    draw_panes(frame, body, snapshot, &mut screen.panes);
    frame.render_widget(Paragraph::new(note_lines).yellow(), note);
    frame.render_widget(link_line(snapshot), link);
    frame.render_widget(words::key_line(keys.width), keys);
    if let Some(overlay) = screen.overlay {
        words::draw_overlay(frame, body.union(note), overlay, &snapshot.message);
    }
}

fn link_line(snapshot: &Snapshot) -> Line<'_> {
    let health = snapshot.trouble.as_deref().map_or("nothing lost".green(), Stylize::red);
    let verdict = if snapshot.is_unreliable() { ", so the tables are unreliable" } else { "" };
    let link = snapshot.link.as_str();
    Line::from(vec!["Link ".bold(), health, verdict.red(), "; ".into(), link.into()])
}

fn draw_title(frame: &mut Frame<'_>, area: Rect, screen: &Screen) {
    let [name, gauge] = Layout::horizontal([Length(42), Fill(1)]).areas(area);
    let recent = format!("  recent ({} s)", WINDOW.as_secs());
    let span = if screen.snapshot.choice.recent { &recent } else { "  total" };
    let paused = if screen.paused { "  paused" } else { "" };
    let zoomed = if screen.panes.zoomed { "  zoomed" } else { "" };
    let words = vec!["swodec top".bold(), span.into(), paused.yellow(), zoomed.cyan()];
    frame.render_widget(Line::from(words), name);
    if let Some(load) = screen.snapshot.load {
        let label = format!("CPU load {:5.1}%", 100.0 * load);
        let bar = LineGauge::default().ratio(load.clamp(0.0, 1.0)).label(label).filled_symbol("━");
        frame.render_widget(bar.filled_style(Color::Green).unfilled_style(Color::DarkGray), gauge);
    }
}

fn draw_panes(frame: &mut Frame<'_>, area: Rect, snapshot: &Snapshot, panes: &mut Panes) {
    let Some(focus) = panes.focus(snapshot) else {
        let text =
            "Nothing to show yet: no PC samples, exceptions, threads, tags, watched data or text.";
        let waiting = Paragraph::new(text).wrap(Wrap { trim: true });
        return frame.render_widget(waiting.block(pane::border("Waiting")), area);
    };
    // A terminal that is too small for all panes shows one at a time.
    let all = if panes.zoomed { None } else { layout::arrange(area, snapshot) };
    for (pane, place) in all.unwrap_or(vec![(focus, area)]) {
        pane::draw(frame, place, pane, snapshot, panes);
    }
}
