//! The flow of the program, as a story.

use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;
use swo_etm::{GapCause, Ran, Reason, Step};

use super::stack::{Change, Origin, Stack};
use super::tracer::Observer;
use crate::analyses::profile::By;
use crate::firmware::{Labels, Symbols};
use crate::ground::Address;
use crate::report::{Cell, ToCell, row, to_cell};

/// The kinds of [`Entry`], each with what its `name` is.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Kind {
    /// The flow is known from here on, in this function.
    Start,
    /// This function is called.
    Call,
    /// It is jumped to, as by a tail call.
    Jump,
    /// The program is back in this function.
    Return,
    /// This handler begins.
    Enter,
    /// A handler has ended, and the program goes on in this function.
    Exit,
    /// This source line runs. With no line information it is the address that a branch led to.
    Line,
    /// An instruction of this function is executed.
    Executed,
    /// One is skipped.
    Skipped,
    /// Instructions ran whose address is not known. It has a `count`, and no name.
    Unplaced,
    /// Instructions are missing. The name is the cause: `overflow`, `halt`, `off` or `damage`.
    Gap,
    /// The core has stopped in this function, on a fault that no handler could take.
    Lockup,
    /// The trace and the code of this function disagree.
    Mismatch,
    /// The trace ends, and this function ran its last instruction.
    End,
}

row! {
    /// One line of the story.
    #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Entry {
        /// What happened.
        kind: Kind => Text;
        /// What it concerns.
        name: String => Text;
        /// Where the program is then, if that is known.
        address: Option<u32> => Address;
        /// How many calls and handlers are open around it.
        depth: u16 => Number;
        /// How many instructions could not be placed.
        #[serde(default, skip_serializing_if = "Option::is_none")]
        count: Option<u64> => Number;
        /// The instruction was reached, but ETMv4 does not show whether it was executed.
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        uncertain: bool => Text.json_only();
    }
}

to_cell! {
    Kind => |kind| Cell::Text(format!("{kind:?}").to_lowercase().into());
}

/// Gathers the entries of the story.
#[derive(Debug)]
pub struct Path<'a> {
    symbols: &'a Symbols,
    labels: &'a Labels<'a>,
    by: By,
    stack: Stack<'a>,
    entries: Vec<Entry>,
    /// The line that was told last, until anything else is told.
    line: Option<(&'a str, u32)>,
    /// The next instruction follows the last one, with nothing told between them.
    is_in_a_row: bool,
    last_address: Option<u32>,
    unplaced: u64,
}

impl<'a> Path<'a> {
    /// Beside calls and exceptions, it tells of each line if `by` says so, or of each address.
    pub fn new(symbols: &'a Symbols, labels: &'a Labels<'a>, by: By) -> Self {
        let stack = Stack::new(symbols);
        Self {
            symbols,
            labels,
            by,
            stack,
            entries: Vec::new(),
            line: None,
            is_in_a_row: false,
            last_address: None,
            unplaced: 0,
        }
    }

    /// Takes the entries that have come since the last call.
    pub fn drain(&mut self) -> impl Iterator<Item = Entry> + '_ {
        self.entries.drain(..)
    }

    /// A function's start stands at the depth of its caller, and so does the return from it.
    fn tell(&mut self, kind: Kind, name: String, address: Option<u32>) {
        let is_start = matches!(kind, Kind::Start | Kind::Call | Kind::Jump | Kind::Enter);
        let depth = self.stack.frames.len().saturating_sub(is_start.into()) as u16;
        self.entries.push(Entry { kind, name, address, depth, count: None, uncertain: false });
        self.line = None;
        self.is_in_a_row = false;
    }

    fn tell_place(&mut self, kind: Kind, address: u32) {
        self.tell(kind, self.labels.place(address.into()), Some(address));
    }

    fn tell_last_place(&mut self, kind: Kind) {
        if let Some(last) = self.last_address {
            self.tell_place(kind, last);
        }
    }

    fn tell_unplaced(&mut self) {
        if let count @ 1.. = std::mem::take(&mut self.unplaced) {
            self.tell(Kind::Unplaced, String::new(), None);
            if let Some(entry) = self.entries.last_mut() {
                entry.count = Some(count);
            }
        }
    }

    /// Tells how the stack has changed as the program came to `address`, if it has.
    fn tell_change(&mut self, address: u32) {
        let kind = match self.stack.changes.drain(..).next_back() {
            None => return,
            Some(Change::Push(frame)) if matches!(frame.origin, Origin::Call(_)) => Kind::Call,
            Some(Change::Push(frame)) if frame.origin == Origin::TailCall => Kind::Jump,
            Some(_) => Kind::Return,
        };
        self.tell_place(kind, address);
    }

    fn tell_instruction(&mut self, ran: Ran) {
        let told = self.entries.len();
        match self.by {
            By::Address => self.tell_place(
                if ran.is_executed { Kind::Executed } else { Kind::Skipped },
                ran.address,
            ),
            By::Line | By::File if ran.is_executed || ran.instruction.flow.is_branch() => {
                self.tell_line(ran.address)
            }
            _ => {}
        }
        self.entries[told..].iter_mut().for_each(|entry| entry.uncertain = ran.is_uncertain);
        self.is_in_a_row = ran.next == Some(ran.end());
    }

    fn tell_line(&mut self, address: u32) {
        let line = self.symbols.line(address.into()).filter(|&(_, line)| line > 0);
        let name = match line {
            Some((file, number)) if line != self.line => format!("{file}:{number}"),
            None if !self.is_in_a_row => Address(address.into()).to_string(),
            _ => return,
        };
        self.tell(Kind::Line, name, Some(address));
        self.line = line;
    }

    fn ran(&mut self, ran: Ran) {
        self.stack.reach(ran.address);
        self.tell_change(ran.address);
        self.tell_instruction(ran);
        self.last_address = Some(ran.address);
        self.stack.follow(Step::Ran(ran));
        if let Some(next) = ran.next {
            self.tell_change(next);
        }
    }
}

fn cause(gap: GapCause) -> &'static str {
    match gap {
        GapCause::Restart(Reason::Overflow) => "overflow",
        GapCause::Restart(Reason::Resumed) => "halt",
        GapCause::Restart(_) => "off",
        _ => "damage",
    }
}

impl Observer for Path<'_> {
    fn step(&mut self, step: Step) {
        if let Step::Unplaced { .. } = step {
            self.unplaced += 1;
            return;
        }
        self.tell_unplaced();
        if let Step::Ran(ran) = step {
            return self.ran(ran);
        }
        self.stack.follow(step);
        self.stack.changes.clear();
        match step {
            Step::Start(address) => self.tell_place(Kind::Start, address),
            Step::Enter { number, handler, .. } => {
                self.tell(
                    Kind::Enter,
                    self.labels.exception(ExceptionNumber(number)),
                    Some(handler).filter(|&handler| handler != Step::UNKNOWN_HANDLER),
                );
            }
            Step::Exit(to) => self.tell_place(Kind::Exit, to),
            Step::Lockup(address) => self.tell_place(Kind::Lockup, address),
            Step::Gap(gap) => self.tell(Kind::Gap, cause(gap).into(), None),
            _ => self.tell_last_place(Kind::Mismatch),
        }
    }

    fn finish(&mut self) {
        self.tell_unplaced();
        self.tell_last_place(Kind::End);
    }
}
