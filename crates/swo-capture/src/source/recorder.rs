//! The copy of a source's bytes that is kept in a file.

use std::fs::{self, File};
use std::io::Write;
use std::path::{Path, PathBuf};

use super::gap_list::{self, GapList, Position};
use crate::error::Error;
use crate::options::Options;
use crate::piece::Gap;

/// Writes unbuffered, so that a killed program leaves every byte that it read.
pub(super) struct Recorder(Option<Recording>);

struct Recording {
    path: PathBuf,
    file: File,
    position: Position,
    /// Where its gaps are listed, if it is a regular file.
    gap_list: Option<PathBuf>,
}

impl Recorder {
    /// Refuses early, before a source is opened or a target touched.
    pub(super) fn check(options: &Options) -> Result<(), Error> {
        let new_file =
            options.record.as_ref().filter(|path| !options.overwrite && !is_stream(path));
        let Some(path) = new_file else { return Ok(()) };
        let list = gap_list::gap_list_path(path);
        if path.exists() {
            Err(Error::RecordExists(path.clone()))
        } else if list.exists() && GapList::open(list.clone()).is_none() {
            Err(Error::RecordExists(list))
        } else {
            Ok(())
        }
    }

    pub(super) fn create(options: &Options) -> Result<Self, Error> {
        let Some(path) = options.record.clone() else { return Ok(Self(None)) };
        let file = match options.overwrite {
            _ if is_stream(&path) => File::options().append(true).open(&path),
            true => File::create(&path),
            false => File::create_new(&path),
        };
        let file = file.map_err(|cause| Error::Record { path: path.clone(), cause })?;
        let gap_list = (!is_stream(&path)).then(|| gap_list::gap_list_path(&path));
        // It would be that of an earlier recording.
        if let Some(list) = gap_list.as_ref().filter(|list| list.exists()) {
            fs::remove_file(list).map_err(|cause| Error::Record { path: list.clone(), cause })?;
        }
        Ok(Self(Some(Recording { path, file, position: Position::default(), gap_list })))
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let Some(Recording { path, file, position, .. }) = &mut self.0 else { return Ok(()) };
        position.advance(bytes);
        file.write_all(bytes).map_err(|cause| Error::Record { path: path.clone(), cause })
    }

    pub(super) fn gap(&mut self, gap: Gap, is_link: bool) -> Result<(), Error> {
        let Some(Recording { position, gap_list: Some(list), .. }) = &self.0 else { return Ok(()) };
        let written = gap_list::append(list, position, gap, is_link);
        written.map_err(|cause| Error::Record { path: list.clone(), cause })
    }
}

/// A device, a FIFO or a file that the shell has opened already. Writing to it replaces nothing.
fn is_stream(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    path.exists() && !path.is_file() && !path.is_dir()
        || names.iter().any(|name| path.starts_with(name))
}
