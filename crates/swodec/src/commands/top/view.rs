//! Lays a snapshot out. A pane appears once it has data.

use ratatui::Frame;
use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, Clear, LineGauge, Paragraph, Row, Sparkline, Table, Wrap};

use super::model::WINDOW;
use super::screen::Screen;
use super::snapshot::{Rows, Snapshot, Variable};
use crate::output::safe::printable;

const KEYS: &str = "q quit  p pause  r reset  t total/recent  l functions/lines  ? help";
const HELP: &str = "\
q  quit
p  pause the screen; capture goes on
r  reset all sums
t  all since the start, or the last 2 s of a live stream
l  functions, or source lines (needs --elf)
?  this help

Times are cycles unless --clock is given.";

pub(super) fn draw(frame: &mut Frame<'_>, screen: &Screen) {
    let snapshot = &screen.snapshot;
    let message_height = if snapshot.message.is_empty() { 0 } else { 2 };
    let fault_height = Length(snapshot.fault.is_some().into());
    let heights = [Length(1), fault_height, Fill(1), Length(message_height), Length(1), Length(1)];
    let [title, fault, body, message, link, keys] = Layout::vertical(heights).areas(frame.area());
    frame.render_widget(snapshot.fault.as_deref().unwrap_or("").red().bold(), fault);
    draw_title(frame, title, screen);
    draw_panes(frame, body, snapshot);
    frame.render_widget(
        Paragraph::new(printable(&snapshot.message)).wrap(Wrap { trim: true }).yellow(),
        message,
    );
    let health = snapshot.trouble.as_deref().map_or("nothing lost".green(), Stylize::red);
    let verdict = if snapshot.unreliable { ", so the tables are unreliable" } else { "" };
    frame.render_widget(
        Line::from(vec![
            "Link ".bold(),
            health,
            verdict.red(),
            "; ".into(),
            snapshot.link.as_str().into(),
        ]),
        link,
    );
    frame.render_widget(KEYS.dim(), keys);
    if screen.help {
        let area = frame.area().centered(Length(60), Length(10));
        frame.render_widget(Clear, area);
        frame.render_widget(Paragraph::new(HELP).block(pane("Help")), area);
    }
}

fn pane(title: &str) -> Block<'static> {
    Block::bordered().title(format!(" {title} ").bold().cyan()).border_style(Color::DarkGray)
}

fn draw_title(frame: &mut Frame<'_>, area: Rect, screen: &Screen) {
    let [name, gauge] = Layout::horizontal([Length(34), Fill(1)]).areas(area);
    let recent = format!("  recent ({} s)", WINDOW.as_secs());
    let span = if screen.snapshot.choice.recent { &recent } else { "  total" };
    let paused = if screen.paused { "  paused" } else { "" };
    frame.render_widget(Line::from(vec!["swodec top".bold(), span.into(), paused.yellow()]), name);
    if let Some(load) = screen.snapshot.load {
        let label = format!("CPU load {:5.1}%", 100.0 * load);
        let bar = LineGauge::default().ratio(load.clamp(0.0, 1.0)).label(label).filled_symbol("━");
        frame.render_widget(bar.filled_style(Color::Green).unfilled_style(Color::DarkGray), gauge);
    }
}

fn draw_panes(frame: &mut Frame<'_>, area: Rect, snapshot: &Snapshot) {
    let Snapshot { hot, exceptions, threads, tags, variables, console, .. } = snapshot;
    let when = |shown: bool, weight: u16| if shown { Fill(weight) } else { Length(0) };
    let has_sums = !exceptions.is_empty() || !threads.is_empty() || !tags.is_empty();
    let has_tables = has_sums || !hot.is_empty();
    if !has_tables && variables.is_empty() && console.is_empty() {
        let text =
            "Nothing to show yet: no PC samples, exceptions, threads, tags, watched data or text.";
        return frame.render_widget(Paragraph::new(text).block(pane("Waiting")), area);
    }
    let watched_height = if variables.is_empty() { 0 } else { variables.len() as u16 + 2 };
    let [tables, watched, text] = Layout::vertical([
        when(has_tables, 2),
        Length(watched_height),
        when(!console.is_empty(), 1),
    ])
    .areas(area);
    let [left, right] =
        Layout::horizontal([when(!hot.is_empty(), 2), when(has_sums, 3)]).areas(tables);
    let weight = |rows: &Rows| when(!rows.is_empty(), rows.len().min(20) as u16 + 3);
    let [upper, middle, lower] =
        Layout::vertical([threads, exceptions, tags].map(weight)).areas(right);

    draw_table(frame, left, snapshot.hot_title, &["name", "share", "samples"], hot);
    draw_table(frame, upper, "Threads", &["name", "cpu", "switches", "max"], threads);
    draw_table(
        frame,
        middle,
        "Exceptions",
        &["name", "count", "per s", "cpu", "mean", "max"],
        exceptions,
    );
    draw_table(frame, lower, "Tags", &["name", "count", "share", "self"], tags);
    let inside = pane("Watched").inner(watched);
    frame.render_widget(pane("Watched"), watched);
    inside.rows().zip(variables).for_each(|(row, variable)| draw_variable(frame, row, variable));
    let newest = console.len().saturating_sub(text.height.saturating_sub(2).into());
    let lines: Vec<Line<'_>> = console[newest..].iter().map(|line| line.as_str().into()).collect();
    frame.render_widget(Paragraph::new(lines).block(pane("Console")), text);
}

/// Drops columns from the right until the names have room.
fn draw_table(frame: &mut Frame<'_>, area: Rect, title: &str, headings: &[&str], rows: &Rows) {
    const NAME_WIDTH: u16 = 14;
    let shown = &rows[..rows.len().min(area.height.into())];
    let mut room = area.width.saturating_sub(2 + NAME_WIDTH);
    let numbers = (1..headings.len()).map_while(|column| {
        let width =
            shown.iter().map(|row| row[column].len()).fold(headings[column].len(), usize::max);
        room = room.checked_sub(width as u16 + 1)?;
        Some(Length(width as u16))
    });
    let widths: Vec<_> = [Fill(1)].into_iter().chain(numbers).collect();
    let row = |cells: Vec<String>| {
        let lines = cells.into_iter().map(Line::from).enumerate();
        Row::new(lines.map(|(column, line)| if column == 0 { line } else { line.right_aligned() }))
    };
    let header = row(headings.iter().map(|&heading| heading.into()).collect()).dim();
    let table = Table::new(shown.iter().cloned().map(row), widths).header(header);
    frame.render_widget(table.block(pane(title)), area);
}

fn draw_variable(frame: &mut Frame<'_>, area: Rect, variable: &Variable) {
    let [text, graph] = Layout::horizontal([Length(46), Fill(1)]).areas(area);
    let Variable { name, latest, accesses, values } = variable;
    frame.render_widget(
        format!("{name:16.16} {latest:>14} {:>13} ", format!("({accesses}x)")),
        text,
    );
    let values = &values[values.len().saturating_sub(graph.width.into())..];
    let (low, high) = values.iter().fold((f64::MAX, f64::MIN), |(l, h), &v| (l.min(v), h.max(v)));
    // A row has eight heights, and the lowest value still shows.
    let heights =
        values.iter().map(|value| 1 + (7.0 * (value - low) / (high - low)).round() as u64);
    frame.render_widget(Sparkline::default().data(heights).max(8).green(), graph);
}
