//! The bounded queue between the pump and the consumer.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::error::Error;
use crate::notice::Notice;
use crate::piece::Gap;

/// A link drops bytes once the queue has been full, with nothing taken, for this long.
const STALL: Duration = Duration::from_secs(1);
/// What a message costs beside its bytes, so that tiny chunks are bounded too.
pub(super) const OVERHEAD: usize = 96;

const NOTICE_ROOM: usize = 1 << 20;

pub(super) enum Message {
    Bytes(Bytes),
    Gap(Gap),
    Notice(Notice),
    End(Result<(), Error>),
}

impl Message {
    fn cost(&self) -> usize {
        OVERHEAD + if let Self::Bytes(bytes) = self { bytes.len() } else { 0 }
    }
}

#[derive(Default)]
struct State {
    messages: VecDeque<Message>,
    cost: usize,
    /// Since when the sender has waited without the receiver taking anything.
    blocked_since: Option<Instant>,
    closed: bool,
}

#[derive(Default)]
struct Shared {
    state: Mutex<State>,
    changed: Condvar,
}

impl Shared {
    fn lock(&self) -> MutexGuard<'_, State> {
        self.state.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn wait<'a>(&self, state: MutexGuard<'a, State>, limit: Duration) -> MutexGuard<'a, State> {
        self.changed.wait_timeout(state, limit).unwrap_or_else(PoisonError::into_inner).0
    }
}

pub(super) struct Sender {
    shared: Arc<Shared>,
    capacity: usize,
    may_drop: bool,
}

pub(super) struct Receiver(Arc<Shared>);

pub(super) fn bounded(capacity: usize, may_drop: bool) -> (Sender, Receiver) {
    let shared = Arc::<Shared>::default();
    (Sender { shared: shared.clone(), capacity, may_drop }, Receiver(shared))
}

impl Sender {
    pub(super) fn is_closed(&self) -> bool {
        self.shared.lock().closed
    }

    /// Waits for room. Bytes that may not wait any longer become a gap at the queue's end.
    pub(super) fn send(&self, mut message: Message) {
        let mut state = self.shared.lock();
        // A notice is no lost bytes, so it has some room of its own.
        let room = match message {
            Message::End(_) => usize::MAX,
            Message::Notice(_) => self.capacity + NOTICE_ROOM,
            _ => self.capacity,
        };
        while state.cost >= room && !state.closed {
            let now = Instant::now();
            let blocked_since = state.blocked_since.unwrap_or(now);
            state.blocked_since = Some(blocked_since);
            if self.may_drop && now - blocked_since >= STALL {
                let lost = (message.cost() - OVERHEAD) as u64;
                if let Some(Message::Gap(Gap::Dropped(total))) = state.messages.back_mut() {
                    *total += lost;
                    return;
                }
                message = Message::Gap(Gap::Dropped(lost));
                break;
            }
            state = self.shared.wait(state, STALL / 10);
        }
        state.cost += message.cost();
        state.messages.push_back(message);
        self.shared.changed.notify_all();
    }
}

impl Receiver {
    /// Tells the sender to stop.
    pub(super) fn close(&self) {
        self.0.lock().closed = true;
        self.0.changed.notify_all();
    }

    pub(super) fn receive(&self, limit: Duration) -> Option<Message> {
        let mut state = self.0.lock();
        if state.messages.is_empty() {
            state = self.0.wait(state, limit);
        }
        let message = state.messages.pop_front()?;
        state.cost -= message.cost();
        if state.blocked_since.is_some() {
            state.blocked_since = None;
            self.0.changed.notify_all();
        }
        Some(message)
    }
}

impl Drop for Receiver {
    fn drop(&mut self) {
        self.close();
    }
}
