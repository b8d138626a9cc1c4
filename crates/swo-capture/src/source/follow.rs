//! A file that another program is still writing.

use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use bytes::Bytes;
use same_file::Handle;

use super::{FILE_REMEDY, Origin, Reading, Source};
use crate::{Error, Gap};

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

pub(super) fn origin(path: PathBuf) -> Origin {
    let advice = format!("check that the debugger writes its trace to {}", path.display());
    Origin::new(false, advice, move || {
        let (path, buffer) = (path.clone(), vec![0; CHUNK]);
        Ok(Follow { path, file: None, position: 0, tail: Vec::new(), buffer })
    })
}

impl Follow {
    fn poll(&mut self) -> io::Result<Reading> {
        let Some(handle) = &mut self.file else {
            self.file = Some(Handle::from_path(&self.path)?);
            return self.poll();
        };
        let file = handle.as_file_mut();
        file.seek(SeekFrom::Start(self.position - self.tail.len() as u64))?;
        let count = file.read(&mut self.buffer)?;
        match self.buffer[..count].strip_prefix(&self.tail[..]) {
            Some([]) if Handle::from_path(&self.path)? == *handle => Ok(Reading::Nothing),
            Some([]) | None => {
                (self.file, self.tail) = (None, Vec::new());
                let had_bytes = std::mem::take(&mut self.position) > 0;
                Ok(if had_bytes { Reading::Gap(Gap::Restart) } else { Reading::Nothing })
            }
            Some(new) => {
                let bytes = Bytes::copy_from_slice(new);
                self.position += bytes.len() as u64;
                self.tail = self.buffer[count.saturating_sub(OVERLAP)..count].to_vec();
                Ok(Reading::Bytes(bytes))
            }
        }
    }
}

impl Source for Follow {
    fn read(&mut self) -> Result<Reading, Error> {
        match self.poll() {
            Err(error) if error.kind() != io::ErrorKind::NotFound => {
                Err(Error::source(self.path.display(), error, FILE_REMEDY))
            }
            Ok(Reading::Nothing) | Err(_) => {
                std::thread::sleep(POLL);
                Ok(Reading::Nothing)
            }
            Ok(reading) => Ok(reading),
        }
    }
}
