//! The thread that owns the terminal.

use std::io;
use std::sync::mpsc::{Receiver, Sender, TryRecvError};
use std::time::Duration;

use ratatui::DefaultTerminal;
use ratatui::crossterm::event::{self, Event, KeyCode, KeyEvent, KeyModifiers};

use super::panes::Panes;
use super::snapshot::{Choice, Snapshot};
use super::view;

const KEY_POLL: Duration = Duration::from_millis(30);

/// What the screen asks of the analyses.
#[derive(Debug, PartialEq, Eq)]
pub(super) enum Request {
    Show(Choice),
    Reset,
}

/// What lies over the panes until the next key.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Overlay {
    Help,
    Note,
}

#[derive(Default)]
pub(super) struct Screen {
    pub(super) snapshot: Snapshot,
    pub(super) paused: bool,
    pub(super) panes: Panes,
    pub(super) overlay: Option<Overlay>,
    pub(super) quit: bool,
    choice: Choice,
}

impl Screen {
    pub(super) fn press(&mut self, key: KeyEvent) -> Option<Request> {
        let closed = self.overlay.take();
        let toggled = |overlay| (closed != Some(overlay)).then_some(overlay);
        let before = self.choice;
        match key.code {
            KeyCode::Char('c') if key.modifiers == KeyModifiers::CONTROL => self.quit = true,
            KeyCode::Char('q') => self.quit = true,
            KeyCode::Char('p' | ' ') => self.paused = !self.paused,
            KeyCode::Char('h' | '?') => self.overlay = toggled(Overlay::Help),
            KeyCode::Char('n') => self.overlay = toggled(Overlay::Note),
            KeyCode::Char('t') => self.choice.recent = !self.choice.recent,
            KeyCode::Char('l') => self.choice.by_line = !self.choice.by_line,
            KeyCode::Char('r') => {
                self.paused = false;
                self.panes.forget_scrolling();
                return Some(Request::Reset);
            }
            KeyCode::Esc | KeyCode::Enter if closed.is_some() => return None,
            code => {
                self.panes.press(code, &self.snapshot);
                return None;
            }
        }
        self.paused &= self.choice == before;
        // Also after a pause, during which snapshots were thrown away.
        (!self.paused).then_some(Request::Show(self.choice))
    }
}

/// Draws until the user quits or the snapshots end, and leaves the terminal as it was.
pub(super) fn run(snapshots: &Receiver<Snapshot>, requests: &Sender<Request>) -> io::Result<()> {
    let result = ratatui::try_init().and_then(|mut terminal| {
        let result = draw_and_listen(&mut terminal, snapshots, requests);
        if terminal.show_cursor().is_err() {
            // Its destructor would report that on a stderr that is gone too, and panic.
            std::mem::forget(terminal);
        }
        result
    });
    result.and(ratatui::try_restore())
}

fn draw_and_listen(
    terminal: &mut DefaultTerminal,
    snapshots: &Receiver<Snapshot>,
    requests: &Sender<Request>,
) -> io::Result<()> {
    let mut screen = Screen::default();
    let mut stale = true;
    while !screen.quit {
        match snapshots.try_recv() {
            Ok(snapshot) if !screen.paused => (screen.snapshot, stale) = (snapshot, true),
            Err(TryRecvError::Disconnected) => break,
            _ => {}
        }
        if std::mem::take(&mut stale) {
            terminal.draw(|frame| view::draw(frame, &mut screen))?;
        }
        if event::poll(KEY_POLL)? {
            stale = true;
            if let Event::Key(key) = event::read()?
                && key.is_press()
                && let Some(request) = screen.press(key)
            {
                screen.quit |= requests.send(request).is_err();
            }
        }
    }
    Ok(())
}
