//! The few messages of Perfetto's trace format that a timeline needs, by their field numbers.

use prost::Message;
use prost::encoding::{WireType, encoded_len_varint};

use crate::ground::Value;

const SLICE_BEGIN: u64 = 1;
const SLICE_END: u64 = 2;
const INSTANT: u64 = 3;
const COUNTER: u64 = 4;

/// By default, Perfetto merges tracks that have one name, and keeps the first name of each.
pub(super) const NEVER_MERGE: i32 = 2;

/// All packets come from one writer.
pub(super) const SEQUENCE: u32 = 1;

/// Traces that are joined end to end are one trace, so a file is written one packet at a time.
#[derive(Message)]
pub(super) struct Trace {
    #[prost(message, optional, tag = "1")]
    pub(super) packet: Option<TracePacket>,
}

#[derive(Message)]
pub(super) struct TracePacket {
    #[prost(uint32, tag = "10")]
    pub(super) trusted_packet_sequence_id: u32,
    #[prost(message, optional, tag = "60")]
    pub(super) track_descriptor: Option<TrackDescriptor>,
}

#[derive(Message)]
pub(super) struct TrackDescriptor {
    #[prost(uint64, tag = "1")]
    pub(super) uuid: u64,
    #[prost(string, tag = "2")]
    pub(super) name: String,
    #[prost(message, optional, tag = "8")]
    pub(super) counter: Option<CounterDescriptor>,
    #[prost(int32, tag = "15")]
    pub(super) sibling_merge_behavior: i32,
}

#[derive(Message)]
pub(super) struct CounterDescriptor {}

/// Whether a file that begins with `head` is a timeline. Its first packet describes a track.
pub fn is_timeline(head: &[u8]) -> bool {
    let Some(mut rest) = head.strip_prefix(&[0x0a]) else { return false };
    // The packet's length is followed by the sequence's id, and by the key of the descriptor.
    prost::decode_length_delimiter(&mut rest).is_ok()
        && rest.starts_with(&[0x50, SEQUENCE as u8, 0xe2, 0x03])
}

/// What happens on a track.
#[derive(Clone, Copy)]
pub(super) enum Mark<'a> {
    Begin(&'a str),
    End,
    Instant(&'a str),
    Value(Value),
}

/// More than the numbers of any event take.
const ROOM: usize = 64;

/// Room at the end of the output. Filling that in place is faster than pushing each byte.
struct Fields<'a> {
    bytes: &'a mut [u8; ROOM],
    length: usize,
}

impl Fields<'_> {
    #[inline(always)]
    fn push(&mut self, byte: u8) {
        self.bytes[self.length % ROOM] = byte;
        self.length += 1;
    }

    #[inline(always)]
    fn varint(&mut self, mut number: u64) {
        while number >= 0x80 {
            self.push(number as u8 | 0x80);
            number >>= 7;
        }
        self.push(number as u8);
    }

    #[inline(always)]
    fn key(&mut self, field: u32, wire_type: WireType) {
        self.varint(u64::from(field) << 3 | wire_type as u64);
    }

    #[inline(always)]
    fn number(&mut self, field: u32, number: u64) {
        self.key(field, WireType::Varint);
        self.varint(number);
    }

    #[inline(always)]
    fn begin(&mut self, field: u32, length: usize) {
        self.key(field, WireType::LengthDelimited);
        self.varint(length as u64);
    }
}

/// The size of a field of `length` bytes, without its key.
#[inline(always)]
fn with_length(length: usize) -> usize {
    encoded_len_varint(length as u64) + length
}

/// Writes a `Trace` whose packet is a `TrackEvent`. There are millions, so they are not built as
/// messages first. A key takes one byte up to field 15, and two after that.
#[inline(always)]
pub(super) fn put_event(nanoseconds: u64, track: u64, mark: Mark<'_>, out: &mut Vec<u8>) {
    let (kind, detail_size) = match mark {
        Mark::Begin(name) => (SLICE_BEGIN, 2 + with_length(name.len())),
        Mark::End => (SLICE_END, 0),
        Mark::Instant(name) => (INSTANT, 2 + with_length(name.len())),
        Mark::Value(Value::Float(_)) => (COUNTER, 2 + size_of::<f64>()),
        Mark::Value(whole) => (COUNTER, 2 + encoded_len_varint(whole.as_f64() as i64 as u64)),
    };
    let event_size = 2 + 1 + encoded_len_varint(track) + detail_size;
    let packet_size = 1 + encoded_len_varint(nanoseconds) + 2 + 1 + with_length(event_size);
    let start = out.len();
    out.extend_from_slice(&[0; ROOM]);
    let Some(bytes) = out.last_chunk_mut() else { return };
    let mut fields = Fields { bytes, length: 0 };
    fields.begin(1, packet_size); // Trace.packet
    fields.number(8, nanoseconds); // TracePacket.timestamp
    fields.number(10, SEQUENCE.into()); // TracePacket.trusted_packet_sequence_id
    fields.begin(11, event_size); // TracePacket.track_event
    fields.number(9, kind); // TrackEvent.type
    fields.number(11, track); // TrackEvent.track_uuid
    match mark {
        Mark::Begin(name) | Mark::Instant(name) => fields.begin(23, name.len()), // TrackEvent.name
        Mark::End => {}
        Mark::Value(Value::Float(number)) => {
            fields.key(44, WireType::SixtyFourBit); // TrackEvent.double_counter_value
            f64::from(number).to_le_bytes().into_iter().for_each(|byte| fields.push(byte));
        }
        Mark::Value(whole) => fields.number(30, whole.as_f64() as i64 as u64), // TrackEvent.counter_value
    }
    let end = start + fields.length;
    out.truncate(end);
    if let Mark::Begin(name) | Mark::Instant(name) = mark {
        out.extend_from_slice(name.as_bytes());
    }
}
