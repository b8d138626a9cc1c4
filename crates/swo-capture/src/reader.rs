//! The thread that does nothing but read, and the recording that it writes first.

use std::fs::File;
use std::io::Write;
use std::path::PathBuf;
use std::thread;
use std::time::{Duration, Instant};

use swo::framing::Framing;

use crate::queue::{self, Message, Receiver, Sender};
use crate::source::{Origin, Reading, Source};
use crate::{Error, Gap, Options, Stop};

/// Over three seconds of the fastest probes.
const LINK_QUEUE: usize = 20 << 20;
/// A pipe or file can simply wait.
const PIPE_QUEUE: usize = 1 << 20;
const RETRY: Duration = Duration::from_millis(100);

/// Writes unbuffered, so that a killed program leaves every byte that it read.
pub(crate) struct Recorder(Option<(PathBuf, File)>);

impl Recorder {
    /// Refuses early, before a source is opened or a target touched.
    pub(crate) fn check(options: &Options) -> Result<(), Error> {
        match &options.record {
            Some(path) if !options.overwrite && path.exists() => {
                Err(Error::RecordExists(path.clone()))
            }
            _ => Ok(()),
        }
    }

    pub(crate) fn create(options: &Options) -> Result<Self, Error> {
        let Some(path) = options.record.clone() else { return Ok(Self(None)) };
        match if options.overwrite { File::create(&path) } else { File::create_new(&path) } {
            Ok(file) => Ok(Self(Some((path, file)))),
            Err(cause) => Err(Error::Record { path, cause }),
        }
    }

    pub(crate) fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let Some((path, file)) = &mut self.0 else { return Ok(()) };
        file.write_all(bytes).map_err(|cause| Error::Record { path: path.clone(), cause })
    }
}

struct Reader {
    origin: Origin,
    queue: Sender,
    recorder: Recorder,
    reconnect: bool,
    stop: Stop,
    deadline: Option<Instant>,
}

/// Opens the source and starts reading it. Also returns the framing, if the source states one.
pub(crate) fn spawn(
    mut origin: Origin,
    options: &Options,
) -> Result<(Receiver, Option<Framing>), Error> {
    let reconnect = options.reconnect && origin.is_link;
    let first = match (origin.open)() {
        Err(error) if !(reconnect && may_pass(&error)) => return Err(error),
        first => first,
    };
    let framing = first.as_ref().ok().and_then(|source| source.framing());
    let roomy = origin.is_link || options.record.is_some();
    let (queue, receiver) =
        queue::bounded(if roomy { LINK_QUEUE } else { PIPE_QUEUE }, origin.is_link);
    let mut reader = Reader {
        origin,
        queue,
        recorder: Recorder::create(options)?,
        reconnect,
        stop: options.stop.clone(),
        deadline: options.duration.and_then(|duration| Instant::now().checked_add(duration)),
    };
    let run = move || {
        let result = reader.run(first);
        reader.queue.send(Message::End(result));
    };
    let started = thread::Builder::new().name("swo-reader".into()).spawn(run);
    started.map_err(|error| Error::source("on a new thread", error, "close other programs"))?;
    Ok((receiver, framing))
}

/// Whether waiting could mend it. A refused setting or a full disk stays so.
fn may_pass(error: &Error) -> bool {
    matches!(error, Error::Source { .. })
}

impl Reader {
    fn stopping(&self) -> bool {
        let late = self.deadline.is_some_and(|deadline| Instant::now() >= deadline);
        late || self.stop.requested() || self.queue.is_closed()
    }

    fn run(&mut self, mut opened: Result<Box<dyn Source>, Error>) -> Result<(), Error> {
        let (mut has_read, mut has_told) = (false, false);
        loop {
            let mut got_bytes = false;
            let ending = opened.and_then(|source| self.drain(source, &mut got_bytes));
            if !self.reconnect || ending.as_ref().is_err_and(|error| !may_pass(error)) {
                return ending;
            }
            has_read |= got_bytes;
            if self.stopping() {
                return if has_read { Ok(()) } else { ending };
            }
            if got_bytes {
                self.queue.send(Message::Gap(Gap::Restart));
            }
            if got_bytes || !has_told {
                let cause = ending.map_or_else(|e| e.to_string(), |()| "the source closed".into());
                self.queue.send(Message::Note(format!("waiting to reconnect: {cause}")));
                has_told = true;
            }
            thread::sleep(RETRY);
            opened = (self.origin.open)();
        }
    }

    fn drain(&mut self, mut source: Box<dyn Source>, got_bytes: &mut bool) -> Result<(), Error> {
        while !self.stopping() {
            match source.read()? {
                Reading::Bytes(bytes) => {
                    *got_bytes = true;
                    self.recorder.write(&bytes)?;
                    self.queue.send(Message::Bytes(bytes));
                }
                Reading::Gap(gap) => self.queue.send(Message::Gap(gap)),
                Reading::Nothing => {}
                Reading::End => break,
            }
        }
        Ok(())
    }
}
