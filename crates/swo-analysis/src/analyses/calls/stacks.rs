//! A stack of open calls for each thread and one for the handlers, kept true through losses.

use swo::ExceptionNumber;

use super::hooks::Hook;
use super::tree::{Lane, Step};
use crate::firmware::Symbols;
use crate::stream::{DEEPEST_NESTING, Thread};

/// A handler's return address is EXC_RETURN, which has all of these bits.
const EXC_RETURN: u32 = 0xff00_0000;
/// In EXC_RETURN: the handler has interrupted a thread, and no other handler.
const RETURNS_TO_THREAD: u32 = 1 << 3;

#[derive(Clone, Copy, Debug)]
struct Frame {
    /// The function. If its entry was not seen, this is some address inside it.
    function: u32,
    /// `None` if its entry was not seen.
    return_address: Option<u32>,
    /// Whether a handler begins here.
    is_root: bool,
    /// The handler that it runs in, if exception trace has shown that.
    exception: Option<ExceptionNumber>,
}

#[derive(Debug, Default)]
pub(super) struct Stacks<'a> {
    pub(super) symbols: Option<&'a Symbols>,
    /// By [`Lane::index`].
    lanes: Vec<(Lane, Vec<Frame>)>,
    pub(super) thread: Option<Thread>,
    /// A thread that is known has had a frame since they were all given up.
    pub(super) has_known_threads: bool,
    /// The handler that runs, if exception trace shows one.
    pub(super) exception: Option<ExceptionNumber>,
    /// What has happened to the stacks, for whoever drains it.
    pub(super) steps: Vec<Step>,
    /// How often hooks were seen to be missing.
    pub(super) lost: u64,
    pub(super) too_deep: u64,
    /// The frames of all lanes.
    open: usize,
}

/// All stacks together hold no more frames than this.
const MOST_FRAMES: usize = 64 * DEEPEST_NESTING;

impl<'a> Stacks<'a> {
    pub(super) fn new(symbols: Option<&'a Symbols>) -> Self {
        Self { symbols, ..Self::default() }
    }

    fn frames(&self, lane: Lane) -> &[Frame] {
        self.lanes.get(lane.index()).map_or(&[], |(_, frames)| frames)
    }

    /// The lanes that hold what is running, the innermost first.
    fn active_lanes(&self) -> [Lane; 2] {
        [Lane::Handlers, Lane::Thread(self.thread)]
    }

    /// Whether exception trace shows a handler that no open frame belongs to.
    fn is_in_new_handler(&self) -> bool {
        let innermost = self.frames(Lane::Handlers).iter().rfind(|frame| frame.is_root);
        self.exception.is_some_and(|running| match innermost {
            Some(root) => root.exception.is_some_and(|number| number != running),
            None => true,
        })
    }

    /// The lane of the innermost open frame, or else that of the thread.
    fn lane(&self) -> Lane {
        self.active_lanes()[usize::from(self.frames(Lane::Handlers).is_empty())]
    }

    /// The lane whose innermost function is running. `None` in a handler that has no hooks.
    pub(super) fn running_lane(&self) -> Option<Lane> {
        (!self.is_in_new_handler()).then(|| self.lane())
    }

    fn push(&mut self, lane: Lane, frame: Frame) {
        if self.lanes.len() <= lane.index() {
            self.lanes.resize(lane.index() + 1, (lane, Vec::new()));
        }
        let slot = &mut self.lanes[lane.index()];
        slot.0 = lane;
        slot.1.push(frame);
        self.open += 1;
        self.has_known_threads |= matches!(lane, Lane::Thread(Some(_)));
        let Frame { function, is_root, .. } = frame;
        let is_seen = frame.return_address.is_some();
        self.steps.push(Step::Call { lane, function, is_root, is_seen });
    }

    /// The function that holds the call before `return_address`, or else that address.
    fn caller(&self, return_address: u32) -> u32 {
        let function = self.symbols.and_then(|symbols| symbols.caller(return_address.into()));
        function.map_or(return_address, |function| function.address as u32)
    }

    /// Opens a frame for a caller whose entry was not seen.
    fn assume_caller(&mut self, lane: Lane, return_address: u32) {
        let function = self.caller(return_address);
        let is_root = lane == Lane::Handlers;
        self.push(
            lane,
            Frame { function, return_address: None, is_root, exception: self.exception },
        );
    }

    fn truncate(&mut self, lane: Lane, keep: usize) {
        let Some((_, frames)) = self.lanes.get_mut(lane.index()) else { return };
        let ended = frames.len().saturating_sub(keep);
        frames.truncate(keep);
        self.open -= ended;
        self.steps.extend(std::iter::repeat_n(Step::Return { lane }, ended));
    }

    /// Ends the frames of `lane` after the first `keep`, and those of any handler above them.
    /// Their exits were lost.
    fn unwind(&mut self, lane: Lane, keep: usize) {
        let handlers_kept = if lane == Lane::Handlers { keep } else { 0 };
        let ended = [(Lane::Handlers, handlers_kept), (lane, keep)];
        let was_seen = |frame: &Frame| frame.return_address.is_some();
        let has_exit = |&(lane, keep): &_| self.frames(lane)[keep..].iter().any(was_seen);
        self.lost += u64::from(ended.iter().any(has_exit));
        ended.into_iter().for_each(|(lane, keep)| self.truncate(lane, keep));
    }

