//! Parsing speed on the four workloads, beside the `itm` crate.
#![allow(missing_docs, reason = "criterion's macros make an undocumented function")]

use std::hint::black_box;
use std::time::Duration;

use criterion::{Criterion, Throughput, criterion_group, criterion_main};
use workloads::{Workload, digest, framed};

/// Long enough that the branch predictor cannot learn the stream.
const LENGTH: usize = 2 << 20;

fn for_each(stream: &[u8]) -> u64 {
    let mut sum = 0;
    swo::Decoder::new().feed(stream).for_each(
        #[inline(always)]
        |item| sum ^= digest(item.packet),
    );
    sum
}

fn parse(criterion: &mut Criterion) {
    for workload in Workload::ALL {
        let stream = workload.generate(LENGTH);
        let mut group = criterion.benchmark_group(workload.name());
        group.throughput(Throughput::Bytes(stream.len() as u64)).sample_size(10);
        group.warm_up_time(Duration::from_millis(500)).measurement_time(Duration::from_secs(3));
        group.bench_function("swo for_each", |b| b.iter(|| for_each(black_box(&stream))));
        group.bench_function("swo iterator", |b| {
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

criterion_group!(benches, parse, deframe);
criterion_main!(benches);
