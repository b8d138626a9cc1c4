//! Where a part of a recording begins.

use serde::{Deserialize, Deserializer, Serialize, Serializer, de, ser};
use swo_capture::Bookmark;

use crate::ground::packed::{pack, unpack};
use crate::stream::Checkpoint;

/// A place in a source's bytes, with all that is needed to read on from there.
#[derive(Clone, Debug, Default)]
pub(crate) struct Origin {
    /// How many bytes the whole stream had before it.
    pub(crate) offset: u64,
    pub(crate) frames: Bookmark,
    pub(crate) checkpoint: Checkpoint,
}

/// The field `part` of a description.
#[derive(Serialize, Deserialize)]
struct Stored {
    offset: u64,
    time: Option<u64>,
    state: String,
}

/// One stream has only one state at each offset.
impl PartialEq for Origin {
    fn eq(&self, other: &Self) -> bool {
        self.offset == other.offset
    }
}

impl Serialize for Origin {
    fn serialize<S: Serializer>(&self, out: S) -> Result<S::Ok, S::Error> {
        let state = pack(&(&self.frames, &self.checkpoint)).map_err(ser::Error::custom)?;
        Stored { offset: self.offset, time: self.checkpoint.cycles(), state }.serialize(out)
    }
}

impl<'de> Deserialize<'de> for Origin {
    fn deserialize<D: Deserializer<'de>>(input: D) -> Result<Self, D::Error> {
        let Stored { offset, time, state } = Stored::deserialize(input)?;
        let is_sound = |(_, it): &(Bookmark, Checkpoint)| it.is_sound() && it.cycles() == time;
        let state = unpack(&state).filter(is_sound);
        let (frames, checkpoint) = state.ok_or(de::Error::custom("its `part` is damaged"))?;
        Ok(Self { offset, frames, checkpoint })
    }
}
