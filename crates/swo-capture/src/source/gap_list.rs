//! The places where a recording lacks bytes, in a text file beside it.
//!
//! A recording is only the source's bytes, so it cannot hold them itself. After the header, each
//! line has an offset, a cause, and the bytes before that offset in hex. Those bytes show whether the
//! list still belongs to the recording.

use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use encoding_rs_io::{DecodeReaderBytes, DecodeReaderBytesBuilder};

use crate::piece::Gap;

const HEADER: &str = "swodec gaps 1\n";
const LONGEST_LINE: u64 = 128;
/// How many bytes before a gap are noted.
const WITNESSES: usize = 16;

/// The name in the file, the gap, and whether its source is a link.
const CAUSES: [(&str, Gap, bool); 4] = [
    ("reconnect", Gap::Restart, true),
    ("overrun", Gap::ProbeOverrun, true),
    ("line-error", Gap::LineError, true),
    ("cut-back", Gap::Restart, false),
];

/// Where the list of the gaps of `recording` is kept.
pub fn gap_list_path(recording: &Path) -> PathBuf {
    let mut name = recording.canonicalize().unwrap_or_else(|_| recording.into()).into_os_string();
    name.push(".gaps");
    name.into()
}

/// How far a stream has come, and its last bytes.
#[derive(Default)]
pub(super) struct Position {
    pub(super) offset: u64,
    tail: Vec<u8>,
}

impl Position {
    pub(super) fn advance(&mut self, bytes: &[u8]) {
        self.offset += bytes.len() as u64;
        self.tail.extend_from_slice(&bytes[bytes.len().saturating_sub(WITNESSES)..]);
        self.tail.drain(..self.tail.len().saturating_sub(WITNESSES));
    }

    pub(super) fn witnesses(&self) -> String {
        hex::encode(&self.tail)
    }
}

/// Adds a line, and makes the list if this is its first.
pub(super) fn append(path: &Path, at: &Position, gap: Gap, is_link: bool) -> io::Result<()> {
    let known = CAUSES.iter().find(|cause| (cause.1, cause.2) == (gap, is_link));
    let cause = known.map_or("lost", |cause| cause.0);
    let mut file = File::options().create(true).append(true).open(path)?;
    let header = if file.metadata()?.len() == 0 { HEADER } else { "" };
    // One write, so that a killed program leaves no half line.
    file.write_all(format!("{header}{} {cause} {}\n", at.offset, at.witnesses()).as_bytes())
}

pub(super) struct Entry {
    pub(super) offset: u64,
    pub(super) gap: Gap,
    pub(super) is_link: bool,
    pub(super) witnesses: String,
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
        let cause = words.next().and_then(|word| CAUSES.iter().find(|cause| cause.0 == word));
        let (gap, is_link) = cause.map_or((Gap::ProbeOverrun, true), |cause| (cause.1, cause.2));
        let witnesses = if offset.is_some() { words.next().unwrap_or("") } else { "?" };
        Self { offset: offset.unwrap_or(0), gap, is_link, witnesses: witnesses.into() }
    }
}

/// Reads a list a line at a time.
pub(super) struct GapList {
    pub(super) path: PathBuf,
    /// `None` if it cannot be opened.
    lines: Option<BufReader<DecodeReaderBytes<File, Vec<u8>>>>,
    pub(super) next: Option<Entry>,
}

impl GapList {
    /// `None` if there is no such file. One that is no list gets an entry that fits no recording,
    /// as it may have told of gaps.
    pub(super) fn open(path: PathBuf) -> Option<Self> {
        let file = File::open(path.is_file().then_some(&path)?).ok();
        // An editor may have saved it with a byte-order mark, or as UTF-16.
        let lines = file.map(|file| {
            BufReader::new(DecodeReaderBytesBuilder::new().strip_bom(true).build(file))
        });
        let mut list = Self { path, lines, next: None };
        if list.line().is_some_and(|line| line.trim() == HEADER.trim()) {
            list.advance();
        } else {
            list.next = Some(Entry::unreadable());
        }
        Some(list)
    }

    /// What cannot be read becomes a line that is no entry.
    fn line(&mut self) -> Option<String> {
        let mut line = String::new();
        match self.lines.as_mut()?.take(LONGEST_LINE).read_line(&mut line) {
            Ok(0) => None,
            Ok(_) => Some(line),
            Err(_) => Some("?".into()),
        }
    }

    pub(super) fn advance(&mut self) {
        let line = std::iter::from_fn(|| self.line()).find(|line| !line.trim().is_empty());
        self.next = line.as_deref().map(Entry::parse);
    }
}
