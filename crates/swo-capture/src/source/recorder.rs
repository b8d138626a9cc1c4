//! The copy of a source's bytes that is kept in a file.

use std::fs::File;
use std::io::Write;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::options::Options;

/// Writes unbuffered, so that a killed program leaves every byte that it read.
pub(super) struct Recorder(Option<(PathBuf, File)>);

impl Recorder {
    /// Refuses early, before a source is opened or a target touched.
    pub(super) fn check(options: &Options) -> Result<(), Error> {
        match &options.record {
            Some(path) if !options.overwrite && path.exists() && !is_stream(path) => {
                Err(Error::RecordExists(path.clone()))
            }
            _ => Ok(()),
        }
    }

    pub(super) fn create(options: &Options) -> Result<Self, Error> {
        let Some(path) = options.record.clone() else { return Ok(Self(None)) };
        let file = match options.overwrite {
            _ if is_stream(&path) => File::options().append(true).open(&path),
            true => File::create(&path),
            false => File::create_new(&path),
        };
        match file {
            Ok(file) => Ok(Self(Some((path, file)))),
            Err(cause) => Err(Error::Record { path, cause }),
        }
    }

    pub(super) fn write(&mut self, bytes: &[u8]) -> Result<(), Error> {
        let Some((path, file)) = &mut self.0 else { return Ok(()) };
        file.write_all(bytes).map_err(|cause| Error::Record { path: path.clone(), cause })
    }
}

/// A device, a FIFO or a file that the shell has opened already. Writing to it replaces nothing.
fn is_stream(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    path.exists() && !path.is_file() && !path.is_dir()
        || names.iter().any(|name| path.starts_with(name))
}
