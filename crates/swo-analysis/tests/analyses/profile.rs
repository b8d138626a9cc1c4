use swo_analysis::profile::{By, MOST_ADDRESSES, Profiler};
use swo_analysis::symbols::Symbols;
use swo_analysis::{Labels, Settings};

use crate::{hex, profile_report, run, run_with, testdata};

#[test]
fn every_sample_is_in_one_place() {
    let stream = hex(
        "1710000008 1710000008 1500 15ff 17ffffffff 1700000020 1712000008 1714000008 08 1710000008 17",
    );
    let engine = run(Profiler::new().within(0..0x1000_0000), &stream);
    let report = engine.analysis.report(&engine.span(), &Labels::default(), By::Address);
    assert_eq!((report.samples, report.sleep, report.outside, report.suspect), (9, 1, 3, 2));
    assert_eq!((report.halted, report.prohibited, report.out_of_range), (1, 1, 1));
    let rows: Vec<_> = report.rows.iter().map(|row| (row.name.to_string(), row.samples)).collect();
    assert_eq!((rows, report.rows[0].share), (vec![("0x08000010".into(), 3)], 3.0 / 9.0));
}

#[test]
fn stacks_begin_with_the_active_exception_while_that_is_known() {
    let stream = hex(
        "0e0f10 1702000000 0e2c10 1704000000 0e2c20 0e0f30 1702000000 70 1706000000 0e0030 1708000000",
    );
    let stacks: Vec<_> = run(Profiler::new(), &stream)
        .analysis
        .stacks(&Labels::default())
        .map(|s| format!("{} {}", s.frames.join(";"), s.samples))
        .collect();
    let expected = [
        "SysTick;0x00000002 2",
        "External interrupt 28;0x00000004 1",
        "[unknown exception];0x00000006 1",
        "Thread;0x00000008 1",
    ];
    assert_eq!(stacks, expected);
}

fn rate(text: &str) -> Option<f64> {
    let mut settings = Settings::default();
    settings.clock = Some(8_000_000);
    settings.prescaler = Some(4);
    let engine = run_with(Profiler::new(), settings, &hex(text));
    engine.analysis.rate(&engine.span())
}

#[test]
fn the_rate_is_measured_between_samples_and_never_across_a_gap() {
    // Samples are 100 ticks apart.
    let stream = "1500 c007 0141 c028 1500 c03c 70 1500 c07f 1500 c064 c055";
    assert_eq!(rate(stream), Some(20_000.0));
    assert_eq!(profile_report(&hex("1500 10 1500 10")).rate, None);
}

#[test]
fn a_measured_interval_near_one_that_the_dwt_has_is_that_one() {
    // 127 ticks of four cycles.
    assert_eq!(rate(&"1500 c07f".repeat(9)), Some(8e6 / 512.0));
}

#[test]
fn addresses_past_the_limit_are_counted_but_not_listed() {
    let sample = |n: u32| [0x17].into_iter().chain((2 * n).to_le_bytes());
    let stream: Vec<u8> = (0..MOST_ADDRESSES as u32 + 5).chain([0]).flat_map(sample).collect();
    let report = profile_report(&stream);
    assert_eq!(
        (report.rows.len(), report.rows[0].samples, report.unlisted),
        (MOST_ADDRESSES, 2, 5)
    );
}

#[test]
fn an_address_in_no_function_has_no_line() {
    let symbols = Symbols::parse(&testdata("demo.elf")).unwrap();
    assert_eq!(symbols.line(0x2000_0000).map(|(file, _)| file), Some("firmware/main.c"));
    for address in [0, 0x0800_0004, u64::MAX] {
        assert_eq!((symbols.line(address), symbols.frames(address)), (None, vec![]));
    }
}

#[test]
fn a_missing_elf_file_keeps_the_systems_error() {
    let error = Symbols::open("no such file").unwrap_err();
    let source = std::error::Error::source(&error).unwrap().downcast_ref::<std::io::Error>();
    assert_eq!(source.unwrap().kind(), std::io::ErrorKind::NotFound);
}
