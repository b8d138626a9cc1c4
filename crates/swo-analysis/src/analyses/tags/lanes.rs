//! The tags of each thread.
//!
//! `swo_tag.h` keeps one current tag for all threads, so a resume does not say what its thread goes
//! back to. A thread with no tag open is taken to be in tag 0, until it leaves one that it was not
//! seen to enter.

use super::runs::Begun;
use crate::ground::Length;
use crate::stream::{Nesting, Thread};

/// With each run: the set of tags that are open at or around it, and its start if that counts.
pub(super) type OpenTags = Nesting<(u128, Option<Begun>)>;

#[derive(Clone, Debug, Default)]
struct Lane {
    /// What is open while another thread runs.
    open: OpenTags,
    /// The self time and the total time of a tag that it may have been in from the start.
    unseen: [Length; 2],
}

#[derive(Debug, Default)]
pub(super) struct Lanes {
    /// `None` while it is not known.
    thread: Option<Thread>,
    by_thread: Vec<Lane>,
    unknown_thread: Lane,
    /// The tags that some thread opened before it was known which, and that none has left yet.
    orphans: usize,
    /// The times of the tags that were left but not entered.
    unseen: [Length; 2],
}

impl Lanes {
    pub(super) fn new(thread: Option<Thread>) -> Self {
        Self { thread, ..Self::default() }
    }

    fn lane(&mut self) -> &mut Lane {
        self.thread.map_or(&mut self.unknown_thread, |thread| thread.entry(&mut self.by_thread))
    }

    /// The running thread has spent `time`, in a tag or not.
    pub(super) fn spend(&mut self, time: Length, is_in_tag: bool) {
        let [own, total] = &mut self.lane().unseen;
        *total += time;
        if !is_in_tag {
            *own += time;
        }
    }

    /// The running thread leaves a tag that it was not seen to enter.
    pub(super) fn leave_unseen(&mut self) {
        // It may also be the thread that ran before any was known.
        let before = self.thread.map(|_| self.unknown_thread.unseen).unwrap_or_default();
        let [own, total] = &mut self.lane().unseen;
        let times = [std::mem::take(own), *total];
        self.unseen = [0, 1].map(|it| self.unseen[it] + times[it] + before[it]);
        self.orphans = self.orphans.saturating_sub(1);
    }

    /// Keeps the tags that are `open` for the thread that has run, and gives it those of `next`.
    pub(super) fn switch(&mut self, next: Option<Thread>, open: &mut OpenTags) {
        let left = std::mem::take(open);
        match self.thread {
            Some(_) => self.lane().open = left,
            None => self.orphans += left.open.len(),
        }
        self.thread = next;
        *open = std::mem::take(&mut self.lane().open);
    }

    pub(super) fn thread(&self) -> Option<Thread> {
        self.thread
    }

    /// The tags that are open in the threads that do not run.
    pub(super) fn parked(&self) -> impl Iterator<Item = &OpenTags> {
        self.by_thread.iter().map(|lane| &lane.open)
    }

    /// Any thread's tags may have changed unseen.
    pub(super) fn gap(&mut self) {
        self.by_thread.iter_mut().for_each(|lane| lane.open.open.clear());
    }

    /// The most self time and total time that tags may have had unseen. Tag 0 was given that self time.
    pub(super) fn unseen(&self) -> [Length; 2] {
        let may_hold_orphan = self.by_thread.iter().filter(|_| self.orphans > 0);
        let all = may_hold_orphan.map(|lane| lane.unseen).chain([self.unseen]);
        [0, 1].map(|it| Length::up_to(all.clone().map(|times| times[it]).sum::<Length>().most))
    }
}
