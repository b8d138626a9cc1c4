//! The copy of a source's bytes that is kept in a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use bytes::Bytes;

use super::gap_list::{self, GapList, Position};
use super::outlet::{GRACE, Outlet};
use crate::error::Error;
use crate::files::{info_path, is_info, is_stream, open_as_only_writer};
use crate::notice::Notice;
use crate::options::Options;
use crate::piece::Gap;

pub(super) struct Recorder {
    path: PathBuf,
    destination: Destination,
    position: Position,
    /// A gap before the first byte, and whether it is a link's. It is listed once that byte comes.
    first_gap: Option<(Gap, bool)>,
    is_new: bool,
}

enum Destination {
    /// A regular file. It is written unbuffered, so that a killed program leaves every byte.
    File(File),
    /// A FIFO or a device, for a source that can wait for it.
    Stream(File),
    /// The same, for a link.
    Outlet(Outlet),
}

impl Recorder {
    /// Claims the file, if there is one to record to. What it holds stays until a byte has come.
    pub(super) fn open(options: &Options, is_link: bool) -> Result<Option<Self>, Error> {
        let Some(path) = options.record.clone() else { return Ok(None) };
        let is_new = !path.exists();
        let opened = if is_stream(&path) {
            File::options().append(true).open(&path).and_then(|file| match is_link {
                true => Outlet::start(file).map(Destination::Outlet),
                false => Ok(Destination::Stream(file)),
            })
        } else {
            if !options.overwrite {
                refuse_to_replace(&path)?;
            }
            open_as_only_writer(&path).map(Destination::File)
        };
        match opened {
            Ok(destination) => {
                let position = Position::default();
                Ok(Some(Self { path, destination, position, first_gap: None, is_new }))
            }
            Err(cause) if cause.kind() == io::ErrorKind::ResourceBusy => {
                Err(Error::RecordInUse(path))
            }
            Err(cause) => Err(Error::Record { path, cause }),
        }
    }

    /// Leaves no empty file behind, as the source could not be opened.
    pub(super) fn abandon(self) {
        if self.is_new {
            let _ = fs::remove_file(&self.path);
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::Record { path: self.path.clone(), cause }
    }

    /// Removes the list and the description, and empties the file, which are those of an earlier run.
    fn begin(&self) -> Result<(), Error> {
        let Destination::File(file) = &self.destination else { return Ok(()) };
        for old in [gap_list::gap_list_path(&self.path), info_path(&self.path)] {
            if old.exists() {
                fs::remove_file(&old).map_err(|cause| Error::Record { path: old, cause })?;
            }
        }
        file.set_len(0).map_err(|cause| self.failed(cause))?;
        self.first_gap.map_or(Ok(()), |(gap, is_link)| self.list(gap, is_link))
    }

    /// `bytes` must not be empty.
    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.position.offset == 0 {
            self.begin()?;
        }
        self.position.advance(bytes);
        let written = match &mut self.destination {
            Destination::File(file) | Destination::Stream(file) => file.write_all(bytes),
            Destination::Outlet(outlet) => {
                outlet.send(Bytes::copy_from_slice(bytes)).map_err(io::Error::other)
            }
        };
        written.map_err(|cause| self.failed(cause))
    }

    pub(super) fn gap(&mut self, gap: Gap, is_link: bool) -> Result<(), Error> {
        if self.position.offset > 0 {
            return self.list(gap, is_link);
        }
        self.first_gap = Some((gap, is_link));
        Ok(())
    }

    fn list(&self, gap: Gap, is_link: bool) -> Result<(), Error> {
        let Destination::File(_) = self.destination else { return Ok(()) };
        let list = gap_list::gap_list_path(&self.path);
        let written = gap_list::append(&list, &self.position, gap, is_link);
        written.map_err(|cause| Error::Record { path: list, cause })
    }

    /// Ends the recording. There is a notice if the file still holds an earlier run.
    pub(super) fn finish(mut self) -> Result<Option<Notice>, Error> {
        let is_old = match &mut self.destination {
            Destination::File(file) => {
                self.position.offset == 0 && file.metadata().is_ok_and(|it| it.len() > 0)
            }
            Destination::Stream(_) => false,
            Destination::Outlet(outlet) => {
                let flushed = outlet.flush(Instant::now() + GRACE);
                return flushed
                    .map(|()| None)
                    .map_err(|cause| self.failed(io::Error::other(cause)));
            }
        };
        Ok(is_old.then_some(Notice::RecordingKept { path: self.path }))
    }
}

/// Refuses a file that exists, or something else in the place of its list of gaps or its description.
fn refuse_to_replace(path: &Path) -> Result<(), Error> {
    let list = gap_list::gap_list_path(path);
    let info = info_path(path);
    if path.exists() {
        Err(Error::RecordExists(path.into()))
    } else if list.exists() && !GapList::is_at(&list) {
        Err(Error::RecordExists(list))
    } else if info.exists() && !is_info(&info) {
        Err(Error::RecordExists(info))
    } else {
        Ok(())
    }
}
