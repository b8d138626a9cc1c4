//! A program written against the first release keeps working.

use swo_analysis::counters::Counters;
use swo_analysis::data::Data;
use swo_analysis::exceptions::Exceptions;
use swo_analysis::health::{Health, Link};
use swo_analysis::profile::{By, Profile};
use swo_analysis::tags::{Names, Tags};
use swo_analysis::text::Console;
use swo_analysis::timeline::{Labels, Tally, Timeline};
use swo_analysis::{Consumer, Pipeline, Settings, Timed};

use crate::hex;

#[test]
fn consumers_are_up_to_date_without_a_finish() {
    let mut settings = Settings::default();
    settings.clock = Some(1000);
    let console = Console::new([0], None);
    let rest = (Counters::new(settings), (Health::new(settings), console));
    let mut pipeline = Pipeline::new((Profile::new(settings).within(0..0x20), rest), settings);
    pipeline.feed(&hex("1710000000 10 0521 0141 1720000000 40"));

    let (profile, (counters, (health, _))) = &pipeline.consumer;
    let report = profile.report(By::Address, None);
    assert_eq!((profile.samples(), report.rows.len(), report.out_of_range), (2, 1, 1));
    assert_eq!((profile.measured_rate(), profile.stacks(None).count()), (Some(250.0), 2));
    assert_eq!(profile.to_gmon(None, Some(9.0)).samples(), [(0x10, 1)]);
    let rows = counters.rows(Some(64));
    assert_eq!((rows[0].cycles, rows[5].cycles), (Some(256), Some(64)));
    assert_eq!((counters.timing().cycles(), health.timing().timestamps), (Some(5), 2));
    let findings = health.report(pipeline.integrity(), &Link::default(), None);
    assert_eq!((findings.packets["pc"], findings.seconds), (2, Some(0.005)));
    let mut text = Vec::<u8>::new();
    pipeline.consumer.1.1.1.drain(|fragment| text.extend(fragment.bytes));
    assert_eq!(text, b"A");
}

#[test]
fn timed_analyses_nest_in_pairs_and_follow_pauses_and_gaps() {
    let settings = Settings::default();
    let timeline = Timeline::new(Labels::default(), settings);
    let analyses = ((Exceptions::new(), Tags::new(24)), (Data::new(), timeline));
    let mut pipeline = Pipeline::new(Timed::new(analyses, settings), settings);
    pipeline.feed(&hex("0e0f1010 c10110 8d0710 c18020 0e0f2010"));
    pipeline.consumer.pause();
    assert_eq!(pipeline.consumer.analysis.0.0.rows(None)[0].total, Some(5));
    pipeline.feed(&hex("0e0f1010 0e"));
    pipeline.gap();
    pipeline.feed(&hex("0e0f2010"));
    pipeline.finish();

    let ((exceptions, tags), (data, timeline)) = &pipeline.consumer.analysis;
    let row = &exceptions.rows(None)[0];
    assert_eq!((row.count, row.timed, exceptions.too_deep()), (2, 1, 0));
    assert_eq!((tags.report(&Names::default()).rows[1].own, data.tally().accesses), (Some(3), 1));
    // Three slices, a value and the gap.
    let Tally { events, .. } = timeline.tally();
    assert_eq!((events, pipeline.integrity().gaps), (8, 1));
}
