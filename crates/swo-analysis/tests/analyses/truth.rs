//! Whatever is done to a stream, the truth lies within the bounds, and no false check passes.

use fastrand::Rng;
use proptest::prelude::*;
use swo::{Packet, Relation};
use swo_analysis::budget::{Budget, Verdict};
use swo_analysis::calls::Calls;
use swo_analysis::caveat::Code;
use swo_analysis::exceptions::Exceptions;
use swo_analysis::table::{Table, Tabular};
use swo_analysis::tags::Tags;
use swo_analysis::threads::{Source, Threads};
use swo_analysis::{Engine, Labels, Settings, Window};

use crate::firmware::{Figures, Firmware, Happening, Truth};
use crate::{hex, profile_report, seeded};

/// What happens to the stream on its way.
#[derive(Clone, Copy, Debug, Default)]
pub struct Link {
    pub loses_cycles: bool,
    pub delays: bool,
    pub overflows: bool,
    /// An overflow takes the time of its timestamps with it.
    pub swallows_time: bool,
}

impl Link {
    /// The bytes of all happenings but the first. The last always comes on time.
    pub fn carry(self, story: &[Happening], rng: &mut Rng) -> Vec<u8> {
        let mut packets = Vec::new();
        let mut clock = story[0].time;
        let mut dropping = 0;
        for (index, happening) in story.iter().enumerate().skip(1) {
            let is_last = index + 1 == story.len();
            if self.overflows && !is_last && rng.u8(..40) == 0 {
                dropping = rng.u8(1..8);
                packets.push(Packet::Overflow);
            }
            if dropping > 0 && !is_last {
                dropping -= 1;
                clock = if self.swallows_time { happening.time } else { clock };
                continue;
            }
            let is_delayed = self.delays && !is_last && rng.u8(..10) == 0;
            let delay =
                if is_delayed { rng.u64(..story[index + 1].time - happening.time - 2) } else { 0 };
            let relation =
                if is_delayed { Relation::TimestampDelayed } else { Relation::Synchronous };
            let delta = (happening.time + delay - clock) as u32 - u32::from(self.loses_cycles);
            clock = happening.time + delay;
            packets.extend(&happening.packets);
            packets.push(Packet::LocalTimestamp { delta, relation });
        }
        packets.iter().flat_map(|packet| packet.encode().unwrap().to_vec()).collect()
    }
}

fn verdict<T: Table>(table: &T, check: &str) -> Verdict {
    let budget = Budget::new(&[check.parse().unwrap()], T::Row::COLUMNS, None).unwrap();
    budget.judge(table, &Labels::default())[0].verdict
}

/// Returns how many true checks with a margin of 10 % have passed, and how many there were.
fn assert_holds<T: Table>(table: &T, truth: Figures, context: &str) -> [usize; 2] {
    let mut proven = 0;
    for ((name, field), &value) in &truth {
        let check = |operator, limit: f64| {
            let limit = if *field == "share" { limit.min(1.0) } else { limit };
            verdict(table, &format!("{name}.{field} {operator} {limit}"))
        };
        // Shares are added up in another order here.
        let slack = if *field == "share" { 1e-9 } else { 0.0 };
        let bounds = table
            .all_rows()
            .find(|row| row.name() == *name)
            .map(|row| (row.cell(field).number(), row.bounds()));
        let context = format!("{name}.{field} is {value}, and not {bounds:?}: {context}");
        assert_ne!(check("<", value - slack), Verdict::Pass, "{context}");
        assert_ne!(check(">", value + slack), Verdict::Pass, "{context}");
        assert_ne!(check("<=", value + slack), Verdict::Fail, "{context}");
        assert_ne!(check(">=", value - slack), Verdict::Fail, "{context}");
        proven += usize::from(check("<=", 1.1 * value) == Verdict::Pass);
    }
    [proven, truth.len()]
}

fn assert_all_hold(
    story: &[Happening],
    link: Link,
    window: Option<Window>,
    rng: &mut Rng,
) -> [usize; 2] {
    let mut settings = Settings::default();
    settings.threads = Some(Source::Pointer(0));
    settings.window = window;
    // A window is in the stream's own time, which must be the true one for the two to be compared.
    settings.timestamp_bias = window.map(|_| link.loses_cycles.into());
    let analyses = (Exceptions::new(), Threads::new(), Tags::new(24), Calls::new(30, None));
    let mut engine = Engine::new(analyses, settings);
    // A job's engine tells the analyses less of the time before the window.
    #[cfg(feature = "capture")]
    if rng.bool() {
        let mut job = swo_analysis::job::Job::default();
        job.settings = settings;
        engine = job.resolve().unwrap().engine(engine.analysis);
    }
    link.carry(story, rng).chunks(11).for_each(|chunk| engine.feed(chunk));
    engine.finish();
    let ((exceptions, threads, tags, calls), span) = (&engine.analysis, engine.span());

    let start = story[0].time;
    let window = window.map_or(start..u64::MAX, |window| start + window.from..start + window.to);
    let context = &format!("{link:?}, {window:?} from {start}");
    let (truth, labels) = (Truth { story, window }, Labels::default());
    let counts = [
        assert_holds(&exceptions.report(&span, &labels), truth.exceptions(), context),
        assert_holds(&threads.report(&span, &labels), truth.threads(), context),
        assert_holds(&tags.report(&span, &labels), truth.tags(), context),
        assert_holds(&calls.report(&span, &labels), truth.calls(), context),
    ];
    [0, 1].map(|column| counts.iter().map(|count| count[column]).sum())
}

