//! The file with a recording's checkpoints. It is only a cache, so whatever is wrong with it is
//! no error.
//!
//! After a header, each line has a time and a packed [`Entry`].

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write};
use std::path::{Path, PathBuf};
use std::time::{Duration, SystemTime};

use serde::{Deserialize, Serialize};
use swo_capture::files::{INDEX_MARK, index_path};
use swo_capture::{Capture, Place, Unframer};

use super::analysis::Analysis;
use super::checkpoint::Checkpoint;
use super::engine::Engine;
use crate::ground::packed::{pack, unpack};

/// Another release may judge a stream otherwise, so it uses no index but its own.
const VERSION: &str = env!("CARGO_PKG_VERSION");
const LONGEST_LINE: u64 = 16 << 20;
/// So much of a recording's start shows which recording it is.
const WITNESSED: u64 = 64 << 10;
/// A recording that is still being written, or that was killed, is at most this much newer than its
/// index.
const LAG: Duration = Duration::from_secs(2);

#[derive(Serialize, Deserialize)]
pub(crate) struct Entry {
    pub(crate) place: Place,
    pub(crate) checkpoint: Checkpoint,
}

/// Both forms have one length. That of a recording which `has_ended` fits it only until it is changed.
fn header(recording: &Path, has_ended: bool) -> io::Result<String> {
    let mut start = Vec::new();
    File::open(recording)?.take(WITNESSED).read_to_end(&mut start)?;
    let metadata = recording.metadata()?;
    let changed = metadata.modified()?.duration_since(SystemTime::UNIX_EPOCH).unwrap_or_default();
    let (length, changed) = if has_ended { (metadata.len(), changed.as_nanos()) } else { (0, 0) };
    let start = crc32fast::hash(&start);
    Ok(format!("{INDEX_MARK} {VERSION} {start:08x} {length:020} {changed:030}\n"))
}

fn is_fresh(first_line: &str, index: &File, recording: &Path) -> io::Result<bool> {
    let is_recent = recording.metadata()?.modified()? <= index.metadata()?.modified()? + LAG;
    Ok(first_line == header(recording, true)?
        || is_recent && first_line == header(recording, false)?)
}

/// The last entry before the time `cycles`, if `recording` has an index that is not stale.
fn find(recording: &Path, cycles: u64) -> Option<Entry> {
    let file = File::open(Some(index_path(recording)).filter(|path| path.is_file())?).ok()?;
    let mut reader = BufReader::new(&file);
    let mut lines = std::iter::from_fn(|| {
        let mut line = String::new();
        reader.by_ref().take(LONGEST_LINE).read_line(&mut line).ok()?;
        line.ends_with('\n').then_some(line)
    });
    is_fresh(&lines.next()?, &file, recording).ok()?.then_some(())?;
    let is_earlier = |line: &String| {
        line.split(' ').next().and_then(|time| time.parse().ok()).is_some_and(|it: u64| it < cycles)
    };
    let entry: Entry = unpack(lines.take_while(is_earlier).last()?.split_whitespace().nth(1)?)?;
    let is_right = entry.checkpoint.is_sound() && entry.checkpoint.cycles()? < cycles;
    is_right.then_some(entry)
}

#[derive(Debug)]
pub(crate) struct Writer {
    recording: PathBuf,
    file: File,
}

impl Writer {
    pub(crate) fn create(recording: &Path) -> io::Result<Self> {
        let mut file = File::create(index_path(recording))?;
        file.write_all(header(recording, false)?.as_bytes())?;
        Ok(Self { recording: recording.into(), file })
    }

    pub(crate) fn add(&mut self, entry: &Entry) -> io::Result<()> {
        let Some(cycles) = entry.checkpoint.cycles() else { return Ok(()) };
        self.file.write_all(format!("{cycles} {}\n", pack(entry)?).as_bytes())
    }

    /// Says that it fits the recording as that is now.
    pub(crate) fn confirm(&mut self, has_ended: bool) -> io::Result<()> {
        self.file.rewind()?;
        self.file.write_all(header(&self.recording, has_ended)?.as_bytes())?;
        self.file.seek(SeekFrom::End(0)).map(drop)
    }
}

impl<A: Analysis> Engine<A> {
    /// Skips to the last checkpoint before the window, if the file has an index. `unframer` is that of
    /// `capture`, if it has been taken.
    pub(crate) fn seek(&mut self, capture: &mut Capture, unframer: Option<&mut Unframer>) {
        let has_past = self.progress.as_ref().is_some_and(|progress| progress.past.is_some());
        let Some(window) = self.start.settings.window.filter(|_| has_past) else { return };
        // The index must fit the framing, which only the first bytes show.
        let has_begun = self.survey.is_none()
            && capture.summary().framing.is_some()
            && capture.summary().bytes > 0;
        if !has_begun || std::mem::replace(&mut self.has_sought, true) {
            return;
        }
        let found = capture.path().and_then(|path| find(path, window.from));
        let Some(Entry { place, checkpoint }) = found else { return };
        self.jump_to(checkpoint, || {
            let has_moved = capture.seek(&place, unframer.as_deref());
            if let Some(unframer) = unframer.filter(|_| has_moved) {
                *unframer = Unframer::resume(&place.frames);
            }
            has_moved
        });
    }
}
