//! Which exception is running, and how long each run takes.

use serde::{Deserialize, Serialize};
use swo::{Action, ExceptionNumber};

use super::clock::Clock;
use crate::ground::Length;
use crate::stream::event::{Run, Time, Transition};
use crate::stream::nesting::Nesting;

/// With TrustZone, these numbers stand for two exceptions each.
#[cold]
fn is_banked(number: u16) -> bool {
    matches!(number, 4 | 6 | 11 | 14 | 15)
}

/// A run that has not ended.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct OpenRun {
    /// `None` if its entry was not seen or not timed.
    start: Option<Time>,
    /// Cycles spent in the handlers that interrupted it.
    nested: Length,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Handlers {
    nesting: Nesting<OpenRun>,
    /// How many of the outermost runs cannot be timed, as something inside them was not.
    spoiled: usize,
    /// In a stream with no exits at all, a missing one says nothing.
    has_exits: bool,
    pub(super) running: Option<ExceptionNumber>,
}

impl Handlers {
    pub(super) fn new() -> Self {
        Self {
            nesting: Nesting::default(),
            spoiled: 0,
            has_exits: false,
            running: Some(ExceptionNumber::THREAD),
        }
    }

    /// The innermost open handler.
    pub(super) fn innermost(&self) -> Option<ExceptionNumber> {
        self.nesting.current().map(ExceptionNumber)
    }

    /// Whether an entry into this handler shows that it is no longer open, as none can interrupt
    /// itself.
    #[inline(always)]
    pub(super) fn is_entered_again(&self, ExceptionNumber(number): ExceptionNumber) -> bool {
        let runs = self.nesting.open.iter().filter(|(open, _)| *open == number).count();
        runs > 0 && self.has_exits && runs > usize::from(is_banked(number))
    }

    /// Gives up on timing the open runs.
    #[inline(always)]
    fn spoil(&mut self) {
        self.spoiled = self.nesting.open.len();
    }

    /// The exit of a handler that is not open means that its entry was lost, and ends `stretch`.
    /// `clock` is `None` if the packet has no time.
    #[inline(always)]
    pub(super) fn apply(
        &mut self,
        number: ExceptionNumber,
        action: Action,
        clock: Option<&Clock>,
        stretch: &mut u64,
    ) -> Transition {
        let time = || clock.map(Clock::stamp);
        let change = self.nesting.on_exception(number, action);
        let open = self.nesting.open.len();
        let mut finished = None;
        self.has_exits |= action == Action::Exit;
        if change.keep < open {
            if change.keep + 1 < open {
                self.end_runs_without_exit(change.keep + 1, time());
            }
            finished = self.end_innermost(time()).filter(|_| action == Action::Exit);
        } else if action == Action::Exit {
            *stretch += 1;
            self.spoil();
        }
        if let Some(id) = change.begin {
            let start = time().filter(|_| action == Action::Enter);
            self.nesting.open.push((id, OpenRun { start, nested: Length::exact(0) }));
        }
        if clock.is_none() {
            self.spoil();
        }
        self.running = Some(ExceptionNumber(self.nesting.current().unwrap_or(0)));
        let depth = self.nesting.open.len() as u16;
        Transition { kept: change.keep as u16, depth, finished, too_deep: change.too_deep }
    }

    #[cold]
    fn end_runs_without_exit(&mut self, keep: usize, end: Option<Time>) {
        while self.nesting.open.len() > keep {
            self.end_innermost(end);
        }
    }

    /// Returns the run if it could be timed.
    #[inline(always)]
    fn end_innermost(&mut self, end: Option<Time>) -> Option<Run> {
        let (_, open) = self.nesting.open.pop()?;
        if self.nesting.open.len() < self.spoiled {
            self.spoiled = self.nesting.open.len();
            return None;
        }
        let (start, end) = open.start.zip(end)?;
        if let Some((_, outer)) = self.nesting.open.last_mut() {
            outer.nested += start.until(end);
        }
        Some(Run::new(start, end, open.nested))
    }

    /// Each open handler, with its run up to `now` if all of that was timed.
    pub(super) fn open_runs(&self, now: Time) -> Vec<(ExceptionNumber, Option<Run>)> {
        let mut ending = self.clone();
        let end_next =
            || Some((ExceptionNumber(ending.nesting.current()?), ending.end_innermost(Some(now))));
        std::iter::from_fn(end_next).collect()
    }

    /// A gap may have hidden the exit of any open handler.
    pub(super) fn gap(&mut self) {
        if !self.nesting.open.is_empty() {
            self.forget();
        }
    }

    /// Nothing is known of what runs.
    pub(super) fn forget(&mut self) {
        self.nesting.open.clear();
        self.spoiled = 0;
        self.running = None;
    }
}
