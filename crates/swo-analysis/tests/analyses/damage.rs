//! What is put in doubt, and that every analysis agrees on it.

use swo::framing::Framing;
use swo_analysis::counters::Wraps;
use swo_analysis::health::{Doctor, Link};
use swo_analysis::profile::{By, Profiler};
use swo_analysis::timeline::Timeline;
use swo_analysis::{Engine, Labels, Settings};

use crate::{exception_report, hex, profile_report, run};

/// SysTick is entered after 70 cycles, and left after 29; thread mode resumes after 1.
const TICK: &str = "0e0f10 c046 0e0f20 c01d 0e0030 10 ";
/// A timestamp of 2^28 - 1 ticks.
const HUGE: &str = "c0ffffff7f ";

#[test]
fn a_timestamp_in_doubt_enters_no_sum() {
    let stream = hex(&format!("{0}{HUGE} 04 {0}", TICK.repeat(50)));
    let report = exception_report(&stream);
    assert_eq!((report.cycles, report.rows[0].share), (Some(10_000), Some(0.29)));

    let engine = run((Wraps::new(), Doctor::new()), &stream);
    let (wraps, doctor) = &engine.analysis;
    let health =
        doctor.report(&engine.span(), engine.integrity(), &Link::default(), &Labels::default());
    assert_eq!(
        (wraps.report(&engine.span()).total_cycles, health.cycles),
        (Some(10_000), Some(10_000))
    );
}

#[test]
fn what_stands_inside_junk_or_at_its_edges_is_not_data() {
    let false_packets = format!("0e6310 70 1700000099 {HUGE} 0141 0141 0141 ");
    let junk = format!("{HUGE} 0141 0141 04 {false_packets} 04 {false_packets} 04 0141 {HUGE}");
    let stream = hex(&format!("{0}{junk}{0}", TICK.repeat(50)));
    let report = exception_report(&stream);
    assert_eq!((report.rows.len(), report.overflows), (1, 0));
    assert!((9700..=10_000).contains(&report.cycles.unwrap()), "{report:?}");
    let profile = profile_report(&stream);
    assert_eq!((profile.rows.len(), profile.suspect), (0, 2));
}

#[test]
fn a_sync_packet_ends_junk_at_once() {
    let junk = "04 0141 0141 0141 0141 0141 0141 0141 0141 0141 04 000000000080 ";
    assert_eq!(exception_report(&hex(&format!("{junk}{TICK}"))).cycles, Some(100));
}

#[test]
fn a_sample_that_lost_a_byte_is_suspect_wherever_the_code_is() {
    for top in ["00", "08", "10", "20", "60"] {
        let samples = format!("17 1201 00{top}").repeat(50);
        for lost in 0..4 {
            let mut spoiled = hex(&samples[..12]);
            spoiled.remove(1 + lost);
            let report = profile_report(&[hex(&samples), spoiled, hex(&samples)].concat());
            assert!(report.rows.len() == 1 && report.suspect > 0, "{top}, {lost}: {report:?}");
        }
    }
}

#[test]
fn the_first_sample_in_another_region_is_believed() {
    let flash = "1712010008 0141 c07f 0e0f10".repeat(20);
    // ROM, RAM, SDRAM and a second core's flash; some are followed by a packet never seen before.
    for rare in ["170001ff1f 0941", "1700010020 0941", "17000100c0 0141", "1700010001 c07f"] {
        let report = profile_report(&hex(&format!("{flash}{rare}{flash}")));
        assert_eq!((report.rows.len(), report.suspect), (2, 0), "{rare}");
    }
}

#[test]
fn entering_thread_mode_is_damage_to_every_analysis() {
    let stream = hex("0e0010 10");
    assert_eq!(exception_report(&stream).rows, []);
    let mut engine = run(Timeline::new(Labels::default()), &stream);
    let drawn = String::from_utf8_lossy(&engine.analysis.drain()).into_owned();
    assert!(drawn.contains("damage") && !drawn.contains("Thread"), "{drawn}");
    assert_eq!(engine.integrity().damaged_bytes, 3);
}

#[test]
fn frames_that_lose_their_alignment_put_the_last_ones_in_doubt() {
    let suspect = |framing| {
        let mut engine = Engine::new(Profiler::new(), Settings::default());
        engine.set_framing(framing);
        engine.feed(&hex("1712010008").repeat(20));
        engine.bad_frames();
        engine.finish();
        engine.analysis.report(&engine.span(), &Labels::default(), By::Address).suspect
    };
    // OFLOW's checksum vouches for the frames before a bad one. Two TPIU frames hold 30 bytes.
    assert_eq!((suspect(Framing::Oflow), suspect(Framing::Tpiu)), (0, 7));
}

#[test]
fn a_profile_that_counts_early_gets_the_verdicts_of_one_that_waits() {
    let mut rng = fastrand::Rng::with_seed(1);
    let mut stream = Vec::new();
    // Samples are counted early only past the first 256 KiB.
    while stream.len() < 600 << 10 {
        match rng.u16(..2000) {
            0 => stream.extend(hex(TICK)),
            1 => stream.extend(hex("0e2c10")),
            2 => stream.extend((0..rng.u8(..90)).map(|_| rng.u8(..))),
            3 => _ = stream.remove(stream.len() - 1),
            4..200 => stream.extend(hex("1500")),
            _ => stream.extend([0x17, rng.u8(..) & !1, 0x01, 0x00, 0x20]),
        }
    }
    let labels = Labels::default();
    let early = run(Profiler::new(), &stream);
    let waiting = run((Profiler::new(), Wraps::new()), &stream);
    let report = early.analysis.report(&early.span(), &labels, By::Address);
    assert_eq!(report, waiting.analysis.0.report(&waiting.span(), &labels, By::Address));
    assert!(early.analysis.stacks(&labels).eq(waiting.analysis.0.stacks(&labels)));
    assert!(report.suspect > 100);
}
