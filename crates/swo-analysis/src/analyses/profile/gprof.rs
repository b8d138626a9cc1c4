//! Profiles to and from gmon files.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};

use super::counts::MOST_ADDRESSES;
use super::profiler::Profiler;
use super::report::{BoundedRows, Report};
use super::rows::{By, Row, rows};
use crate::firmware::fit::ElfMismatch;
use crate::firmware::shift::Seen;
use crate::firmware::{Labels, Symbols};
use crate::ground::{Caveat, Code, count};
use crate::report::{About, Unsaved, has_about, row};
use crate::stream::Span;

/// A larger gmon file should be refused. This is the histogram of 64 MiB of code, in the 4-byte
/// bins that NuttX and glibc use.
pub const LARGEST_GMON_MIB: u64 = 32;
/// A bin of any size can straddle two functions. One that covers this many is too wide.
const FUNCTIONS_IN_WIDE_BIN: usize = 3;
/// Up to this share of the samples in wide bins leaves the profile's order much as it is.
const WIDE_BIN_PERCENT: u64 = 5;

row! {
    /// How often one function, or else address, called another.
    #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct Call {
        /// Who called.
        caller: String => Text;
        /// Who was called.
        callee: String => Text;
        /// How often.
        count: u64 => Number;
    }
}

/// A gmon file's arcs between functions, busiest first.
fn calls(file: &gmon::File<'_>, symbols: Option<&Symbols>) -> Vec<Call> {
    let labels = Labels::of(symbols);
    let mut sums = BTreeMap::new();
    for arc in &file.arcs {
        let names = (labels.place(arc.caller), labels.place(arc.callee));
        let sum: &mut u64 = sums.entry(names).or_default();
        *sum = sum.saturating_add(arc.count);
    }
    let calls = sums.into_iter().map(|((caller, callee), count)| Call { caller, callee, count });
    let mut calls: Vec<_> = calls.collect();
    calls.sort_by_key(|call| Reverse(call.count));
    calls
}

/// Says that `file`, which is called `name`, states several sampling rates, if it does.
pub fn several_rates(file: &gmon::File<'_>, name: &str) -> Option<Caveat> {
    let has_rates = file.histograms.iter().any(|histogram| histogram.rate() != file.rate());
    let message = format!("{name} states several rates; as in gprof, the first is used for all");
    has_rates.then(|| Caveat::new(Code::Timing, message))
}

/// Something worth knowing about a gmon file.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct GmonFinding {
    /// A name that scripts can rely on.
    pub code: String,
    /// What was seen, and what to check.
    pub message: String,
}

/// A finding if bins are too wide to tell which function many of the samples belong to.
fn wide_bins(file: &gmon::File<'_>, symbols: &Symbols) -> Option<GmonFinding> {
    let mut samples = 0;
    let mut widest = 0;
    for bin in file.bins().take(MOST_ADDRESSES) {
        let functions = symbols.functions_in(bin.address..bin.end);
        if functions.take(FUNCTIONS_IN_WIDE_BIN).count() == FUNCTIONS_IN_WIDE_BIN {
            samples += u64::from(bin.count);
            widest = widest.max(bin.end.saturating_sub(bin.address));
        }
    }
    let all_samples = file.samples();
    if 100 * samples <= WIDE_BIN_PERCENT * all_samples {
        return None;
    }
    let percent = 100.0 * samples as f64 / all_samples as f64;
    let message = format!(
        "{percent:.0} % of the samples are in bins of up to {widest} bytes that each cover \
         {FUNCTIONS_IN_WIDE_BIN} or more functions. One of them gets all of a bin's samples, so do \
         not trust the names. Record with more bins or a narrower range: one range over both flash \
         and RAM is the usual cause."
    );
    Some(GmonFinding { code: "wide-bins".into(), message })
}

