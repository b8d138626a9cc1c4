//! Encodes events on tracks, declaring each track before its first event.

use prost::Message;
use rustc_hash::FxHashSet;

use super::proto::{self, CounterDescriptor, Trace, TracePacket, TrackDescriptor, TrackEvent};
use crate::calls::Lane;
use crate::labels::Labels;
use crate::threads::Thread;
use crate::value::Value;

#[derive(Clone, Copy, Debug)]
pub(super) enum Track {
    Exceptions,
    Tags,
    Samples,
    Gaps,
    Console(u8),
    Variable(u8),
    /// Accesses that came with no value.
    Accesses(u8),
    Thread(Thread),
    Calls(Lane),
}

pub(super) enum Mark {
    Begin(String),
    End,
    Instant(String),
    Value(Value),
}

#[derive(Debug, Default)]
pub(super) struct Writer {
    pub(super) bytes: Vec<u8>,
    pub(super) events: u64,
    pub(super) clock: Option<u64>,
    declared: FxHashSet<u64>,
    /// The tracks whose name may still change, each with the one that it was declared with.
    named_after_threads: Vec<(Track, String)>,
}

impl Track {
    fn uuid(self) -> u64 {
        match self {
            Self::Exceptions => 1,
            Self::Tags => 2,
            Self::Samples => 3,
            Self::Gaps => 4,
            Self::Variable(comparator) => 8 + u64::from(comparator),
            Self::Accesses(comparator) => 16 + u64::from(comparator),
            Self::Console(port) => 32 + u64::from(port),
            Self::Thread(thread) => 0x1_0000 + thread.index() as u64,
            Self::Calls(lane) => 0x2_0000 + lane.index() as u64,
        }
    }

    fn descriptor(self, labels: &Labels<'_>) -> TrackDescriptor {
        let variables = &labels.variables;
        let is_counter = match self {
            Self::Console(port) => labels.port_type(port).is_some(),
            _ => matches!(self, Self::Variable(_)),
        };
        let name = match self {
            Self::Exceptions => "Exceptions".into(),
            Self::Tags => "Tags".into(),
            Self::Samples => "PC samples".into(),
            Self::Gaps => "Gaps".into(),
            Self::Console(port) if is_counter => labels.port(port),
            Self::Console(port) => format!("Console ({})", labels.port(port)),
            Self::Variable(comparator) => variables.name(comparator),
            Self::Accesses(comparator) => format!("Accesses to {}", variables.name(comparator)),
            Self::Thread(thread) => format!("Thread {}", labels.thread(thread.address)),
            Self::Calls(Lane::Handlers) => "Calls in handlers".into(),
            Self::Calls(Lane::Thread(None)) => "Calls".into(),
            Self::Calls(Lane::Thread(Some(thread))) => {
                format!("Thread {}: calls", labels.thread(thread.address))
            }
        };
        let counter = is_counter.then_some(CounterDescriptor {});
        TrackDescriptor { uuid: self.uuid(), name, counter }
    }
}

impl Writer {
    pub(super) fn mark(&mut self, labels: &Labels<'_>, track: Track, cycles: u64, mark: Mark) {
        if self.declared.insert(track.uuid()) {
            let descriptor = track.descriptor(labels);
            if matches!(track, Track::Thread(_) | Track::Calls(_)) {
                self.named_after_threads.push((track, descriptor.name.clone()));
            }
            self.declare(descriptor);
        }
        let blank = |kind| TrackEvent { kind, track_uuid: track.uuid(), ..TrackEvent::default() };
        let event = match mark {
            Mark::Begin(name) => TrackEvent { name: Some(name), ..blank(proto::SLICE_BEGIN) },
            Mark::End => blank(proto::SLICE_END),
            Mark::Instant(name) => TrackEvent { name: Some(name), ..blank(proto::INSTANT) },
            Mark::Value(Value::Float(number)) => {
                TrackEvent { double_counter_value: Some(number.into()), ..blank(proto::COUNTER) }
            }
            Mark::Value(whole) => {
                TrackEvent { counter_value: Some(whole.as_f64() as i64), ..blank(proto::COUNTER) }
            }
        };
        let clock = self.clock.filter(|&clock| clock > 0).unwrap_or(1_000_000_000);
        let nanoseconds = u128::from(cycles) * 1_000_000_000 / u128::from(clock);
        let timestamp = Some(nanoseconds.min(i64::MAX as u128) as u64);
        self.packet(TracePacket { timestamp, track_event: Some(event), ..TracePacket::default() });
        self.events += 1;
    }

    /// Declares the tracks again whose thread got its name only after their first event.
    pub(super) fn rename_tracks(&mut self, labels: &Labels<'_>) {
        for (track, name) in std::mem::take(&mut self.named_after_threads) {
            let descriptor = track.descriptor(labels);
            if descriptor.name != name {
                self.declare(descriptor);
            }
        }
    }

    fn declare(&mut self, descriptor: TrackDescriptor) {
        self.packet(TracePacket { track_descriptor: Some(descriptor), ..TracePacket::default() });
    }

    fn packet(&mut self, packet: TracePacket) {
        let trace = Trace { packet: Some(TracePacket { trusted_packet_sequence_id: 1, ..packet }) };
        // A `Vec` always has room.
        let _ = trace.encode(&mut self.bytes);
    }
}
