use swo::{Packet, Relation};
use swo_analysis::caveat::{Code, Remedy};
use swo_analysis::health::{Doctor, Link, Report};
use swo_analysis::{Labels, Settings};

use crate::{exception_report, hex, run_with, testdata};

fn report_with(settings: Settings, link: &Link, bytes: &[u8]) -> Report {
    let engine = run_with(Doctor::new(), settings, bytes);
    engine.analysis.report(&engine.span(), engine.integrity(), link, &Labels::default())
}

fn report(bytes: &[u8]) -> Report {
    report_with(Settings::default(), &Link::default(), bytes)
}

fn timestamp(delta: u32) -> Vec<u8> {
    Packet::LocalTimestamp { delta, relation: Relation::Synchronous }.encode().unwrap().to_vec()
}

/// Asserts the findings' codes, and a part of the first one's message.
#[track_caller]
fn expect(bytes: &[u8], codes: &[&str], phrase: &str) {
    let findings = report(bytes).findings;
    assert_eq!(findings.iter().map(|f| f.code.name()).collect::<Vec<_>>(), codes, "{findings:?}");
    assert!(findings.first().is_none_or(|first| first.message.contains(phrase)), "{findings:?}");
}

fn samples(count: usize) -> Vec<u8> {
    hex("1784020008").repeat(count)
}

fn noise(length: usize) -> Vec<u8> {
    let mut rng = fastrand::Rng::with_seed(1);
    (0..length).map(|_| rng.u8(..)).collect()
}

#[test]
fn junk_at_the_start_and_a_cut_end_raise_no_alarm() {
    expect(&[noise(90), samples(100), hex("1784")].concat(), &[], "");
    expect(&[vec![0; 3000], samples(100)].concat(), &[], "");
    expect(&b"AhAeAlAlAo".repeat(50), &[], "");
}

#[test]
fn streams_that_are_no_trace() {
    expect(&[], &["no-data"], "No byte");
    expect(&[0x00; 5000], &["no-data"], "idle");
    expect(&[0xff; 5001], &["no-data"], "idle");
    expect(&noise(5000), &["not-itm"], "baud rate is wrong");
    expect(&hex("0006181e6066787e8086989ee0e6f8fe").repeat(99), &["not-itm"], "too fast");
    expect(&b"boot ok\r\nhello world\r\n".repeat(9), &["plain-text"], "UART console");
}

#[test]
fn a_stream_that_turns_is_given_its_offset() {
    expect(
        &[samples(2000), hex("0404040404"), noise(900)].concat(),
        &["not-itm", "damage"],
        "up to offset 10000,",
    );
    expect(
        &[noise(2000), hex("04040404040404"), samples(900)].concat(),
        &["not-itm", "damage"],
        "offset 2007, and sound",
    );
}

#[test]
fn a_pin_that_falls_idle_is_noticed() {
    for level in [0x00, 0xff] {
        expect(&[samples(600), vec![level; 6003]].concat(), &["no-data"], "From offset 3000");
        expect(&[level; 3], &["no-data"], "idle");
    }
}

#[test]
fn losses_after_multiples_of_one_size_are_the_probe() {
    let lossy = |places: &[usize]| {
        let mut stream = samples(60_000);
        places.iter().for_each(|&place| stream[place.next_multiple_of(5)..][..5].fill(0x04));
        stream
    };
    expect(
        &lossy(&[2048, 3 * 2048, 77_777, 140 * 2048]),
        &["probe-overrun", "damage"],
        "2048 bytes",
    );
    expect(
        &lossy(&[1000, 7000, 12_000, 51_000, 99_000]),
        &["probe-overrun", "damage"],
        "1000 bytes",
    );
    expect(&lossy(&[4096, 8192]), &["damage"], "2 places");
    expect(&lossy(&[3000, 77_777, 200_100]), &["damage"], "3 places");
}

#[test]
fn overflows_name_what_fills_the_link() {
    expect(&hex("0141 0142 0143 1500 70").repeat(9), &["overflow"], "stimulus writes");
    expect(&hex("0e0f10 0e0f20").repeat(9), &["no-timestamps"], "TSENA");
}

#[test]
fn global_time_is_put_together_and_is_stale_after_a_wrap() {
    let start = "9481808000 b482808000 9405 20";
    let known = report(&hex(start));
    assert_eq!((known.global_time, known.cycles), (Some(2 << 26 | 5), Some(2)));
    assert_eq!(report(&hex(&format!("{start} 9480808040"))).global_time, None);
}

#[test]
fn a_flood_is_found_even_if_nearly_all_of_it_is_dropped() {
    // Samples are three quarters of the bytes, but the overflows follow the watched writes.
    let stream =
        [samples(12), hex("4710000008 8f07000000"), hex("70").repeat(9)].concat().repeat(9);
    expect(&stream, &["overflow"], "the data watch");
}

#[test]
fn the_advised_interval_is_always_longer_than_the_one_in_use() {
    let mut link = Link::default();
    link.fitting_interval = Some(704);
    let remedy = |interval: Option<u32>| {
        let sample = [samples(1), interval.map(timestamp).unwrap_or_default()].concat();
        let stream = [sample.repeat(9), hex("70")].concat().repeat(9);
        report_with(Settings::default(), &link, &stream).findings.remove(0).remedy
    };
    assert_eq!(remedy(Some(64)), Some(Remedy::Interval(704)));
    assert_eq!(remedy(Some(1024)), Some(Remedy::Interval(7168)));
    assert_eq!(remedy(Some(15_360)), Some(Remedy::Interval(16_384)));
    assert_eq!(remedy(Some(16_384)), None);
    assert_eq!(remedy(None), Some(Remedy::LongerInterval));
}

/// SysTick every 1,000 cycles with up to four writes between, from a chip that loses `lost` cycles
/// at each timestamp.
fn ticks(lost: u32) -> Vec<u8> {
    let period = |writes: u32| {
        let write = [hex("0141"), timestamp(100 - lost)].concat();
        let tick = [hex("0e0f10"), timestamp(1000 - 100 * writes - lost)].concat();
        [write.repeat(writes as usize), tick].concat()
    };
    (0..40).flat_map(|round| period(round % 5)).collect()
}

#[test]
fn the_lost_cycle_is_added_only_where_the_stream_shows_it() {
    let cycle_events = |period| [hex("0520"), timestamp(period)].concat().repeat(20);
    for short in [ticks(1), cycle_events(16_383)] {
        let found = report(&short);
        assert_eq!((found.timestamp_bias, &found.findings[..]), (Some(1), &[][..]));
        let mut settings = Settings::default();
        settings.timestamp_bias = Some(0);
        assert_eq!(
            report_with(settings, &Link::default(), &short).findings[0].code,
            Code::ShortTimestamps
        );
    }
    assert_eq!(exception_report(&ticks(1)).rows[0].period, Some(1000.0));
    for exact in [ticks(0), cycle_events(16_384), testdata("demo.bin")] {
        assert_eq!(report(&exact).timestamp_bias, Some(0));
    }
    assert_eq!(report(&cycle_events(1000)).timestamp_bias, None);
}
