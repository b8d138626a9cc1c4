//! The places where a recording lacks bytes, in a text file beside it.
//!
//! A recording is only the source's bytes, so it cannot hold them itself. After the header, each
//! line has an offset, a cause, and the bytes before that offset in hex. Those bytes show whether the
//! list still belongs to the recording.

use std::fs::File;
use std::hash::{DefaultHasher, Hash, Hasher};
use std::io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Take, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};
use serde::{Deserialize, Serialize};

use crate::files::beside;
use crate::notice::Notice;
use crate::piece::Gap;

const HEADER: &str = "swodec gaps 1\n";
const LONGEST_LINE: u64 = 128;
/// How many bytes before a gap are noted.
const WITNESSES: usize = 16;
/// In place of those bytes, this fits no recording.
const UNREADABLE: &str = "?";

/// The cause `clock:OLD:NEW` has the two clocks in Hz.
const CLOCK: &str = "clock:";
/// The cause `dropped:N` has the number of bytes.
const DROPPED: &str = "dropped:";
/// The name in the file, the gap, and whether its source is a link.
const CAUSES: [(&str, Gap, bool); 7] = [
    ("reconnect", Gap::Restart, true),
    ("overrun", Gap::ProbeOverrun, true),
    ("line-error", Gap::LineError, true),
    ("set-up", Gap::SetUpAgain, true),
    ("reset", Gap::TargetReset, true),
    ("cut-back", Gap::Restart, false),
    ("bad-row", Gap::BadRow, false),
];

pub(super) fn cause_name(gap: Gap, is_link: bool) -> String {
    if let Gap::ClockChanged { old, new } = gap {
        return format!("{CLOCK}{old}:{new}");
    }
    if let Gap::Dropped(bytes) = gap {
        return format!("{DROPPED}{bytes}");
    }
    let known = CAUSES.iter().filter(|cause| cause.1 == gap).max_by_key(|cause| cause.2 == is_link);
    known.map_or("lost", |cause| cause.0).into()
}

/// The gap that `name` stands for, and whether its source is a link.
pub(super) fn cause(name: &str) -> (Gap, bool) {
    let rates = name.strip_prefix(CLOCK).and_then(|rates| rates.split_once(':'));
    if let Some((Ok(old @ 1..), Ok(new @ 1..))) = rates.map(|(old, new)| (old.parse(), new.parse()))
    {
        return (Gap::ClockChanged { old, new }, true);
    }
    if let Some(Ok(bytes)) = name.strip_prefix(DROPPED).map(str::parse::<u32>) {
        return (Gap::Dropped(bytes.into()), true);
    }
    let known = CAUSES.iter().find(|cause| cause.0 == name);
    known.map_or((Gap::ProbeOverrun, true), |cause| (cause.1, cause.2))
}

/// Where the list of the gaps of `recording` is kept.
pub fn gap_list_path(recording: &Path) -> PathBuf {
    beside(recording, ".gaps")
}

/// How far a stream has come, and its last bytes.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Position {
    pub(crate) offset: u64,
    pub(super) tail: Vec<u8>,
}

impl Position {
    pub(super) fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(WITNESSES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(WITNESSES));
    }

    fn witnesses(&self) -> String {
        hex::encode(&self.tail)
    }
}

/// Makes a list with no gap in it, unless there is a list.
pub(super) fn create(path: &Path) -> io::Result<()> {
    if path.exists() { Ok(()) } else { std::fs::write(path, HEADER) }
}

/// Adds a line, and makes the list if this is its first.
pub(super) fn append(path: &Path, at: &Position, gap: Gap, is_link: bool) -> io::Result<()> {
    let cause = cause_name(gap, is_link);
    let mut file = File::options().create(true).append(true).open(path)?;
    let header = if file.metadata()?.len() == 0 { HEADER } else { "" };
    // One write, so that a killed program leaves no half line.
    file.write_all(format!("{header}{} {cause} {}\n", at.offset, at.witnesses()).as_bytes())
}

struct Entry {
    offset: u64,
    gap: Gap,
    is_link: bool,
    witnesses: String,
}

impl Entry {
    /// An entry that fits no recording.
    fn unreadable() -> Self {
        Self { is_link: false, ..Self::parse("") }
    }

    /// A line that cannot be read becomes an entry that fits no recording.
    fn parse(line: &str) -> Self {
        let mut words = line.split_whitespace();
        let offset = words.next().and_then(|word| word.parse().ok());
        let (gap, is_link) = cause(words.next().unwrap_or(""));
        let witnesses = if offset.is_some() { words.next().unwrap_or("") } else { UNREADABLE };
        Self { offset: offset.unwrap_or(0), gap, is_link, witnesses: witnesses.into() }
    }
}

