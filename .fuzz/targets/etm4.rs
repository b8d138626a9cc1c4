//! Any bytes give items of ETMv4 that cover them once however they are cut, and a walk whose sums hold.
#![no_main]

use swo_analysis::instructions::{Callers, Counts, Last, Path, Tracer};
use swo_analysis::profile::By;
use swo_analysis::symbols::Symbols;
use swo_analysis::{Analysis, Labels, News};
use swo_etm::{Version, v4};

/// An A-sync, a trace info, and the address of the demo's `main`.
const START: [u8; 19] =
    [0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x00, 0x9b, 0x44, 0x03, 0x00, 0x08];

thread_local! {
    static SYMBOLS: Symbols = Symbols::parse(include_bytes!("../../testdata/demo.elf")).expect("the demo is sound");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bytes = [&START, bytes].concat();
    let whole: Vec<_> = v4::decode(&bytes).collect();
    assert_eq!(whole.iter().map(|item| item.length).sum::<u64>(), bytes.len() as u64);
    let (mut decoder, mut cut) = (v4::Decoder::suited_to(&bytes), Vec::new());
    bytes.chunks(3).for_each(|chunk| cut.extend(decoder.feed(chunk)));
    cut.extend(decoder.finish());
    assert_eq!(cut, whole);
    SYMBOLS.with(|symbols| {
        let labels = Labels::of(symbols);
        let last = Last::new(Path::new(symbols, &labels, By::Line), 5);
        let mut tracer =
            Tracer::new(symbols, (Counts::new(symbols), (Callers::new(symbols), last)));
        tracer.news(News::EtmVersion(Version::V4));
        bytes.chunks(7).for_each(|chunk| tracer.news(News::Etm(chunk)));
        tracer.finish(0);
        let (counts, (callers, _)) = &tracer.observer;
        let rows = counts.report(tracer.totals(), &labels, By::Function).rows;
        let calls = callers.report(tracer.totals(), &labels).rows;
        let all = tracer.totals().instructions;
        assert_eq!(rows.iter().map(|row| row.executed + row.skipped).sum::<u64>(), all);
        assert_eq!(calls.iter().filter_map(|row| row.own).sum::<u64>(), all);
    });
});
