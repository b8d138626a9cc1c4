//! The bounded queue between the pump and the consumer.

use std::collections::VecDeque;
use std::sync::{Arc, Condvar, Mutex, MutexGuard, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;

use crate::error::Error;
use crate::notice::Notice;
use crate::piece::{Age, Gap};

/// Bytes a second: more than the fastest probes deliver. A link that is faster is a server that
/// replays a file, and it loses nothing by being held back to this pace.
const FASTEST_LIVE: f64 = 8e6;
/// Even such a link waits no longer for a consumer that takes nothing.
const LONGEST_WAIT: Duration = Duration::from_secs(1);
/// What a message costs beside its bytes, so that tiny chunks are bounded too.
pub(super) const OVERHEAD: usize = 96;

const NOTICE_ROOM: usize = 1 << 20;

pub(super) enum Message {
    Bytes(Bytes),
    Gap(Gap),
    Notice(Notice),
    Age(Age),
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
    is_sender_waiting: bool,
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
    /// `None` for a source that can wait for ever.
    pace: Option<Pace>,
    /// A link that has dropped bytes goes on until the queue is half empty, to make few gaps.
    is_dropping: bool,
}

/// How far a link is ahead of any live source, since the queue was last empty.
struct Pace {
    /// When a live source would have sent as much, at the earliest.
    due: Instant,
}

impl Pace {
    /// Counts `bytes`, and returns until when they may wait.
    fn add(&mut self, bytes: usize, now: Instant, is_queue_empty: bool) -> Instant {
        if is_queue_empty {
            self.due = now;
        }
        self.due += Duration::from_secs_f64(bytes as f64 / FASTEST_LIVE);
        self.due.min(now + LONGEST_WAIT)
    }
}

pub(super) struct Receiver(Arc<Shared>);

pub(super) fn bounded(capacity: usize, is_link: bool) -> (Sender, Receiver) {
    let shared = Arc::<Shared>::default();
    let pace = is_link.then(|| Pace { due: Instant::now() });
    (Sender { shared: shared.clone(), capacity, pace, is_dropping: false }, Receiver(shared))
}

impl Sender {
    pub(super) fn is_closed(&self) -> bool {
        self.shared.lock().closed
    }

    /// A pipe waits for room. What a live link sends without room becomes a gap at the queue's end.
    pub(super) fn send(&mut self, mut message: Message) {
        let mut state = self.shared.lock();
        let bytes = message.cost() - OVERHEAD;
        let is_empty = state.messages.is_empty();
        let deadline = self.pace.as_mut().map(|pace| pace.add(bytes, Instant::now(), is_empty));
        self.is_dropping &= state.cost > self.capacity / 2;
        // A notice or a gap says more than that bytes are missing, so those have room of their own.
        let room = match message {
            Message::End(_) => usize::MAX,
            Message::Notice(_) | Message::Gap(_) => self.capacity + NOTICE_ROOM,
            _ if self.is_dropping => 0,
            _ => self.capacity,
        };
        while state.cost >= room && !state.closed {
            let left = deadline.map(|it| it.saturating_duration_since(Instant::now()));
            if self.is_dropping || left == Some(Duration::ZERO) {
                self.is_dropping = true;
                if let Some(Message::Gap(Gap::Dropped(total))) = state.messages.back_mut() {
                    *total += bytes as u64;
                    return;
                }
                message = Message::Gap(Gap::Dropped(bytes as u64));
                break;
            }
            state.is_sender_waiting = true;
            state = self.shared.wait(state, left.unwrap_or(LONGEST_WAIT));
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
        if std::mem::take(&mut state.is_sender_waiting) {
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_link_that_outruns_every_probe_may_wait() {
        let start = Instant::now();
        let at = |millis| start + Duration::from_millis(millis);
        let mut live = Pace { due: start };
        assert!((1..5000).all(|millis| live.add(6000, at(millis), false) < at(millis)));

        let mut replay = Pace { due: start };
        assert_eq!(replay.add(4_000_000, at(60_000), true), at(60_500));
        assert_eq!(replay.add(40_000_000, at(60_010), false), at(61_010));
    }

    #[test]
    fn what_finds_no_room_is_one_counted_gap() {
        let (mut sender, receiver) = bounded(10 * (OVERHEAD + 4), true);
        let mut send = |count| (0..count).for_each(|_| sender.send(Message::Bytes("four".into())));
        let next = || match receiver.receive(Duration::ZERO)? {
            Message::Gap(Gap::Dropped(bytes)) => Some(bytes),
            _ => Some(0),
        };
        send(13);
        (0..2).for_each(|_| assert_eq!(next(), Some(0)));
        send(2);
        (0..6).for_each(|_| assert_eq!(next(), Some(0)));
        send(1);
        assert_eq!(Vec::from_iter(std::iter::from_fn(next)), [0, 0, 20, 0]);
    }

    #[test]
    fn a_change_of_the_clock_is_not_dropped() {
        let (mut sender, receiver) = bounded(OVERHEAD, true);
        let change = Gap::ClockChanged { old: 72, new: 16 };
        (0..2).for_each(|_| sender.send(Message::Bytes("four".into())));
        sender.send(Message::Gap(change));
        let messages = std::iter::from_fn(|| receiver.receive(Duration::ZERO));
        let gaps =
            messages.filter_map(|it| if let Message::Gap(gap) = it { Some(gap) } else { None });
        assert_eq!(Vec::from_iter(gaps), [Gap::Dropped(4), change]);
    }
}
