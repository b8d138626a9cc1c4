//! How many cycles a timestamp stands for: the prescaler, and whether each loses a tick.
//!
//! A timer's true period is constant, and often round. If a tick is lost at each timestamp, the sum
//! for a period is short by their number, which varies with whatever else was traced meanwhile.

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swo::{Action, Counters, Packet, Sample, Size};

use crate::stream::cyccnt::{CounterPorts, begins_hook};
use crate::stream::event::{Event, Time};

const PRESCALERS: [u8; 4] = [1, 4, 16, 64];
/// The winner needs this many more votes than all others together, and this many times as many.
/// Any one vote can be chance.
const LEAD: u64 = 4;
const FACTOR: u64 = 3;
/// Two periods whose numbers of timestamps differ by less can seem to agree through jitter.
const TELLING_DIFFERENCE: u64 = 3;
/// Periods are alike if they differ by less than one part in this many.
const ALIKE: u64 = 100;
/// A period that people have chosen is a multiple of this.
const ROUND: u64 = 1000;
/// Two measures of one length fit within one part in this many. Prescalers are four times apart.
const FIT: u64 = 10;
/// CYCCNT is read some cycles before it is sent, which swamps a step of fewer ticks than this.
const SHORTEST_STEP: u64 = 32;
/// Some hooks send no more of CYCCNT than these bits.
const CYCCNT_BITS: u32 = (1 << 24) - 1;

/// Something that may come at a fixed period, or that carries CYCCNT.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Timer {
    Samples,
    CycleEvents,
    Exception(u16),
    Watch(u8),
    Cyccnt(u8),
}

#[derive(Clone, Copy, Debug)]
struct Period {
    ticks: u64,
    timestamps: u64,
}

impl Period {
    /// Its cycles as the plain sum has them, and with a tick more for each timestamp.
    fn readings(self, prescaler: u8) -> [u64; 2] {
        [self.ticks, self.ticks + self.timestamps].map(|ticks| ticks * u64::from(prescaler))
    }

    fn fits(self, cycles: u64, prescaler: u8) -> bool {
        let [least, most] = self.readings(prescaler);
        (least - least / FIT..=most + most / FIT).contains(&cycles)
    }
}

/// The last time that a timer came.
#[derive(Clone, Copy, Debug)]
struct Beat {
    time: Time,
    stretch: u64,
    value: u32,
    period: Option<Period>,
}

#[derive(Debug)]
pub(super) struct PaceVotes {
    stated_interval: Option<u32>,
    ports: CounterPorts,
    beats: FxHashMap<Timer, Beat>,
    /// For each prescaler: the votes for the plain sum, and those for a lost tick.
    losses: [[u64; 2]; PRESCALERS.len()],
    /// For each prescaler: the periods that fit the stated interval, and the steps that fit CYCCNT.
    by_interval: [u64; PRESCALERS.len()],
    by_cyccnt: [u64; PRESCALERS.len()],
    /// For each prescaler: the periods that fit each of the DWT's intervals.
    intervals: [[u64; INTERVALS]; PRESCALERS.len()],
}

/// How many intervals the DWT offers.
const INTERVALS: usize = 31;

fn winner(votes: &[u64]) -> Option<usize> {
    let (index, &most) = votes.iter().enumerate().max_by_key(|(_, votes)| **votes)?;
    let rest = votes.iter().sum::<u64>() - most;
    (most >= rest + LEAD && most >= FACTOR * rest).then_some(index)
}

fn place_of(prescaler: u8) -> Option<usize> {
    PRESCALERS.iter().position(|&it| it == prescaler)
}

fn interval_index(cycles: u64) -> Option<usize> {
    Sample::intervals().position(|interval| u64::from(interval) == cycles)
}

/// Votes for the one of the two readings that has a property, if the other lacks it.
fn vote(votes: &mut [u64; 2], [plain, mended]: [bool; 2]) {
    if plain != mended {
        votes[usize::from(mended)] += 1;
    }
}

impl PaceVotes {
    pub(super) fn new(stated_interval: Option<u32>, ports: CounterPorts) -> Self {
        Self {
            stated_interval,
            ports,
            beats: FxHashMap::default(),
            losses: Default::default(),
            by_interval: Default::default(),
            by_cyccnt: Default::default(),
            intervals: Default::default(),
        }
    }

