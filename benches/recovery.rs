//! Measures what damage does to each analysis' result:
//! `cargo run --release --example recovery [RAW_FILE...]`
//!
//! A stream is cut into pieces. Each is analysed whole, and again with bytes dropped at a seeded
//! position. A record is wrong if only the damaged result has it, and lost if only the whole one
//! does. Without files it uses generated streams, and also measures how often damage makes a stream
//! seem much longer than it is.

use std::collections::HashMap;
use std::io::Cursor;

use fastrand::Rng;
use swo::framing::Framing;
use swo::{Action, Packet, Size};
use swo_analysis::data::Data;
use swo_analysis::exceptions::Exceptions;
use swo_analysis::profile::{By, Profiler};
use swo_analysis::tags::{DEFAULT_PORT, Tags};
use swo_analysis::{Analysis, Engine, Event, Gap, Labels, Settings};
use swo_capture::{Capture, Form, Input, Options};
use workloads::{FLASH, Workload, framed};

const PIECE: u64 = 8192;
const CODE: [u32; 5] = [0, FLASH, 0x1000_0000, 0x2000_0000, 0x6000_0000];
const ANALYSES: [&str; 3] = ["profile", "exceptions", "data"];
const JUNK: usize = 90;

/// How many of each record a result holds.
type Records = HashMap<String, u64>;

/// One record for each entry of a handler, and one for each duration.
#[derive(Default)]
struct Runs(Records);

impl Analysis for Runs {
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Exception { .. })
    }

    fn event(&mut self, event: Event) {
        let Packet::Exception { number, action } = event.packet else { return };
        let record = match event.transition.map(|transition| transition.finished) {
            Some(Some(run)) => format!("{number} ran {}", run.total),
            Some(None) if action == Action::Enter => number.to_string(),
            _ => return,
        };
        *self.0.entry(record).or_default() += 1;
    }

    fn gap(&mut self, _: Gap) {}
}

fn analyse<A: Analysis>(analysis: A, bytes: &[u8], framing: Framing) -> Engine<A> {
    let mut engine = Engine::new(analysis, Settings::default());
    if framing == Framing::Raw {
        engine.feed(bytes);
        engine.finish();
    } else {
        let mut options = Options::default();
        options.form = Some(Form::Binary);
        options.framing = Some(framing);
        let input = Input::Reader(Box::new(Cursor::new(bytes.to_vec())));
        let mut capture = Capture::new(input, options).expect("memory can be read");
        engine.read(&mut capture, |_| {}).expect("memory can be read");
    }
    engine
}

/// In the order of [`ANALYSES`].
fn records(bytes: &[u8], framing: Framing) -> [Records; 3] {
    let mut engine = analyse((Profiler::new(), Runs::default(), Data::new()), bytes, framing);
    let profile = engine.analysis.0.report(&engine.span(), &Labels::default(), By::Address);
    let rows = profile.rows.iter().map(|row| (row.name.to_string(), row.samples));
    let samples = rows.chain([("sleep".into(), profile.sleep)]).collect();
    // An access is compared with all but its time, so one that lost its PC counts as wrong.
    let mut accesses = Records::new();
    for mut access in engine.analysis.2.drain() {
        access.time = None;
        *accesses.entry(format!("{access:?}")).or_default() += 1;
    }
    [samples, engine.analysis.1.0, accesses]
}

fn surplus(of: &Records, over: &Records) -> f64 {
    let more = of.iter().map(|(record, n)| n.saturating_sub(*over.get(record).unwrap_or(&0)));
    more.sum::<u64>() as f64
}

/// The mean numbers of records for each loss.
#[derive(Clone, Copy, Debug, Default)]
struct Harm {
    wrong: f64,
    lost: f64,
}

/// What `losses` losses of `length` bytes each do to each of [`ANALYSES`].
fn harm(stream: &[u8], framing: Framing, length: usize, losses: usize) -> [Harm; 3] {
    let mut cuts = vec![0];
    for item in swo::decode(stream) {
        if item.offset >= cuts.len() as u64 * PIECE {
            cuts.push(item.offset as usize);
        }
    }
    let on_the_wire = |cut: &[usize]| match framing {
        Framing::Raw => stream[cut[0]..cut[1]].to_vec(),
        _ => framed(1, &stream[cut[0]..cut[1]]),
    };
    let pieces: Vec<_> = cuts.windows(2).map(on_the_wire).take(losses / 20).collect();
    let wholes: Vec<_> = pieces.iter().map(|piece| records(piece, framing)).collect();
    let mut rng = Rng::with_seed(1);
    let mut harms = [Harm::default(); 3];
    for (piece, whole) in pieces.iter().zip(&wholes).cycle().take(losses) {
        let start = rng.usize(..=piece.len() - length);
        let damaged = records(&[&piece[..start], &piece[start + length..]].concat(), framing);
        for (index, harm) in harms.iter_mut().enumerate() {
            harm.wrong += surplus(&damaged[index], &whole[index]) / losses as f64;
            harm.lost += surplus(&whole[index], &damaged[index]) / losses as f64;
        }
    }
    harms
}