    /// Gives up the frames of what is running. Return addresses then name the callers.
    pub(super) fn forget_active(&mut self) {
        self.active_lanes().into_iter().for_each(|lane| self.truncate(lane, 0));
    }

    /// Gives up the frames of all threads.
    pub(super) fn forget_threads(&mut self) {
        self.has_known_threads = false;
        for index in 0..self.lanes.len() {
            let (lane, frames) = &self.lanes[index];
            if *lane != Lane::Handlers && !frames.is_empty() {
                self.truncate(*lane, 0);
            }
        }
    }

    /// The next unknown thread may be another than the last.
    pub(super) fn switch_to(&mut self, thread: Option<Thread>) {
        let unseen = |frame: &Frame| Step::Unseen { function: frame.function, is_over: false };
        let lost_sight_of: Vec<Step> = self.frames(Lane::Thread(None)).iter().map(unseen).collect();
        self.steps.extend(lost_sight_of);
        self.truncate(Lane::Thread(None), 0);
        self.thread = thread;
    }

    pub(super) fn enter(&mut self, hook: Hook) {
        if self.open >= MOST_FRAMES || self.frames(self.lane()).len() >= DEEPEST_NESTING {
            self.too_deep += 1;
            self.forget_active();
            self.forget_threads();
        }
        let Hook { function, return_address, .. } = hook;
        let is_inlined = self.is_inlined(hook);
        let is_root = return_address >= EXC_RETURN && !is_inlined;
        if is_root && return_address & RETURNS_TO_THREAD != 0 {
            self.unwind(Lane::Handlers, 0);
        } else if !is_root && !is_inlined {
            self.find_caller(return_address);
        }
        let lane = if is_root { Lane::Handlers } else { self.lane() };
        let return_address = Some(return_address);
        self.push(lane, Frame { function, return_address, is_root, exception: self.exception });
    }

    /// An inlined function reports the return address of its host.
    fn is_inlined(&self, hook: Hook) -> bool {
        let frames = self.frames(self.lane());
        let shares_return = |frame: &&Frame| frame.return_address == Some(hook.return_address);
        let Some(host) = frames.iter().rev().take_while(shares_return).last() else { return false };
        if hook.return_address < EXC_RETURN {
            return host.function != hook.function;
        }
        // One nested handler may interrupt another, and both then have the same EXC_RETURN.
        let is_same_handler = hook.return_address & RETURNS_TO_THREAD != 0
            || self.exception.is_some() && host.exception == self.exception;
        is_same_handler && host.function != hook.function
    }

    /// Makes the caller the innermost frame. That is the innermost one already, unless exits were
    /// lost, or the caller's entry was not seen.
    fn find_caller(&mut self, return_address: u32) {
        if self.is_in_new_handler() {
            return self.assume_caller(Lane::Handlers, return_address);
        }
        let caller = self.caller(return_address);
        for lane in self.active_lanes() {
            let frames = self.frames(lane);
            let Some(depth) = frames.iter().rposition(|frame| frame.function == caller) else {
                continue;
            };
            // The functions that are inlined into it stay.
            let host = frames[depth];
            let is_inlined = |frame: &&Frame| frame.return_address == host.return_address;
            let keep = depth + frames[depth..].iter().take_while(is_inlined).count();
            return self.unwind(lane, keep);
        }
        // A frame that was seen may have called through code with no hooks. One that was only
        // assumed has proved wrong.
        let lane = self.lane();
        if self.frames(lane).last().is_none_or(|frame| frame.return_address.is_none()) {
            self.truncate(lane, self.frames(lane).len().saturating_sub(1));
            self.assume_caller(lane, return_address);
        }
    }

    pub(super) fn exit(&mut self, hook: Hook) {
        let is_its_entry = |frame: &Frame| {
            frame.function == hook.function && frame.return_address == Some(hook.return_address)
        };
        for lane in self.active_lanes() {
            if let Some(depth) = self.frames(lane).iter().rposition(is_its_entry) {
                self.unwind(lane, depth + 1);
                // A handler with no hooks of its own is not seen to end.
                let caller = depth.checked_sub(1).map(|below| self.frames(lane)[below]);
                let was_assumed = caller.is_some_and(|f| f.is_root && f.return_address.is_none());
                let ends_handler = was_assumed && !self.frames(lane)[depth].is_root;
                return self.truncate(lane, depth - usize::from(ends_handler));
            }
        }
        // Its entry came before the capture, or was lost. All that is known is where it returns to.
        self.steps.push(Step::Unseen { function: hook.function, is_over: true });
        if hook.return_address >= EXC_RETURN {
            return;
        }
        let lane = self.lane();
        self.unwind(lane, 0);
        if self.running_lane().is_some_and(|lane| self.frames(lane).is_empty()) {
            self.assume_caller(self.lane(), hook.return_address);
        }
    }
}
