//! Takes stock of a stream.

use swo::{Kind, Packet};

use super::diagnose::Evidence;
use super::fault::FaultWatch;
use super::flood::Flood;
use super::global::GlobalClock;
use super::report::{EtmSource, Link, Report};
use crate::analyses::instructions::{Losses, Packets};
use crate::analyses::profile::Profiler;
use crate::firmware::Labels;
use crate::ground::{Caveat, Code};
use crate::report::About;
use crate::stream::context::integrity::Integrity;
use crate::stream::{Analysis, Event, Gap, Needs, News, Outside, Span, Time};

/// How many bytes from the start are kept to judge by.
const START_KEPT: usize = 64 << 10;
/// How many PC samples are enough to judge the ELF file by.
const SAMPLES_KEPT: u64 = 64 << 10;

#[derive(Clone, Copy, Debug, Default)]
struct KindSums {
    packets: u64,
    bytes: u64,
}

/// The packets of each kind, and the writes to each port.
#[derive(Clone, Debug)]
struct Census {
    kinds: [KindSums; Kind::ALL.len()],
    ports: [u64; 256],
}

impl Default for Census {
    fn default() -> Self {
        Self { kinds: [KindSums::default(); Kind::ALL.len()], ports: [0; 256] }
    }
}

impl Census {
    #[inline(always)]
    fn add(&mut self, packet: Packet, length: u64) {
        let sums = &mut self.kinds[packet.kind() as usize];
        sums.packets += 1;
        sums.bytes += length;
        if let Packet::Instrumentation { port, .. } = packet {
            self.ports[usize::from(port)] += 1;
        }
    }
}

/// Takes stock of a stream, and says what is wrong with it.
#[derive(Clone, Debug, Default)]
pub struct Doctor {
    census: Census,
    global: GlobalClock,
    flood: Flood,
    start: Vec<u8>,
    /// Judges the ELF file and measures the interval as a profile does.
    profiler: Profiler,
    faults: FaultWatch,
    etm: Packets,
    etm_losses: Losses,
    /// With a window, only events say what is in it, so packets are counted from those.
    has_window: bool,
}

impl Doctor {
    /// Nothing seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The report so far. `span` and `integrity` are those of the engine that fed this.
    pub fn report(
        &self,
        span: &Span,
        integrity: &Integrity,
        link: &Link,
        labels: &Labels<'_>,
    ) -> Report {
        let labels = &self.profiler.labels(labels);
        let census = &self.census;
        let seen = || Kind::ALL.iter().zip(census.kinds).filter(|(_, sums)| sums.packets > 0);
        let seconds = link.seconds.or(span.seconds());
        let is_upset = |caveat: &&Caveat| matches!(caveat.code, Code::Reset | Code::SetupChanged);
        let upsets = span.caveats.iter().filter(is_upset).cloned();
        let upsets: Vec<_> = upsets.chain(self.profiler.change_of_interval(span)).collect();
        // The target's clock may have stopped while its bytes went on.
        let is_all_timed =
            link.seconds.is_some() || upsets.iter().all(|upset| upset.code == Code::Reset);
        let link_use = seconds.filter(|_| !self.has_window && is_all_timed);
        let link_use = link_use.and_then(|it| link.use_over(it));
        let in_window = self.has_window.then(|| integrity.only_in(span));
        let integrity = in_window.as_ref().unwrap_or(integrity);
        let evidence = Evidence {
            span,
            integrity,
            link,
            start: &self.start,
            packets: census.kinds.map(|sums| sums.packets),
            culprit: self.flood.culprit(),
            interval: self.profiler.interval(span),
            elf_mismatch: labels
                .misfit()
                .filter(|misfit| misfit.code == Code::ElfMismatch)
                .cloned(),
            link_use,
            upsets,
            etm_losses: self.etm_losses,
        };
        // Noise decodes as anything.
        let fault = self.faults.fault(labels).filter(|_| !span.is_noise);
        let first = fault.iter().map(|f| Caveat::new(Code::Fault, f.message(&span.settings)));
        let findings = first.chain(evidence.findings()).collect();
        Report {
            about: About::new(span, labels, []),
            bytes: link.bytes,
            framing: link.framing,
            source_id: link.source_id,
            sources: link.sources.clone(),
            etm: link.etm.map(EtmSource::new),
            itm_bytes: integrity.bytes,
            damaged_bytes: integrity.damaged_bytes,
            damaged_places: integrity.damaged_places,
            gaps: integrity.gaps,
            packets: seen().map(|(kind, sums)| (kind.name(), sums.packets)).collect(),
            packet_bytes: seen().map(|(kind, sums)| (kind.name(), sums.bytes)).collect(),
            ports: (0..=u8::MAX).zip(census.ports).filter(|&(_, writes)| writes > 0).collect(),
            cycles: span.cycles(),
            seconds,
            global_time: self.global.now(),
            link_use,
            fault,
            findings,
        }
    }

    #[inline(always)]
    fn literal(&mut self, packet: Packet, length: u64) {
        self.census.add(packet, length);
        self.flood.add(packet, length);
        self.remember(packet);
    }

    /// Takes what matters even if it comes before the window.
    #[inline(always)]
    fn remember(&mut self, packet: Packet) {
        self.faults.literal(packet);
        if let Packet::GlobalTimestampLow { .. } | Packet::GlobalTimestampHigh { .. } = packet {
            self.global.update(packet);
        }
    }

    #[inline(always)]
    fn clock_moved(&mut self, now: Time) {
        self.faults.clock_moved(now);
        self.profiler.news(News::ClockMoved(now));
    }

    #[inline(never)]
    fn examine(&mut self, event: Event) {
        self.profiler.event(event);
    }

    #[inline(never)]
    fn count_in_window(&mut self, packet: Packet) {
        self.literal(packet, packet.encode().map_or(0, |bytes| bytes.len() as u64));
    }
}

impl Analysis for Doctor {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TRUST | Needs::ETM | Needs::THREADS
    }

    fn join_stream(&mut self, before: &Span) {
        self.has_window = before.settings.window.is_some();
        self.profiler.join_stream(before);
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => {
                self.remember(event.packet);
                self.faults.event(&event, false);
            }
            Outside::Gap(_) => self.faults.gap(),
            _ => {}
        }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Literal(item) if !self.has_window => self.literal(item.packet, item.length),
            News::ClockMoved(now) => self.clock_moved(now),
            News::EtmVersion(version) => self.etm = Packets::of(version),
            News::Etm(bytes) => self.etm.count_losses(bytes, &mut self.etm_losses),
            News::End(_) => self.etm_losses.damaged_bytes += self.etm.finish(),
            News::LiteralBytes(bytes) => {
                self.start.extend(bytes.iter().take(START_KEPT - self.start.len()))
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Exception { .. } | Packet::PcSample(_)) || self.has_window
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        if self.profiler.samples() < SAMPLES_KEPT {
            self.examine(event);
        } else if let Packet::PcSample(_) = event.packet {
            self.profiler.tick();
        }
        if self.has_window {
            self.count_in_window(event.packet);
        }
        self.faults.event(&event, true);
    }

    fn gap(&mut self, gap: Gap) {
        if self.has_window && gap.overflow {
            self.flood.add(Packet::Overflow, 1);
        }
        self.profiler.gap(gap);
        self.faults.gap();
    }
}
