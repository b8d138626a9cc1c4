//! The newest bytes of a stream, kept until it is known which of them matter.

use std::collections::VecDeque;
use std::io::{self, Read, Seek, Write};
use std::path::{Path, PathBuf};

use swo_capture::Gap;
use tempfile::SpooledTempFile;

use super::tap::Kept;
use crate::job::info::Origin;

/// A longer segment goes to a file that has no name.
const IN_MEMORY: usize = 4 << 20;
const CHUNK: u64 = 64 << 10;

/// What has come since one origin.
pub(super) struct Segment {
    pub(super) origin: Origin,
    pub(super) length: u64,
    file: SpooledTempFile,
    /// Each with the number of bytes before it.
    pub(super) gaps: VecDeque<(u64, Gap)>,
}

/// Two segments. The older one is as long as is wanted, so together they are never shorter.
pub(super) struct Spool {
    folder: PathBuf,
    older: Option<Segment>,
    pub(super) newer: Segment,
}

impl Segment {
    fn new(origin: Origin, folder: &Path) -> Self {
        Self {
            origin,
            length: 0,
            file: SpooledTempFile::new_in(IN_MEMORY, folder),
            gaps: VecDeque::new(),
        }
    }
}

impl Spool {
    pub(super) fn new(origin: Origin, folder: PathBuf) -> Self {
        Self { older: None, newer: Segment::new(origin, &folder), folder }
    }

    pub(super) fn push(&mut self, piece: &Kept) -> io::Result<()> {
        match piece {
            Kept::Bytes(bytes) => self.newer.file.write_all(bytes)?,
            Kept::Gap(gap) => self.newer.gaps.push_back((self.newer.length, *gap)),
            Kept::Timing(_) => {}
        }
        self.newer.length += piece.len();
        Ok(())
    }

    /// Drops the older segment, and begins one at `origin`.
    pub(super) fn turn(&mut self, origin: Origin) {
        let mut next = Segment::new(origin, &self.folder);
        // Fresh memory costs more than the bytes that are copied into it.
        if let Some(Segment { mut file, .. }) = self.older.take()
            && !file.is_rolled()
            && file.rewind().is_ok()
        {
            next.file = file;
        }
        self.older = Some(std::mem::replace(&mut self.newer, next));
    }

    /// Where it begins, and all that it holds.
    pub(super) fn replay(self) -> io::Result<(Origin, Replay)> {
        let origin = self.older.as_ref().unwrap_or(&self.newer).origin.clone();
        let mut segments: VecDeque<_> = self.older.into_iter().chain([self.newer]).collect();
        segments.iter_mut().try_for_each(|segment| segment.file.rewind())?;
        Ok((origin, Replay { segments, position: 0 }))
    }
}

#[derive(Default)]
pub(super) struct Replay {
    segments: VecDeque<Segment>,
    position: u64,
}

impl Replay {
    pub(super) fn next(&mut self) -> io::Result<Option<Kept>> {
        while let Some(segment) = self.segments.front_mut() {
            let end = segment.gaps.front().map_or(segment.length, |&(offset, _)| offset);
            if self.position < end {
                let mut bytes = vec![0; CHUNK.min(end - self.position) as usize];
                segment.file.read_exact(&mut bytes)?;
                self.position += bytes.len() as u64;
                return Ok(Some(Kept::Bytes(bytes.into())));
            } else if let Some((_, gap)) = segment.gaps.pop_front() {
                return Ok(Some(Kept::Gap(gap)));
            }
            self.segments.pop_front();
            self.position = 0;
        }
        Ok(None)
    }
}
