//! The flat profile.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BTreeSet};
use std::ops::Range;

use serde::{Deserialize, Serialize, Serializer};
use swo::ExceptionNumber;

use super::counts::Key;
use super::error::Draw;
use super::phases::{Lock, NOTABLE_ERROR};
use super::profiler::Profiler;
use super::rows::{By, Interner, Name, Row, group_of, rows};
use crate::analyses::threads::{HANDLERS, UNKNOWN};
use crate::firmware::Labels;
use crate::firmware::fit::{ElfMismatch, HALTED};
use crate::ground::{Caveat, Code, count, number_twins, share};
use crate::report::{
    About, Cell, Column, Extended, Interval, Reason, Table, Unit, Unsaved, has_about,
};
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

/// The column in which a table of text has the bounds of the shares, if those are more than
/// sampling error.
pub const RANGE: Column = Column::new(
    "range",
    Unit::Text,
    "Where the true share lies, if gaps or a handler's period spoil the samples.",
)
.text(3);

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
    /// About how many samples gaps have cost. `None` if the timestamps do not show that.
    #[serde(default)]
    pub lost: Option<u64>,
    /// How far a share may be off at the most, as samples are taken in step with a handler.
    #[serde(default)]
    pub phase_error: f64,
    /// Most samples first.
    #[serde(skip_serializing)]
    pub rows: Vec<Row>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
    /// If its rows are functions, the addresses that were counted.
    #[serde(skip)]
    pub(super) functions_in: Unsaved<Option<Range<u64>>>,
    /// A smaller `phase_error`, for each row whose samples were seen to be less in step.
    #[serde(skip)]
    pub(super) phase_errors: Unsaved<BTreeMap<Name, f64>>,
    /// The rows of a gmon file that hold a full bin.
    #[serde(skip)]
    pub(super) saturated: Unsaved<BTreeSet<Name>>,
}
has_about!(Report);

/// A report as JSON has it: with the bounds of each row, which are worked out as they are written.
#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten, serialize_with = "Report::serialize")]
    totals: &'a Report,
    rows: BoundedRows<'a>,
}

/// Rows, with the report that gives them their bounds.
pub(super) struct BoundedRows<'a>(pub(super) &'a Report, pub(super) &'a [Row]);

impl Serialize for BoundedRows<'_> {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_seq(self.1.iter().map(|row| self.0.row(row.name.clone(), row.samples)))
    }
}

impl Serialize for Report {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        Written { totals: self, rows: BoundedRows(self, &self.rows) }.serialize(serializer)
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
        let name = name.into();
        // A stored report may lack `lost`. If it shows no gap, no sample was lost.
        let lost = self.lost.or((self.reliable && !self.is_partial()).then_some(0));
        let unplaced = self.suspect.saturating_add(self.unlisted);
        let phase_error = self.phase_errors.0.get(&name).copied().unwrap_or(self.phase_error);
        let mut doubts =
            Draw { samples: self.samples, unplaced, lost, phase_error }.doubts(samples);
        if self.saturated.0.contains(&name) {
            doubts.add("samples", Interval::at_least(samples as f64), Reason::Gap);
        }
        if !self.saturated.0.is_empty() {
            let is_alone = self.saturated.0.len() == 1 && self.saturated.0.contains(&name);
            let high = if self.saturated.0.contains(&name) { 1.0 } else { share };
            doubts.add(
                "share",
                Interval::new(if is_alone { share } else { 0.0 }, high),
                Reason::Gap,
            );
        }
        let row = Extended::new(Row { name, samples, share }, SECONDS.key, seconds);
        Extended { doubts: Some(doubts), ..row }
    }

    fn bounded_rows(&self) -> impl Iterator<Item = Extended<Row>> + Clone {
        self.rows.iter().map(|row| self.row(row.name.clone(), row.samples))
    }

    fn caveats(
        &self,
        lock: Option<Lock>,
        most_addresses: usize,
        labels: &Labels<'_>,
    ) -> [Option<Caveat>; 4] {
        let empty = Caveat::not_traced("pc", "no PC samples; enable PCSAMPLENA in DWT_CTRL");
        let halted = (self.halted > 0).then(|| {
            let samples = count(self.halted, "sample");
            Caveat::new(Code::Halted, format!("the core was halted for {samples} (0xffffffff)"))
        });
        let unlisted = (self.unlisted > 0).then(|| {
            let samples = count(self.unlisted, "sample");
            let limit = format!("the limit of {most_addresses} distinct addresses was met");
            Caveat::new(Code::Limit, format!("{limit}; {samples} count as outside"))
        });
        let in_step = lock.filter(|lock| lock.error >= NOTABLE_ERROR).map(|lock| {
            let message = format!(
                "samples are taken in step with {}, at only {} of its period, so a share may be off \
                 by {:.1} %; sample at an interval that is 7, 11 or 13 times 64 or 1024",
                labels.exception(ExceptionNumber(lock.exception)),
                count(lock.phases, "point"),
                100.0 * lock.error
            );
            Caveat::new(Code::PhaseLocked, message)
        });
        [(self.samples == 0).then_some(empty), halted, unlisted, in_step]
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

    fn row_for(&self, name: &str, labels: &Labels<'_>) -> Option<Self::Row> {
        let other = self.other_rows().into_iter().find(|row| row.name.to_string() == name);
        let function = || {
            let (address, name) = labels.function_called(name)?;
            self.functions_in.0.as_ref().filter(|range| range.contains(&address))?;
            let sampled = self.rows.iter().find(|row| row.name.to_string() == name);
            Some(self.row(name.as_str(), sampled.map_or(0, |row| row.samples)))
        };
        other.or_else(function).filter(|_| self.samples > 0)
    }
}

