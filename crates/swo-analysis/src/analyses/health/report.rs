//! The doctor's report, and what it is told of the link.

use std::collections::BTreeMap;

use serde::{Deserialize, Deserializer, Serialize};
use swo::Kind;
use swo::framing::Framing;

use super::fault::Fault;
use crate::ground::Caveat;
use crate::report::{About, has_about};

/// What is known about a stream from outside its bytes. Start from `Link::default()` and set
/// fields, or take it from a capture with `Link::of`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Link {
    /// Bytes on the wire, frames included.
    pub bytes: u64,
    /// The rate of the pin.
    pub baud: Option<u32>,
    /// How long a live link was read for.
    pub seconds: Option<f64>,
    /// What wrapped the ITM bytes.
    pub framing: Option<Framing>,
    /// The source that was taken from frames.
    pub source_id: Option<u8>,
    /// The bytes of each source in the frames.
    pub sources: BTreeMap<u8, u64>,
    /// If the stream is in frames and none of their sources is ITM, the sources that there are.
    pub foreign_sources: Option<Vec<u8>>,
    /// The source that holds instruction trace, and its protocol.
    pub etm: Option<(u8, swo_etm::Version)>,
    /// The frames gave way to noise, which the ITM stream does not show.
    pub ends_in_noise: bool,
    /// Overruns that the probe itself reported.
    pub probe_overruns: u64,
    /// The source is a probe that could have set the target up, and was not asked to.
    pub only_listens: bool,
    /// The source is a probe that has set the target up.
    pub has_set_up: bool,
    /// A PC sampling interval that would leave this link half free.
    pub fitting_interval: Option<u32>,
}

/// A UART sends a start bit and a stop bit with each byte.
const BITS_PER_BYTE: f64 = 10.0;

impl Link {
    /// The share of its capacity that its bytes take if they are sent in `seconds`.
    pub fn use_over(&self, seconds: f64) -> Option<f64> {
        let capacity = seconds * f64::from(self.baud?) / BITS_PER_BYTE;
        (capacity > 0.0).then(|| self.bytes as f64 / capacity)
    }
}

/// The doctor's report.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Bytes on the wire, frames included.
    pub bytes: u64,
    /// What wrapped the ITM bytes.
    pub framing: Option<Framing>,
    /// The source that was taken from frames.
    pub source_id: Option<u8>,
    /// The bytes of each source in the frames.
    pub sources: BTreeMap<u8, u64>,
    /// The one that holds instruction trace.
    #[serde(default)]
    pub etm: Option<EtmSource>,
    /// Bytes of ITM stream.
    pub itm_bytes: u64,
    /// Those that are no packet of a Cortex-M.
    pub damaged_bytes: u64,
    /// Places where those stand, not counting junk at the start or a cut end.
    pub damaged_places: u64,
    /// Gaps that the source reported.
    pub gaps: u64,
    /// Packets of each kind that occurs, by its short name.
    #[serde(deserialize_with = "by_kind")]
    pub packets: BTreeMap<&'static str, u64>,
    /// The bytes that those take.
    #[serde(deserialize_with = "by_kind")]
    pub packet_bytes: BTreeMap<&'static str, u64>,
    /// Writes to each stimulus port that has any.
    pub ports: BTreeMap<u8, u64>,
    /// The sum of the believed local timestamps.
    pub cycles: Option<u64>,
    /// The stream's length: a live link's by the host's clock, else by the target's.
    pub seconds: Option<f64>,
    /// The last global time, in that clock's own ticks, if all its bits are known.
    pub global_time: Option<u64>,
    /// The share of the link's capacity that was used. It is at most 1 if the rates are right.
    pub link_use: Option<f64>,
    /// The first fault that the core took.
    #[serde(default)]
    pub fault: Option<Fault>,
    /// What is wrong, most likely cause first.
    pub findings: Vec<Caveat>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Report);

/// A source of instruction trace.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct EtmSource {
    /// Its ID in the frames.
    pub source_id: u8,
    /// `ETMv3` or `ETMv4`.
    pub protocol: String,
    /// Whether [`instructions`](crate::instructions) can read it. Only a stored report on ETMv4 says no.
    pub decodable: bool,
}

impl EtmSource {
    pub(super) fn new((source_id, version): (u8, swo_etm::Version)) -> Self {
        Self { source_id, protocol: version.to_string(), decodable: true }
    }
}

/// Kinds that only a later release knows are left out.
fn by_kind<'de, D: Deserializer<'de>>(input: D) -> Result<BTreeMap<&'static str, u64>, D::Error> {
    let counts = BTreeMap::<String, u64>::deserialize(input)?;
    let known = Kind::ALL.iter().filter_map(|kind| Some((kind.name(), *counts.get(kind.name())?)));
    Ok(known.collect())
}
