//! Any bytes give items that cover them once, and a walk whose sums hold.
#![no_main]

use swo_analysis::instructions::{Callers, Counts, Path, Tracer};
use swo_analysis::profile::By;
use swo_analysis::symbols::Symbols;
use swo_analysis::{Analysis, Labels, News};

/// An A-sync, and an I-sync at the demo's `main`.
const START: [u8; 12] = [0, 0, 0, 0, 0, 0x80, 0x08, 0x21, 0x89, 0x03, 0x00, 0x08];

const ELF: &[u8] = include_bytes!("../../testdata/demo.elf");

thread_local! {
    static SYMBOLS: Symbols = Symbols::parse(ELF).expect("the demo is sound");
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let bytes = [&START, bytes].concat();
    let end = swo_etm::decode(&bytes)
        .try_fold(0, |end, item| (item.offset == end).then_some(end + item.length));
    assert_eq!(end, Some(bytes.len() as u64));
    SYMBOLS.with(|symbols| {
        let labels = Labels::of(symbols);
        let observers =
            (Counts::new(symbols), (Callers::new(symbols), Path::new(symbols, &labels, By::Line)));
        let mut tracer = Tracer::new(symbols, observers);
        bytes.chunks(7).for_each(|chunk| tracer.news(News::Etm(chunk)));
        tracer.finish(0);
        let totals = tracer.totals();
        let (counts, (callers, _)) = &tracer.observer;
        let rows = counts.report(tracer.totals(), &labels, By::Function).rows;
        assert_eq!(
            rows.iter().map(|row| row.executed + row.skipped).sum::<u64>(),
            totals.instructions
        );
        let calls = callers.report(tracer.totals(), &labels);
        assert_eq!(calls.rows.iter().filter_map(|row| row.own).sum::<u64>(), totals.instructions);
    });
});
