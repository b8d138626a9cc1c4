//! The speed of parsing ITM and both ETMs, of what limits it, and of what is built on it.
#![allow(missing_docs, reason = "criterion's macros make an undocumented function")]

use std::hint::{black_box, select_unpredictable};
use std::io::Cursor;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use swo::Packet;
use swo_analysis::instructions::{Counts, Tracer};
use swo_analysis::symbols::Symbols;
use swo_analysis::timeline::Timeline;
use swo_analysis::{Engine, Labels, Settings};
use swo_capture::{Capture, Input, Options};
use workloads::{Workload, digest, framed};

/// Long enough that the branch predictor cannot learn the stream.
const LENGTH: usize = 2 << 20;
const CHUNK: usize = 64 << 10;
const ETM_SOURCE: u8 = 2;

fn for_loop(stream: &[u8]) -> u64 {
    let mut sum = 0;
    for item in swo::Reader::new(stream) {
        sum ^= digest(item.expect("a slice can be read").packet);
    }
    sum
}

/// What no parser can avoid: the caller's own `match`, here on packets that are already decoded.
fn dispatch(packets: &[Packet]) -> u64 {
    packets.iter().fold(0, |sum, &packet| sum ^ digest(packet))
}

/// Counts packets with no branch on their contents, which is the first half of a branch-free parser.
fn count_without_branching(stream: &[u8]) -> usize {
    const MORE_IN_EACH_BYTE: u64 = 0x8080_8080_8080_8080;
    /// One byte for each value of a header's size bits. A protocol packet's length is not fixed.
    const FIXED_LENGTHS: u32 = 0x0503_0200;
    let (mut start, mut count) = (0, 0);
    while let Some(&bytes) = stream.get(start..).and_then(<[u8]>::first_chunk) {
        let word = u64::from_le_bytes(bytes);
        let fixed = FIXED_LENGTHS >> (8 * (word & 3)) & 0xff;
        let continued = (!word & MORE_IN_EACH_BYTE).trailing_zeros() / 8 + 1;
        start += select_unpredictable(fixed == 0, continued, fixed) as usize;
        count += 1;
    }
    count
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
        let packets: Vec<_> = swo::decode(&stream).map(|item| item.packet).collect();
        group.bench_function("dispatch alone", |b| b.iter(|| dispatch(black_box(&packets))));
        group.bench_function("lengths alone", |b| {
            b.iter(|| count_without_branching(black_box(&stream)))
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
fn count_instructions(frames: &[u8], symbols: &Symbols) -> u64 {
    let mut engine = Engine::new(Tracer::new(symbols, Counts::new(symbols)), Settings::default());
    let mut options = Options::default();
    options.etm = true;
    let input = Input::Reader(Box::new(Cursor::new(frames.to_vec())));
    let mut capture = Capture::new(input, options).expect("memory can be opened");
    engine.read(&mut capture, |_| {}).expect("memory can be read");
    engine.analysis.totals().instructions
}

/// `parse` decodes the bytes that the frames of `capture` carry.
fn etm(criterion: &mut Criterion, name: &str, capture: &[u8], parse: fn(&[u8])) {
    let symbols = Symbols::open("testdata/demo.elf").expect("the demo firmware");
    // One copy is so short that the start would take most of the time.
    let frames = capture.repeat(200);
    let mut trace = Vec::new();
    swo::tpiu::Deframer::new().feed(&frames, |source, run| {
        if source == ETM_SOURCE {
            trace.extend_from_slice(run);
        }
    });
    let mut group = criterion.benchmark_group(name);
    group.throughput(Throughput::Bytes(trace.len() as u64)).sample_size(10);
    group.bench_function("packets", |b| b.iter(|| parse(black_box(&trace))));
    group.throughput(Throughput::Elements(count_instructions(&frames, &symbols)));
    group.bench_function("instructions", |b| b.iter(|| count_instructions(&frames, &symbols)));
}

fn both_etms(criterion: &mut Criterion) {
    etm(criterion, "etm3", include_bytes!("../testdata/etm.bin"), |trace| {
        swo_etm::decode(trace).for_each(|item| _ = black_box(item.packet));
    });
    etm(criterion, "etm4", include_bytes!("../testdata/etm4.bin"), |trace| {
        swo_etm::v4::decode(trace).for_each(|item| _ = black_box(item.packet));
    });
}

criterion_group!(benches, parse, deframe, timeline, both_etms);
criterion_main!(benches);
