//! Feeds the call tree from instruction trace.

use swo_etm::Step;

use super::report::Followed;
use super::stack::{Change, Frame, Origin, Stack};
use super::tracer::Observer;
use crate::analyses::calls::{self, CallTree, Lane, Report, Unit, Unknowns};
use crate::firmware::{Labels, Symbols};
use crate::ground::Length;
use crate::stream::is_fair_draw;

/// Who calls whom, with instructions as the cost. A tail call counts as a call.
#[derive(Debug)]
pub struct Callers<'a> {
    stack: Stack<'a>,
    tree: CallTree,
    /// The lane of the innermost function, and its instructions that the tree has not been told of.
    lane: Lane,
    unspent: u64,
}

fn lane(frame: &Frame) -> Lane {
    if frame.is_in_handler { Lane::Handlers } else { Lane::Thread(None) }
}

impl<'a> Callers<'a> {
    /// No call seen yet.
    pub fn new(symbols: &'a Symbols) -> Self {
        let tree = CallTree::new(Unit::Instructions);
        Self { stack: Stack::new(symbols), tree, lane: Lane::Thread(None), unspent: 0 }
    }

    /// The calls so far. The instructions since the last call or return are added at the end.
    pub fn tree(&self) -> &CallTree {
        &self.tree
    }

    /// The same as a table, with the tracer's [totals](super::Tracer::totals).
    pub fn report(&self, followed: Followed, labels: &Labels<'_>) -> Report {
        let totals = followed.totals;
        let unknowns = Unknowns {
            is_partial: totals.has_gaps() || self.stack.too_deep > 0,
            ..Unknowns::default()
        };
        let mut report = self.tree.report(&unknowns, &followed.labels(labels));
        report.lost = (totals.gaps + totals.mismatches).max(totals.has_gaps().into());

        report.too_deep = self.stack.too_deep;
        let mut about = followed.about(labels);
        let calls = report.rows.iter().map(|row| row.count).sum();
        about.reliable &= is_fair_draw(calls, report.lost);
        about.caveats.extend(report.limits().into_iter().flatten());
        report.about = about;
        report
    }

    fn spend(&mut self) {
        let amount = Length::exact(std::mem::take(&mut self.unspent));
        self.tree.take(calls::Step::Spend { lane: Some(self.lane), amount });
    }

    #[inline(always)]
    fn apply_changes(&mut self) {
        if !self.stack.changes.is_empty() {
            self.change_tree();
        }
    }

    #[inline(never)]
    fn change_tree(&mut self) {
        self.spend();
        for change in self.stack.changes.drain(..) {
            self.tree.take(match change {
                Change::Push(frame) => calls::Step::Call {
                    lane: lane(&frame),
                    function: frame.function,
                    is_root: matches!(frame.origin, Origin::Exception { .. }),
                    is_seen: frame.origin != Origin::Unseen,
                },
                Change::Pop(frame) => calls::Step::Return { lane: lane(&frame) },
            });
        }
        self.lane = self.stack.frames.last().map_or(Lane::Thread(None), lane);
    }
}

impl Observer for Callers<'_> {
    #[inline(always)]
    fn step(&mut self, step: Step) {
        match step {
            Step::Ran(ran) => {
                self.stack.reach(ran.address);
                self.apply_changes();
                self.unspent += 1;
            }
            Step::Unplaced { .. } => {
                self.tree.take(calls::Step::Spend { lane: None, amount: Length::exact(1) })
            }
            _ => {}
        }
        self.stack.follow(step);
        self.apply_changes();
    }

    fn finish(&mut self) {
        self.spend();
    }
}
