//! What a stream holds, what is wrong with it, and what to try next.

mod findings;
mod patterns;

use std::collections::BTreeMap;

use serde::Serialize;
use swo::{Item, Kind, Packet};

pub use self::findings::{Code, Finding};
use crate::global::GlobalClock;
use crate::symbols::Symbols;
use crate::{Consumer, Integrity, Settings, Timing};

/// How many bytes from the start, and how many PC samples, are kept to judge by.
const SAMPLE: usize = 64 << 10;

/// What is known about a stream from outside its bytes. Start from `Link::default()`.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Link {
    /// Bytes on the wire, frames included.
    pub bytes: u64,
    /// The rate of the pin.
    pub baud: Option<u32>,
    /// How long a live link was read for.
    pub seconds: Option<f64>,
    /// If the stream is in frames and none of their sources is ITM, the sources that there are.
    pub foreign_sources: Option<Vec<u8>>,
    /// The frames gave way to noise, which the ITM stream does not show.
    pub ends_in_noise: bool,
    /// Overruns that the probe itself reported.
    pub probe_overruns: u64,
    /// A PC sampling interval that would leave this link half free.
    pub fitting_interval: Option<u32>,
}

/// The doctor's report.
#[derive(Clone, Debug, PartialEq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// Packets of each kind that occurs, by its short name.
    pub packets: BTreeMap<&'static str, u64>,
    /// The bytes that those take.
    pub packet_bytes: BTreeMap<&'static str, u64>,
    /// Writes to each stimulus port that has any.
    pub ports: BTreeMap<u8, u64>,
    /// The sum of the local timestamps.
    pub cycles: Option<u64>,
    /// The stream's length: a live link's by the host's clock, else by the target's.
    pub seconds: Option<f64>,
    /// The last global time, in that clock's own ticks, if all its bits are known.
    pub global_time: Option<u64>,
    /// The share of the link's capacity that was used, from 0 to 1.
    pub link_use: Option<f64>,
    /// What is wrong, most likely cause first.
    pub findings: Vec<Finding>,
}

/// Takes stock of a stream.
#[derive(Clone, Debug)]
pub struct Health {
    settings: Settings,
    /// Packets and their bytes, by kind.
    kinds: [(u64, u64); Kind::ALL.len()],
    ports: [u64; 256],
    timing: Timing,
    global: GlobalClock,
    start: Vec<u8>,
    pcs: Vec<u32>,
}

impl Health {
    /// Nothing seen yet.
    pub fn new(settings: Settings) -> Self {
        Self {
            settings,
            kinds: [(0, 0); Kind::ALL.len()],
            ports: [0; 256],
            timing: Timing::new(settings),
            global: GlobalClock::default(),
            start: Vec::new(),
            pcs: Vec::new(),
        }
    }

    /// The stream's local timestamps.
    pub fn timing(&self) -> Timing {
        self.timing
    }

    /// The report so far. `integrity` is that of the [`Pipeline`](crate::Pipeline) that fed this.
    pub fn report(&self, integrity: &Integrity, link: &Link, symbols: Option<&Symbols>) -> Report {
        let seen = || Kind::ALL.iter().zip(self.kinds).filter(|(_, (count, _))| *count > 0);
        let cycles = self.timing.cycles();
        let seconds = link.seconds.or(cycles.and_then(|cycles| self.settings.seconds(cycles)));
        let capacity =
            seconds.zip(link.baud).map(|(seconds, baud)| seconds * f64::from(baud) / 10.0);
        Report {
            packets: seen().map(|(kind, (count, _))| (kind.name(), count)).collect(),
            packet_bytes: seen().map(|(kind, (_, bytes))| (kind.name(), bytes)).collect(),
            ports: (0..=u8::MAX).zip(self.ports).filter(|&(_, writes)| writes > 0).collect(),
            cycles,
            seconds,
            global_time: self.global.now(),
            link_use: capacity.filter(|&bytes| bytes > 0.0).map(|bytes| link.bytes as f64 / bytes),
            findings: findings::all(self, integrity, link, symbols),
        }
    }
}

impl Consumer for Health {
    #[inline(always)]
    fn item(&mut self, item: Item) {
        let (count, bytes) = &mut self.kinds[item.packet.kind() as usize];
        *count += 1;
        *bytes += item.length;
        match item.packet {
            Packet::LocalTimestamp { delta, .. } => self.timing.advance(delta),
            Packet::Instrumentation { port, .. } => self.ports[usize::from(port)] += 1,
            Packet::PcSample(swo::Sample::Pc(pc)) if self.pcs.len() < SAMPLE => self.pcs.push(pc),
            Packet::GlobalTimestampLow { .. } | Packet::GlobalTimestampHigh { .. } => {
                self.global.update(item.packet);
            }
            _ => {}
        }
    }

    fn chunk_done(&mut self, chunk: &[u8]) {
        self.start.extend(chunk.iter().take(SAMPLE - self.start.len()));
    }
}
