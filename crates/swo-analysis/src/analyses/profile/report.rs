//! The flat profile.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize, Serializer};

use super::counts::{Key, MOST_ADDRESSES};
use super::fit::ElfMismatch;
use super::profiler::{HALTED, Profiler};
use super::rows::{By, Name, Row, rows};
use crate::analyses::threads::{HANDLERS, UNKNOWN};
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, count, share};
use crate::report::{About, Cell, Column, Doubts, Extended, Table, Unit, has_about};
use crate::stream::Span;

/// What the samples that no row holds are called: asleep, outside and suspect.
pub(super) const OTHER_NAMES: [&str; 3] = ["[sleep]", "[outside]", "[suspect]"];

/// The column that [`Report::seconds`] fills. It follows from the samples, so no row holds it.
pub const SECONDS: Column = Column::new(
    "seconds",
    Unit::Seconds,
    "The time that those samples stand for, if their rate is known.",
)
.text(2);

/// A flat profile. The rows, `sleep`, `outside` and `suspect` add up to `samples`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct Report {
    /// Samples a second, if known.
    pub rate: Option<f64>,
    /// All samples.
    pub samples: u64,
    /// Samples of a sleeping core.
    pub sleep: u64,
    /// Samples that no row can hold: in no function of the ELF, or of the four kinds below.
    pub outside: u64,
    /// Samples next to damage, which may be wrong.
    pub suspect: u64,
    /// Of `outside`: beyond the range asked for.
    pub out_of_range: u64,
    /// Of `outside`: `0xFFFFFFFF`, as a halted core gives.
    pub halted: u64,
    /// Of `outside`: in code that may not be traced.
    pub prohibited: u64,
    /// Of `outside`: at addresses first seen after [`MOST_ADDRESSES`](super::MOST_ADDRESSES) others.
    pub unlisted: u64,
    /// Set if the ELF file does not seem to be the program on the chip.
    #[serde(default)]
    pub elf_mismatch: Option<ElfMismatch>,
    /// Most samples first.
    #[serde(skip_serializing)]
    pub rows: Vec<Row>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Report);

/// A report as JSON has it: with the bounds of each row, which are worked out as they are written.
#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten, serialize_with = "Report::serialize")]
    totals: &'a Report,
    #[serde(serialize_with = "write_rows")]
    rows: &'a Report,
}

fn write_rows<S: Serializer>(report: &Report, serializer: S) -> Result<S::Ok, S::Error> {
    serializer.collect_seq(report.bounded_rows())
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Written { totals: self, rows: self }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for Report {
    /// Shares follow from the samples, so a report that was saved without them gets them too.
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer).map(Self::with_shares)
    }
}

impl Report {
    pub(super) fn with_shares(mut self) -> Self {
        for row in &mut self.rows {
            row.share = share(Some(row.samples), Some(self.samples)).unwrap_or(0.0);
        }
        self
    }

    /// A row with its bounds and its [`SECONDS`], for `samples` of this profile.
    pub fn row(&self, name: impl Into<Name>, samples: u64) -> Extended<Row> {
        let share = share(Some(samples), Some(self.samples)).unwrap_or(0.0);

        let seconds = self.seconds(samples).map_or(Cell::Unknown, Cell::Real);
        let row = Extended::new(Row { name: name.into(), samples, share }, SECONDS.key, seconds);
        Extended { doubts: Some(Doubts::partial_if(self.is_partial())), ..row }
    }

    fn bounded_rows(&self) -> impl Iterator<Item = Extended<Row>> + Clone {
        self.rows.iter().map(|row| self.row(row.name.clone(), row.samples))
    }

    fn caveats(&self) -> [Option<Caveat>; 4] {
        let empty = Caveat::not_traced("pc", "no PC samples; enable PCSAMPLENA in DWT_CTRL");
        let halted = (self.halted > 0).then(|| {
            let samples = count(self.halted, "sample");
            Caveat::new(Code::Halted, format!("the core was halted for {samples} (0xffffffff)"))
        });
        let unlisted = (self.unlisted > 0).then(|| {
            let samples = count(self.unlisted, "sample");
            let limit = format!("the limit of {MOST_ADDRESSES} distinct addresses was met");
            Caveat::new(Code::Limit, format!("{limit}; {samples} count as outside"))
        });
        let mismatch = self.elf_mismatch.map(|mismatch| Caveat::new(Code::ElfMismatch, mismatch));
        [(self.samples == 0).then_some(empty), halted, unlisted, mismatch]
    }

