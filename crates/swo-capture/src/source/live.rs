//! The consumer's end of a live input: what the queue holds, and the timing around it.

use std::time::{Duration, Instant};

use swo::framing::Framing;

use super::connection::Connector;
use super::lifetime::Lifetime;
use super::pump;
use super::queue::{Message, Receiver};
use super::timer::{Arrival, Due, SILENCE, Timer};
use crate::error::Error;
use crate::notice::Notice;
use crate::options::{Options, Stop};
use crate::piece::{Piece, Sink};

pub(crate) struct LiveSource {
    queue: Receiver,
    pub(super) is_link: bool,
    pub(super) framing: Option<Framing>,
    /// What to say after a silence.
    silence: Notice,
    stop: Stop,
    streaming: bool,
    lifetime: Lifetime,
    timer: Timer,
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
            stop: options.stop.clone(),
            streaming: options.streaming,
            lifetime: Lifetime::new(now, options.duration),
            timer: Timer::new(now, is_link),
        })
    }

    pub(super) fn elapsed(&self) -> Duration {
        self.lifetime.elapsed(Instant::now())
    }

    /// Returns `false` at the end.
    pub(super) fn read(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        let before = Instant::now();
        if self.stop.requested() || self.lifetime.is_over(before) {
            self.lifetime.stop(before);
        }
        let message = self.queue.receive(self.timer.longest_wait(before));
        let now = Instant::now();
        let arrival = match message {
            Some(Message::Bytes(bytes)) => {
                sink(Piece::Bytes(&bytes));
                Arrival::Bytes
            }
            Some(Message::Gap(gap)) => {
                sink(Piece::Gap(gap));
                Arrival::News
            }
            Some(Message::Notice(notice)) => {
                sink(Piece::Notice(&notice));
                Arrival::News
            }
            Some(Message::End(result)) => return result.map(|()| false),
            None if self.lifetime.is_past_grace(now) => return Ok(false),
            None => Arrival::Nothing,
        };
        let due = self.timer.advance(now, arrival);
        self.send_due(due, sink);
        Ok(true)
    }

    fn send_due(&self, due: Due, sink: Sink<'_>) {
        if due.pause && self.streaming {
            sink(Piece::Pause);
        }
        if due.silence {
            sink(Piece::Notice(&self.silence));
        }
        if due.tick && self.streaming {
            sink(Piece::Tick);
        }
        if due.second && self.streaming {
            sink(Piece::Second);
        }
    }
}
