//! A piece of console text, and a line as a record.

use std::borrow::Cow;

use serde::ser::SerializeMap;
use serde::{Deserialize, Serialize};

use crate::firmware::Labels;
use crate::firmware::defmt::Message;
use crate::ground::Value;
use crate::report::{Cell, Column, Tabular, ToCell, Unit};
use crate::stream::Time;

/// Some bytes that one port sent at one time.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Fragment<'a> {
    /// The stimulus port.
    pub port: u8,
    /// When, unless the console is [untimed](super::Console::untimed).
    pub time: Option<Time>,
    /// The text, without NULs.
    pub bytes: &'a [u8],
    /// If the text is one whole defmt message, as that prints: its parts.
    pub message: Option<&'a Message>,
    /// It has no text, and marks a gap in the source. What follows continues no line of any port.
    pub is_cut: bool,
    /// Packets are missing just before it, which may have held text of any port.
    pub follows_loss: bool,
}

/// A whole line, in the shape of the command's JSON.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Record<'a> {
    /// The time of its first byte, in cycles.
    pub time: Option<u64>,
    /// The stimulus port.
    pub port: u8,
    /// The text. Bytes that are no UTF-8 are replaced.
    pub text: Cow<'a, str>,
    /// The port's name, if it has been given one.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub name: Option<Cow<'a, str>>,
    /// The number that the text shows, if the port carries numbers.
    #[serde(default, skip_serializing_if = "Option::is_none", serialize_with = "as_shown")]
    pub value: Option<Value>,
    /// The level and place of a defmt message.
    #[serde(flatten, serialize_with = "without_text", deserialize_with = "any_message")]
    pub message: Option<Cow<'a, Message>>,
}

/// The fields of a defmt message are its own in JSON, so its columns cannot be those of its struct.
impl Tabular for Record<'_> {
    const COLUMNS: &'static [Column] = &[
        Column::new("time", Unit::Moment, "When its first byte came."),
        Column::new("port", Unit::Number, "The stimulus port."),
        Column::new("text", Unit::Text, "The line."),
        Column::new("name", Unit::Text, "The port's name."),
        Column::new("value", Unit::Number, "The number that the text shows."),
        Column::new("level", Unit::Text, "The level of a defmt message."),
        Column::new("timestamp", Unit::Text, "The firmware's own timestamp."),
        Column::new("file", Unit::Text, "The source file of the message."),
        Column::new("line", Unit::Number, "The line in that file."),
    ];

    fn cell(&self, key: &str) -> Cell<'_> {
        match (key, self.message.as_deref()) {
            ("time", _) => self.time.to_cell(),
            ("port", _) => self.port.to_cell(),
            ("text", _) => self.text.to_cell(),
            ("name", _) => self.name.to_cell(),
            ("value", _) => self.value.to_cell(),
            ("level", Some(Message { level: Some(level), .. })) => {
                Cell::Text(level.to_string().into())
            }
            ("timestamp", Some(message)) => message.timestamp.to_cell(),
            ("file", Some(message)) => message.file.to_cell(),
            ("line", Some(message)) => message.line.to_cell(),
            _ => Cell::Unknown,
        }
    }
}

/// A float keeps the digits that its text has.
fn as_shown<S: serde::Serializer>(value: &Option<Value>, serializer: S) -> Result<S::Ok, S::Error> {
    value.to_cell().serialize(serializer)
}

/// The record has the text already.
fn without_text<S: serde::Serializer>(
    message: &Option<Cow<'_, Message>>,
    serializer: S,
) -> Result<S::Ok, S::Error> {
    let mut map = serializer.serialize_map(None)?;
    message.iter().try_for_each(|message| message.serialize_details(&mut map))?;
    map.end()
}

/// Every field of a message may be absent, so a plain line would pass for one.
fn any_message<'de, 'a, D>(deserializer: D) -> Result<Option<Cow<'a, Message>>, D::Error>
where
    D: serde::Deserializer<'de>,
{
    let message = Message::deserialize(deserializer)?;
    let says_anything =
        message.level.is_some() || message.timestamp.is_some() || message.file.is_some();
    Ok(says_anything.then_some(Cow::Owned(message)))
}

impl<'a> Record<'a> {
    /// `line`, with the name and the type that `labels` gives its port.
    pub fn new(line: Fragment<'a>, labels: &'a Labels<'_>) -> Self {
        let text = line.message.map(|message| message.text.as_str().into());
        Self {
            time: line.time.map(|time| time.cycles),
            port: line.port,
            text: text.unwrap_or_else(|| String::from_utf8_lossy(line.bytes)),
            name: labels.port_name(line.port).map(Cow::from),
            value: labels.port_value(line.port, line.bytes),
            message: line.message.map(Cow::Borrowed),
        }
    }

    pub(crate) fn into_owned(self) -> Record<'static> {
        Record {
            time: self.time,
            port: self.port,
            text: self.text.into_owned().into(),
            name: self.name.map(|name| name.into_owned().into()),
            value: self.value,
            message: self.message.map(|message| Cow::Owned(message.into_owned())),
        }
    }
}
