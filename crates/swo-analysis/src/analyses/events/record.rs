//! An entry with its names, in the shape of the command's JSON.

use serde::ser::{Serialize, SerializeMap, Serializer};
use swo::Sample;

use super::entry::{Entry, What};
use crate::analyses::data;
use crate::firmware::Labels;

impl What {
    /// What it concerns: a handler, port, variable, tag, thread or function, or the cause of a gap.
    pub fn name(&self, labels: &Labels<'_>) -> String {
        match *self {
            Self::Enter { number, .. } | Self::Exit { number, .. } | Self::Return { number } => {
                labels.exception(number)
            }
            Self::Text { port, .. } => labels.port(port),
            Self::Data(access) => labels.variables.name(access.comparator),
            Self::Tag { tag, .. } => labels.tag_names.name(tag),
            Self::Thread { address, ref name, .. } => {
                labels.threads.name(address, name.clone(), labels.symbols)
            }
            Self::Sample(sample) => labels.sample(sample),
            Self::Gap { cause, .. } => cause.name().into(),
            Self::Reset => "target".into(),
        }
    }
}

/// An [`Entry`] that serializes with `time`, `kind`, `name`, `depth` and the fields of its kind.
#[derive(Clone, Copy, Debug)]
pub struct Record<'a> {
    entry: &'a Entry,
    labels: &'a Labels<'a>,
}

impl<'a> Record<'a> {
    /// Names `entry`.
    pub fn new(entry: &'a Entry, labels: &'a Labels<'a>) -> Self {
        Self { entry, labels }
    }
}

#[derive(serde::Serialize)]
struct DataRecord<'a> {
    kind: &'static str,
    depth: u16,
    #[serde(flatten)]
    access: data::Record<'a>,
}

impl Serialize for Record<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let Self { entry: Entry { time, depth, what, is_open }, labels } = *self;
        let kind = what.kind().name();
        if let What::Data(access) = what {
            let mut access = data::Record::new(access, &labels.variables, labels.symbols);
            access.name = Some(what.name(labels).into());
            return DataRecord { kind, depth: *depth, access }.serialize(serializer);
        }
        let mut map = serializer.serialize_map(None)?;
        map.serialize_entry("time", time)?;
        map.serialize_entry("kind", kind)?;
        map.serialize_entry("name", &what.name(labels))?;
        map.serialize_entry("depth", depth)?;
        if *is_open {
            map.serialize_entry("open", &true)?;
        }
        match what {
            What::Enter { number, behind } => {
                map.serialize_entry("number", &number.0)?;
                map.serialize_entry("behind", &behind.map(|number| labels.exception(number)))?;
            }
            What::Exit { number, run } => {
                map.serialize_entry("number", &number.0)?;
                map.serialize_entry("total", &run.map(|run| run.total))?;
                map.serialize_entry("self", &run.map(|run| run.own))?;
            }
            What::Return { number } => map.serialize_entry("number", &number.0)?,
            What::Text { port, bytes, message: None } => {
                map.serialize_entry("port", port)?;
                map.serialize_entry("text", &String::from_utf8_lossy(bytes))?;
                if let Some(value) = labels.port_value(*port, bytes) {
                    map.serialize_entry("value", &value)?;
                }
            }
            What::Text { port, message: Some(message), .. } => {
                map.serialize_entry("port", port)?;
                map.serialize_entry("text", &message.text)?;
                message.serialize_details(&mut map)?;
            }
            What::Tag { tag, entered } => {
                map.serialize_entry("tag", tag)?;
                map.serialize_entry("entered", entered)?;
            }
            What::Thread { address, waited, .. } => {
                map.serialize_entry("address", address)?;
                map.serialize_entry("latency", waited)?;
            }
            What::Sample(Sample::Pc(pc)) => map.serialize_entry("pc", pc)?,
            What::Sample(_) => map.serialize_entry("pc", &None::<u32>)?,
            What::Data(_) | What::Gap { .. } | What::Reset => {}
        }
        map.end()
    }
}
