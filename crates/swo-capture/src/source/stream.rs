//! Connections that are a plain `Read`.

use std::io::{self, ErrorKind, Read};
use std::time::Duration;

use super::connection::{Connection, Connector, Received};
use super::file::FILE_REMEDY;
use crate::error::Error;
use crate::hint::Remedy;

/// How long a read of a link waits, so that a stop is noticed.
pub(super) const READ_TIMEOUT: Duration = Duration::from_millis(50);
const CHUNK: usize = 16 << 10;

pub(super) struct Stream<R> {
    pub(super) reader: R,
    buffer: Vec<u8>,
    name: String,
    remedy: Remedy,
    /// The error with which the reader says that nothing has come yet.
    pub(super) idle: ErrorKind,
}

impl<R> Stream<R> {
    pub(super) fn new(reader: R, name: &str, remedy: Remedy) -> Self {
        let idle = ErrorKind::TimedOut;
        Self { reader, buffer: vec![0; CHUNK], name: name.into(), remedy, idle }
    }
}

impl<R: Read + Send> Connection for Stream<R> {
    fn read(&mut self) -> Result<Received, Error> {
        let harmless = [ErrorKind::Interrupted, ErrorKind::WouldBlock, self.idle];
        match self.reader.read(&mut self.buffer) {
            Ok(0) => Ok(Received::End),
            Ok(count) => Ok(Received::bytes(&self.buffer[..count])),
            Err(error) if harmless.contains(&error.kind()) => Ok(Received::Nothing),
            Err(error) => Err(Error::io(&self.name, error, self.remedy)),
        }
    }
}

type Reader = Box<dyn Read + Send>;
type Opener = Box<dyn FnOnce() -> io::Result<Reader> + Send>;

/// It is opened by the first read, on the reading thread: opening a FIFO waits for its writer.
struct Pipe {
    opener: Option<Opener>,
    reader: Reader,
}

impl Read for Pipe {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if let Some(open) = self.opener.take() {
            self.reader = open()?;
        }
        self.reader.read(buffer)
    }
}

pub(super) fn pipe(
    name: String,
    open: impl FnOnce() -> io::Result<Reader> + Send + 'static,
) -> Connector {
    let mut opener: Option<Opener> = Some(Box::new(open));
    Connector::patient(format!("check the program that writes to {name}"), move || {
        let pipe = Pipe { opener: opener.take(), reader: Box::new(io::empty()) };
        Ok(Box::new(Stream::new(pipe, &name, FILE_REMEDY)))
    })
}
