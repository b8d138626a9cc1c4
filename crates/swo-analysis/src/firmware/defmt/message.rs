//! One decoded message.

use std::fmt;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize};

/// How grave a message is.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize, strum::Display,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
#[allow(missing_docs, reason = "these are the names of defmt's macros")]
pub enum Level {
    Trace,
    Debug,
    Info,
    Warn,
    Error,
}

/// A message. It prints as its timestamp, its level and its text; a `println!` as its text alone.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Message {
    /// The formatted text, which may hold any character and have several lines.
    #[serde(default)]
    pub text: String,
    /// `None` for `println!`.
    pub level: Option<Level>,
    /// The firmware's own timestamp, if it defines one, in the form that it asks for.
    pub timestamp: Option<String>,
    /// The source file, if there is debug information.
    pub file: Option<String>,
    /// The line in that file.
    pub line: Option<u32>,
}

impl Message {
    /// Adds all fields but the text to a JSON object.
    pub(crate) fn serialize_details<M: SerializeMap>(&self, map: &mut M) -> Result<(), M::Error> {
        map.serialize_entry("level", &self.level)?;
        map.serialize_entry("timestamp", &self.timestamp)?;
        map.serialize_entry("file", &self.file)?;
        map.serialize_entry("line", &self.line)
    }
}

impl fmt::Display for Message {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match (&self.timestamp, self.level) {
            (_, None) => {}
            (None, Some(level)) => write!(f, "{level:5} ")?,
            (Some(timestamp), Some(level)) => write!(f, "{timestamp} {level:5} ")?,
        }
        f.write_str(&self.text)
    }
}
