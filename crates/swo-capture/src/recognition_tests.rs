//! Recognition of generated streams, with pauses placed by the test and not by a clock.

use fastrand::Rng;
use proptest::prelude::*;
use proptest::test_runner::RngSeed;
use swo::framing::Framing;
use workloads::{Workload, framed, sound_stream};

use crate::notice::Notice;
use crate::piece::Piece;
use crate::saved::Saved;
use crate::unframe::Unframer;

/// What a consumer is left with.
#[derive(Debug, Default)]
struct Outcome {
    framing: Option<Framing>,
    /// The bytes since the last start.
    itm: Vec<u8>,
    fresh_starts: usize,
}

/// Reads `stream` with a pause at each of the offsets.
fn read(stream: &[u8], pauses: &[usize]) -> Outcome {
    let mut outcome = Outcome::default();
    let mut keep = |piece: Piece<'_>| match piece {
        Piece::Bytes(bytes) => outcome.itm.extend_from_slice(bytes),
        Piece::Framing(framing) => outcome.framing = Some(framing),
        Piece::Notice(Notice::FormChanged | Notice::FramingChanged { .. }) => {
            outcome.fresh_starts += 1;
            outcome.itm.clear();
        }
        _ => {}
    };
    let mut saved = Saved::new(None, false);
    let mut unframer = Unframer::new(None, None, None);
    let mut sink = |piece: Piece<'_>| unframer.accept(piece, &mut keep);
    let mut from = 0;
    let mut pieces = Vec::new();
    for &to in pauses {
        pieces.extend([Piece::Bytes(&stream[from..to]), Piece::Tick, Piece::Pause]);
        from = to;
    }
    pieces.push(Piece::Bytes(&stream[from..]));
    let fed = pieces.into_iter().try_for_each(|piece| saved.accept(piece, &mut sink));
    // A refusal leaves bytes out, which every test notices.
    let _ = fed.and_then(|()| saved.finish(&mut sink));
    unframer.finish(&mut keep);
    outcome
}

fn pauses(rng: &mut Rng, length: usize) -> Vec<usize> {
    let mut pauses: Vec<_> = (0..rng.u8(..4)).map(|_| rng.usize(..length) >> rng.u8(..5)).collect();
    pauses.sort_unstable();
    pauses
}

#[test]
fn a_short_sound_stream_is_raw_99_times_in_100_without_a_false_start() {
    let mut rng = Rng::with_seed(1);
    let is_misread = |_: &u32| {
        let length = 40 + (rng.usize(..1000) >> rng.u8(..8));
        let stream = sound_stream(&mut rng, length);
        let outcome = read(&stream, &pauses(&mut rng, length));
        outcome.itm != stream || outcome.fresh_starts > 0
    };
    let misread = (0..1000).filter(is_misread).count();
    assert!(misread <= 10, "{misread} of 1000");
}

proptest! {
    #![proptest_config(ProptestConfig {
        rng_seed: RngSeed::Fixed(1),
        failure_persistence: None,
        ..ProptestConfig::default()
    })]

    #[test]
    fn a_sound_stream_of_a_kibibyte_is_always_raw(seed: u64, length in 1024..6000usize) {
        let mut rng = Rng::with_seed(seed);
        let stream = sound_stream(&mut rng, length);
        let outcome = read(&stream, &pauses(&mut rng, length));
        prop_assert_eq!(outcome.framing, Some(Framing::Raw));
        prop_assert!(outcome.itm == stream);
    }
}

#[test]
fn frames_are_found_after_a_glitch_and_an_idle_pin() {
    let mut rng = Rng::with_seed(2);
    for workload in Workload::ALL.repeat(8) {
        let itm = workload.generate(6000);
        let glitch: Vec<u8> = (0..rng.u8(..6)).map(|_| rng.u8(..)).collect();
        let idle = vec![[0x00, 0xff][rng.usize(..2)]; rng.usize(..20_000)];
        let stream = [glitch, idle, framed(1, &itm)].concat();
        let outcome = read(&stream, &pauses(&mut rng, stream.len()));
        assert_eq!(outcome.framing, Some(Framing::Tpiu), "{workload:?}");
        assert!(outcome.itm.ends_with(&itm), "{workload:?}");
    }
}

#[test]
fn an_idle_pin_in_a_raw_stream_keeps_every_byte() {
    let itm = Workload::Rtos.generate(300);
    let stream = [&itm[..], &[0; 9001], &itm, &[0xff; 700], &itm].concat();
    assert!(read(&stream, &[]).itm == stream && read(&stream, &[5000]).itm == stream);
}

#[test]
fn a_verdict_on_little_data_is_taken_back_in_both_directions() {
    let itm = Workload::Rtos.generate(6000);
    let text = Workload::Text.generate(160);

    let frames_first = [framed(1, &text[..140]), itm.clone()].concat();
    let outcome = read(&frames_first, &[160]);
    assert_eq!((outcome.framing, outcome.fresh_starts), (Some(Framing::Raw), 1));
    assert!(outcome.itm == frames_first);

    let outcome = read(&framed(1, &itm), &[6]);
    assert_eq!((outcome.framing, outcome.fresh_starts), (Some(Framing::Tpiu), 1));
    assert!(outcome.itm == itm);

    let hex_first = [b"01 41 01 42\n", &itm[..]].concat();
    let outcome = read(&hex_first, &[12]);
    assert!(outcome.fresh_starts == 1 && outcome.itm == hex_first);

    let outcome = read("01 41 ".repeat(99).as_bytes(), &[2]);
    assert_eq!((outcome.fresh_starts, outcome.itm), (1, b"\x01A".repeat(99)));
}
