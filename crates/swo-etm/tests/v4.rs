//! ETMv4's packets. The tests of the program compare them with OpenCSD's, and follow them.

use proptest::prelude::*;
use swo_etm::v4::{self, Packet};
use swo_etm::{Section, Step, Walker};

const SYNC: [u8; 14] = [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x00];

fn cycle_counts(packets: &[u8]) -> Vec<(Option<u32>, u32)> {
    let bytes = [&SYNC, packets].concat();
    let counts = v4::decode(&bytes).filter_map(|item| match item.packet {
        Packet::CycleCount { cycles, commits, .. } => Some((cycles, commits)),
        _ => None,
    });
    counts.collect()
}

#[test]
fn a_cycle_count_is_read_as_its_core_sends_it() {
    assert_eq!(cycle_counts(&[0xf7, 0x0e, 0x21, 0xf7, 0x12]), [(Some(0x21), 0), (Some(2), 0)]);
    // Without its commit field, the count 0x21 would be a reserved header.
    assert_eq!(
        cycle_counts(&[0xf7, 0x0e, 0x01, 0x21, 0xf7, 0x12]),
        [(Some(0x21), 1), (Some(2), 1)]
    );
}

/// Mostly sound packets, with addresses in the first bytes of memory.
fn piece() -> impl Strategy<Value = Vec<u8>> {
    prop_oneof![
        2 => Just(SYNC.to_vec()),
        6 => (0xc0..=0xff_u8).prop_map(|atoms| vec![atoms]),
        6 => (0..40_u8).prop_map(|address| vec![0x96, address]),
        3 => (1..0x1b_u8, any::<bool>()).prop_map(|(kind, is_at_target)| vec![0x06, kind << 1 | if is_at_target { 0x40 } else { 1 }]),
        3 => prop::sample::select(vec![0x04, 0x07, 0x30, 0x35, 0x39, 0x91]).prop_map(|header| vec![header]),
        1 => prop::sample::select(vec![vec![0x2d, 1], vec![0x2e, 1], vec![0, 3], vec![0, 5]]),
        1 => prop::collection::vec(any::<u8>(), 0..30),
    ]
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: proptest::test_runner::RngSeed::Fixed(1),
        failure_persistence: None,
        ..Default::default()
    })]

    #[test]
    fn items_cover_any_stream_once_however_it_is_cut(pieces in prop::collection::vec(piece(), 0..60), size in 1..9_usize) {
        let bytes = pieces.concat();
        let whole: Vec<_> = v4::decode(&bytes).collect();
        let end = whole.iter().try_fold(0, |end, item| (item.offset == end).then_some(end + item.length));
        prop_assert_eq!(end, Some(bytes.len() as u64));
        let (mut decoder, mut cut) = (v4::Decoder::suited_to(&bytes), Vec::new());
        bytes.chunks(size).for_each(|chunk| cut.extend(decoder.feed(chunk)));
        cut.extend(decoder.finish());
        prop_assert_eq!(cut, whole);
    }

    #[test]
    fn nothing_runs_before_a_start_or_in_a_gap(pieces in prop::collection::vec(piece(), 0..60), code in prop::collection::vec(any::<u8>(), 64)) {
        let (mut code, mut walker, mut steps) = (Section::new(0, &code), Walker::new(), Vec::new());
        v4::decode(&pieces.concat()).for_each(|item| walker.take_v4(item.packet, &mut code, &mut |step| steps.push(step)));
        walker.finish_v4(&mut code, &mut |step| steps.push(step));
        let mut is_flowing = false;
        for step in steps {
            prop_assert_eq!(is_flowing, !matches!(step, Step::Start(_)), "{:?}", step);
            is_flowing = !matches!(step, Step::Gap(_));
        }
    }
}
