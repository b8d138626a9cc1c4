//! The file that describes a recording. `docs/recordings.md` has its fields.

use std::collections::BTreeMap;
use std::fmt::Display;
use std::fs::File;
use std::io::{self, Read};
use std::path::{Path, PathBuf};
use std::str::FromStr;

use serde::{Deserialize, Deserializer, Serialize, Serializer, de};
use sha2::{Digest as _, Sha256};
use swo::framing::Framing;
use swo_capture::files::info_path;

use super::part::Origin;
use crate::firmware::Kernel;
use crate::firmware::vitals::Vitals;
use crate::ground::ValueType;
use crate::ground::files::read_text;

pub(super) const VERSION: u32 = 1;
/// So much of a recording's start shows which recording it is.
pub(super) const WITNESSED: u64 = 64 << 10;
const LARGEST_MIB: u64 = 8;
const MOST_IMAGES: usize = 16;

/// Why the description of a recording cannot be read or written.
#[derive(Debug, thiserror::Error)]
#[error("{}: {cause}", path.display())]
#[non_exhaustive]
pub struct InfoError {
    /// The description.
    pub path: PathBuf,
    /// What is wrong, and the remedy.
    pub cause: String,
}

/// What was known of the target when a recording was made.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub struct Info {
    pub(super) swodec_info: u32,
    /// The start of the recording.
    pub(super) recording: Digest,
    pub(super) started: Option<String>,
    pub(super) real_chip: bool,
    pub(super) clock: Option<u64>,
    pub(super) baud: Option<u32>,
    pub(super) prescaler: Option<u8>,
    pub(super) timestamp_bias: Option<u32>,
    pub(super) interval: Option<u32>,
    pub(super) port_pages: bool,
    pub(super) framing: Option<Framing>,
    pub(super) source_id: Option<u8>,
    /// `None` if it is not known what they held.
    pub(super) comparators: Option<[Comparator; 4]>,
    /// Orbcode's hooks said which thread ran.
    pub(super) thread_hooks: bool,
    /// The stimulus port that said so.
    pub(super) thread_port: Option<u8>,
    pub(super) first_thread: Option<u32>,
    #[serde(with = "as_word")]
    pub(super) kernel: Option<Kernel>,
    pub(super) thread_names: BTreeMap<u32, String>,
    pub(super) thread_vitals: BTreeMap<u32, Vitals>,
    pub(super) elf: Vec<Image>,
    /// Only if the recording is a part of a longer stream.
    pub(super) part: Option<Origin>,
    /// Where it was read from.
    #[serde(skip)]
    pub(super) path: PathBuf,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(default)]
pub(super) struct Comparator {
    pub(super) name: Option<String>,
    #[serde(rename = "type", with = "as_word")]
    pub(super) value_type: Option<ValueType>,
    /// It watched the kernel's thread pointer.
    pub(super) threads: bool,
    /// It watched the state of the thread at this address.
    pub(super) state_of: Option<u32>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(super) struct Image {
    /// From the recording's folder, with `/`.
    pub(super) path: String,
    #[serde(flatten)]
    pub(super) digest: Digest,
}

/// What tells a file, or its start, from any other.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(super) struct Digest {
    pub(super) bytes: u64,
    sha256: String,
}

impl Digest {
    /// That of a file's first bytes. A device or a FIFO is refused, as it might never end.
    pub(super) fn of(path: &Path, most: u64) -> io::Result<Self> {
        if !path.metadata()?.is_file() {
            return Err(io::Error::other("it is no regular file"));
        }
        let mut hasher = Sha256::new();
        let bytes = io::copy(&mut File::open(path)?.take(most), &mut hasher)?;
        Ok(Self { bytes, sha256: hex::encode(hasher.finalize()) })
    }

    /// Whether it is that of the whole file at `path`.
    pub(super) fn is_of(&self, path: &Path) -> bool {
        path.metadata().is_ok_and(|it| it.len() == self.bytes)
            && Self::of(path, self.bytes).is_ok_and(|it| it == *self)
    }
}

/// A value as the word that it parses from.
mod as_word {
    use super::*;

    pub(super) fn serialize<S: Serializer>(
        value: &Option<impl Display>,
        out: S,
    ) -> Result<S::Ok, S::Error> {
        value.as_ref().map(ToString::to_string).serialize(out)
    }

    pub(super) fn deserialize<'de, D, T>(input: D) -> Result<Option<T>, D::Error>
    where
        D: Deserializer<'de>,
        T: FromStr<Err: Display>,
    {
        let word = Option::<String>::deserialize(input)?;
        word.map(|word| word.parse().map_err(de::Error::custom)).transpose()
    }
}

impl Info {
    /// Reads the description beside `recording`, if there is one.
    ///
    /// # Errors
    /// If that is damaged, is of a later version, or is another recording's.
    pub fn of(recording: &Path) -> Result<Option<Self>, InfoError> {
        let path = info_path(recording);
        if !recording.is_file() || !path.is_file() {
            return Ok(None);
        }
        match Self::read(&path, recording) {
            Ok(info) => Ok(Some(Self { path, ..info })),
            Err(cause) => {
                Err(InfoError { path, cause: format!("{cause}; delete it, or leave it unread") })
            }
        }
    }

    fn read(path: &Path, recording: &Path) -> Result<Self, String> {
        let text =
            File::open(path).and_then(|it| read_text(it, LARGEST_MIB, "it is something else"));
        let damaged = |error| format!("this is no sound description of a recording ({error})");
        let json: serde_json::Value =
            serde_json::from_str(&text.map_err(|it| it.to_string())?).map_err(damaged)?;
        match json["swodec_info"].as_u64() {
            Some(version) if version == u64::from(VERSION) => {}
            Some(version) => {
                return Err(format!("this is of version {version}, which needs a later swodec"));
            }
            None => return Err("this is no description of a recording".into()),
        }
        let info = Self::deserialize(json).map_err(damaged)?;
        if let Some(field) = info.impossible_field() {
            return Err(format!("its `{field}` has a value that cannot be"));
        }
        let start = Digest::of(recording, info.recording.bytes.min(WITNESSED));
        if start.is_ok_and(|start| start == info.recording) {
            Ok(info)
        } else {
            Err("this describes another recording, or the recording's start has been changed"
                .into())
        }
    }

    fn impossible_field(&self) -> Option<&'static str> {
        // On Windows, a look at such a path would connect to another computer.
        let is_remote = |image: &Image| image.path.starts_with("//") || image.path.contains('\\');
        let faults = [
            ("recording", self.recording.bytes == 0),
            ("clock", self.clock.is_some_and(|it| it == 0 || it > u32::MAX.into())),
            ("baud", self.baud == Some(0)),
            ("prescaler", self.prescaler.is_some_and(|it| ![1, 4, 16, 64].contains(&it))),
            ("interval", self.interval == Some(0)),
            (
                "elf",
                self.elf.len() > MOST_IMAGES || cfg!(windows) && self.elf.iter().any(is_remote),
            ),
        ];
        faults.into_iter().find_map(|(field, is_wrong)| is_wrong.then_some(field))
    }

    /// The file that it was read from.
    pub fn path(&self) -> &Path {
        &self.path
    }
}
