//! A regular file, read in place with no thread and no timing.

use std::fs::File;
use std::io::{self, Read};

use super::recorder::Recorder;
use crate::error::Error;
use crate::hint::Remedy;
use crate::options::{Options, Stop};
use crate::piece::{Piece, Sink};

pub(super) const FILE_REMEDY: Remedy = Remedy::new("check the path and its permissions");

const CHUNK: usize = 64 << 10;

pub(crate) struct FileSource {
    file: File,
    name: String,
    pub(super) length: u64,
    buffer: Vec<u8>,
    recorder: Recorder,
    stop: Stop,
}

impl FileSource {
    pub(super) fn new(
        file: File,
        name: String,
        length: u64,
        options: &Options,
    ) -> Result<Self, Error> {
        let recorder = Recorder::create(options)?;
        Ok(Self {
            file,
            name,
            length,
            buffer: vec![0; CHUNK],
            recorder,
            stop: options.stop.clone(),
        })
    }

    /// Returns `false` at the end.
    pub(super) fn read(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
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
            Err(error) => return Err(Error::io(&self.name, error, FILE_REMEDY)),
        }
        Ok(true)
    }
}
