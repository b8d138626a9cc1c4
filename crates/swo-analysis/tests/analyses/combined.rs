//! No result depends on chunks, on pauses, or on which other analyses run beside it.

use fastrand::Rng;
use proptest::prelude::*;
use serde::Serialize;
use serde::de::DeserializeOwned;
use swo::Packet;
use swo_analysis::calls::{Calls, DEFAULT_PORT};
use swo_analysis::counters::Wraps;
use swo_analysis::data::{Data, Record};
use swo_analysis::exceptions::Exceptions;
use swo_analysis::health::{Doctor, Link};
use swo_analysis::profile::{By, Profiler};
use swo_analysis::symbols::Symbols;
use swo_analysis::tags::Tags;
use swo_analysis::text::{Console, Lines};
use swo_analysis::threads::{Source, Threads};
use swo_analysis::timeline::Timeline;
use swo_analysis::{Analysis, Engine, Integrity, Labels, Settings, Span};

use crate::{hex, run, run_with, seeded, testdata};

struct All {
    profiler: Profiler,
    exceptions: Exceptions,
    tags: Tags,
    data: Data,
    wraps: Wraps,
    console: Console,
    timeline: Timeline<'static>,
    doctor: Doctor,
    threads: Threads,
    calls: Calls<'static>,
}

impl All {
    fn new() -> Self {
        Self {
            profiler: Profiler::new(),
            exceptions: Exceptions::new(),
            tags: Tags::new(24),
            data: Data::new(),
            wraps: Wraps::new(),
            console: Console::new([0], None),
            timeline: Timeline::new(Labels::default()),
            doctor: Doctor::new(),
            threads: Threads::new(),
            calls: Calls::new(DEFAULT_PORT, None),
        }
    }

    fn parts(&mut self) -> Vec<&mut dyn Analysis> {
        vec![
            &mut self.profiler,
            &mut self.exceptions,
            &mut self.tags,
            &mut self.data,
            &mut self.wraps,
            &mut self.console,
            &mut self.timeline,
            &mut self.doctor,
            &mut self.threads,
            &mut self.calls,
        ]
    }

    fn results(mut self, span: &Span, integrity: &Integrity) -> [String; 10] {
        let labels = Labels::default();
        let mut text = Vec::new();
        let mut lines = Lines::new();
        self.console.drain(|fragment| lines.push(fragment, |line| text.push(format!("{line:?}"))));
        let stacks: Vec<_> = self.profiler.stacks(&labels).collect();
        [
            format!("{:?} {stacks:?}", self.profiler.report(span, &labels, By::Address)),
            format!("{:?}", self.exceptions.report(span, &labels)),
            format!("{:?}", self.tags.report(span, &labels)),
            format!("{:?} {:?}", self.data.report(span), self.data.drain().collect::<Vec<_>>()),
            format!("{:?}", self.wraps.report(span)),
            format!("{text:?}"),
            format!("{:?} {:?}", self.timeline.report(span), self.timeline.drain()),
            format!("{:?}", self.doctor.report(span, integrity, &Link::default(), &labels)),
            format!("{:?}", self.threads.report(span, &labels)),
            format!("{:?}", self.calls.report(span, &labels)),
        ]
    }
}

/// A part of a demo capture, with overflows, lost bytes and junk.
fn damaged_demo(name: &str, rng: &mut Rng) -> Vec<u8> {
    let mut stream = testdata(name)[rng.usize(..28_000)..][..3000].to_vec();
    for _ in 0..rng.usize(..6) {
        let at = rng.usize(..stream.len());
        let inserted = match rng.u8(..3) {
            0 => hex("70 0501 70 70"),
            1 => Vec::new(),
            _ => (0..rng.usize(..100)).map(|_| rng.u8(..)).collect(),
        };
        stream.splice(at..=at, inserted);
    }
    stream
}

