//! The consumer's end of a live input: what the queue holds, and the timing around it.

use std::time::{Duration, Instant};

use bytes::Bytes;
use swo::framing::Framing;

use super::connection::Connector;
use super::lifetime::Lifetime;
use super::pump;
use super::queue::{Message, Receiver};
use super::timer::{Arrival, Due, SILENCE, Timer};
use crate::error::Error;
use crate::notice::Notice;
use crate::options::{Options, Stop};
use crate::piece::{Gap, Piece, Sink};

/// A run with a deadline hands out so little at a time that a slow output cannot hold it up.
const SLICE: usize = 2 << 10;
/// A pin that is switched on or reset can make a receiver see a few bytes.
const STRAY_BYTES: usize = 8;
/// A pump that is blocked on a pipe never ends, so it is not waited for long.
const PIPE_GRACE: Duration = Duration::from_millis(250);
/// A link's pump always ends, but first restores the target and serves its clients.
const LINK_GRACE: Duration = Duration::from_secs(5);

pub(crate) struct LiveSource {
    queue: Receiver,
    pub(super) is_link: bool,
    pub(super) framing: Option<Framing>,
    /// What to say after a silence.
    silence: Notice,
    received: usize,
    stop: Stop,
    streaming: bool,
    lifetime: Lifetime,
    /// How long a stopped pump gets to hand over its last bytes.
    grace: Duration,
    timer: Timer,
    /// What is left of the last message.
    rest: Bytes,
    /// The output must keep up, or lose what is still queued soon after the deadline.
    is_punctual: bool,
    has_ended: bool,
}

impl LiveSource {
    pub(super) fn start(connector: Connector, options: &Options) -> Result<Self, Error> {
        let is_link = connector.is_link;
        let advice = connector.advice.clone();
        let silence = Notice::Silence { waited: SILENCE, advice, hint: connector.hint };
        let (queue, framing) = pump::spawn(connector, options)?;
        let now = Instant::now();
        Ok(Self {
            queue,
            is_link,
            framing,
            silence,
            received: 0,
            stop: options.stop.clone(),
            streaming: options.streaming,
            lifetime: Lifetime::new(now, options.duration),
            grace: if is_link { LINK_GRACE } else { PIPE_GRACE },
            timer: Timer::new(now, is_link),
            rest: Bytes::new(),
            is_punctual: options.streaming && options.duration.is_some(),
            has_ended: false,
        })
    }

    pub(super) fn is_cut_short(&self) -> bool {
        self.lifetime.is_cut_short(Instant::now())
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.lifetime.elapsed(Instant::now())
    }

    /// Returns `false` at the end.
    pub(super) fn read(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        let more = self.pass_on_next(sink);
        self.has_ended = !matches!(more, Ok(true));
        more
    }

    fn pass_on_next(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        let before = Instant::now();
        if self.stop.requested() || self.lifetime.is_over(before) {
            self.lifetime.stop(before);
        }
        if self.is_punctual && self.lifetime.is_overdue(before) {
            return self.drop_backlog(sink);
        }
        let message = match std::mem::take(&mut self.rest) {
            rest if rest.is_empty() => self.queue.receive(self.timer.longest_wait(before)),
            rest => Some(Message::Bytes(rest)),
        };
        let now = Instant::now();
        let arrival = match message {
            Some(Message::Bytes(mut bytes)) => {
                if self.is_punctual {
                    self.rest = bytes.split_off(SLICE.min(bytes.len()));
                }
                self.received = self.received.saturating_add(bytes.len());
                sink(Piece::Bytes(&bytes));
                Arrival::Bytes
            }
            Some(Message::Gap(gap)) => {
                sink(Piece::Gap(gap));
                Arrival::News
            }
            Some(Message::Notice(notice)) => {
                sink(Piece::Notice(&notice));
                match notice {
                    Notice::Reconnecting { .. } => Arrival::LinkLost,
                    Notice::Reconnected { .. } => Arrival::LinkFound,
                    _ => Arrival::News,
                }
            }
            Some(Message::Age(age)) => {
                if self.streaming {
                    sink(Piece::Age(age));
                }
                Arrival::News
            }
            Some(Message::End(result)) => return result.map(|()| false),
            None if self.lifetime.is_past_grace(now, self.grace) => return Ok(false),
            None => Arrival::Nothing,
        };
        let due = self.timer.advance(now, arrival);
        self.send_due(due, sink);
        Ok(true)
    }

    /// Ends the run with one gap for the bytes that the consumer has not got to.
    fn drop_backlog(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        let mut dropped = self.rest.len() as u64;
        let ending = loop {
            match self.queue.receive(self.grace) {
                Some(Message::Bytes(bytes)) => dropped += bytes.len() as u64,
                Some(Message::Gap(Gap::Dropped(bytes))) => dropped += bytes,
                Some(Message::Gap(gap)) => sink(Piece::Gap(gap)),
                Some(Message::Notice(notice)) => sink(Piece::Notice(&notice)),
                Some(Message::Age(_)) => {}
                Some(Message::End(result)) => break result,
                None => break Ok(()),
            }
        };
        if dropped > 0 {
            sink(Piece::Gap(Gap::Dropped(dropped)));
        }
        ending.map(|()| false)
    }

    /// The set-up of a link that has worked is not to blame.
    fn explain_silence(&self) -> Notice {
        if self.received <= STRAY_BYTES {
            return self.silence.clone();
        }
        let advice = "the link has worked, so the target may just be idle, halted or asleep".into();
        Notice::Silence { waited: SILENCE, advice, hint: None }
    }

    fn send_due(&self, due: Due, sink: Sink<'_>) {
        if due.pause && self.streaming {
            sink(Piece::Pause);
        }
        if due.silence {
            sink(Piece::Notice(&self.explain_silence()));
        }
        if due.tick && self.streaming {
            sink(Piece::Tick);
        }
        if due.second && self.streaming {
            sink(Piece::Second);
        }
    }
}

/// A consumer that leaves early waits a moment for the pump, so that a probe is switched off.
impl Drop for LiveSource {
    fn drop(&mut self) {
        if self.is_link && !self.has_ended {
            self.queue.close();
            let mut rest = std::iter::from_fn(|| self.queue.receive(self.grace));
            rest.find(|message| matches!(message, Message::End(_)));
        }
    }
}
