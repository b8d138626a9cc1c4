//! Every analysis takes any stream, with gaps and pauses anywhere, and its sums hold.
#![no_main]

use swo_analysis::counters::Counters;
use swo_analysis::exceptions::Exceptions;
use swo_analysis::health::{Health, Link};
use swo_analysis::profile::{By, Profile};
use swo_analysis::tags::{Names, Tags};
use swo_analysis::text::{Console, Until};
use swo_analysis::timeline::{Labels, Timeline};
use swo_analysis::{Consumer, Pipeline, Settings, Timed};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut settings = Settings::default();
    (settings.prescaler, settings.port_pages) = (64, bytes.len() % 2 == 1);
    let timeline = Timeline::new(Labels::default(), settings);
    let timed = Timed::new((Exceptions::new(), (Tags::new(24), timeline)), settings);
    let untimed = (Profile::new(settings), (Counters::new(settings), Console::new(0..8, None)));
    let mut pipeline = Pipeline::new((Health::new(settings), (timed, untimed)), settings);
    for chunk in bytes.split_inclusive(|&byte| byte & 0xfc == 0xe4) {
        pipeline.feed(chunk);
        match chunk.last() {
            Some(0xe4) => pipeline.gap(),
            Some(0xe5) => pipeline.consumer.pause(),
            _ => pipeline.consumer.tick(),
        }
    }
    pipeline.finish();

    let report = pipeline.consumer.0.report(pipeline.integrity(), &Link::default(), None);
    assert_eq!(report.packet_bytes.values().sum::<u64>(), bytes.len() as u64);
    let (timed, (profile, (_, console))) = &mut pipeline.consumer.1;
    let whole = timed.timing().cycles().unwrap_or(0);
    let rows = timed.analysis.0.rows(None);
    assert!(rows.iter().all(|row| row.timed <= row.count && row.own <= row.total));
    assert!(rows.iter().filter_map(|row| row.own).sum::<u64>() <= whole);
    let tags = timed.analysis.1.0.report(&Names::default());
    assert_eq!(tags.rows.iter().filter_map(|row| row.own).sum::<u64>(), tags.known);
    let flat = profile.report(By::Address, None);
    let listed: u64 = flat.rows.iter().map(|row| row.samples).sum();
    assert_eq!(listed + flat.sleep + flat.suspect + flat.halted + flat.prohibited, flat.samples);
    assert_eq!(profile.stacks(None).map(|stack| stack.samples).sum::<u64>(), flat.samples);
    let mut until = Until::new("ab");
    console.drain(|fragment| assert!(until.find(fragment).is_none_or(|f| f.bytes.contains(&b'b'))));
});