/// What a list says of a place in its recording.
pub(super) enum Listed {
    /// A gap is here. The flag says whether its source is a link.
    Gap(Gap, bool),
    /// So many bytes come before the next gap.
    Nothing(u64),
    /// The list does not fit the recording, and says no more.
    Misfit(Notice),
}

/// Reads a recording's list a line at a time. The list may be absent, and may grow.
pub(super) struct GapList {
    path: PathBuf,
    lines: Option<BufReader<DecodeReaderBytes<Take<File>, Vec<u8>>>>,
    /// How much of the file `lines` reaches. `None` once the list has proved not to fit.
    length: Option<u64>,
    next: Option<Entry>,
    /// Has been given each entry before `next`.
    passed: DefaultHasher,
}

impl GapList {
    pub(super) fn of(recording: &Path) -> Self {
        Self::open(gap_list_path(recording))
    }

    fn open(path: PathBuf) -> Self {
        let mut list =
            Self { path, lines: None, length: Some(0), next: None, passed: DefaultHasher::new() };
        list.look_for_more();
        // A full disk leaves an empty file in place of a first line.
        if list.length == Some(0) && list.path.is_file() {
            list.next = Some(Entry::unreadable());
        }
        list
    }

    /// Whether the file at `path` is a list.
    pub(super) fn is_at(path: &Path) -> bool {
        let list = Self::open(path.into());
        path.is_file() && list.next.is_none_or(|entry| entry.witnesses != UNREADABLE)
    }

    /// Whether the first gap shows that the recording is a link's.
    pub(super) fn is_from_link(&self) -> bool {
        self.next.as_ref().is_some_and(|entry| entry.is_link)
    }

    /// Takes in the lines that have been added since the last call. A file that is no list gets
    /// an entry that fits no recording, as it may have told of gaps.
    pub(super) fn look_for_more(&mut self) {
        let Some(start) = self.length.filter(|_| self.next.is_none()) else { return };
        let metadata = self.path.metadata().ok().filter(|it| it.is_file() && it.len() > start);
        let Some(end) = metadata.map(|it| it.len()) else { return };
        self.length = Some(end);
        let open = || {
            let mut file = File::open(&self.path)?;
            file.seek(SeekFrom::Start(start))?;
            // An editor may have saved it with a byte-order mark, or as UTF-16.
            let text =
                DecodeReaderBytesBuilder::new().strip_bom(true).build(file.take(end - start));
            io::Result::Ok(BufReader::new(text))
        };
        self.lines = open().ok();
        if start > 0 || self.line().is_some_and(|line| line.trim() == HEADER.trim()) {
            self.advance();
        } else {
            self.next = Some(Entry::unreadable());
        }
    }

    /// Each gap is returned once.
    pub(super) fn at(&mut self, position: &Position) -> Listed {
        let Some(entry) = &self.next else { return Listed::Nothing(u64::MAX) };
        if entry.offset > position.offset {
            return Listed::Nothing(entry.offset - position.offset);
        }
        if entry.offset < position.offset || entry.witnesses != position.witnesses() {
            return Listed::Misfit(self.give_up());
        }
        let listed = Listed::Gap(entry.gap, entry.is_link);
        self.advance();
        listed
    }

    /// Passes over the gaps before `offset`.
    pub(super) fn skip_to(&mut self, offset: u64) {
        while self.next.as_ref().is_some_and(|entry| entry.offset < offset) {
            self.advance();
        }
    }

    /// Tells the gaps so far from any others. `None` if the list does not fit.
    pub(super) fn checksum(&self) -> Option<u64> {
        self.length.map(|_| self.passed.finish())
    }

    /// A gap beyond the end shows that the recording has been cut since.
    pub(super) fn at_end(&mut self) -> Option<Notice> {
        self.next.is_some().then(|| self.give_up())
    }

    fn give_up(&mut self) -> Notice {
        (self.next, self.length) = (None, None);
        Notice::StrayGapList { path: self.path.clone() }
    }

    /// What cannot be read becomes a line that is no entry.
    fn line(&mut self) -> Option<String> {
        let mut line = String::new();
        match self.lines.as_mut()?.take(LONGEST_LINE).read_line(&mut line) {
            Ok(0) => None,
            Ok(_) => Some(line),
            Err(_) => Some(UNREADABLE.into()),
        }
    }

    fn advance(&mut self) {
        if let Some(Entry { offset, gap, is_link, witnesses }) = &self.next {
            (offset, cause_name(*gap, *is_link), witnesses).hash(&mut self.passed);
        }
        let line = std::iter::from_fn(|| self.line()).find(|line| !line.trim().is_empty());
        self.next = line.as_deref().map(Entry::parse);
    }
}
