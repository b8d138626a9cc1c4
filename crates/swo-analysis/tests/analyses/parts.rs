//! A cut, and a recording with an index, give the answers of the whole.

use std::path::{Path, PathBuf};

use fastrand::Rng;
use proptest::prelude::*;
use serde_json::{Value, json};
use swo::framing::Framing;
use swo_analysis::calls::Calls;
use swo_analysis::events::{Kind, Log, Record};
use swo_analysis::exceptions::{Exceptions, Runs};
use swo_analysis::job::record::{Part, Plan};
use swo_analysis::job::{Describer, Info, Job};
use swo_analysis::profile::{By, Profiler};
use swo_analysis::tags::Tags;
use swo_analysis::threads::Threads;
use swo_analysis::timeline::Timeline;
use swo_analysis::{Analysis, Labels, Span, Window};
use swo_capture::{Capture, Gap, Input, Options, Recorder};

use crate::firmware::Firmware;
use crate::seeded;
use crate::truth::Link;

/// A stream with every kind of trace.
fn stream(rng: &mut Rng, stories: usize, is_damaged: bool) -> Vec<u8> {
    let link = Link {
        loses_cycles: rng.bool(),
        delays: rng.bool(),
        overflows: is_damaged,
        swallows_time: false,
    };
    let mut bytes = Vec::new();
    for _ in 0..stories {
        let mut story = Firmware::run(rng.u64(..)).story;
        for happening in &mut story {
            let extra: &[u8] = match rng.u8(..12) {
                0 => &[0x17, rng.u8(..) & !1, 0x02, 0x00, 0x08],
                1 | 2 => &[0x01, *rng.choice(b"abc\n").unwrap()],
                3 => &[0x57, 0x00, 0x02, 0x00, 0x08, 0x9d, rng.u8(..)],
                _ => &[],
            };
            happening.packets.extend(swo::decode(extra).map(|item| item.packet));
        }
        bytes.extend(link.carry(&story, rng));
    }
    for _ in 0..bytes.len() / 3000 * usize::from(is_damaged) {
        bytes.remove(rng.usize(..bytes.len()));
    }
    bytes
}

/// The time at the end of `itm`.
fn time_after(itm: &[u8]) -> u64 {
    crate::run(Exceptions::new(), itm).now().unwrap()
}

/// Writes `itm` as a recording in `framing`, with some gaps.
fn record(path: &Path, itm: &[u8], framing: Framing, gaps: usize, rng: &mut Rng) {
    let mut wire = Vec::new();
    match framing {
        Framing::Tpiu => wire = workloads::framed(1, itm),
        Framing::Oflow => itm.chunks(rng.usize(50..900)).for_each(|payload| {
            swo::oflow::Frame { tag: 1, payload }.encode(|bytes| wire.extend(bytes)).unwrap();
        }),
        _ => wire.extend(itm),
    }
    let mut recorder = Recorder::successor(path, 0, false).unwrap();
    for (index, piece) in wire.chunks(wire.len() / (gaps + 1) + 1).enumerate() {
        let lost = if index > 0 { rng.usize(1..9) } else { 0 };
        if index > 0 {
            recorder.gap(Gap::ProbeOverrun).unwrap();
        }
        recorder.write(&piece[lost..]).unwrap();
    }
    recorder.succeed(path).unwrap();
}

fn job_for(path: &Path, window: Option<Window>) -> (Job, Options, Option<Info>) {
    let (mut job, mut options, info) =
        (Job::default(), Options::default(), Info::of(path).unwrap());
    job.settings.window = window;
    info.iter().for_each(|info| info.complete(&mut job, &mut options, |_| false));
    (job, options, info)
}

/// What each analysis says, read alone as by its command, and the most steps that one has taken.
fn answers(path: &Path, window: Window) -> (Value, usize) {
    let (job, options, _) = job_for(path, Some(window));
    let target = job.resolve().unwrap();
    let mut steps = 0;
    let mut read = |analysis: &mut dyn Analysis| -> Span {
        let mut engine = target.engine(analysis);
        let mut capture = Capture::new(Input::File(path.into()), options.clone()).unwrap();
        let mut step =
            || engine.step(&mut capture, |_, _| std::ops::ControlFlow::Continue(())).unwrap();
        steps = steps.max((0..).take_while(|_| step()).count());
        engine.span()
    };
    let labels = &Labels::default();
    let (mut exceptions, mut runs, mut threads) = (Exceptions::new(), Runs::new(), Threads::new());
    let (mut tags, mut calls, mut profiler) =
        (Tags::new(24), Calls::new(30, None), Profiler::new());
    let (mut log, mut timeline) = (Log::new(labels, Kind::USUAL), Timeline::new(labels.clone()));
    let all: [&mut dyn Analysis; 8] = [
        &mut exceptions,
        &mut threads,
        &mut tags,
        &mut calls,
        &mut profiler,
        &mut log,
        &mut runs,
        &mut timeline,
    ];
    let spans = all.map(&mut read);
    let events: Vec<_> = log.drain().map(|entry| json!(Record::new(&entry, labels))).collect();
    let answers = json!([
        exceptions.report(&spans[0], labels),
        threads.report(&spans[1], labels),
        tags.report(&spans[2], labels),
        calls.report(&spans[3], labels),
        profiler.report(&spans[4], labels, By::Address),
        events,
        runs.drain(labels).collect::<Vec<_>>(),
        hex::encode(timeline.drain()),
    ]);
    (answers, steps)
}

