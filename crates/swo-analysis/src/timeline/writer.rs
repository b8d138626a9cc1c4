//! Encodes events on tracks, declaring each track before its first event.

use prost::Message;
use rustc_hash::FxHashSet;

use super::proto::{self, CounterDescriptor, Trace, TracePacket, TrackDescriptor, TrackEvent};
use crate::Value;
use crate::data::Variables;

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
    pub(super) variables: Variables,
    declared: FxHashSet<u64>,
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
        }
    }

    fn descriptor(self, variables: &Variables) -> TrackDescriptor {
        let name = match self {
            Self::Exceptions => "Exceptions".into(),
            Self::Tags => "Tags".into(),
            Self::Samples => "PC samples".into(),
            Self::Gaps => "Gaps".into(),
            Self::Console(port) => format!("Console (port {port})"),
            Self::Variable(comparator) => variables.name(comparator),
            Self::Accesses(comparator) => format!("Accesses to {}", variables.name(comparator)),
        };
        let counter = matches!(self, Self::Variable(_)).then_some(CounterDescriptor {});
        TrackDescriptor { uuid: self.uuid(), name, counter }
    }
}

impl Writer {
    pub(super) fn mark(&mut self, track: Track, cycles: u64, mark: Mark) {
        if self.declared.insert(track.uuid()) {
            let track_descriptor = Some(track.descriptor(&self.variables));
            self.packet(TracePacket { track_descriptor, ..TracePacket::default() });
        }
        let mut event = TrackEvent { track_uuid: track.uuid(), ..TrackEvent::default() };
        match mark {
            Mark::Begin(name) => (event.kind, event.name) = (proto::SLICE_BEGIN, Some(name)),
            Mark::End => event.kind = proto::SLICE_END,
            Mark::Instant(name) => (event.kind, event.name) = (proto::INSTANT, Some(name)),
            Mark::Value(Value::Float(number)) => {
                (event.kind, event.double_counter_value) = (proto::COUNTER, Some(number.into()));
            }
            Mark::Value(whole) => {
                (event.kind, event.counter_value) = (proto::COUNTER, Some(whole.as_f64() as i64));
            }
        }
        let clock = self.clock.filter(|&clock| clock > 0).unwrap_or(1_000_000_000);
        let nanoseconds = u128::from(cycles) * 1_000_000_000 / u128::from(clock);
        let timestamp = Some(nanoseconds.min(i64::MAX as u128) as u64);
        self.packet(TracePacket { timestamp, track_event: Some(event), ..TracePacket::default() });
        self.events += 1;
    }

    fn packet(&mut self, packet: TracePacket) {
        let trace = Trace { packet: Some(TracePacket { trusted_packet_sequence_id: 1, ..packet }) };
        // A `Vec` always has room.
        let _ = trace.encode(&mut self.bytes);
    }
}
