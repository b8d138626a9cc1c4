//! Draws one pane: its border, the rows that fit, and how many do not.

use ratatui::Frame;
use ratatui::layout::Rect;
use ratatui::style::{Color, Stylize};
use ratatui::text::Line;
use ratatui::widgets::{Block, BorderType, Paragraph};

use super::columns::Columns;
use super::graph::Scale;
use crate::commands::top::panes::{Pane, Panes};
use crate::commands::top::snapshot::Snapshot;
use crate::commands::top::table::Table;

/// Graphs show only if they leave this many columns for names and values.
const NARROWEST_WATCHED: usize = 20;

/// The rows that are out of sight on one side of a pane.
struct Hidden {
    kept: usize,
    not_kept: usize,
}

impl Hidden {
    fn mark(&self, arrow: char) -> Option<Line<'static>> {
        let text = match (self.kept, self.not_kept) {
            (0, 0) => return None,
            (0, not_kept) => format!(" {arrow} {not_kept} more, not kept "),
            (kept, not_kept) => format!(" {arrow} {} more ", kept + not_kept),
        };
        Some(Line::from(text.yellow()).right_aligned())
    }
}

struct Content<'a> {
    title: &'static str,
    lines: Vec<Line<'a>>,
    above: Hidden,
    below: Hidden,
}

pub(super) fn border(title: &str) -> Block<'static> {
    Block::bordered().title(format!(" {title} ").bold().cyan()).border_style(Color::DarkGray)
}

/// The mark and the thick line show the focus on a terminal without colours too.
fn focused_border(title: &str) -> Block<'static> {
    border(&format!("▶ {title}")).border_type(BorderType::Thick).border_style(Color::Cyan)
}

pub(super) fn draw(
    frame: &mut Frame<'_>,
    area: Rect,
    pane: Pane,
    snapshot: &Snapshot,
    panes: &mut Panes,
) {
    let inside = Block::bordered().inner(area);
    let content = match snapshot.table(pane) {
        Some(table) => table_content(inside, pane, table, panes),
        None => console_content(inside, snapshot, panes),
    };
    let has_focus = panes.focus(snapshot) == Some(pane);
    let mut block = if has_focus { focused_border(content.title) } else { border(content.title) };
    if let Some(mark) = content.above.mark('↑') {
        block = block.title_top(mark);
    }
    if let Some(mark) = content.below.mark('↓') {
        block = block.title_bottom(mark);
    }
    frame.render_widget(Paragraph::new(content.lines).block(block), area);
}

fn table_content(inside: Rect, pane: Pane, table: &Table, panes: &mut Panes) -> Content<'static> {
    let sort = panes.sort(pane, table);
    let rows = table.sorted(sort);
    let page = inside.height.saturating_sub(1).into();
    let visible = panes.scroll(pane).show(0..rows.len(), page);

    let room = usize::from(inside.width);
    let scale = (pane == Pane::Watched).then(|| Scale::of(&table.rows));
    let scale = scale.filter(|scale| NARROWEST_WATCHED + scale.least_room() <= room);
    let columns = Columns::fit(table, sort, room - scale.as_ref().map_or(0, Scale::least_room));
    let mut headings = columns.headings();
    headings.extend(scale.as_ref().map(Scale::headings));
    let lines = rows[visible.clone()].iter().map(|row| {
        let mut line = columns.line(row);
        if let Some(scale) = &scale {
            line.extend(scale.graph(&row.history, room - columns.width()));
        }
        line
    });
    Content {
        title: table.title,
        lines: [headings].into_iter().chain(lines).collect(),
        above: Hidden { kept: visible.start, not_kept: 0 },
        below: Hidden { kept: rows.len() - visible.end, not_kept: table.not_kept },
    }
}

fn console_content<'a>(inside: Rect, snapshot: &'a Snapshot, panes: &mut Panes) -> Content<'a> {
    let forgotten = snapshot.forgotten_lines;
    let kept = forgotten..forgotten + snapshot.console.len();
    let visible = panes.scroll(Pane::Console).follow(kept.clone(), inside.height.into());
    let lines = &snapshot.console[visible.start - forgotten..visible.end - forgotten];
    Content {
        title: "Console",
        lines: lines.iter().map(|line| line.as_str().into()).collect(),
        above: Hidden { kept: visible.start - forgotten, not_kept: forgotten },
        below: Hidden { kept: kept.end - visible.end, not_kept: 0 },
    }
}
