//! Wraps of the DWT's profiling counters, and overflows of the PMU's.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use swo::Packet;

use crate::firmware::Labels;
use crate::ground::{Caveat, Code, Remedy, share};
use crate::report::{About, Cell, Doubts, Extended, Interval, Reason, has_about, row};
use crate::stream::{Analysis, Event, Gap, Needs, Span};

/// The five profiling counters are eight bits wide.
const COUNTS_PER_WRAP: u64 = 256;
/// The bit of the counter that wraps once in each sampling interval.
const CYC: usize = 5;

/// Name and meaning, in the order of the packet's bits.
const COUNTERS: [(&str, &str); 6] = [
    ("cpi", "multi-cycle instructions and fetch stalls"),
    ("exc", "exception entry and exit"),
    ("sleep", "asleep"),
    ("lsu", "extra cycles of loads and stores"),
    ("fold", "saved by folded instructions"),
    ("cyc", "all cycles, in periods of the sampling timer"),
];

const PMU_COUNTERS: [&str; 8] = ["pmu0", "pmu1", "pmu2", "pmu3", "pmu4", "pmu5", "pmu6", "pmu7"];

/// One value for each DWT counter.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[allow(missing_docs, reason = "each is the counter's name")]
pub struct ByCounter<T> {
    pub cpi: T,
    pub exc: T,
    pub sleep: T,
    pub lsu: T,
    pub fold: T,
    pub cyc: T,
}

impl<T> ByCounter<T> {
    fn from_array([cpi, exc, sleep, lsu, fold, cyc]: [T; 6]) -> Self {
        Self { cpi, exc, sleep, lsu, fold, cyc }
    }

    fn into_array(self) -> [T; 6] {
        [self.cpi, self.exc, self.sleep, self.lsu, self.fold, self.cyc]
    }
}

/// What the counters add up to.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// How often each wrapped.
    #[serde(flatten)]
    pub wraps: ByCounter<u64>,
    /// The cycles that those stand for. `None` for a counter that never wrapped, as it may be off,
    /// and for `cyc` if the sampling interval is not known.
    pub cycles: ByCounter<Option<u64>>,
    /// The length of the stream. `None` without timestamps.
    pub total_cycles: Option<u64>,
    /// Overflows of PMU counters 0 to 7.
    pub pmu: [u64; 8],
    /// The cycles as shares of the stream, from 0 to 1.
    #[serde(default)]
    pub shares: ByCounter<Option<f64>>,
    /// Where the true cycles of each counter lie. It began and ended somewhere between two wraps.
    #[serde(default)]
    pub bounds: BTreeMap<String, Interval>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Report);

row! {
    /// One counter of the DWT or of the PMU.
    #[derive(Clone, Copy, Debug, PartialEq)]
    pub struct Row {
        /// Its name, and what it counts.
        name: &'static str => Text.text(3).heading("counter");
        /// What it counts.
        meaning: &'static str => Text.json_only();
        /// How often the counter overflowed, which it does at 256.
        wraps: u64 => Number, Sum.text(0);
        /// The cycles that those wraps stand for.
        cycles: Option<u64> => Time, Sum.text(1);
        /// Those cycles, as a share of the whole stream.
        share: Option<f64> => Share, Part.text(2).json_only();
    }
}

impl Report {
    /// The DWT's counters as a table, and then those of the PMU that have overflowed.
    pub fn rows(&self) -> Vec<Extended<Row>> {
        let dwt = (0..COUNTERS.len()).map(|bit| Row {
            name: COUNTERS[bit].0,
            meaning: COUNTERS[bit].1,
            wraps: self.wraps.into_array()[bit],
            cycles: self.cycles.into_array()[bit],
            share: self.shares.into_array()[bit],
        });
        let pmu = PMU_COUNTERS.into_iter().zip(self.pmu).filter(|&(_, wraps)| wraps > 0);
        let pmu = pmu.map(|(name, wraps)| Row {
            name,
            meaning: "PMU counter",
            wraps,
            cycles: None,
            share: None,
        });
        let with_doubts =
            |row| Extended { row, doubts: Some(self.doubts(&row)), extra: ("", Cell::Unknown) };
        dwt.chain(pmu).map(with_doubts).collect()
    }

    fn doubts(&self, row: &Row) -> Doubts {
        let mut doubts = Doubts::partial_if(self.is_partial());
        let Some((&Interval { low, .. }, seen)) = self.bounds.get(row.name).zip(row.cycles) else {
            return doubts;
        };
        // Without gaps, the bounds reach as far up as down.
        let high = 2.0 * seen as f64 - low;
        doubts.add("cycles", Interval::new(low, high), Reason::Timing);
        if let Some(whole) = self.total_cycles.filter(|&it| it > 0).map(|it| it as f64) {
            doubts.add("share", Interval::new(low / whole, high / whole), Reason::Timing);
        }
        doubts
    }
}

/// Counts the wraps.
#[derive(Clone, Debug, Default)]
pub struct Wraps {
    dwt: [u64; 6],
    pmu: [u64; 8],
    events: u64,
}

impl Wraps {
    /// Nothing counted yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// The sums so far.
    pub fn report(&self, span: &Span) -> Report {
        let interval = span.settings.interval.or(span.measured_interval).map(u64::from);
        let period = |bit| if bit == CYC { interval } else { Some(COUNTS_PER_WRAP) };
        let cycles: [Option<u64>; 6] = std::array::from_fn(|bit| {
            Some(period(bit)?.saturating_mul(self.dwt[bit])).filter(|&it| it > 0)
        });
        let bound = |bit: usize| {
            let (seen, slack) = (cycles[bit]? as f64, period(bit)? as f64 - 1.0);
            let high = if span.has_gaps() { f64::INFINITY } else { seen + slack };
            Some((COUNTERS[bit].0.into(), Interval::new(seen - slack, high)))
        };
        let empty = (self.events == 0)
            .then(|| Caveat::not_traced("counters", "no counter events; enable them in DWT_CTRL"));
        let no_interval = (self.dwt[CYC] > 0 && cycles[CYC].is_none()).then(|| {
            let message = "the cycles that a `cyc` event stands for are not known";
            Caveat::new(Code::Untimed, message).mended_by(Remedy::KnownInterval)
        });

        Report {
            about: About::of(
                ("this table", self.events),
                span,
                &Labels::default(),
                [empty, no_interval],
            ),
            wraps: ByCounter::from_array(self.dwt),
            cycles: ByCounter::from_array(cycles),
            total_cycles: span.cycles(),
            pmu: self.pmu,
            bounds: (0..COUNTERS.len()).filter_map(bound).collect(),
            shares: ByCounter::from_array(cycles.map(|cycles| share(cycles, span.cycles()))),
        }
    }
}

fn count_bits(counts: &mut [u64], bits: u8) {
    for (bit, count) in counts.iter_mut().enumerate() {
        *count += u64::from(bits >> bit & 1);
    }
}

impl Analysis for Wraps {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TRUST
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::EventCounter { .. } | Packet::PmuOverflow { .. })
    }

    fn event(&mut self, event: Event) {
        match event.packet {
            _ if event.suspect => return,
            Packet::EventCounter { counters } => count_bits(&mut self.dwt, counters.0),
            Packet::PmuOverflow { counters } => count_bits(&mut self.pmu, counters),
            _ => return,
        }
        self.events += 1;
    }

    fn gap(&mut self, _: Gap) {}
}