impl Profiler {
    fn sum_where(&self, is_counted: impl Fn(u32) -> bool) -> u64 {
        let counted = self.counts.by_address().filter(|(key, _)| is_counted(key.pc()));
        counted.map(|(_, count)| count).sum()
    }

    /// A thread's address, or else whether the sample is a handler's.
    fn runner(&self, key: Key) -> (Option<u32>, bool) {
        (self.thread(key), key.exception().is_some_and(|number| number.0 > 0))
    }

    /// The row of each [runner](Profiler::runner).
    fn runners(&self, labels: &Labels<'_>) -> BTreeMap<(Option<u32>, bool), Row> {
        let mut sums = BTreeMap::new();
        for (key, count) in self.listed() {
            let runner @ (thread, is_handler) = self.runner(key);
            let other = if is_handler { HANDLERS } else { UNKNOWN };
            let name = || thread.map_or(other.into(), |address| labels.thread(address));
            sums.entry(runner).or_insert_with(|| (name(), 0)).1 += count;
        }
        number_twins(sums.values_mut().map(|(name, _)| name));
        let row = |(name, samples): (String, u64)| Row::new(name.as_str().into(), samples);
        sums.into_iter().map(|(runner, sum)| (runner, row(sum))).collect()
    }

    fn rows_by_thread(&self, labels: &Labels<'_>) -> Vec<Row> {
        let mut rows: Vec<Row> = self.runners(labels).into_values().collect();
        rows.sort_by_key(|row| Reverse(row.samples));
        rows
    }

    /// How far `locks` may have put each row off that is among the first samples.
    fn phase_errors(&self, locks: &[Lock], by: By, labels: &Labels<'_>) -> BTreeMap<Name, f64> {
        let kept = if locks.is_empty() { &[] } else { &self.phases.samples[..] };
        let mut names = Interner::default();
        let runners = if by == By::Thread { self.runners(labels) } else { BTreeMap::new() };
        let mut places = BTreeMap::<Name, Vec<usize>>::new();
        for (place, &key) in kept.iter().enumerate() {
            let address = u64::from(key.pc());
            let name = match labels.symbols {
                _ if key == Key::SLEEP => Some(OTHER_NAMES[0].into()),
                _ if by == By::Thread => runners.get(&self.runner(key)).map(|row| row.name.clone()),
                Some(symbols) => group_of(address, by, symbols, &mut names).map(|(name, _)| name),
                None => Some(Name::Address(address)),
            };
            name.into_iter().for_each(|name| places.entry(name).or_default().push(place));
        }
        let error = |places: &[usize]| {
            locks.iter().map(|lock| lock.error_of(places, kept.len())).fold(0.0, f64::max)
        };
        places.into_iter().map(|(name, places)| (name, error(&places))).collect()
    }

    /// The flat profile so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>, by: By) -> Report {
        let labels = &self.labels(labels);
        let locks = self.phases.locks(self.samples());
        let lock = locks.first().copied();
        let listed = self.listed().map(|(key, count)| (key.pc().into(), count));
        let rows = match by {
            By::Thread => self.rows_by_thread(labels),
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
            elf_mismatch: labels.fit.as_ref().and_then(|fit| fit.mismatch),
            lost: self.lost(span),
            phase_error: lock.map_or(0.0, |lock| lock.error),
            functions_in: Unsaved(
                (by == By::Function).then(|| self.range.clone().unwrap_or(0..u64::MAX)),
            ),
            phase_errors: Unsaved(self.phase_errors(&locks, by, labels)),
            saturated: Unsaved::default(),
            rows,
        };
        let caveats = report
            .caveats(lock, self.counts.most_addresses, labels)
            .into_iter()
            .chain([self.change_of_interval(span)]);
        report.about = About::of(("this profile", report.samples), span, labels, caveats);
        report.with_shares()
    }
}
