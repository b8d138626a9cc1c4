//! What a call tree adds up to: rows, arcs, branches, stacks and a gmon file.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::report::{Branch, Report, Row};
use super::tree::{CallTree, Lane, MOST_FOUND_LATE, Place};
use crate::analyses::profile::{Call, Stack};
use crate::firmware::Labels;
use crate::ground::{Length, share};
use crate::report::{About, Doubts, Interval, Reason, Unsaved};

const UNLISTED: &str = "[other functions]";
/// A gmon file's bins hold no more than this.
const FULLEST_BIN: u64 = u16::MAX as u64;

#[derive(Clone, Copy, Default)]
struct FunctionSums {
    count: u64,
    own: Length,
    total: Length,
    /// What of those two it may not have had, if a gap has hidden its exit.
    doubted: [u64; 2],
    /// How often it is on the path at hand.
    open: u32,
}

/// A node, as a walk through the tree meets it.
#[derive(Clone, Copy)]
struct Visit {
    index: usize,
    depth: usize,
    total: Length,
}

/// What keeps the figures of a tree from being exact, and does not show in the tree.
#[derive(Clone, Debug, Default)]
pub(crate) struct Unknowns {
    /// Calls are missing.
    pub(crate) is_partial: bool,
    /// The cost before the first call.
    pub(crate) lead: u64,
    /// The cost that is in no function because it is not known what ran.
    pub(crate) unplaced: u64,
    /// Several threads' calls were taken for those of one.
    pub(crate) has_mixed_threads: bool,
    /// The lane whose last call has not ended, and has gone on for longer than any before.
    pub(crate) hung: Option<Lane>,
}

