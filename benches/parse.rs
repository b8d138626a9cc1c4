//! Parsing speed on the four workloads beside the `itm` crate, and the speed of what is built on it.
#![allow(missing_docs, reason = "criterion's macros make an undocumented function")]

use std::hint::black_box;
use std::io::Cursor;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use swo_analysis::instructions::{Counts, Tracer};
use swo_analysis::symbols::Symbols;
use swo_analysis::timeline::Timeline;
use swo_analysis::{Engine, Labels, Settings};
use swo_capture::{Capture, Input, Options};
use workloads::{Workload, digest, framed};

/// Long enough that the branch predictor cannot learn the stream.
const LENGTH: usize = 2 << 20;
const CHUNK: usize = 64 << 10;

fn for_loop(stream: &[u8]) -> u64 {
    let mut sum = 0;
    for item in swo::Reader::new(stream) {
        sum ^= digest(item.expect("a slice can be read").packet);
    }
    sum
}

fn parse(criterion: &mut Criterion) {
    for workload in Workload::ALL {
        let stream = workload.generate(LENGTH);
        let mut group = criterion.benchmark_group(workload.name());
        group.throughput(Throughput::Bytes(stream.len() as u64)).sample_size(10);
        group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(3));
        group.bench_function("swo for", |b| b.iter(|| for_loop(black_box(&stream))));
        group.bench_function("swo fold", |b| {
            b.iter(|| swo::decode(black_box(&stream)).fold(0, |sum, i| sum ^ digest(i.packet)));
        });
        group.bench_function("itm", |b| {
            b.iter(|| {
                let options = itm::DecoderOptions { ignore_eof: false };
                itm::Decoder::new(black_box(&stream[..]), options).singles().map(black_box).count()
            });
        });
    }
}

fn deframe(criterion: &mut Criterion) {
    let frames = framed(1, &Workload::Rtos.generate(LENGTH));
    let mut group = criterion.benchmark_group("tpiu");
    group.throughput(Throughput::Bytes(frames.len() as u64));
    group.bench_function("deframe", |b| {
        b.iter(|| swo::tpiu::Deframer::new().feed(&frames, |id, run| _ = black_box((id, run))));
    });
}

fn timeline(criterion: &mut Criterion) {
    let stream = Workload::Rtos.generate(LENGTH);
    let draw = || {
        let mut engine = Engine::new(Timeline::new(Labels::default()), Settings::default());
        for chunk in stream.chunks(CHUNK) {
            engine.feed(chunk);
            black_box(engine.analysis.drain());
        }
    };
    let mut group = criterion.benchmark_group("timeline");
    group.throughput(Throughput::Bytes(stream.len() as u64)).sample_size(10);
    group.bench_function("rtos", |b| b.iter(draw));
}

/// From the frames of the demo's instruction trace to its counts.
fn instructions(criterion: &mut Criterion) {
    let symbols = Symbols::open("testdata/demo.elf").expect("the demo firmware");
    // One copy is so short that the start would take most of the time.
    let frames = include_bytes!("../testdata/etm.bin").repeat(200);
    let count = || {
        let mut engine =
            Engine::new(Tracer::new(&symbols, Counts::new(&symbols)), Settings::default());
        let mut options = Options::default();
        options.etm = true;
        let input = Input::Reader(Box::new(Cursor::new(frames.clone())));
        let mut capture = Capture::new(input, options).expect("memory can be opened");
        engine.read(&mut capture, |_| {}).expect("memory can be read");
        engine.analysis.totals().instructions
    };
    let mut group = criterion.benchmark_group("etm");
    group.throughput(Throughput::Elements(count())).sample_size(10);
    group.bench_function("instructions", |b| b.iter(count));
}

criterion_group!(benches, parse, deframe, timeline, instructions);
criterion_main!(benches);
