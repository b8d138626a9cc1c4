//! The call stack. The trace does not hold it, so it is worked out from calls and returns.
//!
//! The innermost frame is always that of the function which runs. Where the stack contradicts
//! that, it is cut back to what is certain.

use rustc_hash::FxHashMap;
use swo_etm::{Flow, Ran, Step};

use crate::firmware::Symbols;
use crate::stream::DEEPEST_NESTING;

/// The stacks of this many waiting threads are kept.
const MOST_WAITING: usize = 64;

/// The most tail calls in a row that stay on the stack.
const LONGEST_CHAIN: usize = 16;

/// How a function came to be on the stack.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Origin {
    /// It was called, and will return to this address.
    Call(u32),
    /// The function below jumped to it, and will not run again.
    TailCall,
    /// It is a handler, and the interrupted code will go on at `resume`.
    Exception { number: u16, resume: Option<u32> },
    /// It was found to be running.
    Unseen,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Frame {
    /// The function's address. For code in no function, where that was entered.
    pub(super) function: u32,
    /// 0 for code in no function.
    size: u32,
    pub(super) origin: Origin,
    pub(super) is_in_handler: bool,
}

impl Frame {
    #[inline(always)]
    fn holds(&self, address: u32) -> bool {
        address.wrapping_sub(self.function) < self.size
    }

    fn is_handler(&self) -> bool {
        matches!(self.origin, Origin::Exception { .. })
    }
}

#[derive(Clone, Copy, Debug)]
pub(super) enum Change {
    Push(Frame),
    Pop(Frame),
}

#[derive(Clone, Debug)]
pub(super) struct Stack<'a> {
    symbols: &'a Symbols,
    pub(super) frames: Vec<Frame>,
    /// The stacks of the threads that a kernel has switched out, by where each will go on.
    waiting: FxHashMap<u32, Vec<Frame>>,
    /// What has happened to the frames, for whoever drains it.
    pub(super) changes: Vec<Change>,
    pub(super) too_deep: u64,
}

impl<'a> Stack<'a> {
    pub(super) fn new(symbols: &'a Symbols) -> Self {
        Self {
            symbols,
            frames: Vec::new(),
            waiting: FxHashMap::default(),
            changes: Vec::new(),
            too_deep: 0,
        }
    }

    /// Makes sure that the innermost function is the one that holds `address`.
    #[inline(always)]
    pub(super) fn reach(&mut self, address: u32) {
        if !self.is_in(address) {
            self.arrive(address, false);
        }
    }

    #[inline(always)]
    pub(super) fn is_in(&self, address: u32) -> bool {
        self.frames.last().is_some_and(|top| top.holds(address))
    }

    /// Follows any step. Call [`Stack::reach`] first for an instruction's own address.
    #[inline(always)]
    pub(super) fn follow(&mut self, step: Step) {
        match step {
            Step::Ran(ran) if ran.is_executed && ran.instruction.flow.is_branch() => {
                self.branch(ran)
            }
            Step::Start(address) => self.reach(address),
            Step::Enter { number, handler, resume, is_tail_chain, .. } => {
                let resume = if is_tail_chain { self.leave_handler() } else { resume };
                self.push(handler, Origin::Exception { number, resume });
            }
            Step::Exit(to) => self.exit(to),
            Step::Gap(_) => self.forget(),
            _ => {}
        }
    }

    fn forget(&mut self) {
        self.truncate(0);
        self.waiting.clear();
    }

    /// The index of the first frame of the handler that runs, or else of the thread.
    fn base(&self) -> usize {
        self.frames.iter().rposition(Frame::is_handler).unwrap_or(0)
    }

    fn truncate(&mut self, keep: usize) {
        self.changes.extend(self.frames.drain(keep..).rev().map(Change::Pop));
    }

