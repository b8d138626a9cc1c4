//! The copy of a source's bytes that is kept in a file.

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{Path, PathBuf};
use std::time::Instant;

use bytes::Bytes;

use super::gap_list::{self, GapList, Position};
use super::outlet::{GRACE, Outlet};
use crate::error::Error;
use crate::files::{
    finish_succession, index_path, info_path, is_index, is_info, is_stream, open_as_only_writer,
    successors,
};
use crate::notice::Notice;
use crate::options::Options;
use crate::piece::Gap;

/// Writes a recording and its list of gaps. A [`Capture`](crate::Capture) has its own for
/// [`Options::record`].
pub struct Recorder {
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
            finish_succession(&path)
                .and_then(|()| open_as_only_writer(&path))
                .map(Destination::File)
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

    /// Begins a recording that is to [replace](Recorder::succeed) the one at `path`, under one of two
    /// other names, which `turn` chooses. That counts from 0 in each run. A FIFO or a device is written to directly.
    ///
    /// # Errors
    /// If `path` may not be replaced, or the new file cannot be made.
    pub fn successor(path: &Path, turn: usize, overwrite: bool) -> Result<Self, Error> {
        let failed = |cause| Error::Record { path: path.into(), cause };
        let mut options = Options { overwrite: true, ..Options::default() };
        options.record = Some(path.into());
        if !is_stream(path) {
            if !overwrite {
                refuse_to_replace(path)?;
            } else if path.is_dir() {
                return Err(failed(io::ErrorKind::IsADirectory.into()));
            }
            let is_busy = |it: io::Error| it.kind() == io::ErrorKind::ResourceBusy;
            if turn == 0 && path.exists() && open_as_only_writer(path).is_err_and(is_busy) {
                return Err(Error::RecordInUse(path.into()));
            }
            finish_succession(path).map_err(failed)?;
            options.record = successors(path).into_iter().cycle().nth(turn % 2);
        }
        let recorder = match Self::open(&options, false) {
            Err(Error::RecordInUse(_)) => return Err(Error::RecordInUse(path.into())),
            Err(Error::Record { cause, .. }) => return Err(failed(cause)),
            other => other?.ok_or_else(|| failed(io::ErrorKind::NotFound.into()))?,
        };
        Ok(Self { is_new: !is_stream(path), ..recorder })
    }

    /// Takes the name `path`, and with it its list of gaps and its description. Whenever the program is
    /// killed, that name stands for the old recording or for this one, whole.
    ///
    /// # Errors
    /// If a file cannot be renamed.
    pub fn succeed(&mut self, path: &Path) -> Result<(), Error> {
        let path = path.canonicalize().unwrap_or_else(|_| path.into());
        let mut rename = || {
            if gap_list::gap_list_path(&path).exists() {
                gap_list::create(&gap_list::gap_list_path(&self.path))?;
            }
            remove_if_there(&index_path(&path))?;
            fs::rename(&self.path, &path)?;
            (self.path, self.is_new) = (path.clone(), false);
            finish_succession(&path)
        };
        rename().map_err(|cause| Error::Record { path, cause })
    }

    /// The file that it writes.
    pub fn path(&self) -> &Path {
        &self.path
    }

    /// How many bytes it has been given.
    pub fn length(&self) -> u64 {
        self.position.offset
    }

    /// Removes a recording that was not there before, and that has replaced none.
    pub fn abandon(self) {
        if self.is_new {
            // A successor's own file goes last, or the others would count as left behind.
            for path in [gap_list::gap_list_path(&self.path), info_path(&self.path), self.path] {
                let _ = fs::remove_file(path);
            }
        }
    }

    fn failed(&self, cause: io::Error) -> Error {
        Error::Record { path: self.path.clone(), cause }
    }

    /// Removes the list and the description, and empties the file, which are those of an earlier run.
    fn begin(&self) -> Result<(), Error> {
        let Destination::File(file) = &self.destination else { return Ok(()) };
        for old in
            [gap_list::gap_list_path(&self.path), info_path(&self.path), index_path(&self.path)]
        {
            remove_if_there(&old).map_err(|cause| Error::Record { path: old, cause })?;
        }
        file.set_len(0).map_err(|cause| self.failed(cause))?;
        self.first_gap.map_or(Ok(()), |(gap, is_link)| self.list(gap, is_link))
    }

    /// Adds `bytes`.
    ///
    /// # Errors
    /// If they cannot be written.
    pub fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        if self.position.offset == 0 && !bytes.is_empty() {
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

    /// Notes that bytes are missing here.
    ///
    /// # Errors
    /// If the list of gaps cannot be written.
    pub fn gap(&mut self, gap: Gap) -> Result<(), Error> {
        self.list_gap(gap, true)
    }

    pub(super) fn list_gap(&mut self, gap: Gap, is_link: bool) -> Result<(), Error> {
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

fn remove_if_there(path: &Path) -> io::Result<()> {
    if path.exists() { fs::remove_file(path) } else { Ok(()) }
}

/// Refuses a file that exists, or something else in the place of the files that go with it.
fn refuse_to_replace(path: &Path) -> Result<(), Error> {
    let list = gap_list::gap_list_path(path);
    let info = info_path(path);
    let index = index_path(path);
    if path.exists() {
        Err(Error::RecordExists(path.into()))
    } else if list.exists() && !GapList::is_at(&list) {
        Err(Error::RecordExists(list))
    } else if info.exists() && !is_info(&info) {
        Err(Error::RecordExists(info))
    } else if index.exists() && !is_index(&index) {
        Err(Error::RecordExists(index))
    } else {
        Ok(())
    }
}
