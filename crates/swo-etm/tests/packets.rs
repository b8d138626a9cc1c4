//! The packets, against the format and against each other.

use proptest::prelude::*;
use swo_etm::{
    Atoms, Decoder, EncodeError, Encoder, Exception, Item, Packet, Reason, Version, decode,
    recognise,
};

const A_SYNC: &str = "000000000080";

fn hex(text: &str) -> Vec<u8> {
    hex::decode(text.replace(' ', "")).unwrap()
}

/// The packets that follow an A-sync, with `; ` between them.
fn listing(bytes: &str) -> String {
    let bytes = hex(&format!("{A_SYNC} {bytes}"));
    decode(&bytes).skip(1).map(|item| item.packet.to_string()).collect::<Vec<_>>().join("; ")
}

#[test]
fn each_kind_of_packet() {
    for (bytes, expected) in [
        (
            "94 cc c0 bc fc",
            "atoms EEEEE; atoms EEEN; atoms N; atoms EEEEEEEEEEEEEEE; atoms EEEEEEEEEEEEEEEN",
        ),
        ("82 86 8a 8e", "atoms EE; atoms EN; atoms NE; atoms NN"),
        ("76 0c 66", "exit; trigger; ignore"),
        ("08 21 07030008  08 41 01000020", "isync enable 08000306; isync overflow 20000000"),
        // The second timestamp replaces only seven bits, and a ninth byte has eight.
        ("42 8101  46 05", "timestamp 129; timestamp 133 new clock"),
        ("42 8080808080808080 80", "timestamp 9223372036854775808"),
    ] {
        assert_eq!(listing(bytes), expected);
    }
}

#[test]
fn a_branch_replaces_as_many_bits_as_it_has() {
    let after_all_ones = |bytes| listing(&format!("08 01 ffffffff {bytes}"));
    for (bytes, address) in [
        ("01", "ffffff80"),
        ("8100", "ffffe000"),
        ("818000", "fff00000"),
        ("81808000", "f8000000"),
        ("8380808012", "20000002"),
    ] {
        assert_eq!(after_all_ones(bytes), format!("isync periodic fffffffe; branch {address}"));
    }
    assert_eq!(listing("03 8380808012 05"), "branch ?; branch 20000002; branch 20000004");
}

#[test]
fn an_exceptions_code_is_not_its_number() {
    for (bytes, expected) in [
        ("22", " exception 17 cancel"),
        ("10", " exception 16"),
        ("1e", " exception 15"),
        ("8601", " exception 3"),
        ("8c02", " exception 38"),
        // A byte of data trace is skipped, and the code 0 is no exception.
        ("8c8241", " exception 38"),
        ("9e41", " exception 15"),
        ("00", ""),
    ] {
        assert_eq!(listing(&format!("8140 {bytes} 76")), format!("branch ?{expected}; exit"));
    }
}

#[test]
fn after_damage_decoding_goes_on_at_the_next_a_sync_with_no_address() {
    for (damage, reason) in [
        ("04", "ReservedHeader"),
        ("000080", "StrayZeros"),
        ("08 81 01000000", "ReservedBits"),
        ("8180808020", "ReservedBits"),
    ] {
        let bytes = format!("08 21 01010000 {damage} 94 94 {A_SYNC} 03");
        assert_eq!(
            listing(&bytes),
            format!("isync enable 00000100; unknown ({reason}); async; branch ?")
        );
    }
    assert_eq!(listing(&format!("08 {A_SYNC} 76")), "unknown (ReservedBits); async; exit");
    assert_eq!(listing("08 21 01"), "unknown (Truncated)");
}

#[test]
fn the_two_versions_are_told_from_each_other_and_from_itm() {
    assert_eq!(recognise(&hex(&format!("9403 {A_SYNC} 08 21 07030008 94"))), Some(Version::V3));
    assert_eq!(
        recognise(&hex("0000000000000000000000 80 01 0100 04 9d00010008 f7")),
        Some(Version::V4)
    );
    let itm = format!("{A_SYNC} 1735130108 0141 0143 0145 1702010008").repeat(9);
    assert_eq!(recognise(&hex(&itm)), None);
}

#[test]
fn what_the_format_cannot_hold_is_refused() {
    let branch = |address, number| {
        Encoder::new().encode(Packet::Branch {
            address,
            exception: Some(Exception { number, cancels: false }),
        })
    };
    assert_eq!(branch(Some(1), 15), Err(EncodeError::Address));
    assert_eq!(branch(Some(2), 512), Err(EncodeError::Exception(512)));
    assert_eq!(Atoms::default().and(true).unwrap().and(false).unwrap().and(true), None);
}

fn any_packet() -> impl Strategy<Value = Packet> {
    let address = || (any::<u32>(), 0..32_u32).prop_map(|(bits, shift)| bits >> shift & !1);
    let exception =
        (1..512_u16, any::<bool>()).prop_map(|(number, cancels)| Exception { number, cancels });
    let reasons = vec![Reason::Periodic, Reason::Enabled, Reason::Overflow, Reason::Resumed];
    let atoms = prop::collection::vec(prop::bool::weighted(0.8), 1..20).prop_map(|fates| {
        fates.into_iter().fold(Atoms::default(), |atoms, fate| atoms.and(fate).unwrap_or(atoms))
    });
    prop_oneof![
        atoms.prop_map(Packet::Atoms),
        (address(), prop::option::of(exception))
            .prop_map(|(address, exception)| Packet::Branch { address: Some(address), exception }),
        (address(), prop::sample::select(reasons))
            .prop_map(|(address, reason)| Packet::ISync { address, reason }),
        (any::<u64>(), 0..64, any::<bool>()).prop_map(|(bits, shift, clock_change)| {
            Packet::Timestamp { value: bits >> shift, clock_change }
        }),
        prop::sample::select(vec![
            Packet::ASync,
            Packet::ExceptionExit,
            Packet::Trigger,
            Packet::Ignore
        ]),
    ]
}

fn encode(packets: &[Packet]) -> Vec<u8> {
    let mut encoder = Encoder::new();
    packets.iter().flat_map(|&packet| encoder.encode(packet).unwrap().to_vec()).collect()
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn what_is_encoded_is_decoded(mut packets in prop::collection::vec(any_packet(), 0..40)) {
        packets.insert(0, Packet::ASync);
        let bytes = encode(&packets);
        prop_assert_eq!(decode(&bytes).map(|item| item.packet).collect::<Vec<_>>(), packets);
    }

    #[test]
    fn items_cover_a_damaged_stream_once_however_it_is_cut(
        packets in prop::collection::vec(any_packet(), 1..60),
        changes in prop::collection::vec(any::<(prop::sample::Index, u8)>(), 0..4),
        chunk in 1..12_usize,
    ) {
        let mut bytes = [hex(A_SYNC), encode(&packets)].concat();
        changes.into_iter().for_each(|(place, byte)| *place.get_mut(&mut bytes) = byte);
        let mut decoder = Decoder::new();
        let mut items: Vec<Item> = Vec::new();
        bytes.chunks(chunk).for_each(|chunk| decoder.feed(chunk).for_each(|item| items.push(item)));
        items.extend(decoder.finish());
        prop_assert_eq!(&items, &decode(&bytes).collect::<Vec<_>>());
        let end = items.iter().try_fold(0, |end, item| (item.offset == end).then_some(end + item.length));
        prop_assert_eq!(end, Some(bytes.len() as u64));
    }
}