impl CallTree {
    /// For each node, the cost and the calls of itself and all that is inside it.
    fn sums(&self) -> Vec<(Length, u64)> {
        let mut sums: Vec<_> = self.nodes.iter().map(|node| (node.own, node.count)).collect();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            let Some(parent) = node.parent else { continue };
            let (cost, calls) = sums[index];
            let (parents_cost, parents_calls) = &mut sums[parent as usize];
            *parents_cost += cost;
            *parents_calls += calls;
        }
        sums
    }

    /// The nodes that hold anything, each before its children, and of those the costliest first.
    fn walk(&self) -> impl Iterator<Item = Visit> + '_ {
        let sums = self.sums();
        let rank = |index: usize| (sums[index].0.seen, sums[index].1);
        let parent_of = |index: usize| self.nodes[index].parent.map(|parent| parent as usize);
        // The children of each node stand together, in the order of the walk.
        let mut sorted: Vec<_> = (0..sums.len()).filter(|&index| rank(index) != (0, 0)).collect();
        sorted.sort_unstable_by_key(|&index| (parent_of(index), Reverse(rank(index)), index));
        let children_of = move |sorted: &[usize], parent: Option<usize>| {
            let start = sorted.partition_point(|&index| parent_of(index) < parent);
            start..sorted.partition_point(|&index| parent_of(index) <= parent)
        };
        // For each depth, the places in `sorted` that are still to be visited.
        let mut waiting = vec![children_of(&sorted, None)];
        std::iter::from_fn(move || {
            loop {
                let Some(place) = waiting.last_mut()?.next() else {
                    waiting.pop();
                    continue;
                };
                let index = sorted[place];
                let visit = Visit { index, depth: waiting.len() - 1, total: sums[index].0 };
                waiting.push(children_of(&sorted, Some(index)));
                return Some(visit);
            }
        })
    }

    /// `None` for a lane that needs no name: its functions stand at the top.
    fn name(place: Place, labels: &Labels<'_>) -> Option<String> {
        match place {
            Place::Function(address) => Some(labels.place(address.into())),
            Place::Lane(Lane::Thread(Some(thread))) => Some(labels.thread(thread.address)),
            Place::Lane(_) => None,
            Place::Cut => Some("[other paths]".into()),
            Place::Unlisted => Some(UNLISTED.into()),
        }
    }

    fn functions(&self) -> FxHashMap<Place, FunctionSums> {
        let mut functions = FxHashMap::<Place, FunctionSums>::default();
        let mut path: Vec<Place> = Vec::new();
        let mut doubted: Vec<u64> = self.nodes.iter().map(|node| node.doubted_total).collect();
        for (index, node) in self.nodes.iter().enumerate().rev() {
            if let Some(parent) = node.parent.map(|parent| parent as usize) {
                doubted[parent] = doubted[parent].saturating_add(doubted[index]);
            }
        }
        for Visit { index, depth, total } in self.walk() {
            for ended in path.drain(depth..) {
                functions.entry(ended).or_default().open -= 1;
            }
            let node = &self.nodes[index];
            let sums = functions.entry(node.place).or_default();
            sums.count += node.count;
            sums.own += node.own;
            sums.doubted[0] = sums.doubted[0].saturating_add(node.doubted_own);
            if sums.open == 0 {
                sums.total += total;
                sums.doubted[1] = sums.doubted[1].saturating_add(doubted[index]);
            }
            sums.open += 1;
            path.push(node.place);
        }
        functions.retain(|place, _| matches!(place, Place::Function(_) | Place::Unlisted));
        functions
    }

    /// The count of calls, by the addresses of the caller and the callee.
    fn arcs(&self) -> BTreeMap<(u32, u32), u64> {
        let mut arcs = BTreeMap::new();
        for node in self.nodes.iter().filter(|node| node.count > 0) {
            let caller = node.parent.map(|parent| self.nodes[parent as usize].place);
            if let (Some(Place::Function(caller)), Place::Function(callee)) = (caller, node.place) {
                *arcs.entry((caller, callee)).or_default() += node.count;
            }
        }
        arcs
    }

    fn row(
        &self,
        place: Place,
        sums: FunctionSums,
        unknowns: &Unknowns,
        labels: &Labels<'_>,
    ) -> Row {
        let if_timed = |cost: Length| self.is_timed.then_some(cost.seen);
        let mut bounds = Doubts::partial_if(
            unknowns.is_partial || self.cut_calls > 0 || self.found_late.len() == MOST_FOUND_LATE,
        );
        bounds.add_times([sums.own, sums.total], self.cost, Reason::Timing);

        let late = match place {
            Place::Function(address) => self
                .found_late
                .get(&address)
                .map(|cost| self.cost.most.min(*cost).saturating_add(unknowns.lead)),
            _ => None,
        };
        // Of a function whose entry was not seen, the time went to no function or to its caller.
        let more = Length::up_to(unknowns.unplaced) + Length::up_to(late.unwrap_or(0));
        let (mut own, mut total) = (sums.own + more, sums.total + more);

        if unknowns.has_mixed_threads {
            [own, total] = [Length::up_to(self.cost.most); 2];
        }
        bounds.add_times([own, total], self.cost, Reason::Unplaced);

        for ((key, time), doubted) in
            [("self", own), ("total", total)].into_iter().zip(sums.doubted)
        {
            if doubted > 0 {
                bounds.add(key, time.less(Length::up_to(doubted)).into(), Reason::Gap);
            }
        }

        let open = unknowns.hung.map(|lane| self.open_functions(lane)).unwrap_or_default();
        for (key, time, is_open) in
            [("total", total, open.contains(&place)), ("self", own, open.last() == Some(&place))]
        {
            if is_open {
                bounds.add(key, Interval::at_least(time.least as f64), Reason::Unfinished);
            }
        }
        Row {
            name: Self::name(place, labels).unwrap_or_default(),
            count: sums.count,
            own: if_timed(sums.own),
            total: if_timed(sums.total),
            share: share(if_timed(sums.own), Some(self.cost.seen)),
            bounds,
        }
    }

    /// What the innermost function of `lane` is called.
    pub(super) fn innermost(&self, lane: Lane, labels: &Labels<'_>) -> Option<String> {
        Self::name(*self.open_functions(lane).last()?, labels)
    }

    /// The table of functions, and the arcs between them.
    pub(crate) fn report(&self, unknowns: &Unknowns, labels: &Labels<'_>) -> Report {
        let if_timed = |cost: Length| self.is_timed.then_some(cost.seen);
        let functions = self.functions();
        let unlisted = self
            .found_late
            .keys()
            .map(|&it| Place::Function(it))
            .filter(|it| !functions.contains_key(it));
        let unlisted = unlisted
            .map(|place| self.row(place, FunctionSums::default(), unknowns, labels))
            .collect();
        let blank = self.row(Place::Cut, FunctionSums::default(), unknowns, labels);
        // A function that has found no room may have run all the same.
        let blank =
            (!functions.is_empty() && !functions.contains_key(&Place::Unlisted)).then_some(blank);
        let rows =
            functions.into_iter().map(|(place, sums)| self.row(place, sums, unknowns, labels));
        let mut rows: Vec<Row> = rows.collect();
        let order = |row: &Row| Reverse((row.own, row.count, row.total));
        rows.sort_unstable_by(|a, b| (order(a), &a.name).cmp(&(order(b), &b.name)));
        let arcs = self.arcs().into_iter().map(|((caller, callee), count)| Call {
            caller: labels.place(caller.into()),
            callee: labels.place(callee.into()),
            count,
        });
        let mut arcs: Vec<Call> = arcs.collect();
        arcs.sort_by_key(|arc| Reverse(arc.count));
        Report {
            about: About::default(),
            unit: self.unit,
            cost: if_timed(self.cost),
            unlisted: Unsaved(unlisted),
            blank: Unsaved(blank),
            outside: if_timed(self.outside),
            lost: 0,
            link_share: None,
            too_deep: 0,
            cut_calls: self.cut_calls,
            rows,
            arcs,
        }
    }

    /// The tree, a line at a time. Threads stand at its top, and so do handlers.
    pub fn branches<'a>(&'a self, labels: &'a Labels<'_>) -> impl Iterator<Item = Branch> + 'a {
        let labels = self.start.labels(labels);
        let mut is_top_named = true;
        self.walk().filter_map(move |Visit { index, depth, total }| {
            let node = &self.nodes[index];
            let name = Self::name(node.place, &labels);
            if depth == 0 {
                is_top_named = name.is_some();
            }
            let name = name?;
            let depth = depth - usize::from(!is_top_named);
            Some(Branch { depth, name, count: node.count, own: node.own.seen, total: total.seen })
        })
    }

    /// The `limit` branches with the greatest totals, in their order, and the number of all branches.
    /// No branch costs more than the one that it is inside, so they make a tree.
    pub fn costliest(&self, labels: &Labels<'_>, limit: usize) -> (Vec<Branch>, usize) {
        let rank = |index: usize, branch: &Branch| (Reverse(branch.total), branch.depth, index);
        let branches = || self.branches(labels).enumerate();
        // Only the ranks are kept, as the names of a large tree take many megabytes.
        let mut ranks: Vec<_> = branches().map(|(index, branch)| rank(index, &branch)).collect();
        ranks.sort_unstable();
        let first_hidden = ranks.get(limit).copied();
        let shown = branches().filter(|(index, branch)| {
            first_hidden.is_none_or(|hidden| rank(*index, branch) < hidden)
        });
        (shown.map(|(_, branch)| branch).collect(), ranks.len())
    }

    /// Each path with its own cost as its `samples`, for a flame graph.
    pub fn stacks<'a>(&'a self, labels: &'a Labels<'_>) -> impl Iterator<Item = Stack> + 'a {
        let mut frames = Vec::new();
        self.branches(labels).filter_map(move |branch| {
            frames.truncate(branch.depth);
            frames.push(branch.name);
            (branch.own > 0).then(|| Stack { frames: frames.clone(), samples: branch.own })
        })
    }

    /// The own costs and the arcs, for gprof. With the `clock` in Hz, its times are seconds.
    pub fn to_gmon(&self, clock: Option<u64>) -> gmon::Profile {
        let own = |(place, sums): (Place, FunctionSums)| match place {
            Place::Function(address) => Some((u64::from(address), sums.own.seen)),
            _ => None,
        };
        let costs: Vec<(u64, u64)> = self.functions().into_iter().filter_map(own).collect();
        let greatest = costs.iter().map(|&(_, cost)| cost).max().unwrap_or(0);
        // A power of ten keeps the rate whole for the usual clocks, and gprof's figures readable.
        let mut powers = std::iter::successors(Some(1_u64), |power| power.checked_mul(10));
        let scale = powers.find(|power| greatest / power < FULLEST_BIN).unwrap_or(u64::MAX);
        let rounded =
            |(address, cost): (u64, u64)| (address, cost.saturating_add(scale / 2) / scale);
        let mut profile = gmon::Profile::from_samples(costs.into_iter().map(rounded));
        profile.rate = clock.map(|clock| clock as f64 / scale as f64);
        let arcs = self.arcs().into_iter().map(|((caller, callee), count)| gmon::CallArc {
            caller: caller.into(),
            callee: callee.into(),
            count,
        });
        profile.arcs = arcs.collect();
        profile
    }
}
