//! Random packets and bytes.

use proptest::collection::vec;
use proptest::prelude::*;
use proptest::sample::select;
use proptest::test_runner::RngSeed;
use swo::{Action, Counters, ExceptionNumber, ExtensionSource, Packet, Relation, Sample, Size};

pub fn seeded(cases: u32) -> ProptestConfig {
    let rng_seed = RngSeed::Fixed(1);
    ProptestConfig { cases, rng_seed, failure_persistence: None, ..ProptestConfig::default() }
}

/// Noise that is rich in zeros, syncs and continued payloads.
pub fn hostile_bytes() -> impl Strategy<Value = Vec<u8>> {
    let piece = prop_oneof![
        4 => vec(any::<u8>(), 1..4),
        1 => vec(Just(0), 1..9),
        1 => vec(0x80..=0xffu8, 1..8),
        // The end of a sync; the headers of GTS1, GTS2 and a local timestamp; a page select; and
        // the header of a long extension.
        2 => vec(select(&[0x80, 0x94, 0xb4, 0xc0, 0x18, 0x88][..]), 1),
    ];
    vec(piece, 0..24).prop_map(|pieces| pieces.concat())
}

/// A number of at most `bits` bits, with every length as likely as the next.
fn number(bits: u32) -> impl Strategy<Value = u64> {
    (any::<u64>(), 1..=bits).prop_map(|(value, bits)| value >> (64 - bits))
}

fn payload() -> impl Strategy<Value = (Size, u32)> {
    (select(&[Size::Byte, Size::Half, Size::Word][..]), any::<u32>())
        .prop_map(|(size, value)| (size, value >> (32 - 8 * size.bytes())))
}

pub fn packet() -> impl Strategy<Value = Packet> {
    use Relation::*;
    let relation = select(&[Synchronous, TimestampDelayed, DataDelayed, BothDelayed][..]);
    let action = select(&[Action::Reserved, Action::Enter, Action::Exit, Action::Return][..]);
    let source = select(&[ExtensionSource::Itm, ExtensionSource::Hardware][..]);
    let low = (select(&[7u8, 14, 21, 26][..]), any::<(u32, bool, bool)>());
    prop_oneof![
        Just(Packet::Sync),
        Just(Packet::Overflow),
        (number(28), relation)
            .prop_map(|(delta, relation)| Packet::LocalTimestamp { delta: delta as u32, relation }),
        low.prop_map(|(bits, (value, wrap, change))| Packet::GlobalTimestampLow {
            value: value >> (32 - bits),
            bits,
            wrap: wrap && bits == 26,
            clock_change: change && bits == 26,
        }),
        number(38).prop_map(|value| Packet::GlobalTimestampHigh { value }),
        (source, number(32))
            .prop_map(|(source, value)| Packet::Extension { source, value: value as u32 }),
        (0..32u8, payload()).prop_map(|(port, (size, value))| Packet::Instrumentation {
            port,
            size,
            value
        }),
        (0..64u8).prop_map(|bits| Packet::EventCounter { counters: Counters(bits) }),
        (0..512u16, action)
            .prop_map(|(n, action)| Packet::Exception { number: ExceptionNumber(n), action }),
        any::<u32>().prop_map(|pc| Packet::PcSample(Sample::Pc(pc))),
        select(&[Sample::Sleep, Sample::Prohibited][..]).prop_map(Packet::PcSample),
        any::<u8>().prop_map(|counters| Packet::PmuOverflow { counters }),
        (0..4u8).prop_map(|comparator| Packet::DataMatch { comparator }),
        (0..4u8, payload(), 0..4).prop_map(|(comparator, (size, value), form)| match form {
            0 => Packet::DataPc { comparator, size, value: value & !1 },
            1 => Packet::DataAddress { comparator, size, value },
            _ => Packet::DataValue { comparator, write: form == 2, size, value },
        }),
        (24..32u8, payload()).prop_map(|(source, (size, value))| Packet::Hardware {
            source,
            size,
            value
        }),
    ]
}
