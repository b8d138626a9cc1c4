//! Which pane has the focus, and how each is scrolled and sorted.

use std::ops::Range;

use ratatui::crossterm::event::KeyCode;

use super::snapshot::Snapshot;
use super::table::{Sort, Table};

#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(super) enum Pane {
    #[default]
    Hot,
    Tags,
    Threads,
    Exceptions,
    Watched,
    Console,
}

impl Pane {
    /// In the order in which Tab visits them.
    pub(super) const ALL: [Self; 6] =
        [Self::Hot, Self::Tags, Self::Threads, Self::Exceptions, Self::Watched, Self::Console];
}

/// A pane's place among its rows. The console numbers its rows from the start of the stream, so
/// that they stand still while the oldest are forgotten.
#[derive(Default)]
pub(super) struct Scroll {
    top: usize,
    /// The least and the greatest `top`, and the rows that fitted, when the pane was last drawn.
    first_top: usize,
    last_top: usize,
    page: usize,
    /// The user has stopped short of the end.
    held: bool,
}

impl Scroll {
    /// Which of the `kept` rows a pane with room for `page` of them shows.
    pub(super) fn show(&mut self, kept: Range<usize>, page: usize) -> Range<usize> {
        self.page = page;
        self.first_top = kept.start;
        self.last_top = kept.end.saturating_sub(page).max(kept.start);
        self.top = self.top.clamp(self.first_top, self.last_top);
        self.top..kept.end.min(self.top + page)
    }

    /// The same for a pane that follows its newest row unless it is scrolled back.
    pub(super) fn follow(&mut self, kept: Range<usize>, page: usize) -> Range<usize> {
        if !self.held {
            self.top = kept.end;
        }
        self.show(kept, page)
    }

    fn press(&mut self, key: KeyCode) {
        let wanted = match key {
            KeyCode::Up | KeyCode::Char('k') => self.top.saturating_sub(1),
            KeyCode::Down | KeyCode::Char('j') => self.top + 1,
            KeyCode::PageUp => self.top.saturating_sub(self.page),
            KeyCode::PageDown => self.top + self.page,
            KeyCode::Home => self.first_top,
            KeyCode::End => self.last_top,
            _ => return,
        };
        self.top = wanted.clamp(self.first_top, self.last_top);
        self.held = self.top < self.last_top;
    }
}

#[derive(Default)]
pub(super) struct Panes {
    /// The focused pane fills the screen.
    pub(super) zoomed: bool,
    chosen: Pane,
    scrolls: [Scroll; Pane::ALL.len()],
    sorts: [Option<Sort>; Pane::ALL.len()],
}

impl Panes {
    /// The pane that the user chose, or the first while that one has no data.
    pub(super) fn focus(&self, snapshot: &Snapshot) -> Option<Pane> {
        let mut candidates = [self.chosen].into_iter().chain(Pane::ALL);
        candidates.find(|&pane| snapshot.rows(pane) > 0)
    }

    pub(super) fn scroll(&mut self, pane: Pane) -> &mut Scroll {
        &mut self.scrolls[pane as usize]
    }

    pub(super) fn sort(&self, pane: Pane, table: &Table) -> Sort {
        self.sorts[pane as usize].unwrap_or(table.first_sort())
    }

    pub(super) fn forget_scrolling(&mut self) {
        self.scrolls = Default::default();
    }

    pub(super) fn press(&mut self, key: KeyCode, snapshot: &Snapshot) {
        let Some(focus) = self.focus(snapshot) else { return };
        let from_focus = Pane::ALL.into_iter().cycle().skip(focus as usize);
        let mut others =
            from_focus.take(Pane::ALL.len()).skip(1).filter(|&pane| snapshot.rows(pane) > 0);
        match (key, snapshot.table(focus)) {
            (KeyCode::Tab, _) => self.chosen = others.next().unwrap_or(focus),
            (KeyCode::BackTab, _) => self.chosen = others.last().unwrap_or(focus),
            (KeyCode::Enter | KeyCode::Char('z'), _) => {
                // A pane that appears later must not take the screen over.
                self.chosen = focus;
                self.zoomed = !self.zoomed;
            }
            (KeyCode::Esc, _) => self.zoomed = false,
            (KeyCode::Char('s'), Some(table)) => {
                self.set_sort(focus, table.sort_after(self.sort(focus, table)));
            }
            (KeyCode::Char('S'), Some(table)) => {
                let sort = self.sort(focus, table);
                self.set_sort(focus, Sort { reversed: !sort.reversed, ..sort });
            }
            _ => self.scroll(focus).press(key),
        }
    }

    fn set_sort(&mut self, pane: Pane, sort: Sort) {
        self.sorts[pane as usize] = Some(sort);
        *self.scroll(pane) = Scroll::default();
    }
}
