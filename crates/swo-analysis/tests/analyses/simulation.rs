//! Nested handlers and tags with known times are encoded, and the times must come back.

use std::collections::BTreeMap;

use fastrand::Rng;
use proptest::prelude::*;
use swo::{Action, ExceptionNumber, Packet, Relation, Size};

use crate::{exception_report, seeded, tag_report};

/// Each run has an ID of its own, so that a row is one run.
struct Simulation {
    rng: Rng,
    now: u64,
    /// Each event's packets, with its timestamp.
    events: Vec<Vec<Packet>>,
    /// Total and self, by ID.
    runs: BTreeMap<u16, (u64, u64)>,
    as_tags: bool,
    with_cyccnt: bool,
}

impl Simulation {
    fn new(seed: u64, as_tags: bool, with_cyccnt: bool) -> Self {
        let (rng, events, runs) = (Rng::with_seed(seed), Vec::new(), BTreeMap::new());
        let mut simulation = Self { rng, now: 0, events, runs, as_tags, with_cyccnt };
        while simulation.runs.len() < 40 {
            simulation.interrupt(0, 0);
        }
        simulation
    }

    fn event(&mut self, id: u16, action: Action) -> u64 {
        let bits = self.rng.u32(1..28);
        let delta = self.rng.u32(1..1 << bits);
        self.now += u64::from(delta);
        let write = |size, value| Packet::Instrumentation { port: 24, size, value };
        let what = match self.as_tags {
            true => write(Size::Byte, u32::from(id) | u32::from(action != Action::Enter) << 7),
            false => Packet::Exception { number: ExceptionNumber(id), action },
        };
        let when = match self.with_cyccnt {
            true => write(Size::Word, (self.now as u32).wrapping_sub(1 << 28)),
            false => Packet::LocalTimestamp { delta, relation: Relation::Synchronous },
        };
        self.events.push(vec![what, when]);
        self.now
    }

    /// Interrupts `outer` with one run, or several tail-chained, and returns their total time.
    fn interrupt(&mut self, outer: u16, depth: u32) -> u64 {
        let id = self.runs.len() as u16 + 1;
        self.runs.insert(id, (0, 0));
        let (start, mut nested) = (self.event(id, Action::Enter), 0);
        while depth < 5 && self.runs.len() < 100 && self.rng.u8(..5) < 2 {
            nested += self.interrupt(id, depth + 1);
        }
        let end = if self.as_tags {
            self.event(outer, Action::Return)
        } else {
            self.event(id, Action::Exit)
        };
        self.runs.insert(id, (end - start, end - start - nested));
        if self.as_tags {
            end - start
        } else if self.rng.u8(..4) == 0 {
            end - start + self.interrupt(outer, depth)
        } else {
            self.event(outer, Action::Return);
            end - start
        }
    }

    /// With `lossy`, some packets give way to an overflow.
    fn bytes(&mut self, lossy: bool) -> Vec<u8> {
        let packets = self.events.iter().flatten();
        let kept = packets
            .map(|&packet| if lossy && self.rng.u8(..25) == 0 { Packet::Overflow } else { packet });
        kept.flat_map(|packet| packet.encode().unwrap().to_vec()).collect()
    }
}

proptest! {
    #![proptest_config(seeded())]

    #[test]
    fn handlers_get_their_times_back_and_overflows_make_none_wrong(seed: u64, lossy: bool) {
        let mut simulation = Simulation::new(seed, false, false);
        let rows = exception_report(&simulation.bytes(lossy)).rows;
        let times: BTreeMap<_, _> = rows.iter().filter_map(|r| Some((r.number, r.total.zip(r.own)?))).collect();
        prop_assert!(times.iter().all(|(id, times)| simulation.runs[id] == *times));
        prop_assert!(!times.is_empty() && (lossy || times == simulation.runs));
    }

    #[test]
    fn tags_get_their_times_back(seed: u64, with_cyccnt: bool) {
        let mut simulation = Simulation::new(seed, true, with_cyccnt);
        let report = tag_report(&simulation.bytes(false));
        let times = report.rows[1..].iter().map(|r| (r.tag.into(), r.total.zip(r.own).unwrap()));
        prop_assert_eq!((times.collect::<BTreeMap<_, _>>(), report.unknown), (simulation.runs, 0));
    }

    #[test]
    fn overflows_never_give_a_tag_time_that_was_not_its_own(seed: u64, with_cyccnt: bool) {
        let mut simulation = Simulation::new(seed, true, with_cyccnt);
        let report = tag_report(&simulation.bytes(true));
        prop_assert!(report.known > 0);
        for row in report.rows.iter().filter(|row| row.tag != 0) {
            let (total, own) = simulation.runs[&row.tag.into()];
            prop_assert!(row.total <= Some(total) && row.own <= Some(own), "{:?}", row);
        }
    }
}
