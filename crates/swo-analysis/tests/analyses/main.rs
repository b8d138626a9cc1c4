//! The analyses, on streams whose answers are known by construction.

mod clock;
mod combined;
mod damage;
mod data;
mod firmware;
mod health;
#[cfg(feature = "capture")]
mod parts;
mod profile;
mod simulation;
mod text;
mod timing;
mod truth;

use swo_analysis::{Analysis, Engine, Settings};

fn seeded() -> proptest::test_runner::Config {
    let rng_seed = proptest::test_runner::RngSeed::Fixed(1);
    proptest::test_runner::Config { rng_seed, failure_persistence: None, ..Default::default() }
}

fn testdata(name: &str) -> Vec<u8> {
    std::fs::read(format!("{}/../../testdata/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

fn hex(text: &str) -> Vec<u8> {
    hex::decode(text.replace(' ', "")).unwrap()
}

fn run_with<A: Analysis>(analysis: A, settings: Settings, bytes: &[u8]) -> Engine<A> {
    let mut engine = Engine::new(analysis, settings);
    // Small chunks, so that every test also crosses chunk edges.
    bytes.chunks(11).for_each(|chunk| engine.feed(chunk));
    engine.finish();
    engine
}

fn run<A: Analysis>(analysis: A, bytes: &[u8]) -> Engine<A> {
    run_with(analysis, Settings::default(), bytes)
}

fn exception_report(bytes: &[u8]) -> swo_analysis::exceptions::Report {
    let engine = run(swo_analysis::exceptions::Exceptions::new(), bytes);
    engine.analysis.report(&engine.span(), &Default::default())
}

fn tag_report(bytes: &[u8]) -> swo_analysis::tags::Report {
    let engine = run(swo_analysis::tags::Tags::new(24), bytes);
    engine.analysis.report(&engine.span(), &Default::default())
}

fn profile_report(bytes: &[u8]) -> swo_analysis::profile::Report {
    let engine = run(swo_analysis::profile::Profiler::new(), bytes);
    engine.analysis.report(&engine.span(), &Default::default(), swo_analysis::profile::By::Address)
}
