//! Measures what one lost byte does to each analysis' result:
//! `cargo run --release --example recovery [RAW_FILE...]`
//!
//! A stream is cut into pieces. Each is analysed whole, and again with one byte dropped at a seeded
//! position. A record is wrong if only the damaged result has it, and lost if only the whole one does.

use std::collections::HashMap;

use swo::{Action, Packet};
use swo_analysis::data::Data;
use swo_analysis::exceptions::Exceptions;
use swo_analysis::profile::{By, Profile};
use swo_analysis::{Analysis, Consumer, Event, Gap, Pipeline, Settings, Timed};
use workloads::Workload;

const PIECE: u64 = 8192;

/// How many of each record a result holds.
type Records = HashMap<String, u64>;

type Recorder = fn(&[u8]) -> Records;

const ANALYSES: [(&str, Recorder); 3] =
    [("profile", samples), ("exceptions", runs), ("data", accesses)];

fn analyse<C: Consumer>(consumer: C, bytes: &[u8]) -> C {
    let mut pipeline = Pipeline::new(consumer, Settings::default());
    pipeline.feed(bytes);
    pipeline.finish();
    pipeline.consumer
}

fn samples(bytes: &[u8]) -> Records {
    let report = analyse(Profile::new(Settings::default()), bytes).report(By::Address, None);
    let rows = report.rows.iter().map(|row| (row.name.to_string(), row.samples));
    rows.chain([("sleep".into(), report.sleep)]).collect()
}

/// Each access with all that is said of it but its time, so one that lost its PC counts as wrong.
fn accesses(bytes: &[u8]) -> Records {
    let mut records = Records::new();
    for mut access in analyse(Timed::new(Data::new(), Settings::default()), bytes).analysis.drain()
    {
        access.time = None;
        *records.entry(format!("{access:?}")).or_default() += 1;
    }
    records
}

/// Recovers single durations from the way that each exit moves the totals.
#[derive(Default)]
struct Runs {
    exceptions: Exceptions,
    sums: HashMap<u16, (u64, u64)>,
    records: Records,
}

impl Analysis for Runs {
    fn wants(&self, packet: &Packet) -> bool {
        self.exceptions.wants(packet)
    }

    fn event(&mut self, event: Event) {
        self.exceptions.event(event);
        if !matches!(event.packet, Packet::Exception { action: Action::Exit, .. }) {
            return;
        }
        for row in self.exceptions.rows(None) {
            let now = (row.timed, row.total.unwrap_or(0));
            let before = self.sums.insert(row.number, now).unwrap_or_default();
            if now != before {
                *self
                    .records
                    .entry(format!("{} ran {}", row.number, now.1 - before.1))
                    .or_default() += 1;
            }
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.exceptions.gap(gap);
    }
}

/// One record for each entry, and one for each duration.
fn runs(bytes: &[u8]) -> Records {
    let Runs { exceptions, mut records, .. } =
        analyse(Timed::new(Runs::default(), Settings::default()), bytes).analysis;
    records.extend(exceptions.rows(None).iter().map(|row| (row.number.to_string(), row.count)));
    records
}

fn surplus(of: &Records, over: &Records) -> u64 {
    of.iter().map(|(record, count)| count.saturating_sub(*over.get(record).unwrap_or(&0))).sum()
}

/// The mean numbers of wrong and of lost records for each loss.
fn measure(stream: &[u8], analysis: Recorder, losses: usize) -> (f64, f64) {
    let mut cuts = vec![0];
    for item in swo::decode(stream) {
        if item.offset >= cuts.len() as u64 * PIECE {
            cuts.push(item.offset as usize);
        }
    }
    let pieces: Vec<_> =
        cuts.windows(2).map(|cut| &stream[cut[0]..cut[1]]).take(losses / 20).collect();
    let wholes: Vec<_> = pieces.iter().map(|piece| analysis(piece)).collect();
    let (mut rng, mut wrong, mut lost) = (fastrand::Rng::with_seed(1), 0, 0);
    for (piece, whole) in pieces.iter().zip(&wholes).cycle().take(losses) {
        let mut damaged = piece.to_vec();
        damaged.remove(rng.usize(..piece.len()));
        let result = analysis(&damaged);
        wrong += surplus(&result, whole);
        lost += surplus(whole, &result);
    }
    (wrong as f64 / losses as f64, lost as f64 / losses as f64)
}

fn main() -> std::io::Result<()> {
    let mut streams = Vec::new();
    for path in std::env::args().skip(1) {
        streams.push((path.clone(), std::fs::read(path)?));
    }
    if streams.is_empty() {
        streams.extend([Workload::Pc, Workload::Rtos].map(|w| (w.name(), w.generate(2 << 20))));
    }
    println!("analysis     wrong   lost  stream");
    for (name, stream) in &streams {
        for (label, analysis) in ANALYSES {
            let (wrong, lost) = measure(stream, analysis, 5000);
            println!("{label:10} {wrong:7.3} {lost:6.2}  {name}");
        }
    }
    Ok(())
}

#[test]
fn a_lost_byte_rarely_makes_a_wrong_record() {
    for workload in [Workload::Pc, Workload::Rtos] {
        for (label, analysis) in ANALYSES {
            let (wrong, lost) = measure(&workload.generate(1 << 20), analysis, 1500);
            assert!(
                wrong < 0.05 && lost <= 5.0,
                "{label} on {workload:?}: {wrong} wrong, {lost} lost"
            );
        }
    }
}
