//! How far doubt reaches from a sign of damage, in bytes. `benches/recovery.rs` measures the result.

/// A packet that has lost a byte takes the next one's header as its last, and that packet's
/// payload, at most four bytes, is then read as packets. So a sign that starts within this many
/// bytes of a packet's end puts the packet in doubt.
pub(super) const PACKET: u64 = 3;

/// In a run of PC samples, a slip often shows only after the next sample. So the last
/// [`SAMPLES`] are in doubt from as far as this.
pub(super) const SAMPLE: u64 = 16;
pub(super) const SAMPLES: usize = 2;

/// The last byte of a TPIU frame holds the low bits of the others. A loss inside a frame therefore
/// spoils the bytes before it too, and doubt reaches this much further in a framed stream.
pub(super) const TPIU_FRAME: u64 = 14;

/// TPIU frames that have lost their alignment are noticed a frame or two late.
pub(super) const MISALIGNED: u64 = 30;

/// Signs this close together have one cause, and what stands between them is junk. Random bytes
/// show a sign every nine bytes on average, and go this far without one once in 700 times.
pub(super) const SAME_PLACE: u64 = 48;

/// Signs that are spread further than this are no slip, but a burst of junk.
pub(super) const LONGEST_SLIP: u64 = 16;

/// A burst begins before its first sign and ends after its last. Everything this far before it is
/// junk. After it only timestamps are, because one false timestamp can add 2^28 ticks.
pub(super) const BURST_MARGIN: u64 = 24;

/// Nothing further back than this from a sign, or from the start of its place, is put in doubt.
pub(super) const FURTHEST: u64 = SAME_PLACE;

/// A timestamp stamps no packet that is further before it than this. That bounds the queue.
pub(super) const TIMESTAMP: u64 = 16 << 10;
