//! Threads and calls take any stream, and their sums hold.
#![no_main]

use swo_analysis::calls::{Calls, DEFAULT_PORT};
use swo_analysis::events::{Kind, Log};
use swo_analysis::profile::{By, Profiler};
use swo_analysis::threads::{Source, Threads};
use swo_analysis::timeline::Timeline;
use swo_analysis::{Engine, Labels, Settings, Window};

const SOURCES: [Source; 3] = [Source::Pointer(0), Source::NextPointer(0), Source::Orbcode];

/// Chance seldom makes a whole hook, so each pair of bytes stands for some packets.
fn packets(choice: u8, detail: u8) -> Vec<u8> {
    let word = |header: u8, value: u32| [&[header][..], &value.to_le_bytes()].concat();
    let address = 0x100 * u32::from(detail % 4);
    let returns_to = [0x104, 0x204, 0x304, 0xffff_fff8][usize::from(detail >> 2 & 3)];
    let hook = |kind: u32| {
        let count = u32::from(choice >> 4) << 22 | u32::from(detail);
        [kind << 28 | count, returns_to, address].map(|value| word(0xf3, value)).concat()
    };
    match choice % 16 {
        0 => word(0x8f, address),
        1 | 2 => hook(4),
        3 | 4 => hook(5),
        5 => word(0xf3, u32::from(detail) << 24),
        6 => vec![0x0e, [0, 14, 15, 16][usize::from(detail % 4)], detail & 0x30],
        7 => vec![0xc0, detail & 0x7f],
        8 => word(0x17, address),
        9 => [&[0x1a, detail >> 5, 0xbe][..], &word(0x13, address), &[0x1a, detail >> 5, 0xef]]
            .concat(),
        10 => vec![0x1a, detail % 5, if choice & 0x10 == 0 { 0xbe } else { 0xef }],
        11 => word(0x13, address),
        12 => vec![0x11, detail],
        13 => vec![0xc0, 0xff, 0xff, 0xff, detail & 0x7f],
        14 => vec![0x70],
        _ => vec![detail],
    }
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let Some((&mode, bytes)) = bytes.split_first() else { return };
    let mut settings = Settings::default();
    settings.threads = Some(SOURCES[usize::from(mode % 3)]);
    settings.window = (mode >= 128).then_some(Window { from: 100, to: 1000 });
    let labels = Labels::default();
    let sums = (Threads::new(), Calls::new(DEFAULT_PORT, None), Profiler::new());
    let streams = (Timeline::new(labels.clone()), Log::new(&labels, Kind::USUAL));
    let mut engine = Engine::new((sums, streams), settings);

    for pair in bytes.chunks_exact(2) {
        engine.feed(&packets(pair[0], pair[1]));
    }
    engine.finish();

    let span = engine.span();
    let (threads, calls, profiler) = &engine.analysis.0;
    let report = threads.report(&span, &labels);
    let parts = report.rows.iter().map(|row| row.own).chain([report.handlers, report.unknown]);
    assert_eq!(parts.flatten().sum::<u64>(), report.cycles.unwrap_or(0));
    assert!(report.rows.iter().all(|row| row.own <= row.total));

    let report = calls.report(&span, &labels);
    let parts = report.rows.iter().map(|row| row.own).chain([report.outside]);
    assert_eq!(parts.flatten().sum::<u64>(), report.cost.unwrap_or(0));
    assert!(report.rows.iter().all(|row| row.own <= row.total && row.total <= report.cost));
    let _ = calls.tree().to_gmon(Some(72_000_000));

    let flat = profiler.report(&span, &labels, By::Thread);
    assert_eq!(profiler.stacks(&labels).map(|stack| stack.samples).sum::<u64>(), flat.samples);
});
