//! Shares the screen among the panes that have data.

use ratatui::layout::Constraint::{Fill, Length};
use ratatui::layout::{Layout, Rect};

use crate::commands::top::panes::Pane;
use crate::commands::top::snapshot::Snapshot;

const LEFT: [Pane; 2] = [Pane::Hot, Pane::Tags];
const RIGHT: [Pane; 2] = [Pane::Threads, Pane::Exceptions];
/// Two tables side by side are not readable in fewer columns.
const NARROWEST_PAIR: u16 = 60;
/// The tables grow by this many lines for each line of Watched and of the console.
const TABLES_WEIGHT: usize = 3;

/// The lines that a pane needs for one row, and for all of its rows.
#[derive(Clone, Copy, Default)]
struct Need {
    least: usize,
    most: usize,
}

impl Need {
    fn of(pane: Pane, snapshot: &Snapshot) -> Self {
        let border_and_heading = if pane == Pane::Console { 2 } else { 3 };
        match snapshot.rows(pane) {
            0 => Self::default(),
            rows => Self { least: border_and_heading + 1, most: border_and_heading + rows },
        }
    }

    fn stacked([upper, lower]: [Self; 2]) -> Self {
        Self { least: upper.least + lower.least, most: upper.most + lower.most }
    }

    fn beside(self, other: Self) -> Self {
        Self { least: self.least.max(other.least), most: self.most.max(other.most) }
    }
}

/// Where each pane goes, or `None` if there is no room for a row of each.
pub(super) fn arrange(area: Rect, snapshot: &Snapshot) -> Option<Vec<(Pane, Rect)>> {
    let need = |pane| Need::of(pane, snapshot);
    let left = Need::stacked(LEFT.map(need));
    let right = Need::stacked(RIGHT.map(need));
    if left.least > 0 && right.least > 0 && area.width < NARROWEST_PAIR {
        return None;
    }
    let bands = [left.beside(right), need(Pane::Watched), need(Pane::Console)];
    let [tables, watched, console] = stack(area, bands, [TABLES_WEIGHT, 1, 1])?;
    let width = |side: Need, weight| if side.least > 0 { Fill(weight) } else { Length(0) };
    let sides = Layout::horizontal([width(left, 2), width(right, 3)]).areas::<2>(tables);

    let mut places = vec![(Pane::Watched, watched), (Pane::Console, console)];
    for (panes, side) in [LEFT, RIGHT].into_iter().zip(sides) {
        places.extend(panes.into_iter().zip(stack(side, panes.map(need), [1, 1])?));
    }
    places.retain(|&(pane, _)| snapshot.rows(pane) > 0);
    Some(places)
}

/// Deals lines out in turns, so that a long pane cannot crowd a short one out.
fn stack<const N: usize>(area: Rect, needs: [Need; N], weights: [usize; N]) -> Option<[Rect; N]> {
    let mut heights = needs.map(|need| need.least);
    let mut spare = usize::from(area.height).checked_sub(heights.iter().sum())?;
    while spare > 0 && heights.iter().zip(needs).any(|(&height, need)| height < need.most) {
        for ((height, need), weight) in heights.iter_mut().zip(needs).zip(weights) {
            let lines = weight.min(need.most - *height).min(spare);
            *height += lines;
            spare -= lines;
        }
    }
    if let Some(lowest) = heights.iter_mut().rfind(|height| **height > 0) {
        *lowest += spare;
    }
    Some(Layout::vertical(heights.map(|height| Length(height as u16))).areas(area))
}
