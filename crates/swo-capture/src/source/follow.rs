//! A file that another program is still writing.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use same_file::Handle;

use super::connection::{Connection, Connector, Received};
use super::file::FILE_REMEDY;
use crate::error::Error;
use crate::piece::Gap;

const POLL: Duration = Duration::from_millis(10);
const CHUNK: usize = 64 << 10;
/// How many bytes are read twice, to notice a file that was cut back and has outgrown us again.
const OVERLAP: usize = 64;

struct Follow {
    path: PathBuf,
    file: Option<Handle>,
    position: u64,
    /// The last bytes before `position`.
    tail: Vec<u8>,
    buffer: Vec<u8>,
}

pub(super) fn connector(path: PathBuf) -> Connector {
    let advice = format!("check that the debugger writes its trace to {}", path.display());
    Connector::patient(advice, move || {
        let buffer = vec![0; CHUNK];
        Ok(Box::new(Follow {
            path: path.clone(),
            file: None,
            position: 0,
            tail: Vec::new(),
            buffer,
        }))
    })
}

impl Follow {
    fn poll(&mut self) -> io::Result<Received> {
        let Some(handle) = &mut self.file else {
            self.file = Some(Handle::from_path(&self.path)?);
            return self.poll();
        };
        let file = handle.as_file_mut();
        file.seek(SeekFrom::Start(self.position - self.tail.len() as u64))?;
        let count = file.read(&mut self.buffer)?;
        match self.buffer[..count].strip_prefix(&self.tail[..]) {
            Some([]) if Handle::from_path(&self.path)? == *handle => Ok(Received::Nothing),
            Some([]) | None => {
                let had_bytes = self.position > 0;
                self.file = None;
                self.position = 0;
                self.tail.clear();
                Ok(if had_bytes { Received::Gap(Gap::Restart) } else { Received::Nothing })
            }
            Some(new) => {
                let bytes = Bytes::copy_from_slice(new);
                self.position += bytes.len() as u64;
                self.tail = self.buffer[count.saturating_sub(OVERLAP)..count].to_vec();
                Ok(Received::Bytes(bytes))
            }
        }
    }
}

impl Connection for Follow {
    fn read(&mut self) -> Result<Received, Error> {
        match self.poll() {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::io(self.path.display(), error, FILE_REMEDY))
            }
            Ok(Received::Nothing) | Err(_) => {
                std::thread::sleep(POLL);
                Ok(Received::Nothing)
            }
            Ok(reading) => Ok(reading),
        }
    }
}