/// The bins that their writer may have stopped counting in. A larger count can be written, as
/// several histograms of one range, but then its last part is not full.
fn full_bins(file: &gmon::File<'_>) -> Vec<gmon::Bin> {
    let mut full = BTreeMap::new();
    for bin in file.bins() {
        if bin.count == u16::MAX {
            full.insert(bin.address, bin);
        } else {
            full.remove(&bin.address);
        }
    }
    full.into_values().collect()
}

fn saturation(file: &gmon::File<'_>) -> Option<GmonFinding> {
    let full = full_bins(file);
    let message = format!(
        "The file has {} at 65535, the first at {:#010x}. A bin holds no more, and OpenOCD stops \
         counting there. So those rows have at least what they show, and the shares of all others \
         are too high. Record fewer samples.",
        count(full.len() as u64, "bin"),
        full.first()?.address
    );
    Some(GmonFinding { code: "saturated".into(), message })
}

/// What a gmon file holds.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(remote = "Self")]
#[non_exhaustive]
pub struct GmonReport {
    /// `gnu`, `4.4bsd` or `old-bsd`.
    pub format: String,
    /// The size of an address.
    pub address_bits: usize,
    /// Its byte order.
    pub big_endian: bool,
    /// How many histograms there are.
    pub histograms: usize,
    /// The first address that they cover.
    pub low: Option<u64>,
    /// The address after the last.
    pub high: Option<u64>,
    /// The bytes of code in a bin of the first histogram.
    pub bin_size: Option<f64>,
    /// Samples a second, as the file states.
    pub rate: Option<f64>,
    /// All samples.
    pub samples: u64,
    /// Those that no row holds.
    pub outside: u64,
    /// How many call arcs there are.
    pub arcs: usize,
    /// How many basic blocks there are.
    pub blocks: usize,
    /// Why the file may look empty or wrong.
    pub findings: Vec<GmonFinding>,
    /// The flat profile, most samples first.
    #[serde(skip_serializing)]
    pub rows: Vec<Row>,
    /// The profile without its rows, from which their bounds follow.
    #[serde(skip)]
    totals: Unsaved<Option<Report>>,
    /// The arcs between functions, busiest first.
    pub calls: Vec<Call>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(GmonReport);

/// A report as JSON has it: with the bounds of each row.
#[derive(Serialize)]
struct Written<'a> {
    #[serde(flatten, serialize_with = "GmonReport::serialize")]
    report: &'a GmonReport,
    rows: BoundedRows<'a>,
}

impl Serialize for GmonReport {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        let read_back =
            Report { samples: self.samples, about: self.about.clone(), ..Report::default() };
        let rows = BoundedRows(self.totals.0.as_ref().unwrap_or(&read_back), &self.rows);
        Written { report: self, rows }.serialize(serializer)
    }
}

impl<'de> Deserialize<'de> for GmonReport {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Self::deserialize(deserializer)
    }
}

impl GmonReport {
    /// Describes `file`. `flat` is what [`Report::of_gmon`] makes of it.
    pub fn new(file: &gmon::File<'_>, flat: &Report, symbols: Option<&Symbols>) -> Self {
        let format = match file.layout {
            gmon::Layout::Gnu => "gnu",
            gmon::Layout::Bsd44 => "4.4bsd",
            _ => "old-bsd",
        };
        let worded = |finding: gmon::Finding| GmonFinding {
            code: finding.code().into(),
            message: finding.to_string(),
        };
        let mut findings: Vec<_> = file.findings().into_iter().map(worded).collect();
        findings.extend(symbols.and_then(|symbols| wide_bins(file, symbols)));
        findings.extend(saturation(file));
        let unlisted =
            format!("bins after the first {MOST_ADDRESSES} with samples count as outside");
        let unlisted = (flat.unlisted > 0).then(|| Caveat::new(Code::Limit, unlisted));
        let caveats = [several_rates(file, "the file"), unlisted];
        let mut totals = flat.clone();
        Self {
            about: About {
                reliable: flat.reliable,
                ..About::new(&Span::default(), &Labels::of(symbols), caveats)
            },
            format: format.into(),
            address_bits: 8 * file.width.bytes(),
            big_endian: file.order == gmon::ByteOrder::Big,
            histograms: file.histograms.len(),
            low: file.histograms.iter().map(|histogram| histogram.low).min(),
            high: file.histograms.iter().map(|histogram| histogram.high).max(),
            bin_size: file.histograms.first().and_then(|first| first.bytes_per_bin()),
            rate: flat.rate,
            samples: flat.samples,
            outside: flat.outside,
            arcs: file.arcs.len(),
            blocks: file.blocks.len(),
            findings,
            rows: std::mem::take(&mut totals.rows),
            totals: Unsaved(Some(totals)),
            calls: calls(file, symbols),
        }
    }
}

