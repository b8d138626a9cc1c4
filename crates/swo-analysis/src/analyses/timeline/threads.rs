//! A track for each thread, and the nested slices of calls.

use super::writer::{Mark, Track, Writer};
use crate::analyses::calls::{Follower, Lane, Step};
use crate::firmware::Labels;
use crate::stream::Thread;

/// What is open is followed all the time, and drawn only in the window.
#[derive(Debug, Default)]
pub(super) struct ThreadTracks<'a> {
    pub(super) follower: Follower<'a>,
    pub(super) thread: Option<Thread>,
    /// By [`Lane::index`]: the open calls. Those whose entry was not seen have no slice.
    lanes: Vec<Vec<(Lane, Option<u32>)>>,
}

/// Where and when to draw.
pub(super) struct Pen<'a> {
    pub(super) writer: &'a mut Writer,
    pub(super) labels: &'a Labels<'a>,
    pub(super) cycles: u64,
}

impl Pen<'_> {
    fn thread(&mut self, thread: Thread, begins: bool) {
        let name = begins.then(|| self.labels.thread(thread.address));
        let mark = name.as_deref().map_or(Mark::End, Mark::Begin);
        self.writer.mark(self.labels, Track::Thread(thread), self.cycles, mark);
    }

    fn call(&mut self, (lane, function): (Lane, Option<u32>), begins: bool) {
        let Some(function) = function else { return };
        let name = begins.then(|| self.labels.place(function.into()));
        let mark = name.as_deref().map_or(Mark::End, Mark::Begin);
        self.writer.mark(self.labels, Track::Calls(lane), self.cycles, mark);
    }
}

impl<'a> ThreadTracks<'a> {
    pub(super) fn new(labels: &Labels<'a>) -> Self {
        let follower = Follower::new(labels.call_port, labels.symbols);
        Self { follower, thread: None, lanes: Vec::new() }
    }

    pub(super) fn switch(&mut self, to: Option<Thread>, mut pen: Pen<'_>) {
        let from = std::mem::replace(&mut self.thread, to);

        if let Some(thread) = from {
            pen.thread(thread, false);
        }
        if let Some(thread) = to {
            pen.thread(thread, true);
        }
    }

    /// Takes the steps that the follower has made.
    pub(super) fn draw_calls(&mut self, mut pen: Pen<'_>) {
        for step in self.follower.drain() {
            let change = match step {
                Step::Call { lane, function, is_seen, .. } => {
                    self.lanes.resize(self.lanes.len().max(lane.index() + 1), Vec::new());
                    let call = (lane, is_seen.then_some(function));
                    self.lanes[lane.index()].push(call);
                    Some((call, true))
                }
                Step::Return { lane } => {
                    self.lanes.get_mut(lane.index()).and_then(Vec::pop).map(|call| (call, false))
                }
                Step::Spend { .. } | Step::Unseen { .. } => None,
            };
            if let Some((call, begins)) = change {
                pen.call(call, begins);
            }
        }
    }

    /// Begins or ends a slice for all that is open, at an edge of the picture.
    pub(super) fn draw_edge(&self, mut pen: Pen<'_>, begins: bool) {
        if let Some(thread) = self.thread {
            pen.thread(thread, begins);
        }
        self.lanes.iter().flatten().for_each(|&call| pen.call(call, begins));
    }
}