    /// `[sleep]`, `[outside]` and `[suspect]` as rows, even if they are empty.
    pub fn other_rows(&self) -> [Extended<Row>; 3] {
        let samples = [self.sleep, self.outside, self.suspect];
        std::array::from_fn(|index| self.row(OTHER_NAMES[index], samples[index]))
    }

    /// Of `outside`: the samples in no function of the ELF file.
    pub fn in_no_function(&self) -> u64 {
        let other_kinds = [self.out_of_range, self.halted, self.prohibited, self.unlisted];
        other_kinds.into_iter().fold(self.outside, u64::saturating_sub)
    }

    /// The share of the samples that are in no doubt in which the core was awake.
    pub fn load(&self) -> Option<f64> {
        let sound = self.samples.saturating_sub(self.suspect);
        share(Some(sound.saturating_sub(self.sleep)), Some(sound))
    }

    /// The time that this many samples stand for, if the rate is known.
    pub fn seconds(&self, samples: u64) -> Option<f64> {
        Some(samples as f64 / self.rate?)
    }
}

impl Table for Report {
    type Row = Extended<Row>;

    fn all_rows(&self) -> impl Iterator<Item = Self::Row> + Clone {
        let others = self.other_rows().into_iter().filter(|row| row.samples > 0);
        self.bounded_rows().chain(others)
    }

    fn empty_row(&self, name: &str) -> Option<Self::Row> {
        self.other_rows().into_iter().find(|row| row.name.to_string() == name)
    }
}

impl Profiler {
    fn sum_where(&self, is_counted: impl Fn(u32) -> bool) -> u64 {
        let counted = self.counts.by_address().filter(|(key, _)| is_counted(key.pc()));
        counted.map(|(_, count)| count).sum()
    }

    fn rows_by_thread(&self, labels: &Labels<'_>) -> Vec<Row> {
        let mut sums = BTreeMap::<_, u64>::new();
        for (key, count) in self.listed() {
            let is_handler = key.exception().is_some_and(|number| number.0 > 0);
            *sums.entry((self.thread(key), is_handler)).or_default() += count;
        }
        let rows = sums.into_iter().map(|((thread, is_handler), samples)| {
            let other = if is_handler { HANDLERS } else { UNKNOWN };
            let name = thread.map_or(other.into(), |address| labels.thread(address));
            Row::new(name.as_str().into(), samples)
        });
        let mut rows: Vec<Row> = rows.collect();
        rows.sort_by_key(|row| Reverse(row.samples));
        rows
    }

    /// The flat profile so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>, by: By) -> Report {
        let listed = self.listed().map(|(key, count)| (key.pc().into(), count));
        let rows = match by {
            By::Thread => self.rows_by_thread(&labels.with(&self.learned)),
            _ => rows(listed, by, labels.symbols),
        };
        let in_rows: u64 = rows.iter().map(|row| row.samples).sum();
        let sleep = self.counts.get(Key::SLEEP);
        let suspect = self.counts.get(Key::SUSPECT);
        let mut report = Report {
            about: About::default(),
            rate: self.rate(span),
            samples: self.samples(),
            sleep,
            outside: self.samples() - sleep - suspect - in_rows,
            suspect,
            out_of_range: self.sum_where(|pc| pc != HALTED && !self.is_in_range(pc)),
            halted: self.sum_where(|pc| pc == HALTED),
            prohibited: self.counts.get(Key::PROHIBITED),
            unlisted: self.counts.get(Key::UNLISTED),
            elf_mismatch: labels.symbols.and_then(|symbols| self.elf_mismatch(symbols)),
            rows,
        };
        report.about = About::of(("this profile", report.samples), span, labels, report.caveats());
        report.with_shares()
    }
}
