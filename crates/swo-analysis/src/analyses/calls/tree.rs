//! Every path of calls, with its count and its cost.

use rustc_hash::FxHashMap;

use super::report::Unit;
use crate::ground::Length;
use crate::stream::{Span, Thread};

/// The most paths of calls that are kept whole. After that, a new path keeps only its last call.
pub const MOST_PATHS: usize = 50_000;
/// The room for those last calls. Once that is full too, new ones are summed up as one.
const MOST_NODES: usize = 2 * MOST_PATHS;

/// With this many functions whose entry was not seen, calls are taken to be missing.
pub(super) const MOST_FOUND_LATE: usize = 4096;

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
        amount: Length,
    },
    /// A function has run unseen, or will.
    Unseen {
        /// Its address.
        function: u32,
        /// It ends here, and its entry was not seen. Otherwise it is lost sight of here.
        is_over: bool,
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
    pub(super) own: Length,
    /// The cost in it, and in its new calls, while a gap may have hidden its exit.
    pub(super) doubted_own: u64,
    pub(super) doubted_total: u64,
}

impl Node {
    fn new(place: Place, parent: Option<u32>) -> Self {
        Self { place, parent, count: 0, own: Length::default(), doubted_own: 0, doubted_total: 0 }
    }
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
    /// By lane: how many of its open calls were open at the last gap.
    stale: Vec<usize>,
    /// The cost in no function.
    pub(super) outside: Length,
    /// All cost so far.
    pub(super) cost: Length,
    /// The functions that have run unseen, each with the most that this can have cost.
    pub(super) found_late: FxHashMap<u32, u64>,
    /// Calls whose path was cut.
    pub(super) cut_calls: u64,
    pub(super) is_timed: bool,
    /// The stream as it was before the first call.
    pub(super) start: Span,
    /// Outside a window the stacks are followed, and nothing is counted.
    pub(crate) is_counting: bool,
}

impl CallTree {
    /// No call seen yet.
    pub(crate) fn new(unit: Unit) -> Self {
        let top = |place| Node::new(place, None);
        Self {
            unit,
            nodes: vec![top(Place::Cut), top(Place::Unlisted)],
            children: FxHashMap::default(),
            stacks: Vec::new(),
            stale: Vec::new(),
            outside: Length::default(),
            cost: Length::default(),
            found_late: FxHashMap::default(),
            cut_calls: 0,
            is_timed: false,
            start: Span::default(),
            is_counting: true,
        }
    }

    /// Takes the next step. Whoever feeds the tree bounds the depth of its stacks.
    #[inline]
    pub(crate) fn take(&mut self, step: Step) {
        match step {
            Step::Call { lane, function, is_root, is_seen } => {
                if !is_seen {
                    self.find_late(function, true);
                }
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
                let open = stack.len() - 1;
                if let Some(stale) = self.stale.get_mut(lane.index()) {
                    *stale = open.min(*stale);
                }
            }
            Step::Spend { lane, amount } if self.is_counting => {
                self.is_timed = true;
                let innermost = lane.and_then(|lane| self.stack(lane)[1..].last().copied());
                let sum =
                    innermost.map_or(&mut self.outside, |at| &mut self.nodes[at as usize].own);
                *sum += amount;
                self.cost += amount;
                if let Some(lane) = lane {
                    self.doubt(lane, amount.least);
                }
            }
            Step::Unseen { function, is_over } => self.find_late(function, is_over),
            Step::Spend { .. } => {}
        }
    }

    /// Packets are missing, which may have been the exits of all open calls.
    pub(crate) fn gap(&mut self) {
        self.stale = self.stacks.iter().map(|stack| stack.len().saturating_sub(1)).collect();
    }

    #[inline]
    fn doubt(&mut self, lane: Lane, cost: u64) {
        let Some(&stale @ 1..) = self.stale.get(lane.index()) else { return };
        let stack = &self.stacks[lane.index()];
        let node = &mut self.nodes[stack[stale] as usize];
        node.doubted_total = node.doubted_total.saturating_add(cost);
        if stale + 1 == stack.len() {
            node.doubted_own = node.doubted_own.saturating_add(cost);
        }
    }

    #[cold]
    fn find_late(&mut self, function: u32, is_over: bool) {
        if self.found_late.len() < MOST_FOUND_LATE {
            let most = self.found_late.entry(function).or_default();
            *most = if is_over { self.cost.most.max(*most) } else { Length::ENDLESS };
        }
    }

    /// The functions that are open in `lane`, outermost first.
    pub(super) fn open_functions(&self, lane: Lane) -> Vec<Place> {
        let nodes = self.stacks.get(lane.index()).into_iter().flatten().skip(1);
        nodes.map(|&node| self.nodes[node as usize].place).collect()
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
        self.nodes.push(Node::new(place, parent));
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
