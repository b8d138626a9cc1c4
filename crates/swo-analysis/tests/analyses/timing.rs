//! Exceptions and tags, on short streams whose answers follow from their bytes.

use swo_analysis::tags::Names;

use crate::{exception_report, hex, tag_report};

/// Number, count, total and self.
fn exceptions(text: &str) -> Vec<(u16, u64, Option<u64>, Option<u64>)> {
    let rows = exception_report(&hex(text)).rows;
    rows.iter().map(|row| (row.number, row.count, row.total, row.own)).collect()
}

#[test]
fn a_nested_handler_is_taken_out_of_self_time() {
    assert_eq!(
        exceptions("0e2c1010 0e4910c00a 0e4920c014 0e2c3020 0e2c20c012 0e003010"),
        [(44, 1, Some(50), Some(30)), (73, 1, Some(20), Some(20))]
    );
}

#[test]
fn a_tail_chained_handler_is_not_nested() {
    assert_eq!(
        exceptions("0e0f1010 0e0f2050 0e0e1020 0e0e2030 0e003010"),
        [(14, 1, Some(3), Some(3)), (15, 1, Some(5), Some(5))]
    );
}

#[test]
fn a_run_across_a_gap_or_without_its_exit_is_counted_and_not_timed() {
    for middle in ["70 0e0f2020", "1734120008 04 0e0f2020", "0e003020"] {
        assert_eq!(exceptions(&format!("0e0f1010 {middle}")), [(15, 1, None, None)], "{middle}");
    }
}

#[test]
fn period_and_jitter() {
    // Runs of 2, 2 and 6 cycles, the last on a delayed timestamp, begun 10 and 14 cycles apart.
    let stream = hex("0e0f1010 0e0f2020 0e0f10c008 0e0f2020 0e0f10c00c 0e0f20d006");
    let row = exception_report(&stream).rows.remove(0);
    assert_eq!((row.period, row.jitter, row.delayed), (Some(12.0), Some(2.0), 1));
    assert_eq!((row.min, row.max, row.share), (Some(2), Some(6), Some(10.0 / 31.0)));
}

#[test]
fn the_percentile_is_neither_the_longest_run_nor_the_usual_one() {
    // One run of each length from 10 to 109 cycles, so that 99 of them take at most 108.
    let runs = (10..110).map(|cycles| format!("0e0f1010 0e0f20c0{cycles:02x}"));
    let row = exception_report(&hex(&runs.collect::<String>())).rows.remove(0);
    assert_eq!((row.mean, row.p99, row.max), (Some(59.5), Some(108), Some(109)));
}

#[test]
fn more_than_one_overflow_in_a_hundred_runs_is_unreliable() {
    let verdict = |overflows: usize| {
        let report =
            exception_report(&hex(&("0e0f1010 0e0f2010".repeat(200) + &"70".repeat(overflows))));
        (report.overflows, report.reliable)
    };
    assert_eq!([0, 2, 3].map(verdict), [(0, true), (2, true), (3, false)]);
}

#[test]
fn endless_nesting_meets_a_limit() {
    let report = exception_report(&hex("0e0f1010").repeat(3000));
    assert_eq!((report.rows[0].count, report.too_deep), (3000, 2));
}

/// Tag, count, self and total; and the unknown cycles.
fn tags(text: &str) -> (Vec<[u64; 4]>, u64) {
    let report = tag_report(&hex(text));
    let rows =
        report.rows.iter().map(|r| [r.tag.into(), r.count, r.own.unwrap(), r.total.unwrap()]);
    (rows.collect(), report.unknown)
}

#[test]
fn resuming_a_tag_ends_everything_inside_it() {
    let rows = vec![[0, 0, 1, 15], [1, 1, 7, 14], [2, 1, 3, 7], [3, 1, 4, 4]];
    assert_eq!(tags("c10110 c10220 c10330 c18140 c18050"), (rows, 0));
}

#[test]
fn a_tag_inside_itself_is_counted_once_in_its_total() {
    assert_eq!(tags("c10110 c10120 c18130 c18040").0[1], [1, 2, 9, 9]);
}

#[test]
fn cyccnt_wraps_and_time_across_a_gap_is_unknown() {
    let stream = "c101 c3f0ffffff c180 c310000000 70 c181 c374000000 c180 c379000000";
    assert_eq!(tags(stream), (vec![[0, 0, 0, 37], [1, 1, 37, 37]], 100));
}

/// Tags 1 and 0 in turn, at these readings of CYCCNT.
fn with_cyccnt(readings: &[u32]) -> Vec<u8> {
    let changes = readings.iter().zip([0x01, 0x80].into_iter().cycle());
    changes.flat_map(|(now, tag)| [&[0xc1, tag, 0xc3][..], &now.to_le_bytes()].concat()).collect()
}

#[test]
fn long_stretches_of_cyccnt_are_exact() {
    let cases: [(&[u32], u64); 4] = [
        (&[0, 100, 4_000_000_000, 4_000_000_100], 4_000_000_100),
        (&[0, 100, 4_000_000_000], 4_000_000_000),
        (&[0, 3_000_000_000, 1_705_032_704], 6_000_000_000),
        (&[4_000_000_000, 4_000_000_100, 405_032_704, 405_032_804], 700_000_100),
    ];
    for (readings, cycles) in cases {
        let report = tag_report(&with_cyccnt(readings));
        assert_eq!((report.known, report.untimed), (cycles, 0), "{readings:?}");
    }
}

#[test]
fn a_reset_of_the_target_is_a_gap() {
    for before in [50_000, 3_000_000_000] {
        let report = tag_report(&with_cyccnt(&[before, before + 300, before + 1000, 100, 400]));
        assert_eq!((report.known, report.unknown, report.untimed), (1300, 0, 1), "{before}");
    }
}

#[test]
fn no_lost_byte_makes_cyccnt_tags_longer() {
    let readings: Vec<u32> = (0..12).map(|change| 0x124a_fc00 + 700 * change).collect();
    let stream = with_cyccnt(&readings);
    for place in 0..stream.len() {
        let report = tag_report(&[&stream[..place], &stream[place + 1..]].concat());
        assert!(report.known + report.unknown <= 11 * 700, "at {place}: {report:?}");
    }
}

#[test]
fn names_as_people_write_them() {
    let names: Names =
        "# tags\r\n1 control loop\r\n\r\n0x10\tradio # soon\r\n3,\"idle\"".parse().unwrap();
    assert_eq!(
        [1, 16, 3, 4].map(|tag| names.name(tag)),
        ["control loop", "radio", "idle", "tag 4"]
    );
    for wrong in ["1 a\n128 b", "1 a\nb 2", "1 a\n2", "1 a\n1 b"] {
        assert_eq!(wrong.parse::<Names>().unwrap_err().line, 2, "{wrong}");
    }
}
