//! The decoder and encoder, against the format, a slow grammar and the `itm` crate.

mod differential;
mod grammar;
mod strategies;

use proptest::collection::vec;
use proptest::prelude::*;
use strategies::{hostile_bytes, packet, seeded};
use swo::{Damage, Decoder, Item, Packet, Reader, Size, decode};

fn in_chunks(bytes: &[u8], sizes: &[usize], pages: bool, tuned: bool) -> Vec<Item> {
    let (mut decoder, mut items, mut rest) = (Decoder::new().port_pages(pages), Vec::new(), bytes);
    for &size in sizes.iter().chain([&usize::MAX]) {
        let (chunk, after) = rest.split_at(size.min(rest.len()));
        if tuned {
            decoder.feed(chunk).for_each(|item| items.push(item));
        } else {
            for item in decoder.feed(chunk) {
                items.push(item);
            }
        }
        rest = after;
    }
    items.extend(decoder.finish());
    items
}

proptest! {
    #![proptest_config(seeded(1000))]

    #[test]
    fn encoding_then_decoding_is_the_identity(packets in vec(packet(), 0..40)) {
        let bytes: Vec<u8> = packets.iter().flat_map(|p| p.encode().unwrap().to_vec()).collect();
        prop_assert_eq!(decode(&bytes).map(|item| item.packet).collect::<Vec<_>>(), packets);
    }

    #[test]
    fn chunking_changes_nothing(
        bytes in hostile_bytes(), sizes in vec(0..24usize, 0..40), pages: bool, tuned: bool
    ) {
        let bytewise = in_chunks(&bytes, &vec![1; bytes.len()], pages, false);
        prop_assert_eq!(in_chunks(&bytes, &sizes, pages, tuned), bytewise);
    }

    #[test]
    fn leaving_a_chunk_early_loses_nothing(
        bytes in hostile_bytes(), size in 1..24usize, wanted in 1..4usize
    ) {
        let mut decoder = Decoder::new();
        let mut found = Vec::new();
        for mut chunk in bytes.chunks(size) {
            while !chunk.is_empty() {
                let mut items = decoder.feed(chunk);
                found.extend(items.by_ref().take(wanted));
                chunk = &chunk[chunk.len() - items.remainder().len()..];
            }
        }
        found.extend(decoder.finish());
        prop_assert_eq!(found, decode(&bytes).collect::<Vec<_>>());
    }

    #[test]
    fn items_cover_any_input_exactly_once(bytes in hostile_bytes()) {
        let mut covered = Vec::new();
        for item in decode(&bytes) {
            prop_assert_eq!(item.offset, covered.len() as u64);
            prop_assert!(item.length > 0);
            covered.extend(item.bytes());
        }
        prop_assert_eq!(covered, bytes);
    }

    #[test]
    fn the_fast_decoder_equals_the_slow_grammar_at_every_cut(bytes in hostile_bytes()) {
        let slow = grammar::items(&bytes);
        for cut in 0..=bytes.len() {
            let fast = in_chunks(&bytes, &[cut], false, true);
            prop_assert_eq!(&fast.iter().map(|i| (i.packet, i.length)).collect::<Vec<_>>(), &slow);
        }
    }
}

#[test]
fn every_header_and_first_payload_byte_agree_with_the_grammar() {
    let long_payload_then_overflows = [
        0x81, 0xa2, 0xc3, 0x84, // continued bytes
        0x25, // the last byte of the longest payload
        0x70, 0x70, // overflows
    ];
    let short_payload_then_a_short_sync = [
        0x91, 0xb2, // continued bytes
        0x7f, // the last byte of a four-byte payload
        0, 0, 0, 0x80, // too few zeros for a sync
    ];
    for start in 0..=u16::MAX {
        for tail in [long_payload_then_overflows, short_payload_then_a_short_sync] {
            let bytes = [&start.to_le_bytes()[..], &tail].concat();
            let fast: Vec<_> = decode(&bytes).map(|item| (item.packet, item.length)).collect();
            assert_eq!(fast, grammar::items(&bytes), "{bytes:02x?}");
        }
    }
}

#[test]
fn the_reader_crosses_its_buffer_and_reports_the_cut_end() {
    let sample = [
        0x17, // PC sample
        0x34, 0x12, 0x00, 0x08, // at 0x08001234
    ];
    let mut bytes = sample.repeat(30_000);
    bytes.push(sample[0]);
    let iterated: Vec<Item> = Reader::new(&bytes[..]).map(Result::unwrap).collect();
    assert_eq!(iterated.len(), 30_001);
    assert_eq!(iterated[30_000].packet, Packet::Unknown { reason: Damage::Truncated });

    let mut reader = Reader::new(&bytes[..]);
    let mut visited = vec![reader.next().unwrap().unwrap()];
    reader.visit(|item| visited.push(item)).unwrap();
    assert_eq!(visited, iterated);
}

