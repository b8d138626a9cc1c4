//! The outline of each track of a timeline, with its histograms and its worst moments.

use std::cmp::Reverse;
use std::ops::Range;

use rustc_hash::FxHashMap;

use crate::analyses::exceptions::Distribution;
use crate::stream::Window;

/// The outline has between half as many and so many.
const BUCKETS: usize = 1024;
const MOST_STRIPS: usize = 128;

/// What a track shows. They stand in this order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Lane {
    Gaps,
    Handler(u16),
    Thread(u32),
    Tag(u8),
    Samples,
    Console,
    Variable(u8),
    Port(u8),
}

impl Lane {
    /// One word is much faster to hash than an enum.
    #[inline(always)]
    fn key(self) -> u64 {
        let (kind, number): (u64, u32) = match self {
            Self::Gaps => (0, 0),
            Self::Handler(number) => (1, number.into()),
            Self::Thread(address) => (2, address),
            Self::Tag(tag) => (3, tag.into()),
            Self::Samples => (4, 0),
            Self::Console => (5, 0),
            Self::Variable(comparator) => (6, comparator.into()),
            Self::Port(port) => (7, port.into()),
        };
        kind << 32 | u64::from(number)
    }
}

/// What happened in an equal share of the time.
#[derive(Clone, Copy, Debug)]
pub(super) struct Bucket {
    /// The cycles of runs, or the number of other marks.
    pub(super) weight: u64,
    /// NaN without a value.
    pub(super) least: f64,
    pub(super) greatest: f64,
}

impl Bucket {
    const EMPTY: Self = Self { weight: 0, least: f64::NAN, greatest: f64::NAN };

    fn join(self, other: Self) -> Self {
        Self {
            weight: self.weight.saturating_add(other.weight),
            least: self.least.min(other.least),
            greatest: self.greatest.max(other.greatest),
        }
    }
}

#[derive(Debug)]
pub(super) struct Strip {
    pub(super) lane: Lane,
    pub(super) buckets: Vec<Bucket>,
    pub(super) durations: Distribution,
    /// A thread's times away, or else the periods.
    pub(super) intervals: Distribution,
    runs: u64,
    /// When the interval began that the next run ends, and how many gaps had come by then.
    interval_from: Option<(u64, u64)>,
    longest_run: Range<u64>,
    longest_interval: Range<u64>,
}

fn keep_longest(longest: &mut Range<u64>, new: Range<u64>) -> u64 {
    let length = new.end.saturating_sub(new.start);
    if length > longest.end.saturating_sub(longest.start) {
        *longest = new;
    }
    length
}

impl Strip {
    fn count(&mut self, run: Range<u64>, is_whole: bool, gaps: u64) {
        let next_from = if let Lane::Thread(_) = self.lane { run.end } else { run.start };
        let from =
            std::mem::replace(&mut self.interval_from, is_whole.then_some((next_from, gaps)));
        if let Some((from, _)) = from.filter(|&(from, then)| from <= run.start && then == gaps) {
            self.intervals.add(keep_longest(&mut self.longest_interval, from..run.start));
        }
        let length = keep_longest(&mut self.longest_run, run);
        if is_whole {
            self.runs += 1;
            self.durations.add(length);
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct Strips {
    pub(super) all: Vec<Strip>,
    places: FxHashMap<u64, u16>,
    /// Most marks are samples, so they are spared the look-up.
    place_of_samples: Option<u16>,
    /// When the first bucket begins.
    pub(super) origin: u64,
    /// A bucket is 2 to this power cycles wide.
    pub(super) scale: u32,
    /// No interval is measured across a gap.
    pub(super) gaps: u64,
    /// Some lanes have found no room.
    pub(super) is_full: bool,
}

impl Strips {
    #[inline(always)]
    pub(super) fn find(&self, lane: Lane) -> Option<u16> {
        if lane == Lane::Samples {
            self.place_of_samples
        } else {
            self.places.get(&lane.key()).copied()
        }
    }

    #[cold]
    fn begin(&mut self, lane: Lane) -> Option<u16> {
        let is_one_of_many =
            matches!(lane, Lane::Handler(16..) | Lane::Thread(_) | Lane::Tag(_) | Lane::Port(_));
        if is_one_of_many && self.all.len() >= MOST_STRIPS {
            self.is_full = true;
            return None;
        }
        self.places.insert(lane.key(), self.all.len() as u16);
        self.place_of_samples = self.places.get(&Lane::Samples.key()).copied();
        self.all.push(Strip {
            lane,
            buckets: vec![Bucket::EMPTY; BUCKETS],
            durations: Distribution::default(),
            intervals: Distribution::default(),
            runs: 0,
            interval_from: None,
            longest_run: 0..0,
            longest_interval: 0..0,
        });
        self.find(lane)
    }

    /// The bucket that holds `time`. They are widened until one does.
    #[inline(always)]
    fn bucket(&mut self, time: u64) -> usize {
        while time.saturating_sub(self.origin) >> self.scale >= BUCKETS as u64 {
            self.widen();
        }
        (time.saturating_sub(self.origin) >> self.scale) as usize
    }

    #[cold]
    fn widen(&mut self) {
        self.scale += 1;
        for Strip { buckets, .. } in &mut self.all {
            *buckets = buckets.chunks(2).map(|pair| pair[0].join(pair[1])).collect();
            buckets.resize(BUCKETS, Bucket::EMPTY);
        }
    }

    /// Returns the lane's place, if there is room for it.
    #[inline(always)]
    pub(super) fn add_point(&mut self, lane: Lane, time: u64, value: f64) -> Option<u16> {
        let place = self.find(lane).or_else(|| self.begin(lane))?;
        let index = self.bucket(time);
        let bucket = &mut self.all[usize::from(place)].buckets[index];
        bucket.weight = bucket.weight.saturating_add(1);
        if !value.is_nan() {
            (bucket.least, bucket.greatest) = (bucket.least.min(value), bucket.greatest.max(value));
        }
        Some(place)
    }

    /// The same for a run. Only one that `is_whole` counts in the histograms.
    pub(super) fn add_run(&mut self, lane: Lane, run: Range<u64>, is_whole: bool) -> Option<u16> {
        let place = self.find(lane).or_else(|| self.begin(lane))?;
        let (last, first) = (self.bucket(run.end), self.bucket(run.start));
        let strip = &mut self.all[usize::from(place)];
        let mut from = run.start;
        for (index, bucket) in (first..).zip(&mut strip.buckets[first..=last]) {
            let edge = || self.origin + ((index as u64 + 1) << self.scale);
            let to = if index == last { run.end } else { edge() };
            // A run of no length must still show.
            bucket.weight = bucket.weight.saturating_add((to - from).max(1));
            from = to;
        }
        strip.count(run, is_whole, self.gaps);
        Some(place)
    }

    /// By turns: a longest run, the longest first, and a longest interval, of the busiest lanes first.
    pub(super) fn worst_moments(&self) -> Vec<Window> {
        let mut runs: Vec<_> = self.all.iter().filter(|it| !it.longest_run.is_empty()).collect();
        let mut intervals = runs.clone();
        let is_thread = |strip: &Strip| matches!(strip.lane, Lane::Thread(_));
        runs.sort_by_key(|it| (is_thread(it), Reverse(it.longest_run.end - it.longest_run.start)));
        intervals.sort_by_key(|strip| Reverse(strip.runs));
        let both =
            runs.iter().zip(intervals).flat_map(|(a, b)| [&a.longest_run, &b.longest_interval]);
        both.map(|moment| Window { from: moment.start, to: moment.end }).collect()
    }
}
