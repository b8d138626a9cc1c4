//! The stack of open runs, and what exception packets and tag bytes do to it.

use serde::{Deserialize, Serialize};
use swo::{Action, ExceptionNumber};

use super::thread::Thread;

/// How deep exceptions or tags may nest before the open runs are given up. Hardware nests 256 deep
/// at the most, so a stream that goes past this has lost its exits.
pub const DEEPEST_NESTING: usize = 1024;
const TAG_RESUMED: u8 = 0x80;

/// Open runs, outermost first, each with an ID and whatever its owner keeps for it.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Nesting<T> {
    pub(crate) open: Vec<(u16, T)>,
}

impl<T> Default for Nesting<T> {
    fn default() -> Self {
        Self { open: Vec::new() }
    }
}

/// What an event does: all but the first `keep` runs end, and then one may begin.
#[derive(Clone, Copy)]
pub(crate) struct Change {
    pub(crate) keep: usize,
    pub(crate) begin: Option<u16>,
    /// The runs end because the stack is full.
    pub(crate) too_deep: bool,
}

impl Change {
    #[inline]
    pub(crate) const fn keep(keep: usize) -> Self {
        Self { keep, begin: None, too_deep: false }
    }
}

/// The tag of a byte on the tag port, and whether it is entered rather than resumed.
pub(crate) fn split_tag(byte: u8) -> (u8, bool) {
    (byte & !TAG_RESUMED, byte & TAG_RESUMED == 0)
}

impl<T> Nesting<T> {
    #[inline]
    pub(crate) fn current(&self) -> Option<u16> {
        self.open.last().map(|(id, _)| *id)
    }

    /// The depth of the innermost run of `id`.
    #[inline]
    pub(crate) fn depth_of(&self, id: u16) -> Option<usize> {
        self.open.iter().rposition(|(open, _)| *open == id)
    }

    #[inline]
    fn enter(&self, id: u16) -> Change {
        let too_deep = self.open.len() >= DEEPEST_NESTING;
        Change { keep: if too_deep { 0 } else { self.open.len() }, begin: Some(id), too_deep }
    }

    /// Going back to a run that is not open means that it began before the capture or in a gap,
    /// so it is outside everything that is open.
    #[inline]
    fn resume(id: u16, depth: Option<usize>) -> Change {
        match depth {
            Some(depth) => Change::keep(depth + 1),
            None => Change { begin: Some(id).filter(|&id| id != 0), ..Change::keep(0) },
        }
    }

    #[inline(always)]
    pub(crate) fn on_exception(
        &self,
        ExceptionNumber(id): ExceptionNumber,
        action: Action,
    ) -> Change {
        let unchanged = self.open.len();
        match action {
            Action::Enter => self.enter(id),
            Action::Exit => Change::keep(self.depth_of(id).unwrap_or(unchanged)),
            Action::Return => Self::resume(id, self.depth_of(id)),
            Action::Reserved => Change::keep(unchanged),
        }
    }

    pub(crate) fn on_tag(&self, byte: u8) -> Change {
        let (tag, entered) = split_tag(byte);
        let id = u16::from(tag);
        if entered {
            return self.enter(id);
        }
        // The innermost run is the one that ended, even if it has the same tag.
        let outer = self.open.split_last().map_or(&[][..], |(_, outer)| outer);
        let depth = outer.iter().rposition(|(open, _)| *open == id);
        Self::resume(id, depth.or(self.depth_of(id).filter(|_| id != 0)))
    }

    /// The same for the tags of one thread. The firmware keeps one current tag for all threads, so a
    /// resume may name another thread's. It ends the innermost run, whatever it names.
    pub(crate) fn on_tag_in_thread(&self, byte: u8) -> Change {
        match split_tag(byte) {
            (tag, true) => self.enter(tag.into()),
            (_, false) => Change::keep(self.open.len().saturating_sub(1)),
        }
    }

    /// Makes the change, with `new` as what is kept for a run that begins.
    #[inline]
    pub(crate) fn apply(&mut self, change: Change, new: T) {
        self.open.truncate(change.keep);
        if let Some(id) = change.begin {
            self.open.push((id, new));
        }
    }
}

/// The open tags of each thread, and those of the times when no thread is known.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct TagLanes<T> {
    has_threads: bool,
    lanes: Vec<Nesting<T>>,
}

impl<T> TagLanes<T> {
    pub(crate) fn new(has_threads: bool) -> Self {
        Self { has_threads, lanes: Vec::new() }
    }

    /// Takes a byte from the tag port, and returns the runs that it ends. `new` is kept for one that
    /// begins.
    pub(crate) fn change(&mut self, byte: u8, thread: Option<Thread>, new: T) -> Vec<(u16, T)> {
        let own = Thread::lane(thread);
        self.lanes.resize_with(self.lanes.len().max(own + 1), Nesting::default);
        // A thread that leaves a tag with none open may have entered it before it was known.
        let is_orphan = !split_tag(byte).1 && self.lanes[own].open.is_empty();
        let lane = &mut self.lanes[if is_orphan { 0 } else { own }];
        let change = if self.has_threads { lane.on_tag_in_thread(byte) } else { lane.on_tag(byte) };
        let ended = lane.open.split_off(change.keep);
        lane.apply(change, new);
        ended
    }

    /// The tags that `thread` has open.
    pub(crate) fn of(&self, thread: Option<Thread>) -> &[(u16, T)] {
        self.lanes.get(Thread::lane(thread)).map_or(&[], |lane| &lane.open)
    }

    pub(crate) fn open(&self) -> impl Iterator<Item = &(u16, T)> {
        self.lanes.iter().flat_map(|lane| &lane.open)
    }

    pub(crate) fn clear(&mut self) {
        self.lanes.clear();
    }
}