#[test]
fn the_remainder_is_what_follows_the_last_item_taken() {
    let mut decoder = Decoder::new();
    let mut items = decoder.feed(&[
        0x70, // overflow
        0x01, b'A', // port 0
        0x17, 0x34, // a PC sample, cut
    ]);
    items.next();
    assert_eq!(items.remainder(), [0x01, b'A', 0x17, 0x34]);
    items.next();
    assert_eq!(items.remainder(), [0x17, 0x34]);
    assert_eq!(items.next(), None);
    assert!(items.remainder().is_empty());
}

#[test]
fn offsets_pass_four_gibibytes() {
    let (mut decoder, zeros) = (Decoder::new(), vec![0; 1 << 20]);
    for _ in 0..4097 {
        assert_eq!(decoder.feed(&zeros).count(), 0);
    }
    // The end of the sync, and an overflow.
    let items: Vec<_> = decoder.feed(&[0x80, 0x70]).map(|i| (i.offset, i.length)).collect();
    assert_eq!(items, [(0, (4097 << 20) + 1), ((4097 << 20) + 1, 1)]);
}

#[test]
fn pages_apply_on_request_until_a_sync() {
    let bytes = [
        0x38, // page 3
        0x09, 0x41, // port 1
        0, 0, 0, 0, 0, 0x80, // sync
        0x09, 0x41, // port 1
    ];
    let ports = |pages| -> Vec<u8> {
        let port = |item: Item| match item.packet {
            Packet::Instrumentation { port, .. } => Some(port),
            _ => None,
        };
        in_chunks(&bytes, &[], pages, true).into_iter().filter_map(port).collect()
    };
    assert_eq!(ports(true), [97, 1]);
    assert_eq!(ports(false), [1, 1]);
}

#[test]
fn fields_out_of_range_do_not_encode() {
    for packet in [
        Packet::Instrumentation { port: 32, size: Size::Byte, value: 0 },
        Packet::Instrumentation { port: 0, size: Size::Byte, value: 256 },
        Packet::LocalTimestamp { delta: 1 << 28, relation: swo::Relation::Synchronous },
        Packet::GlobalTimestampLow { value: 1, bits: 7, wrap: true, clock_change: false },
        Packet::GlobalTimestampLow { value: 1, bits: 0, wrap: false, clock_change: false },
        Packet::GlobalTimestampHigh { value: 1 << 38 },
        Packet::DataMatch { comparator: 255 },
        Packet::Hardware { source: 2, size: Size::Word, value: 0 },
        Packet::Unknown { reason: Damage::StrayZeros },
    ] {
        assert_eq!(packet.encode().unwrap_err().packet, packet);
    }
}

#[cfg(feature = "serde")]
proptest! {
    #![proptest_config(seeded(300))]

    #[test]
    fn json_reads_back(packet in packet()) {
        let json = serde_json::to_value(packet).unwrap();
        prop_assert_eq!(&json["kind"], packet.kind().name());
        prop_assert_eq!(serde_json::from_value::<Packet>(json).unwrap(), packet);
    }
}

/// Gives its bytes in pieces of random length, and now and then a timeout.
struct Unsteady<'a> {
    bytes: &'a [u8],
    lengths: std::iter::Cycle<std::slice::Iter<'a, usize>>,
}

impl std::io::Read for Unsteady<'_> {
    fn read(&mut self, buffer: &mut [u8]) -> std::io::Result<usize> {
        match self.lengths.next() {
            Some(&length @ 1..) => self.bytes.read(&mut buffer[..length]),
            _ => Err(std::io::ErrorKind::TimedOut.into()),
        }
    }
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn a_reader_loses_nothing_however_it_is_read_and_consumed(
        bytes in prop::collection::vec(prop_oneof![any::<u8>(), prop::sample::select(vec![0, 1, 0x17, 0x18, 0x80])], 0..400),
        mut lengths in prop::collection::vec(0..40_usize, 0..8),
        one_by_one in 0..200_usize,
    ) {
        lengths.push(9);
        let decoder = Decoder::new().port_pages(true);
        let mut whole = decoder.clone();
        let mut expected: Vec<Item> = whole.feed(&bytes).collect();
        expected.extend(whole.finish());

        let source = Unsteady { bytes: &bytes, lengths: lengths.iter().cycle() };
        let mut reader = Reader::with_decoder(source, decoder);
        let mut items: Vec<Item> = reader.by_ref().take(one_by_one).flatten().collect();
        reader.for_each(|item| items.extend(item));
        prop_assert_eq!(items, expected);
    }
}
