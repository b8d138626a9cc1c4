//! Takes stock of a stream.

use swo::{Item, Kind, Packet};

use super::diagnose::Evidence;
use super::flood::Flood;
use super::global::GlobalClock;
use super::report::{Link, Report};
use crate::analysis::{Analysis, Needs};
use crate::context::integrity::Integrity;
use crate::event::{Event, Gap, Time};
use crate::labels::Labels;
use crate::profile::Profiler;
use crate::span::Span;

/// How many bytes from the start are kept to judge by.
const START_KEPT: usize = 64 << 10;
/// How many PC samples are enough to judge by.
const SAMPLES_KEPT: u64 = 64 << 10;
/// A UART sends a start bit and a stop bit with each byte.
const BITS_PER_BYTE: f64 = 10.0;

#[derive(Clone, Copy, Debug, Default)]
struct KindSums {
    packets: u64,
    bytes: u64,
}

/// Takes stock of a stream, and says what is wrong with it.
#[derive(Clone, Debug)]
pub struct Doctor {
    kinds: [KindSums; Kind::ALL.len()],
    ports: [u64; 256],
    global: GlobalClock,
    flood: Flood,
    start: Vec<u8>,
    /// Judges the ELF file and measures the interval as a profile does.
    profiler: Profiler,
}

impl Default for Doctor {
    fn default() -> Self {
        Self::new()
    }
}

impl Doctor {
    /// Nothing seen yet.
    pub fn new() -> Self {
        Self {
            kinds: [KindSums::default(); Kind::ALL.len()],
            ports: [0; 256],
            global: GlobalClock::default(),
            flood: Flood::default(),
            start: Vec::new(),
            profiler: Profiler::new(),
        }
    }

    /// The report so far. `span` and `integrity` are those of the engine that fed this.
    pub fn report(
        &self,
        span: &Span,
        integrity: &Integrity,
        link: &Link,
        labels: &Labels<'_>,
    ) -> Report {
        let seen = || Kind::ALL.iter().zip(self.kinds).filter(|(_, sums)| sums.packets > 0);
        let seconds = link.seconds.or(span.seconds());
        let capacity = seconds.zip(link.baud).map(|(s, baud)| s * f64::from(baud) / BITS_PER_BYTE);
        let evidence = Evidence {
            span,
            integrity,
            link,
            start: &self.start,
            packets: self.kinds.map(|sums| sums.packets),
            culprit: self.flood.culprit(),
            interval: self.profiler.interval(span),
            elf_mismatch: labels.symbols.and_then(|symbols| self.profiler.elf_mismatch(symbols)),
        };
        Report {
            bytes: link.bytes,
            framing: link.framing,
            source_id: link.source_id,
            sources: link.sources.clone(),
            itm_bytes: integrity.bytes,
            damaged_bytes: integrity.damaged_bytes,
            damaged_places: integrity.damaged_places,
            gaps: integrity.gaps,
            packets: seen().map(|(kind, sums)| (kind.name(), sums.packets)).collect(),
            packet_bytes: seen().map(|(kind, sums)| (kind.name(), sums.bytes)).collect(),
            ports: (0..=u8::MAX).zip(self.ports).filter(|&(_, writes)| writes > 0).collect(),
            cycles: span.cycles(),
            seconds,
            global_time: self.global.now(),
            link_use: capacity.filter(|&bytes| bytes > 0.0).map(|bytes| link.bytes as f64 / bytes),
            findings: evidence.findings(),
        }
    }
}

impl Analysis for Doctor {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::Trust
    }

    #[inline(always)]
    fn literal(&mut self, item: Item) {
        let sums = &mut self.kinds[item.packet.kind() as usize];
        sums.packets += 1;
        sums.bytes += item.length;
        self.flood.add(&item);
        match item.packet {
            Packet::Instrumentation { port, .. } => self.ports[usize::from(port)] += 1,
            Packet::GlobalTimestampLow { .. } | Packet::GlobalTimestampHigh { .. } => {
                self.global.update(item.packet);
            }
            _ => {}
        }
    }

    fn literal_bytes(&mut self, bytes: &[u8]) {
        self.start.extend(bytes.iter().take(START_KEPT - self.start.len()));
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.profiler.samples() < SAMPLES_KEPT && self.profiler.wants(packet)
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        self.profiler.event(event);
    }

    #[inline(always)]
    fn clock_moved(&mut self, now: Time) {
        if self.profiler.samples() < SAMPLES_KEPT {
            self.profiler.clock_moved(now);
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.profiler.gap(gap);
    }
}
