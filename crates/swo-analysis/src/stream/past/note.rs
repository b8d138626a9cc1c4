//! One thing that has happened, kept so that it can be told again.

use serde::{Deserialize, Serialize};
use swo::{ExceptionNumber, Packet};

use crate::stream::analysis::Outside;
use crate::stream::event::{Event, Gap, Switch, Time};
use crate::stream::thread::Thread;

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) struct Note {
    /// Counts all that has happened.
    pub(super) order: u64,
    pub(super) what: What,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub(super) enum What {
    /// An event without its transition, which is most of its size.
    Event {
        packet: Packet,
        time: Option<Time>,
        suspect: bool,
        junk: bool,
        stretch: u64,
        exception: Option<ExceptionNumber>,
        thread: Option<Thread>,
    },
    Gap(Gap),
    Switch(Switch),
}

impl What {
    #[inline(always)]
    pub(super) fn of(event: &Event) -> Self {
        let Event { packet, time, suspect, junk, stretch, exception, thread, .. } = *event;
        Self::Event { packet, time, suspect, junk, stretch, exception, thread }
    }

    pub(super) fn retell(self) -> Outside {
        match self {
            Self::Event { packet, time, suspect, junk, stretch, exception, thread } => {
                let transition = None;
                Outside::Event(Event {
                    packet,
                    time,
                    suspect,
                    junk,
                    stretch,
                    exception,
                    thread,
                    transition,
                })
            }
            Self::Gap(gap) => Outside::Gap(gap),
            Self::Switch(switch) => Outside::Switch(switch),
        }
    }
}

/// The last `N` notes of some kind, in no order.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Latest<const N: usize> {
    pub(super) notes: Vec<Note>,
    count: usize,
}

impl<const N: usize> Latest<N> {
    /// The note is made in its place. A copy of fields that have just been written would stall the
    /// processor.
    #[inline(always)]
    pub(super) fn push(&mut self, note: impl FnOnce() -> Note) {
        let index = self.count % N;
        if index >= self.notes.len() {
            self.grow();
        }
        if let Some(oldest) = self.notes.get_mut(index) {
            *oldest = note();
        }
        self.count = self.count.wrapping_add(1);
    }

    #[cold]
    fn grow(&mut self) {
        self.notes.push(Note { order: 0, what: What::Switch(Switch::default()) });
    }
}
