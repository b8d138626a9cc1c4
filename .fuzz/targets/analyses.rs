//! Every analysis takes any stream, with gaps and pauses anywhere, and its sums hold.
#![no_main]

use swo::framing::Framing;
use swo_analysis::counters::Wraps;
use swo_analysis::data::Data;
use swo_analysis::events::{Kind, Log};
use swo_analysis::exceptions::{Exceptions, Runs};
use swo_analysis::health::{Doctor, Link};
use swo_analysis::profile::{By, Profiler};
use swo_analysis::tags::Tags;
use swo_analysis::text::{Console, Endings};
use swo_analysis::timeline::Timeline;
use swo_analysis::{Engine, Labels, Settings, Window};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let mut settings = Settings::default();
    settings.prescaler = Some(64);
    settings.port_pages = bytes.len() % 2 == 1;
    settings.window = bytes.len().is_multiple_of(3).then_some(Window { from: 300, to: 100_000 });
    let labels = Labels::default();
    let sums = (Doctor::new(), Exceptions::new(), Tags::new(24), Profiler::new(), Wraps::new());
    let streams = (Console::new(0..8, None), Timeline::new(labels.clone()));
    let story = (Log::new(&labels, Kind::USUAL), Runs::new(), Data::new());
    let mut engine = Engine::new((sums, streams, story), settings);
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
    let rows = exceptions.report(&span, &labels).rows;
    assert!(rows.iter().all(|row| row.timed <= row.count && row.own <= row.total));
    if settings.window.is_none() {
        assert_eq!(report.packet_bytes.values().sum::<u64>(), bytes.len() as u64);
        assert!(rows.iter().filter_map(|row| row.own).sum::<u64>() <= span.cycles().unwrap_or(0));
    }
    let tags = tags.report(&span, &labels);
    assert_eq!(tags.rows.iter().filter_map(|row| row.own).sum::<u64>(), tags.known);
    let flat = profiler.report(&span, &labels, By::Address);
    let listed: u64 = flat.rows.iter().map(|row| row.samples).sum();
    assert_eq!(listed + flat.sleep + flat.suspect + flat.halted + flat.prohibited, flat.samples);
    assert_eq!(profiler.stacks(&labels).map(|stack| stack.samples).sum::<u64>(), flat.samples);
    let runs = engine.analysis.2.1.drain(&labels).count() as u64;
    assert_eq!(runs, rows.iter().map(|row| row.count).sum::<u64>());
    let mut until = Endings::new(Some("ab"), &[]);
    let console = &mut engine.analysis.1.0;
    console.drain(|fragment| {
        assert!(until.push(fragment).is_none_or(|f| !until.has_ended() || f.bytes.contains(&b'b')))
    });
});