    fn push(&mut self, address: u32, origin: Origin) {
        let function = self.symbols.function(address.into());
        let size = function.map_or(0, |function| function.size.try_into().unwrap_or(u32::MAX));
        let function = function.map_or(address, |function| function.address as u32);
        if self.frames.len() == DEEPEST_NESTING {
            self.too_deep += 1;
            self.forget();
        }
        let mut frame = Frame { function, size, origin, is_in_handler: false };
        frame.is_in_handler =
            frame.is_handler() || self.frames.last().is_some_and(|top| top.is_in_handler);
        self.frames.push(frame);
        self.changes.push(Change::Push(frame));
    }

    #[inline]
    fn branch(&mut self, ran: Ran) {
        let Some(to) = ran.next else { return };
        let top = self.frames.last().filter(|top| top.holds(to));
        match (ran.instruction.flow, top) {
            // Some library code uses BL as a long jump.
            (Flow::Call(_), Some(top)) if to != top.function => {}
            (Flow::Call(_) | Flow::IndirectCall, _) => self.push(to, Origin::Call(ran.end())),
            (Flow::Return, _) => self.go_back(to, true),
            (_, Some(_)) => {}
            (Flow::IndirectJump, None) => self.go_back(to, false),
            (_, None) => self.arrive(to, true),
        }
    }

    /// Any indirect branch is a return if it leads to a return address.
    fn go_back(&mut self, to: u32, is_surely_a_return: bool) {
        let mut own_frames =
            self.frames.iter().enumerate().rev().take_while(|(_, frame)| !frame.is_handler());
        match own_frames.find(|(_, frame)| frame.origin == Origin::Call(to)) {
            Some((index, _)) => {
                self.truncate(index);
                self.reach(to);
            }
            None => self.arrive(to, !is_surely_a_return),
        }
    }

    /// The program is at `address`, and no call or return explains that.
    #[inline(never)]
    fn arrive(&mut self, address: u32, has_jumped: bool) {
        let function = self.symbols.function(address.into());
        if function.is_none() && self.frames.last().is_some_and(|top| top.size == 0) {
            return;
        }
        let is_start = function.is_some_and(|function| function.address == u64::from(address));
        if has_jumped && is_start {
            self.shorten_tail_calls();
            return self.push(address, Origin::TailCall);
        }
        let base = self.base();
        let holder = self.frames[base..].iter().rposition(|frame| frame.holds(address));
        let handler = self.frames.get(base).filter(|frame| frame.is_handler());
        self.truncate(base + holder.map_or(handler.is_some().into(), |index| index + 1));
        if holder.is_none() {
            self.push(address, Origin::Unseen);
        }
    }

    /// Functions may jump to each other for ever. Of a long chain, only the last one is kept.
    fn shorten_tail_calls(&mut self) {
        let is_link = |frame: &&Frame| matches!(frame.origin, Origin::TailCall | Origin::Unseen);
        let links = self.frames.iter().skip(1).rev().take_while(is_link).count();
        if let Some(last) = self.frames.last().copied().filter(|_| links >= LONGEST_CHAIN) {
            self.truncate(self.frames.len() - links);
            self.push(last.function, Origin::Unseen);
        }
    }

    /// Returns where the interrupted code was to go on. A trace may begin inside a handler, and all
    /// of the stack is then that handler's.
    fn leave_handler(&mut self) -> Option<u32> {
        let base = self.base();
        let origin = self.frames.get(base).map(|frame| frame.origin);
        self.truncate(base);
        let Some(Origin::Exception { resume, .. }) = origin else { return None };
        resume
    }

    fn exit(&mut self, to: u32) {
        let resume = self.leave_handler();
        let is_in_thread = !self.frames.last().is_some_and(|top| top.is_in_handler);
        // A kernel switches threads by returning to another place than the one it interrupted.
        if let Some(resume) = resume.filter(|&resume| resume != to && is_in_thread) {
            if self.waiting.len() == MOST_WAITING {
                self.waiting.clear();
            }
            self.waiting.insert(resume, self.frames.clone());
            self.truncate(0);
            self.frames = self.waiting.remove(&to).unwrap_or_default();
            let unseen = |frame: &Frame| Change::Push(Frame { origin: Origin::Unseen, ..*frame });
            self.changes.extend(self.frames.iter().map(unseen));
        }
        self.reach(to);
    }
}
