use swo::Packet;
use swo_analysis::{Analysis, Consumer, Event, Gap, Pipeline, Settings, Timed};

use crate::{hex, timed};

/// The time of each stimulus write.
#[derive(Default)]
struct Times(Vec<Option<u64>>);

impl Analysis for Times {
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Instrumentation { .. })
    }

    fn event(&mut self, event: Event) {
        self.0.push(event.time.map(|time| time.cycles));
    }

    fn gap(&mut self, _: Gap) {}
}

fn times(text: &str) -> Vec<Option<u64>> {
    timed(Times::default(), &hex(text)).0
}

fn live(settings: Settings, text: &str) -> Pipeline<Timed<Times>> {
    let mut pipeline = Pipeline::new(Timed::new(Times::default(), settings), settings);
    pipeline.feed(&hex(text));
    pipeline
}

#[test]
fn a_timestamp_stamps_what_came_before_it() {
    assert_eq!(times("0141 0141 20 30 9405 0141 c064 0141"), [Some(2), Some(2), Some(105), None]);
}

#[test]
fn a_gap_may_have_swallowed_the_timestamp() {
    assert_eq!(times("0141 20 0141 70 0141 30"), [Some(2), None, Some(5)]);
}

#[test]
fn a_timestamp_just_before_damage_is_not_believed_but_one_before_a_cut_end_is() {
    assert_eq!(times("0141 20 0141 c0850e 00 30"), [Some(2), None]);
    assert_eq!(times("0141 20 17"), [Some(2)]);
}

#[test]
fn ticks_are_multiplied_by_the_prescaler() {
    let mut settings = Settings::default();
    settings.prescaler = 16;
    let mut pipeline = live(settings, "0141 30");
    pipeline.finish();
    assert_eq!(pipeline.consumer.analysis.0, [Some(48)]);
}

#[test]
fn a_stream_without_timestamps_flows() {
    let mut pipeline = live(Settings::default(), &"0141".repeat(20_000));
    let released = |pipeline: &Pipeline<Timed<Times>>| pipeline.consumer.analysis.0.len();
    assert!(released(&pipeline) > 10_000);
    pipeline.consumer.tick();
    pipeline.consumer.tick();
    assert_eq!(released(&pipeline), 19_999);
    pipeline.consumer.pause();
    assert_eq!(released(&pipeline), 20_000);
}
