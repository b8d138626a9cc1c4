//! Encodes events on tracks, declaring each track before its first event.

use prost::Message;

pub(super) use super::proto::Mark;
use super::proto::{self, CounterDescriptor, Trace, TracePacket, TrackDescriptor};
use crate::analyses::calls::Lane;
use crate::firmware::Labels;
use crate::stream::Thread;

#[derive(Clone, Copy, Debug)]
pub(super) enum Track {
    Exceptions,
    Tags,
    Samples,
    Gaps,
    Console(u8),
    Variable(u8),
    /// Accesses that do not show the value.
    Accesses(u8),
    Thread(Thread),
    Calls(Lane),
}

#[derive(Debug, Default)]
pub(super) struct Writer {
    pub(super) bytes: Vec<u8>,
    pub(super) events: u64,
    pub(super) clock: Option<u64>,
    /// The stream is before or after its window.
    pub(super) is_outside: bool,
    /// By the track's number.
    declared: Vec<bool>,
    /// The tracks whose name may still change, each with the one that it was declared with.
    named_after_threads: Vec<(Track, String)>,
}

impl Track {
    #[inline(always)]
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
        TrackDescriptor {
            uuid: self.uuid(),
            name,
            counter,
            sibling_merge_behavior: proto::NEVER_MERGE,
        }
    }
}

impl Writer {
    #[inline(always)]
    pub(super) fn mark(&mut self, labels: &Labels<'_>, track: Track, cycles: u64, mark: Mark<'_>) {
        if !self.is_outside {
            self.put(labels, track, cycles, mark);
        }
    }

    /// Also draws outside the window, for what began inside it.
    #[inline(always)]
    pub(super) fn put(&mut self, labels: &Labels<'_>, track: Track, cycles: u64, mark: Mark<'_>) {
        if self.declared.get(track.uuid() as usize) != Some(&true) {
            self.add_track(labels, track);
        }
        proto::put_event(self.nanoseconds(cycles), track.uuid(), mark, &mut self.bytes);
        self.events += 1;
    }

    #[inline(always)]
    fn nanoseconds(&self, cycles: u64) -> u64 {
        const SECOND: u64 = 1_000_000_000;
        let nanoseconds = match self.clock.filter(|&clock| clock > 0) {
            Some(clock) => u128::from(cycles) * u128::from(SECOND) / u128::from(clock),
            None => cycles.into(),
        };
        nanoseconds.min(i64::MAX as u128) as u64
    }

    #[cold]
    fn add_track(&mut self, labels: &Labels<'_>, track: Track) {
        let index = track.uuid() as usize;
        self.declared.resize(self.declared.len().max(index + 1), false);
        self.declared[index] = true;
        let descriptor = track.descriptor(labels);
        if matches!(track, Track::Thread(_) | Track::Calls(_)) {
            self.named_after_threads.push((track, descriptor.name.clone()));
        }
        self.declare(descriptor);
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
        let packet = TracePacket {
            trusted_packet_sequence_id: proto::SEQUENCE,
            track_descriptor: Some(descriptor),
        };
        let trace = Trace { packet: Some(packet) };
        // A `Vec` always has room.
        let _ = trace.encode(&mut self.bytes);
    }
}
