//! Choosing the kinds of trace that a chip has and its link can carry.

use swo::Size;
use swo_capture::setup::{Direction, Etm, Features, Setup, Watch};

use super::set_up::SetUp;
use super::trace::Trace;
use crate::firmware::Kernel;

impl SetUp {
    /// Has the target send `kind`.
    pub fn add(&mut self, kind: Trace) {
        match kind {
            Trace::Text => self.link.text = true,
            Trace::Pc => self.link.pc = true,
            Trace::Exc => self.link.exceptions = true,
            Trace::Timestamps => self.link.timestamps = true,
            Trace::Counters => self.link.counters = true,
            Trace::Threads => self.threads = true,
            Trace::Etm => self.link.etm = self.link.etm.or(Some(Etm::default())),
        }
    }

    /// Whether the target will send `kind`.
    pub fn has(&self, kind: Trace) -> bool {
        match kind {
            Trace::Text => self.link.text,
            Trace::Pc => self.link.pc,
            Trace::Exc => self.link.exceptions,
            Trace::Timestamps => self.link.timestamps,
            Trace::Counters => self.link.counters,
            Trace::Threads => self.threads,
            Trace::Etm => self.link.etm.is_some(),
        }
    }

    /// Adds the wishes that can be granted, and returns those for which there is no room.
    ///
    /// The first is always granted, so that a set-up which cannot have it says why.
    pub(super) fn grant_wishes(
        &mut self,
        kernel: Option<Kernel>,
        dwt: Option<Features>,
    ) -> Vec<Trace> {
        let mut refused = Vec::new();
        // A switch with PendSV's packets overflows a small FIFO at any baud rate. Where threads are what
        // is asked for, only a pointer to the next thread is worth that.
        if self.wishes.first() == Some(&Trace::Threads)
            && !kernel.is_some_and(Kernel::names_next_thread)
        {
            self.wishes.retain(|&kind| kind != Trace::Exc);
        }
        for (place, kind) in std::mem::take(&mut self.wishes).into_iter().enumerate() {
            let mut more = self.clone();
            more.add(kind);
            if place == 0 || self.has(kind) {
                *self = more;
            } else if kind == Trace::Threads && kernel.is_none() {
                continue;
            } else if more.has_room(kind, dwt) {
                *self = more;
            } else {
                refused.push(kind);
            }
        }
        refused
    }

    fn has_room(&self, newest: Trace, dwt: Option<Features>) -> bool {
        let watches = self.watches.len() + usize::from(self.threads) + self.thread_states.len();
        let chip_has_it = match newest {
            Trace::Pc => dwt.is_none_or(Features::has_sampling),
            Trace::Exc => dwt.is_none_or(Features::has_trace),
            Trace::Threads => {
                let has_comparator =
                    |dwt: Features| dwt.has_trace() && watches <= dwt.comparators();
                watches <= Setup::MOST_WATCHES && dwt.is_none_or(has_comparator)
            }
            _ => true,
        };
        let mut link = self.link.clone();
        link.watches = vec![Watch::new(0, Size::Word, Direction::Write); watches];
        chip_has_it && link.least_baud() <= link.baud.into()
    }
}