/// The share of `trials` in which `measure` gives half as much again as the truth, or more.
fn inflated(trials: usize, mut measure: impl FnMut(&mut Rng) -> (u64, u64)) -> f64 {
    let mut rng = Rng::with_seed(1);
    let results = (0..trials).map(|_| measure(&mut rng));
    results.filter(|&(found, truth)| 2 * found >= 3 * truth).count() as f64 / trials as f64
}

/// How often junk at `place`, a share of the stream, inflates the length of a short stream.
fn inflated_by_junk(place: f64, trials: usize) -> f64 {
    let stream = Workload::Rtos.generate(2048);
    let length = |bytes: &[u8]| analyse(Exceptions::new(), bytes, Framing::Raw).span().cycles();
    let truth = length(&stream).expect("the workload has timestamps");
    inflated(trials, |rng| {
        let at = (place * stream.len() as f64) as usize + rng.usize(..=(place * 200.0) as usize);
        let junk: Vec<u8> = (0..JUNK).map(|_| rng.u8(..)).collect();
        (length(&[&stream[..at], &junk, &stream[at..]].concat()).unwrap_or(0), truth)
    })
}

/// How often one lost byte inflates the length of 50 changes of tag, each with its CYCCNT.
fn inflated_in_cyccnt(trials: usize) -> f64 {
    inflated(trials, |rng| {
        let mut counter = rng.u32(..);
        let mut stream = Vec::new();
        for tag in [0x01, 0x80].repeat(25) {
            counter = counter.wrapping_add(rng.u32(50..5000));
            for (size, value) in [(Size::Byte, tag), (Size::Word, counter)] {
                let write = Packet::Instrumentation { port: DEFAULT_PORT, size, value };
                stream.extend_from_slice(&write.encode().expect("the fields are in range"));
            }
        }
        let length = |bytes: &[u8]| {
            let engine = analyse(Tags::new(DEFAULT_PORT), bytes, Framing::Raw);
            let report = engine.analysis.report(&engine.span(), &Labels::default());
            report.known + report.unknown
        };
        let truth = length(&stream);
        stream.remove(rng.usize(..stream.len()));
        (length(&stream), truth)
    })
}

fn print_harm(case: &str, harms: [Harm; 3]) {
    let cells = harms.map(|Harm { wrong, lost }| format!("{wrong:7.3} {lost:6.2}"));
    println!("{}  {case}", cells.join(" "));
}

fn main() -> std::io::Result<()> {
    const TRIALS: usize = 5000;
    println!("{}", ANALYSES.map(|name| format!("{name:>14}")).join(" "));
    println!("{}", ["  wrong   lost"; 3].join(" "));
    let paths: Vec<String> = std::env::args().skip(1).collect();
    for path in &paths {
        print_harm(path, harm(&std::fs::read(path)?, Framing::Raw, 1, TRIALS));
    }
    if !paths.is_empty() {
        return Ok(());
    }
    for workload in [Workload::Pc, Workload::Rtos] {
        let name = workload.name();
        for code in CODE {
            let harms = harm(&workload.generate_at(code, 2 << 20), Framing::Raw, 1, TRIALS);
            print_harm(&format!("{name}, code at {code:#010x}, 1 byte"), harms);
        }
        let stream = workload.generate(2 << 20);
        for length in [64, 512] {
            for framing in [Framing::Raw, Framing::Tpiu] {
                let harms = harm(&stream, framing, length, TRIALS);
                print_harm(&format!("{name}, {framing}, {length} bytes"), harms);
            }
        }
        print_harm(
            &format!("{name}, TPIU frames, 1 byte"),
            harm(&stream, Framing::Tpiu, 1, TRIALS),
        );
    }
    println!("\nStreams whose length is inflated by half:");
    println!("{:6.2} %  junk at the start", 100.0 * inflated_by_junk(0.0, TRIALS));
    println!("{:6.2} %  junk in the middle", 100.0 * inflated_by_junk(0.5, TRIALS));
    println!("{:6.2} %  a lost byte in CYCCNT tags", 100.0 * inflated_in_cyccnt(TRIALS));
    Ok(())
}

#[test]
fn a_lost_byte_rarely_makes_a_wrong_record_wherever_the_code_is() {
    for workload in [Workload::Pc, Workload::Rtos] {
        for code in CODE {
            let harms = harm(&workload.generate_at(code, 256 << 10), Framing::Raw, 1, 600);
            let is_small = |harm: &Harm| harm.wrong < 0.05 && harm.lost <= 5.0;
            assert!(harms.iter().all(is_small), "{workload:?} at {code:#x}: {harms:?}");
        }
    }
}

#[test]
fn a_burst_lost_from_frames_keeps_to_the_target_for_raw_trace() {
    for workload in [Workload::Pc, Workload::Rtos] {
        for length in [64, 512] {
            let harms = harm(&workload.generate(256 << 10), Framing::Tpiu, length, 300);
            assert!(
                harms.iter().all(|harm| harm.wrong <= 0.15),
                "{workload:?}, {length}: {harms:?}"
            );
        }
    }
}

#[test]
fn damage_rarely_inflates_a_stream() {
    let shares =
        [inflated_by_junk(0.0, 1000), inflated_by_junk(0.5, 1000), inflated_in_cyccnt(1000)];
    assert!(shares.iter().all(|&share| share <= 0.01), "{shares:?}");
}
