//! A regular file, read in place with no thread and no timing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use super::gap_list::{GapList, Listed, Position};
use super::recorder::Recorder;
use crate::error::Error;
use crate::hint::Remedy;
use crate::options::{Options, Stop};
use crate::piece::{Piece, Sink};

pub(super) const FILE_REMEDY: Remedy = Remedy::new("check the path and its permissions");

const CHUNK: usize = 64 << 10;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct FilePlace {
    pub(crate) position: Position,
    /// A checksum of the gaps before it.
    gaps: u64,
}

pub(crate) struct FileSource {
    file: File,
    path: PathBuf,
    /// How far to read, if the file is still being written.
    written: Option<u64>,
    name: String,
    pub(super) length: u64,
    buffer: Vec<u8>,
    recorder: Option<Recorder>,
    /// Why the recording has stopped. The file is still read to its end.
    recorded: Result<(), Error>,
    stop: Stop,
    gaps: GapList,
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
        let gaps = GapList::of(path);
        Ok(Self {
            is_from_link: gaps.is_from_link(),
            gaps,
            position: Position::default(),
            file,
            path: path.into(),
            written: None,
            name,
            length,
            buffer: vec![0; CHUNK],
            recorder: Recorder::open(options, false)?,
            recorded: Ok(()),
            stop: options.stop.clone(),
        })
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.recorder.is_none().then_some(&self.path)
    }

    pub(crate) fn has_more(&mut self) -> bool {
        let length = self.file.metadata().map_or(0, |metadata| metadata.len());
        self.written = Some(length);
        // A gap is listed before the bytes after it are written, so the list is read second.
        self.gaps.look_for_more();
        length > self.position.offset
    }

    pub(crate) fn place(&self) -> Option<FilePlace> {
        Some(FilePlace { position: self.position.clone(), gaps: self.gaps.checksum()? })
    }

    /// Returns how many bytes it has skipped, if it could.
    pub(crate) fn seek(&mut self, place: &FilePlace) -> Option<u64> {
        let skipped = place.position.offset.checked_sub(self.position.offset)?;
        let mut gaps = GapList::of(&self.path);
        gaps.skip_to(place.position.offset);
        let tail = &place.position.tail;
        let mut found = vec![0; tail.len()];
        let mut file = File::open(&self.path).ok()?;
        file.seek(SeekFrom::Start(place.position.offset.checked_sub(tail.len() as u64)?)).ok()?;
        file.read_exact(&mut found).ok()?;
        if found != *tail || gaps.checksum() != Some(place.gaps) {
            return None;
        }
        self.file.seek(SeekFrom::Current(skipped.try_into().ok()?)).ok()?;
        (self.gaps, self.position) = (gaps, place.position.clone());
        Some(skipped)
    }

    /// Returns `false` at the end.
    pub(super) fn read(&mut self, sink: Sink<'_>) -> Result<bool, Error> {
        if self.stop.requested() {
            return Err(Error::Interrupted(self.name.clone()));
        }
        let unread = self.written.map_or(u64::MAX, |it| it.saturating_sub(self.position.offset));
        let room = self.pass_gaps(sink).min(unread) as usize;
        match self.file.read(&mut self.buffer[..room]) {
            Ok(0) => return self.finish(sink).map(|()| false),
            Ok(count) => {
                let bytes = &self.buffer[..count];
                self.position.advance(bytes);
                sink(Piece::Bytes(bytes));
                let written = self.recorder.as_mut().map(|recorder| recorder.write(bytes));
                self.note_recording(written);
            }
            Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
            Err(error) => return Err(Error::io(&self.name, error, FILE_REMEDY)),
        }
        Ok(true)
    }

    fn note_recording(&mut self, written: Option<Result<(), Error>>) {
        if let Some(Err(error)) = written {
            (self.recorder, self.recorded) = (None, Err(error));
        }
    }

    fn finish(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        let kept = self.recorder.take().map_or(Ok(None), Recorder::finish)?;
        self.gaps.at_end().iter().chain(&kept).for_each(|notice| sink(Piece::Notice(notice)));
        std::mem::replace(&mut self.recorded, Ok(()))
    }

    /// Passes on the gaps that are listed for this place. Returns how far to read for the next.
    fn pass_gaps(&mut self, sink: Sink<'_>) -> u64 {
        loop {
            match self.gaps.at(&self.position) {
                Listed::Nothing(room) => return room.min(CHUNK as u64),
                Listed::Misfit(notice) => sink(Piece::Notice(&notice)),
                Listed::Gap(gap, is_link) => {
                    sink(Piece::Gap(gap));
                    let written = self.recorder.as_mut().map(|it| it.list_gap(gap, is_link));
                    self.note_recording(written);
                }
            }
        }
    }
}