/// For each offset, whether a pause there ends a wait: for a timestamp, or for damage just after.
fn waits(stream: &[u8]) -> Vec<bool> {
    const DOUBT: usize = 128;
    let mut waits = vec![false; stream.len() + 1];
    let mut is_waiting = false;
    let mut counted = Engine::new(None::<Data>, Settings::default());
    for item in swo::decode(stream) {
        let (start, end) = (item.offset as usize, item.end() as usize);
        let damaged_before = counted.integrity().damaged_bytes;
        counted.feed(&stream[start..end]);
        waits[start..end].fill(is_waiting);
        if item.packet.shows_damage() || counted.integrity().damaged_bytes > damaged_before {
            waits[start.saturating_sub(DOUBT)..end].fill(true);
        }
        is_waiting = !matches!(item.packet, Packet::LocalTimestamp { .. } | Packet::Overflow);
    }
    waits
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 96, ..seeded() })]

    #[test]
    fn chunks_pauses_and_company_change_nothing(seed: u64, has_threads: bool) {
        let mut rng = Rng::with_seed(seed);
        let stream = damaged_demo(if has_threads { "tasks.bin" } else { "demo.bin" }, &mut rng);
        let mut settings = Settings::default();
        settings.threads = has_threads.then_some(Source::Pointer(0));
        // A live stream may have to be read before it has shown these.
        (settings.prescaler, settings.timestamp_bias) = (Some(1), Some(0));

        let sums = |span: &Span| (span.cycles(), span.timestamps, span.overflows, span.losses);
        let mut alone = All::new();
        let mut context = None;
        for part in alone.parts() {
            let mut engine = Engine::new(part, settings);
            engine.feed(&stream);
            engine.finish();
            let (span, integrity) = context.get_or_insert((engine.span(), engine.integrity().clone()));
            prop_assert_eq!((sums(span), &*integrity), (sums(&engine.span()), engine.integrity()));
        }
        let (span, integrity) = context.unwrap();

        let waits = waits(&stream);
        let mut together = All::new();
        let mut engine = Engine::new(together.parts(), settings);
        let mut fed = 0;
        while fed < stream.len() {
            let longest = 1 << rng.u32(..8);
            let end = stream.len().min(fed + rng.usize(1..=longest));
            engine.feed(&stream[fed..end]);
            fed = end;
            if !waits[fed] {
                (0..rng.u8(..3)).for_each(|_| engine.tick());
                (0..rng.u8(..2)).for_each(|_| engine.pause());
            }
        }
        engine.finish();

        prop_assert_eq!((sums(&engine.span()), engine.integrity()), (sums(&span), &integrity));
        prop_assert_eq!(together.results(&span, &integrity), alone.results(&span, &integrity));
    }
}

#[test]
fn boxes_options_and_tuples_are_analyses() {
    let mut borrowed = Wraps::new();
    let parts = (Box::new(Wraps::new()), Some(Wraps::new()), None::<Data>, &mut borrowed);
    let engine = run(parts, &hex("0501 0501 30"));
    let (span, (boxed, optional, _, borrowed)) = (engine.span(), engine.analysis);
    let reports = [&*boxed, &optional.unwrap(), borrowed].map(|wraps| wraps.report(&span));
    assert!(reports.iter().all(|report| (report.wraps.cpi, report.total_cycles) == (2, Some(3))));
}

#[track_caller]
fn assert_reads_back<T: Serialize + DeserializeOwned + PartialEq + std::fmt::Debug>(report: T) {
    let json = serde_json::to_string(&report).unwrap();
    assert_eq!(serde_json::from_str::<T>(&json).unwrap(), report);
}

#[test]
fn reports_on_threads_and_calls_can_be_read_back_from_json() {
    let mut settings = Settings::default();
    settings.threads = Some(Source::Pointer(0));
    let analyses = (Threads::new(), Calls::new(DEFAULT_PORT, None));
    let engine = run_with(analyses, settings, &testdata("tasks.bin"));
    assert_reads_back(engine.analysis.0.report(&engine.span(), &Labels::default()));
    assert_reads_back(engine.analysis.1.report(&engine.span(), &Labels::default()));
}

#[test]
fn every_report_can_be_read_back_from_json() {
    let symbols = Symbols::parse(&testdata("demo.elf")).unwrap();
    let labels = Labels::of(&symbols);
    let mut all = All::new();
    let engine = run(all.parts(), &[testdata("demo.bin"), hex("70")].concat());
    let (span, integrity) = (engine.span(), engine.integrity().clone());
    for by in [By::Function, By::Address] {
        assert_reads_back(all.profiler.report(&span, &labels, by));
    }
    assert_reads_back(all.exceptions.report(&span, &labels));
    assert_reads_back(all.tags.report(&span, &labels));
    assert_reads_back(all.data.report(&span));
    assert_reads_back(all.wraps.report(&span));
    assert_reads_back(all.timeline.report(&span));
    assert_reads_back(all.doctor.report(&span, &integrity, &Link::default(), &labels));
    let record = Record::new(&all.data.drain().next().unwrap(), &labels.variables, Some(&symbols));
    assert_eq!(serde_json::from_value::<Record<'_>>(serde_json::json!(record)).unwrap(), record);
}

#[test]
fn the_library_gives_names_and_caveats_with_no_further_call() {
    let mut settings = Settings::default();
    settings.threads = Some(Source::Orbcode);
    // Orbcode's hooks create the thread "a" and switch it in. The target then overflows.
    let stream = hex("1a03be 1300010020 1101 1161 1a03ef 1a01be 1300010020 1a01ef 10 70");
    let engine = run_with(Threads::new(), settings, &stream);
    let report = engine.analysis.report(&engine.span(), &Labels::default());
    assert_eq!(report.rows[0].name, "a");
    assert!(report.caveats.iter().any(|caveat| caveat.code.name() == "gaps"));
}
