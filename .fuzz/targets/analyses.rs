//! Every analysis takes any stream, with gaps and pauses anywhere, and its sums hold.
#![no_main]

use swo::framing::Framing;
use swo_analysis::counters::Wraps;
use swo_analysis::exceptions::Exceptions;
use swo_analysis::health::{Doctor, Link};
use swo_analysis::profile::{By, Profiler};
use swo_analysis::tags::Tags;
use swo_analysis::text::{Console, Until};
use swo_analysis::timeline::Timeline;
use swo_analysis::{Engine, Labels, Settings};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut settings = Settings::default();
    settings.prescaler = 64;
    settings.port_pages = bytes.len() % 2 == 1;
    let labels = Labels::default();
    let sums = (Doctor::new(), Exceptions::new(), Tags::new(24), Profiler::new(), Wraps::new());
    let streams = (Console::new(0..8, None), Timeline::with_labels(labels.clone()));
    let mut engine = Engine::new((sums, streams), settings);
    for chunk in bytes.split_inclusive(|&byte| byte & 0xfc == 0xe4 || byte == 0xe8) {
        engine.feed(chunk);
        match chunk.last() {
            Some(0xe4) => engine.gap(),
            Some(0xe5) => engine.pause(),
            Some(0xe6) => engine.bad_frames(),
            Some(0xe8) => engine.set_framing(Framing::Tpiu),
            _ => engine.tick(),
        }
    }
    engine.finish();

    let span = engine.span();
    let (doctor, exceptions, tags, profiler, _) = &engine.analysis.0;
    let report = doctor.report(&span, engine.integrity(), &Link::default(), &labels);
    assert_eq!(report.packet_bytes.values().sum::<u64>(), bytes.len() as u64);
    let rows = exceptions.report(&span, &labels).rows;
    assert!(rows.iter().all(|row| row.timed <= row.count && row.own <= row.total));
    assert!(rows.iter().filter_map(|row| row.own).sum::<u64>() <= span.cycles().unwrap_or(0));
    let tags = tags.report_on(&span, &labels.tag_names);
    assert_eq!(tags.rows.iter().filter_map(|row| row.own).sum::<u64>(), tags.known);
    let flat = profiler.report(&span, &labels, By::Address);
    let listed: u64 = flat.rows.iter().map(|row| row.samples).sum();
    assert_eq!(listed + flat.sleep + flat.suspect + flat.halted + flat.prohibited, flat.samples);
    assert_eq!(profiler.stacks(&labels).map(|stack| stack.samples).sum::<u64>(), flat.samples);
    let mut until = Until::new("ab");
    let console = &mut engine.analysis.1.0;
    console.drain(|fragment| assert!(until.find(fragment).is_none_or(|f| f.bytes.contains(&b'b'))));
});