fn assert_same(ours: &Value, whole: &Value) {
    for (index, (ours, whole)) in
        ours.as_array().unwrap().iter().zip(whole.as_array().unwrap()).enumerate()
    {
        assert!(ours == whole, "answer {index} differs:\n{ours}\n{whole}");
    }
}

/// Records a part of `from` in a file beside it, with a checkpoint every 64 KiB.
fn part(from: &Path, name: &str, window: Option<Window>, max_size: Option<u64>) -> PathBuf {
    let path = from.with_file_name(name);
    let (job, mut options, info) = job_for(from, window);
    let target = job.resolve().unwrap();
    let mut capture = Capture::new(Input::File(from.into()), options.clone()).unwrap();
    options.record = Some(path.clone());
    let mut describer = Describer::new(&job, &target, &options, info.as_ref()).unwrap();
    describer.spacing = 64 << 10;
    let mut plan = Plan::new(&path);
    plan.max_size = max_size;
    Part::new(&target, plan, Some(describer)).unwrap().record(&mut capture, &mut |_| {}).unwrap();
    path
}

fn window_in(outer: Window, rng: &mut Rng) -> Window {
    let from = rng.u64(outer.from..outer.to);
    Window { from, to: outer.to.min(from + 1 + (200_000 >> rng.u8(..8))) }
}

fn framings() -> impl Strategy<Value = Framing> {
    prop::sample::select(vec![Framing::Raw, Framing::Tpiu, Framing::Oflow])
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 48, max_shrink_iters: 0, ..seeded() })]

    #[test]
    fn a_cut_gives_the_answers_of_the_whole(seed: u64, framing in framings(), is_damaged: bool, gaps in 0..4usize) {
        let (folder, rng) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(seed));
        let whole = folder.path().join("whole");
        let itm = stream(rng, 8, is_damaged);
        record(&whole, &itm, framing, gaps, rng);
        let window = window_in(Window { from: 0, to: time_after(&itm[..itm.len() / 2]) }, rng);
        let cut = part(&whole, "cut", Some(window), None);
        let [bytes, all] = [&cut, &whole].map(|path| std::fs::read(path).unwrap());
        prop_assert!(bytes.len() < all.len() / 2 && all.windows(bytes.len()).any(|it| it == bytes));
        assert_same(&answers(&cut, window).0, &answers(&whole, window).0);

        let inner = window_in(window, rng);
        let expected = answers(&whole, inner).0;
        assert_same(&answers(&cut, inner).0, &expected);
        assert_same(&answers(&part(&cut, "inner", Some(inner), None), inner).0, &expected);
    }

    #[test]
    fn the_newest_bytes_give_the_answers_of_the_whole(seed: u64, framing in framings(), is_damaged: bool, gaps in 0..4usize) {
        let (folder, rng) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(seed));
        let whole = folder.path().join("whole");
        let itm = stream(rng, 16, is_damaged);
        record(&whole, &itm, framing, gaps, rng);
        let size = rng.u64(8000..20_000);
        let newest = part(&whole, "newest", None, Some(size));
        let [bytes, all] = [&newest, &whole].map(|path| std::fs::read(path).unwrap());
        prop_assert!(all.ends_with(&bytes) && (size * 6 / 10..=size).contains(&(bytes.len() as u64)));
        let info: Value = serde_json::from_slice(&std::fs::read(folder.path().join("newest.info")).unwrap()).unwrap();
        let from = info["part"]["time"].as_u64().unwrap() + 1;
        let window = window_in(Window { from, to: from + 100_000 }, rng);
        assert_same(&answers(&newest, window).0, &answers(&whole, window).0);
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 6, max_shrink_iters: 0, ..seeded() })]

    #[test]
    fn seeking_changes_no_answer(seed: u64, framing in framings(), is_damaged: bool, gaps in 0..4usize) {
        let (folder, rng) = (tempfile::tempdir().unwrap(), &mut Rng::with_seed(seed));
        let plain = folder.path().join("plain");
        let itm = stream(rng, 220, is_damaged);
        record(&plain, &itm, framing, gaps, rng);
        let indexed = part(&plain, "indexed", None, None);
        let mut whole = swo_analysis::Engine::new(Exceptions::new(), Default::default());
        whole.read_file(&plain).unwrap();
        let end = whole.now().unwrap();
        let window = window_in(Window { from: end - end / 50, to: end }, rng);
        let (expected, all_steps) = answers(&plain, window);
        let (found, steps) = answers(&indexed, window);
        assert_same(&found, &expected);
        prop_assert!(steps < all_steps, "{steps} of {all_steps}");
        assert_same(&answers(&part(&indexed, "cut", Some(window), None), window).0, &expected);

        // A change long before the checkpoint moves every later time.
        for path in [&plain, &indexed] {
            let mut bytes = std::fs::read(path).unwrap();
            bytes[300_000..310_000].fill(0);
            std::fs::write(path, bytes).unwrap();
        }
        assert_same(&answers(&indexed, window).0, &answers(&plain, window).0);
    }
}
