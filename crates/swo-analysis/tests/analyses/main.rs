//! The analyses, on streams whose answers are known by construction.

mod clock;
mod data;
mod health;
mod profile;
mod simulation;
mod text;
mod timing;

use swo_analysis::{Analysis, Consumer, Pipeline, Settings, Timed};

fn hex(text: &str) -> Vec<u8> {
    let digits = text.replace(' ', "");
    (0..digits.len())
        .step_by(2)
        .map(|at| u8::from_str_radix(&digits[at..at + 2], 16).unwrap())
        .collect()
}

fn run<C: Consumer>(consumer: C, bytes: &[u8]) -> Pipeline<C> {
    let mut pipeline = Pipeline::new(consumer, Settings::default());
    // Small chunks, so that every test also crosses chunk edges.
    bytes.chunks(11).for_each(|chunk| pipeline.feed(chunk));
    pipeline.finish();
    pipeline
}

fn timed<A: Analysis>(analysis: A, bytes: &[u8]) -> A {
    run(Timed::new(analysis, Settings::default()), bytes).consumer.analysis
}