fn cut<'a>(story: &'a [Happening], rng: &mut Rng) -> &'a [Happening] {
    &story[rng.usize(..100)..story.len() - rng.usize(..100)]
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 300, ..seeded() })]

    #[test]
    fn the_truth_is_within_the_bounds_of_a_cut_and_lossy_stream(seed: u64, faults: [bool; 4]) {
        let [loses_cycles, delays, overflows, swallows_time] = faults;
        let (firmware, mut rng) = (Firmware::run(seed), Rng::with_seed(seed));
        let link = Link { loses_cycles, delays, overflows, swallows_time };
        assert_all_hold(cut(&firmware.story, &mut rng), link, None, &mut rng);
    }

    #[test]
    fn the_truth_is_within_the_bounds_of_a_window(seed: u64, loses_cycles: bool, overflows: bool) {
        let (firmware, mut rng) = (Firmware::run(seed), Rng::with_seed(seed));
        let story = cut(&firmware.story, &mut rng);
        let length = story[story.len() - 1].time - story[0].time;
        let from = rng.u64(..length);
        let window = Window { from, to: from + 1 + (length >> rng.u8(..8)) };
        let link = Link { loses_cycles, overflows, ..Link::default() };
        assert_all_hold(story, link, Some(window), &mut rng);
    }
}

#[test]
fn most_true_checks_pass_on_a_sound_stream() {
    let [mut proven, mut all] = [0; 2];
    for seed in 0..20 {
        let counts = assert_all_hold(
            &Firmware::run(seed).story,
            Link::default(),
            None,
            &mut Rng::with_seed(seed),
        );
        (proven, all) = (proven + counts[0], all + counts[1]);
    }
    // The rest is in the time before the first switch, and in runs and periods that had not ended.
    assert!(10 * proven >= 8 * all, "{proven} of {all}");
}

#[test]
fn a_sampling_interval_holds_95_times_in_100() {
    let mut rng = Rng::with_seed(1);
    for (share, samples) in [(0.5, 10), (0.02, 100), (0.3, 1000), (0.999, 1000)] {
        let holds = (0..400).filter(|_| {
            let sample = |_| if rng.f64() < share { hex("1500") } else { hex("1700010008") };
            let report = profile_report(&(0..samples).flat_map(sample).collect::<Vec<_>>());
            let bounds = report.other_rows()[0].bounds()["share"];
            (bounds.low..=bounds.high).contains(&share)
        });
        // Three standard deviations of 400 trials are 13.
        let holds = holds.count();
        assert!(
            holds >= 380 - 13 && (holds < 400 || share != 0.3),
            "{holds} for {share} of {samples}"
        );
    }
}

/// A handler runs for the first 360 cycles of every 7,200, which is a share of 5 %.
fn sampled_every(interval: u64) -> Vec<u8> {
    let mut happenings: Vec<(u64, &str)> = Vec::new();
    for start in (0..2000).map(|period| 7200 * period) {
        happenings.extend([(start, "0e1010"), (start + 360, "0e1020 0e0030")]);
    }
    let samples = (1..2000 * 7200).step_by(interval as usize);
    happenings
        .extend(samples.map(|time| (time, if time % 7200 < 360 { "1700010008" } else { "1500" })));
    happenings.sort_unstable();
    happenings.iter().flat_map(|(_, packets)| hex(packets)).collect()
}

#[test]
fn samples_in_step_with_a_handler_have_bounds_that_hold() {
    for (interval, is_locked) in [(960, true), (576, true), (704, false), (7168, false)] {
        let report = profile_report(&sampled_every(interval));
        let bounds = report.all_rows().next().unwrap().bounds()["share"];
        assert!((bounds.low..=bounds.high).contains(&0.05), "{interval}: {bounds:?}");
        assert_eq!(
            report.caveats.iter().any(|caveat| caveat.code == Code::PhaseLocked),
            is_locked,
            "{interval}"
        );
    }
}
