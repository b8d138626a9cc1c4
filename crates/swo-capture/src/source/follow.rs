//! A file that another program is still writing.

use std::fs::File;
use std::io::{self, Read, Seek, SeekFrom};
use std::path::PathBuf;
use std::time::Duration;

use same_file::Handle;

use super::connection::{Connection, Connector, Received};
use super::file::FILE_REMEDY;
use super::gap_list::{GapList, Listed, Position};
use super::stream::Stream;
use crate::error::Error;
use crate::piece::{Age, Gap};

const POLL: Duration = Duration::from_millis(10);
const CHUNK: usize = 64 << 10;
/// How many bytes are read twice, to notice a file that was cut back and has outgrown us again.
const OVERLAP: usize = 64;

struct Follow {
    path: PathBuf,
    file: Option<(Handle, GapList)>,
    position: Position,
    /// The last bytes before `position`.
    tail: Vec<u8>,
    buffer: Vec<u8>,
    /// The bytes before this offset were there at the start.
    old_length: u64,
    age: Age,
}

pub(super) fn connector(path: PathBuf) -> Connector {
    let advice = format!("check that the debugger writes its trace to {}", path.display());
    Connector::patient(advice, move || {
        if path.exists() && !path.is_file() {
            return Ok(Box::new(Fifo { path: path.clone(), writer: None, has_read: false }));
        }
        Ok(Box::new(Follow {
            path: path.clone(),
            file: None,
            position: Position::default(),
            tail: Vec::new(),
            buffer: vec![0; CHUNK],
            old_length: path.metadata().map_or(0, |metadata| metadata.len()),
            age: Age::New,
        }))
    })
}

impl Follow {
    fn poll(&mut self) -> io::Result<Received> {
        let old_left = self.old_length.saturating_sub(self.position.offset);
        let age = if old_left > 0 { Age::Old } else { Age::New };
        if std::mem::replace(&mut self.age, age) != age {
            return Ok(Received::Age(age));
        }
        let Some((handle, gaps)) = &mut self.file else {
            self.file = Some((Handle::from_path(&self.path)?, GapList::of(&self.path)));
            return self.poll();
        };
        let file = handle.as_file_mut();
        file.seek(SeekFrom::Start(self.position.offset - self.tail.len() as u64))?;
        let count = file.read(&mut self.buffer)?;
        let new = match self.buffer[..count].strip_prefix(&self.tail[..]) {
            Some([]) if old_left > 0 || Handle::from_path(&self.path)? != *handle => None,
            new => new,
        };
        let Some(new) = new else { return Ok(self.start_again()) };
        // A gap is listed before the bytes after it are written, so the list is read second.
        gaps.look_for_more();
        let room = match gaps.at(&self.position) {
            Listed::Gap(gap, _) => return Ok(Received::Gap(gap)),
            Listed::Misfit(notice) => return Ok(Received::Notice(notice)),
            Listed::Nothing(room) if old_left > 0 => room.min(old_left),
            Listed::Nothing(room) => room,
        };
        let bytes = &new[..room.min(new.len() as u64) as usize];
        self.position.advance(bytes);
        let end = self.tail.len() + bytes.len();
        self.tail = self.buffer[end.saturating_sub(OVERLAP)..end].to_vec();
        Ok(Received::bytes(bytes))
    }

    /// The file has been cut back or replaced.
    fn start_again(&mut self) -> Received {
        let had_bytes = std::mem::take(&mut self.position).offset > 0;
        self.file = None;
        self.tail.clear();
        self.old_length = 0;
        if had_bytes { Received::Gap(Gap::Restart) } else { Received::Nothing }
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

/// A FIFO, which one writer after another may open.
struct Fifo {
    path: PathBuf,
    writer: Option<Stream<File>>,
    /// Whether the last writer sent any bytes.
    has_read: bool,
}

impl Connection for Fifo {
    fn read(&mut self) -> Result<Received, Error> {
        let Some(writer) = &mut self.writer else {
            let name = self.path.display().to_string();
            // This waits for the next writer, so only then is there a gap between two runs.
            let file = File::open(&self.path).map_err(|it| Error::io(&name, it, FILE_REMEDY))?;
            self.writer = Some(Stream::new(file, &name, FILE_REMEDY));
            let is_next_run = std::mem::take(&mut self.has_read);
            return Ok(if is_next_run { Received::Gap(Gap::Restart) } else { Received::Nothing });
        };
        match writer.read()? {
            Received::End => {
                self.writer = None;
                // A device such as `/dev/null` ends again at once.
                std::thread::sleep(POLL);
                Ok(Received::Nothing)
            }
            received => {
                self.has_read |= received.has_bytes();
                Ok(received)
            }
        }
    }
}
