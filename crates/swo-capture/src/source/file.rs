//! A regular file, read in place with no thread and no timing.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;

use super::gap_list::{self, GapList, Position};
use super::recorder::Recorder;
use crate::error::Error;
use crate::hint::Remedy;
use crate::notice::Notice;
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
    gaps: Option<Box<GapList>>,
    position: Position,
    /// Its gap list shows that it is a link's recording, and so binary.
    pub(super) is_from_link: bool,
}

impl FileSource {
    pub(super) fn new(
        file: File,
        path: &Path,
        name: String,
        length: u64,
        options: &Options,
    ) -> Result<Self, Error> {
        let gaps = GapList::open(gap_list::gap_list_path(path)).map(Box::new);
        let first_gap = gaps.as_ref().and_then(|list| list.next.as_ref());
        let recorder = Recorder::create(options)?;
        Ok(Self {
            is_from_link: first_gap.is_some_and(|gap| gap.is_link),
            gaps,
            position: Position::default(),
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
        let room = self.pass_gaps(sink)?;
        match self.file.read(&mut self.buffer[..room]) {
            Ok(0) => {
                // A gap beyond the end shows that the recording has been cut since.
                self.give_up_on_list(sink);
                return Ok(false);
            }
            Ok(count) => {
                self.position.advance(&self.buffer[..count]);
                self.recorder.write(&self.buffer[..count])?;
                sink(Piece::Bytes(&self.buffer[..count]));
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::io(&self.name, error, FILE_REMEDY)),
        }
        Ok(true)
    }

    fn give_up_on_list(&mut self, sink: Sink<'_>) {
        if let Some(list) = self.gaps.take().filter(|list| list.next.is_some()) {
            sink(Piece::Notice(&Notice::StrayGapList { path: list.path }));
        }
    }

    /// Passes on the gaps that are listed for this place. Returns how far to read for the next.
    fn pass_gaps(&mut self, sink: Sink<'_>) -> Result<usize, Error> {
        while let Some(list) = &mut self.gaps
            && let Some(entry) = &list.next
        {
            if entry.offset > self.position.offset {
                return Ok((entry.offset - self.position.offset).min(CHUNK as u64) as usize);
            }
            if entry.offset < self.position.offset || entry.witnesses != self.position.witnesses() {
                self.give_up_on_list(sink);
                break;
            }
            self.recorder.gap(entry.gap, entry.is_link)?;
            sink(Piece::Gap(entry.gap));
            list.advance();
        }
        Ok(CHUNK)
    }
}
