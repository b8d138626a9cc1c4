use swo::Packet;
use swo_analysis::{Analysis, Engine, Event, Gap, Settings};

use crate::{hex, run};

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
    run(Times::default(), &hex(text)).analysis.0
}

fn live(settings: Settings, text: &str) -> Engine<Times> {
    let mut engine = Engine::new(Times::default(), settings);
    engine.feed(&hex(text));
    engine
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
    settings.prescaler = Some(16);
    let mut engine = live(settings, "0141 30");
    engine.finish();
    assert_eq!(engine.analysis.0, [Some(48)]);
}

#[test]
fn a_stream_without_timestamps_flows() {
    let mut engine = live(Settings::default(), &"0141".repeat(200_000));
    let released = |engine: &Engine<Times>| engine.analysis.0.len();
    assert!(released(&engine) > 190_000);
    engine.tick();
    engine.tick();
    assert_eq!(released(&engine), 199_999);
    engine.pause();
    assert_eq!(released(&engine), 200_000);
}

#[test]
fn the_bias_is_added_for_each_timestamp_after_the_prescaler() {
    let mut settings = Settings::default();
    settings.prescaler = Some(4);
    settings.timestamp_bias = Some(1);
    let mut engine = live(settings, "0141 30 20 0141 10");
    engine.finish();
    assert_eq!(engine.analysis.0, [Some(3 * 4 + 1), Some(6 * 4 + 3)]);
}

#[test]
fn a_gap_from_the_source_ends_the_packet_that_it_cuts_and_casts_no_doubt_before_it() {
    let mut engine = live(Settings::default(), "0141 20 0361");
    engine.gap();
    engine.feed(&hex("04 0141 30"));
    engine.finish();
    assert_eq!(engine.analysis.0, [Some(2), Some(5)]);
}
