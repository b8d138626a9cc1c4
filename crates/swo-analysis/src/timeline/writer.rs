//! Encodes events on tracks, declaring each track before its first event.

use prost::Message;
use rustc_hash::FxHashSet;

use super::proto::{self, CounterDescriptor, Trace, TracePacket, TrackDescriptor, TrackEvent};
use crate::labels::Labels;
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

    fn descriptor(self, labels: &Labels<'_>) -> TrackDescriptor {
        let variables = &labels.variables;
        let name = match self {
            Self::Exceptions => "Exceptions".into(),
            Self::Tags => "Tags".into(),
            Self::Samples => "PC samples".into(),
            Self::Gaps => "Gaps".into(),
            Self::Console(port) => format!("Console ({})", labels.port(port)),
            Self::Variable(comparator) => variables.name(comparator),
            Self::Accesses(comparator) => format!("Accesses to {}", variables.name(comparator)),
        };
        let counter = matches!(self, Self::Variable(_)).then_some(CounterDescriptor {});
        TrackDescriptor { uuid: self.uuid(), name, counter }
    }
}

impl Writer {
    pub(super) fn mark(&mut self, labels: &Labels<'_>, track: Track, cycles: u64, mark: Mark) {
        if self.declared.insert(track.uuid()) {
            let track_descriptor = Some(track.descriptor(labels));
            self.packet(TracePacket { track_descriptor, ..TracePacket::default() });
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

    fn packet(&mut self, packet: TracePacket) {
        let trace = Trace { packet: Some(TracePacket { trusted_packet_sequence_id: 1, ..packet }) };
        // A `Vec` always has room.
        let _ = trace.encode(&mut self.bytes);
    }
}