/// `labels`, without the names of an ELF file that `file` shows to be of another build. Only bins of
/// one instruction each can show that.
pub fn gmon_labels<'a>(file: &gmon::File<'_>, labels: Labels<'a>, is_trusting: bool) -> Labels<'a> {
    let Some(symbols) = labels.symbols.filter(|symbols| symbols.is_for_arm()) else {
        return labels;
    };
    let exact = file.bins().filter(|bin| bin.end.saturating_sub(bin.address) <= 2);
    let places = exact.filter_map(|bin| {
        Some((bin.address.try_into().ok()?, Seen::Sample(None), bin.count.into()))
    });
    let mismatch = ElfMismatch::gather(symbols, places, std::iter::empty());
    let mismatch = Some(mismatch).filter(|it| it.has_moved_code);
    labels.with_verdict(mismatch.map(|it| it.to_string()), mismatch, is_trusting)
}

impl Report {
    /// The flat profile of a gmon file. A bin that covers two functions goes to the first.
    pub fn of_gmon(file: &gmon::File<'_>, by: By, symbols: Option<&Symbols>) -> Self {
        let is_code = |address| symbols.is_some_and(|symbols| symbols.function(address).is_some());
        let place = |bin: gmon::Bin| {
            // A wide bin may begin in the padding before its function.
            let last = bin.end.saturating_sub(2).max(bin.address);
            let address = if !is_code(bin.address) && is_code(last) { last } else { bin.address };
            (address, bin.count.into())
        };
        let saturated = rows(full_bins(file).into_iter().map(place), by, symbols);
        let rows = rows(file.bins().take(MOST_ADDRESSES).map(place), by, symbols);
        let samples = file.samples();
        let report = Self {
            rate: file.rate(),
            samples,
            outside: samples - rows.iter().map(|row| row.samples).sum::<u64>(),
            unlisted: file.bins().skip(MOST_ADDRESSES).map(|bin| u64::from(bin.count)).sum(),
            about: About {
                reliable: file.missing.is_none() && saturated.is_empty(),
                ..About::default()
            },
            lost: file.missing.is_none().then_some(0),
            saturated: Unsaved(saturated.into_iter().map(|row| row.name).collect()),
            rows,
            ..Self::default()
        };
        report.with_shares()
    }
}

impl Profiler {
    /// The samples that the rows hold, for gprof.
    ///
    /// With symbols, samples in no function are left out: gprof would give them to the one before.
    pub fn to_gmon(&self, span: &Span, symbols: Option<&Symbols>) -> gmon::Profile {
        let mut samples = Vec::with_capacity(self.counts.addresses());
        samples.extend(self.listed().map(|(key, count)| (u64::from(key.pc()), count)));
        let symbols = self.labels(&Labels::of(symbols)).symbols;
        samples.retain(|&(pc, _)| symbols.is_none_or(|symbols| symbols.function(pc).is_some()));
        let mut profile = gmon::Profile::from_samples(samples);
        profile.rate = self.rate(span);
        if symbols.is_some_and(Symbols::is_big_endian) {
            profile.order = gmon::ByteOrder::Big;
        }
        profile
    }
}