    fn timer(&self, packet: Packet) -> Option<(Timer, u32)> {
        let timer = match packet {
            Packet::PcSample(_) => Timer::Samples,
            Packet::EventCounter { counters } if counters.contains(Counters::CYC) => {
                Timer::CycleEvents
            }
            Packet::Exception { number, action: Action::Enter } => Timer::Exception(number.0),
            Packet::DataValue { comparator, .. } => Timer::Watch(comparator),
            Packet::Instrumentation { port, size: Size::Word, value } => {
                let is_hook = port == self.ports.calls && begins_hook(value);
                return (is_hook || port == self.ports.tags)
                    .then_some((Timer::Cyccnt(port), value));
            }
            _ => return None,
        };
        Some((timer, 0))
    }

    pub(super) fn add(&mut self, event: &Event) {
        let Some((timer, value)) = self.timer(event.packet) else { return };
        let last = self.beats.remove(&timer).filter(|last| last.stretch == event.stretch);
        // A step of CYCCNT need only fit roughly.
        let is_usable = |time: &Time| !time.delayed || matches!(timer, Timer::Cyccnt(_));
        let Some(time) = event.time.filter(is_usable) else { return };
        let period = last.map(|last| Period {
            ticks: time.cycles - last.time.cycles,
            timestamps: time.unsure - last.time.unsure,
        });
        self.beats.insert(timer, Beat { time, stretch: event.stretch, value, period });
        let Some((last, period)) = last.zip(period).filter(|(_, period)| period.ticks > 0) else {
            return;
        };
        for (place, prescaler) in PRESCALERS.into_iter().enumerate() {
            match (timer, last.period) {
                (Timer::Samples | Timer::CycleEvents, _) => self.add_interval(place, period),
                (Timer::Cyccnt(_), _) => {
                    let step = value.wrapping_sub(last.value) & CYCCNT_BITS;
                    self.by_cyccnt[place] += u64::from(
                        period.ticks >= SHORTEST_STEP && period.fits(step.into(), prescaler),
                    );
                }
                (_, Some(before)) => self.add_pair(place, before, period),
                (_, None) => {}
            }
        }
    }

    fn add_interval(&mut self, place: usize, period: Period) {
        let prescaler = PRESCALERS[place];
        let [plain, mended] = period.readings(prescaler).map(interval_index);
        vote(&mut self.losses[place], [plain.is_some(), mended.is_some()]);
        if let Some(index) = plain.xor(mended) {
            self.intervals[place][index] += 1;
        }
        let fits = self.stated_interval.is_some_and(|cycles| period.fits(cycles.into(), prescaler));
        self.by_interval[place] += u64::from(fits);
    }

    /// Takes two periods of one timer that follow each other.
    fn add_pair(&mut self, place: usize, before: Period, period: Period) {
        let [earlier, later] = [before, period].map(|it| it.readings(PRESCALERS[place]));
        if before.timestamps.abs_diff(period.timestamps) >= TELLING_DIFFERENCE {
            vote(&mut self.losses[place], [earlier[0] == later[0], earlier[1] == later[1]]);
        }
        if before.ticks.abs_diff(period.ticks) <= period.ticks / ALIKE {
            vote(&mut self.losses[place], later.map(|cycles| cycles.is_multiple_of(ROUND)));
        }
    }

    pub(super) fn verdict(&self) -> Pace {
        let prescaler = |votes| winner(votes).map(|place| PRESCALERS[place]);
        let interval = |votes: &[u64; INTERVALS]| Sample::intervals().nth(winner(votes)?);
        Pace {
            by_cyccnt: prescaler(&self.by_cyccnt),
            by_interval: prescaler(&self.by_interval),
            loses_ticks: self.losses.map(|votes| winner(&votes).map(|reading| reading == 1)),
            intervals: self.intervals.each_ref().map(interval),
        }
    }
}

/// What has won the votes. The lists have an entry for each prescaler.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Pace {
    by_cyccnt: Option<u8>,
    by_interval: Option<u8>,
    loses_ticks: [Option<bool>; PRESCALERS.len()],
    intervals: [Option<u32>; PRESCALERS.len()],
}

impl Pace {
    /// CYCCNT comes from the target itself, so it beats an interval that was merely stated.
    pub(super) fn prescaler(&self) -> Option<u8> {
        self.by_cyccnt.or(self.by_interval)
    }

    pub(super) fn prescaler_source(&self) -> Option<&'static str> {
        self.by_cyccnt.map(|_| "CYCCNT").or(self.by_interval.map(|_| "the sampling interval"))
    }

    pub(super) fn loses_ticks(&self, prescaler: u8) -> Option<bool> {
        self.loses_ticks[place_of(prescaler)?]
    }

    /// The cycles between PC samples or `cyc` events.
    pub(super) fn interval(&self, prescaler: u8) -> Option<u32> {
        self.intervals[place_of(prescaler)?]
    }
}
