//! Every path of calls, with its count and its cost.

use rustc_hash::FxHashMap;

use super::report::Unit;
use crate::firmware::Learned;
use crate::stream::Thread;

/// The most paths of calls that are kept whole. After that, a new path keeps only its last call.
pub const MOST_PATHS: usize = 50_000;
/// The room for those last calls. Once that is full too, new ones are summed up as one.
const MOST_NODES: usize = 2 * MOST_PATHS;

/// A stack of open calls. Handlers nest, so one is enough for all of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) enum Lane {
    /// The handlers.
    Handlers,
    /// Thread mode, with the kernel's thread if that is known.
    Thread(Option<Thread>),
}

impl Lane {
    /// Its place in a table of all lanes.
    pub(crate) fn index(self) -> usize {
        match self {
            Self::Handlers => 0,
            Self::Thread(None) => 1,
            Self::Thread(Some(thread)) => 2 + thread.index(),
        }
    }
}

/// What happens to a [`CallTree`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Step {
    /// A function begins, inside the lane's innermost one.
    Call {
        /// Where.
        lane: Lane,
        /// Its address.
        function: u32,
        /// A handler begins, which nothing has called.
        is_root: bool,
        /// The call itself was seen, and counts. Otherwise the function is only known to be running.
        is_seen: bool,
    },
    /// The lane's innermost function ends.
    Return {
        /// Where.
        lane: Lane,
    },
    /// The lane's innermost function runs for a while.
    Spend {
        /// Where, or `None` for code that is not followed.
        lane: Option<Lane>,
        /// For how long, in the tree's unit.
        amount: u64,
    },
}

/// What a node of the tree stands for.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) enum Place {
    Lane(Lane),
    Function(u32),
    /// The start of the paths that were cut for lack of room.
    Cut,
    /// All calls that found no room even there.
    Unlisted,
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Node {
    pub(super) place: Place,
    /// It always comes before its children. The nodes at the top have none.
    pub(super) parent: Option<u32>,
    pub(super) count: u64,
    pub(super) own: u64,
}

const CUT: u32 = 0;
const UNLISTED: u32 = 1;

/// Counts calls and their cost by path.
#[derive(Clone, Debug)]
pub struct CallTree {
    pub(super) unit: Unit,
    pub(super) nodes: Vec<Node>,
    /// By the parent's index and the function.
    children: FxHashMap<(u32, u32), u32>,
    /// By [`Lane::index`]: the lane's own node, and then those of its open calls.
    stacks: Vec<Vec<u32>>,
    /// The cost in no function.
    pub(super) outside: u64,
    /// Calls whose path was cut.
    pub(super) cut_calls: u64,
    pub(super) is_timed: bool,
    pub(super) learned: Learned,
    /// Outside a window the stacks are followed, and nothing is counted.
    pub(crate) is_counting: bool,
}

impl CallTree {
    /// No call seen yet.
    pub(crate) fn new(unit: Unit) -> Self {
        let top = |place| Node { place, parent: None, count: 0, own: 0 };
        Self {
            unit,
            nodes: vec![top(Place::Cut), top(Place::Unlisted)],
            children: FxHashMap::default(),
            stacks: Vec::new(),
            outside: 0,
            cut_calls: 0,
            is_timed: false,
            learned: Learned::default(),
            is_counting: true,
        }
    }

    /// Takes the next step. Whoever feeds the tree bounds the depth of its stacks.
    #[inline]
    pub(crate) fn take(&mut self, step: Step) {
        match step {
            Step::Call { lane, function, is_root, is_seen } => {
                let stack = self.stack(lane);
                let parent = if is_root { stack[0] } else { stack[stack.len() - 1] };
                let is_counted = is_seen && self.is_counting;
                let node = self.child(parent, function, MOST_PATHS);
                self.cut_calls += u64::from(is_counted && node.is_none());
                let node = node.unwrap_or_else(|| self.cut_path(parent, function));
                self.nodes[node as usize].count += u64::from(is_counted);
                self.stack(lane).push(node);
            }
            Step::Return { lane } => {
                let stack = self.stack(lane);
                stack.truncate(1.max(stack.len() - 1));
            }
            Step::Spend { lane, amount } if self.is_counting => {
                self.is_timed = true;
                let innermost = lane.and_then(|lane| self.stack(lane)[1..].last().copied());
                let sum =
                    innermost.map_or(&mut self.outside, |at| &mut self.nodes[at as usize].own);
                *sum = sum.saturating_add(amount);
            }
            Step::Spend { .. } => {}
        }
    }

    /// Never empty.
    #[inline]
    fn stack(&mut self, lane: Lane) -> &mut Vec<u32> {
        if self.stacks.get(lane.index()).is_none_or(Vec::is_empty) {
            self.stacks.resize(self.stacks.len().max(lane.index() + 1), Vec::new());
            let node = self.add(Place::Lane(lane), None);
            self.stacks[lane.index()].push(node);
        }
        &mut self.stacks[lane.index()]
    }

    fn add(&mut self, place: Place, parent: Option<u32>) -> u32 {
        self.nodes.push(Node { place, parent, count: 0, own: 0 });
        self.nodes.len() as u32 - 1
    }

    /// `None` if it is new, and the tree already has `limit` nodes.
    #[inline]
    fn child(&mut self, parent: u32, function: u32, limit: usize) -> Option<u32> {
        if let Some(&known) = self.children.get(&(parent, function)) {
            return Some(known);
        } else if self.nodes.len() >= limit {
            return None;
        }
        let node = self.add(Place::Function(function), Some(parent));
        self.children.insert((parent, function), node);
        Some(node)
    }

    /// A node that keeps just the caller, so that counts, own costs and arcs still hold.
    #[cold]
    fn cut_path(&mut self, parent: u32, function: u32) -> u32 {
        let caller = match self.nodes[parent as usize].place {
            Place::Function(caller) => self.child(CUT, caller, MOST_NODES),
            _ => Some(CUT),
        };
        caller.and_then(|caller| self.child(caller, function, MOST_NODES)).unwrap_or(UNLISTED)
    }
}
