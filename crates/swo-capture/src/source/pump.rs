//! The reading thread. It passes bytes to the recording, the clients and the queue, reconnects, and
//! serves reads of the target's memory.

use std::thread;
use std::time::{Duration, Instant, SystemTime};

use swo::framing::Framing;

use super::connection::{Connection, Connector, Received};
use super::lifetime::Lifetime;
use super::queue::{self, Message, Receiver, Sender};
use super::recorder::Recorder;
use super::share::Share;
use crate::error::Error;
use crate::hint::Remedy;
use crate::memory::TargetMemory;
use crate::notice::Notice;
use crate::options::{Options, Stop};
use crate::piece::Gap;

/// Over three seconds of the fastest probes.
const LINK_QUEUE: usize = 20 << 20;
/// A pipe or file can simply wait.
const PIPE_QUEUE: usize = 1 << 20;
const RETRY: Duration = Duration::from_millis(100);
/// A link that sends nothing must last this long to count as being there. A tunnel accepts every
/// connection, and closes it at once if the server is dead.
const STEADY: Duration = Duration::from_millis(500);

struct Pump {
    connector: Connector,
    queue: Sender,
    recorder: Option<Recorder>,
    share: Option<Share>,
    memory: Option<TargetMemory>,
    reconnect: bool,
    stop: Stop,
    lifetime: Lifetime,
    /// Since when the link has been waited for, if the consumer has been told so.
    away_since: Option<Instant>,
    has_been_there: bool,
}

/// Connects and starts reading. Also returns the framing, if the connection states one.
pub(super) fn spawn(
    mut connector: Connector,
    options: &Options,
) -> Result<(Receiver, Option<Framing>), Error> {
    // A port or a recording that is taken is found before the target is touched.
    let share = options.share.as_deref().map(Share::listen).transpose()?;
    let recorder = Recorder::open(options, connector.is_link)?;
    let reconnect = options.reconnect && connector.is_link;
    let first = match (connector.connect)() {
        Err(error) if !(reconnect && may_pass(&error)) => {
            recorder.into_iter().for_each(Recorder::abandon);
            return Err(error);
        }
        first => first,
    };
    let framing = first.as_ref().ok().and_then(|connection| connection.framing());
    let roomy = connector.is_link || options.record.is_some();
    let capacity = if roomy { LINK_QUEUE } else { PIPE_QUEUE };
    let (queue, receiver) = queue::bounded(capacity, connector.is_link);
    let mut pump = Pump {
        connector,
        queue,
        recorder,
        share,
        memory: options.memory.clone(),
        reconnect,
        stop: options.stop.clone(),
        lifetime: Lifetime::new(Instant::now(), options.duration),
        away_since: None,
        has_been_there: false,
    };
    let run = move || {
        pump.with_share(|_| {});
        let result = pump.run(first);
        pump.finish(result);
    };
    let started = thread::Builder::new().name("swo-reader".into()).spawn(run);
    started.map_err(|error| {
        Error::io("on a new thread", error, Remedy::new("close other programs"))
    })?;
    Ok((receiver, framing))
}

/// Whether waiting could mend it. A refused setting or a full disk stays so.
fn may_pass(error: &Error) -> bool {
    matches!(error, Error::Io { .. })
}

impl Pump {
    fn stopping(&self) -> bool {
        self.lifetime.is_over(Instant::now()) || self.stop.requested() || self.queue.is_closed()
    }

    fn run(&mut self, mut attempt: Result<Box<dyn Connection>, Error>) -> Result<(), Error> {
        let mut has_read = false;
        loop {
            let mut got_bytes = false;
            let ending = match attempt {
                Ok(connection) => self.drain(connection, &mut got_bytes),
                Err(error) => Err(error),
            };
            if !self.reconnect || ending.as_ref().is_err_and(|error| !may_pass(error)) {
                return ending;
            }
            has_read |= got_bytes;
            if self.stopping() {
                return if has_read { Ok(()) } else { ending };
            }
            if got_bytes {
                self.pass_on(Received::Gap(Gap::Restart))?;
            }
            if self.away_since.is_none() {
                self.away_since = Some(Instant::now());
                let error = ending.as_ref().err();
                let cause = error.map(Error::to_string);
                let hint = error.and_then(Error::hint);
                let at = SystemTime::now();
                self.tell(Notice::Reconnecting { cause, hint, at });
            }
            thread::sleep(RETRY);
            attempt = (self.connector.connect)();
        }
    }

    fn finish(mut self, result: Result<(), Error>) {
        let recorded = self.recorder.take().map_or(Ok(None), Recorder::finish);
        self.with_share(|share| share.finish(result.is_ok()));
        let tell = |kept: Option<_>| kept.into_iter().for_each(|it| self.tell(it));
        let result = result.and(recorded.map(tell));
        self.queue.send(Message::End(result));
    }

    fn tell(&mut self, notice: Notice) {
        self.queue.send(Message::Notice(notice));
    }

    /// Does `work` if the source is shared, and passes the news on.
    fn with_share(&mut self, work: impl FnOnce(&Share)) {
        let Some(share) = &self.share else { return };
        work(share);
        share.take_notices().into_iter().for_each(|notice| self.tell(notice));
    }

    /// A recording that fails costs the consumer nothing of what has come.
    fn pass_on(&mut self, received: Received) -> Result<(), Error> {
        let (recorder, is_link) = (self.recorder.as_mut(), self.connector.is_link);
        let (recorded, message) = match received {
            Received::Bytes(bytes) => {
                let recorded = recorder.map(|recorder| recorder.write(&bytes));
                self.with_share(|share| share.send(&bytes));
                (recorded, Message::Bytes(bytes))
            }
            Received::Gap(gap) => {
                let recorded = recorder.map(|recorder| recorder.list_gap(gap, is_link));
                self.with_share(|share| share.gap(gap));
                (recorded, Message::Gap(gap))
            }
            Received::Notice(notice) => (None, Message::Notice(notice)),
            Received::Age(age) => (None, Message::Age(age)),
            Received::Nothing | Received::End => {
                self.with_share(|_| {});
                return Ok(());
            }
        };
        self.queue.send(message);
        recorded.unwrap_or(Ok(()))
    }

    /// The connection that was made at `connected` has proved to work.
    fn arrived(&mut self, connected: Instant) {
        let is_back = std::mem::replace(&mut self.has_been_there, true);
        if let Some(since) = self.away_since.take() {
            let after = connected.saturating_duration_since(since);
            let at = SystemTime::now() - connected.elapsed();
            self.tell(Notice::Reconnected { after, at, is_back });
        }
    }

    fn drain(
        &mut self,
        mut connection: Box<dyn Connection>,
        got_bytes: &mut bool,
    ) -> Result<(), Error> {
        let connected = Instant::now();
        while !self.stopping() {
            let received = connection.read()?;
            let has_bytes = received.has_bytes();
            *got_bytes |= has_bytes;
            if matches!(received, Received::End) {
                break;
            } else if has_bytes || connected.elapsed() >= STEADY {
                self.arrived(connected);
            }
            self.pass_on(received)?;
            // One at a time, just after the probe's buffer has been emptied.
            if let Some(memory) = &self.memory {
                memory.serve_one(|address, words| connection.read_memory(address, words));
            }
        }
        connection.close()?.into_iter().try_for_each(|received| self.pass_on(received))
    }
}
