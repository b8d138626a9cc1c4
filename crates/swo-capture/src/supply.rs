//! The consumer's side of a source: a regular file read in place, or a queue with its timing.

use std::fs::File;
use std::io::{self, Read};
use std::time::{Duration, Instant};

use swo::framing::Framing;

use crate::piece::Sink;
use crate::queue::{Message, Receiver};
use crate::reader::{self, Recorder};
use crate::source::{self, FILE_REMEDY, Opened, Origin};
use crate::{Error, Input, Options, Piece, Stop};

const FILE_CHUNK: usize = 64 << 10;
const TICK: Duration = Duration::from_millis(40);
const PAUSE: Duration = Duration::from_millis(80);
const SILENCE: Duration = Duration::from_secs(2);
/// How long a stopped reader gets to hand over its last bytes. One blocked on a pipe never does.
const STOP_GRACE: Duration = Duration::from_millis(250);

pub(crate) enum Supply {
    File(Regular),
    Live(Live),
}

pub(crate) struct Regular {
    file: File,
    name: String,
    length: u64,
    buffer: Vec<u8>,
    recorder: Recorder,
    stop: Stop,
}

pub(crate) struct Live {
    queue: Receiver,
    is_link: bool,
    framing: Option<Framing>,
    /// What to say after a silence; `None` once said, or once a pipe has shown that it works.
    advice: Option<String>,
    stop: Stop,
    streaming: bool,
    opened: Instant,
    deadline: Option<Instant>,
    stopped: Option<Instant>,
    last_byte: Instant,
    /// `None` from a pause to the next byte.
    next_tick: Option<Instant>,
}

impl Supply {
    pub(crate) fn open(input: Input, options: &Options) -> Result<Self, Error> {
        Recorder::check(options)?;
        match source::open(input, options)? {
            Opened::Regular { file, name, length } => Ok(Self::File(Regular {
                file,
                name,
                length,
                buffer: vec![0; FILE_CHUNK],
                recorder: Recorder::create(options)?,
                stop: options.stop.clone(),
            })),
            Opened::Live(origin) => Self::live(origin, options),
        }
    }

    pub(crate) fn live(origin: Origin, options: &Options) -> Result<Self, Error> {
        let (is_link, advice) = (origin.is_link, origin.advice.clone());
        let (queue, framing) = reader::spawn(origin, options)?;
        let now = Instant::now();
        Ok(Self::Live(Live {
            queue,
            is_link,
            framing,
            advice: Some(advice),
            stop: options.stop.clone(),
            streaming: options.streaming,
            opened: now,
            deadline: options.duration.and_then(|duration| now.checked_add(duration)),
            stopped: None,
            last_byte: now,
            next_tick: None,
        }))
    }

    pub(crate) fn is_link(&self) -> bool {
        matches!(self, Self::Live(live) if live.is_link)
    }

    pub(crate) fn framing(&self) -> Option<Framing> {
        if let Self::Live(live) = self { live.framing } else { None }
    }

    pub(crate) fn length(&self) -> Option<u64> {
        if let Self::File(regular) = self { Some(regular.length) } else { None }
    }

    pub(crate) fn elapsed(&self) -> Option<Duration> {
        let Self::Live(live) = self else { return None };
        live.is_link.then(|| live.stopped.unwrap_or_else(Instant::now) - live.opened)
    }

    /// Returns `false` at the end.
    pub(crate) fn step(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        match self {
            Self::File(regular) => regular.step(sink),
            Self::Live(live) => live.step(sink),
        }
    }
}

impl Regular {
    fn step(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        if self.stop.requested() {
            return Err(Error::Interrupted(self.name.clone()));
        }
        match self.file.read(&mut self.buffer) {
            Ok(0) => return Ok(false),
            Ok(count) => {
                self.recorder.write(&self.buffer[..count])?;
                sink(Piece::Bytes(&self.buffer[..count]));
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::source(&self.name, error, FILE_REMEDY)),
        }
        Ok(true)
    }
}

impl Live {
    fn step(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        let now = Instant::now();
        if self.stop.requested() || self.deadline.is_some_and(|deadline| now >= deadline) {
            self.stopped.get_or_insert(now);
        }
        let wake = self.next_tick.map_or(now + TICK, |tick| tick.min(self.last_byte + PAUSE));
        let message = self.queue.receive(wake.saturating_duration_since(now));
        let now = Instant::now();
        match message {
            Some(Message::Bytes(bytes)) => {
                self.last_byte = now;
                self.next_tick.get_or_insert(now + TICK);
                self.advice.take_if(|_| !self.is_link);
                sink(Piece::Bytes(&bytes));
            }
            Some(Message::Gap(gap)) => sink(Piece::Gap(gap)),
            Some(Message::Note(note)) => sink(Piece::Note(&note)),
            Some(Message::End(result)) => return result.map(|()| false),
            None if self.stopped.is_some_and(|at| now >= at + STOP_GRACE) => return Ok(false),
            None => self.notice_silence(now, sink),
        }
        if self.next_tick.is_some_and(|tick| now >= tick) {
            self.next_tick = Some(now + TICK);
            if self.streaming {
                sink(Piece::Tick);
            }
        }
        Ok(true)
    }

    fn notice_silence(&mut self, now: Instant, sink: Sink<'_>) {
        let quiet = now - self.last_byte;
        if quiet >= PAUSE && self.next_tick.take().is_some() && self.streaming {
            sink(Piece::Pause);
        }
        if let Some(advice) = self.advice.take_if(|_| quiet >= SILENCE) {
            sink(Piece::Note(&format!("no data for 2 s; {advice}")));
        }
    }
}
