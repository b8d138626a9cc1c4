//! A film with its names, ready to be drawn.

use std::collections::HashMap;

use rustc_hash::FxHashMap;
use serde::Serialize;
use swo::{ExceptionNumber, Sample};

use super::Film;
use super::reel::{Frame, Note};
use super::strips::{Bucket, Lane, Strip};
use crate::analyses::exceptions::{Bin, Distribution};
use crate::firmware::Labels;
use crate::stream::{Span, Window};

const BINS: usize = 40;
/// Further functions go without a name, and a longer name is cut.
const MOST_NAMES: usize = 4000;
const LONGEST_NAME: usize = 80;

/// What a track is of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Group {
    /// The places where packets are missing.
    Gaps,
    /// The runs of a handler.
    Handler,
    /// Those of a thread.
    Thread,
    /// Those of a tag.
    Tag,
    /// PC samples.
    Samples,
    /// Lines of text.
    Console,
    /// A watched variable, or a port of numbers.
    Value,
}

/// How some times of a track's runs are spread.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Histogram {
    /// Which times.
    pub title: &'static str,
    /// It has at least one.
    pub bins: Vec<Bin>,
}

/// One row of a timeline. Each mark has an item in `times`, `sizes` and `notes`.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Track {
    /// What it is of.
    pub group: Group,
    /// Its name.
    pub name: String,
    /// When each mark begins, in cycles.
    pub times: Vec<u64>,
    /// A run's length in cycles, or a value. Without one it is NaN, and `null` in JSON.
    pub sizes: Vec<f64>,
    /// Places in [`Timeline::notes`].
    pub notes: Vec<usize>,
    /// For each bucket in which anything happened: the least and the greatest value, or else twice how full
    /// it is, from 0 to 1. It is empty if the detail is whole.
    pub outline: Vec<Option<[f32; 2]>>,
    /// Of all its runs.
    #[serde(skip)]
    pub histograms: Vec<Histogram>,
}

/// What happened when. Times are in cycles.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Timeline {
    /// All of its time.
    pub whole: Window,
    /// The stretches for which the tracks have every mark.
    pub detail: Vec<Window>,
    /// The width of a bucket of the outlines.
    pub bucket: u64,
    /// Its rows.
    pub tracks: Vec<Track>,
    /// What is known of marks besides their time and size. The first is empty.
    pub notes: Vec<String>,
    /// There were more handlers, threads and tags than it has room for.
    pub lacks_tracks: bool,
}

impl Timeline {
    /// Whether it has every mark of the stream.
    pub fn is_whole(&self) -> bool {
        self.detail == [self.whole]
    }
}

fn named(lane: Lane, labels: &Labels<'_>) -> (Group, String) {
    match lane {
        Lane::Gaps => (Group::Gaps, "gaps".into()),
        Lane::Handler(number) => (Group::Handler, labels.exception(ExceptionNumber(number))),
        Lane::Thread(address) => (Group::Thread, labels.thread(address)),
        Lane::Tag(tag) => (Group::Tag, labels.tag_names.name(tag)),
        Lane::Samples => (Group::Samples, "sampled function".into()),
        Lane::Console => (Group::Console, "console".into()),
        Lane::Variable(comparator) => (Group::Value, labels.variables.name(comparator)),
        Lane::Port(port) => (Group::Value, labels.port(port)),
    }
}

fn track_of(strip: &Strip, bucket: Option<u64>, labels: &Labels<'_>) -> Track {
    let (group, name) = named(strip.lane, labels);
    let most = strip.buckets.iter().map(|it| it.weight).max().unwrap_or(0);
    let has_runs = matches!(group, Group::Handler | Group::Thread | Group::Tag);
    let full = if has_runs { bucket.unwrap_or(1) } else { most } as f32;
    let level = |it: &Bucket| match group {
        Group::Value => (!it.least.is_nan()).then_some([it.least as f32, it.greatest as f32]),
        _ => (it.weight > 0)
            .then(|| [(it.weight as f32 / full * 100.0).ceil().min(100.0) / 100.0; 2]),
    };
    let between = if group == Group::Thread { "time away" } else { "period" };
    let histogram = |(title, times): (&'static str, &Distribution)| {
        Some(Histogram { title, bins: times.bins(BINS) }).filter(|it| !it.bins.is_empty())
    };
    let histograms = [("duration", &strip.durations), (between, &strip.intervals)];
    Track {
        group,
        name,
        times: Vec::new(),
        sizes: Vec::new(),
        notes: Vec::new(),
        outline: strip.buckets.iter().filter(|_| bucket.is_some()).map(level).collect(),
        histograms: histograms.into_iter().filter_map(histogram).collect(),
    }
}

/// Gives equal notes one place.
struct Notes {
    all: Vec<String>,
    places: HashMap<String, usize>,
    /// Most marks are samples, and naming one takes long.
    places_of_samples: FxHashMap<Sample, usize>,
    names: usize,
}

impl Notes {
    fn new() -> Self {
        let (places, places_of_samples) = Default::default();
        Self { all: vec![String::new()], places, places_of_samples, names: 0 }
    }

    fn place(&mut self, note: Note, frame: &Frame, labels: &Labels<'_>) -> usize {
        let Note::At(sample) = note else { return self.place_by_text(note, frame, labels) };
        if let Some(&place) = self.places_of_samples.get(&sample) {
            return place;
        }
        let place = self.place_by_text(note, frame, labels);
        self.places_of_samples.insert(sample, place);
        place
    }

    fn place_by_text(&mut self, note: Note, frame: &Frame, labels: &Labels<'_>) -> usize {
        let text: String = match note {
            Note::None => return 0,
            Note::Partial => "not all of it was seen".into(),
            Note::At(sample) => labels.sample(sample).chars().take(LONGEST_NAME).collect(),
            Note::Gap(cause) => cause.name().into(),
            Note::Text(start, length) => frame.texts[start as usize..][..length.into()].into(),
        };
        let is_name = matches!(note, Note::At(_));
        if let Some(&place) = self.places.get(&text) {
            return place;
        } else if is_name && self.names >= MOST_NAMES {
            return 0;
        }
        self.names += usize::from(is_name);
        self.places.insert(text.clone(), self.all.len());
        self.all.push(text);
        self.all.len() - 1
    }
}

impl Film {
    pub(in super::super) fn develop(&self, span: &Span, labels: &Labels<'_>) -> Timeline {
        let from = self.strips.origin;
        let whole = Window { from, to: span.last_moment().cycles.max(from.saturating_add(1)) };
        let (detail, bucket) = (self.reel.detail(whole), 1 << self.strips.scale);
        let outlined = (detail != [whole]).then_some(bucket);
        let strips = &self.strips.all;
        let mut tracks: Vec<_> =
            strips.iter().map(|it| (it.lane, track_of(it, outlined, labels))).collect();
        let mut notes = Notes::new();
        for (frame, is_last) in self.reel.frames() {
            for mark in frame.marks.iter().chain(frame.open.iter().filter(|_| is_last)) {
                let (_, track) = &mut tracks[usize::from(mark.strip)];
                track.times.push(mark.time);
                track.sizes.push(mark.size);
                track.notes.push(notes.place(mark.note, frame, labels));
            }
        }
        tracks.sort_by_key(|&(lane, _)| lane);
        let has_time = span.cycles().is_some() && !span.is_noise;
        let tracks = tracks.into_iter().map(|(_, track)| track).filter(|_| has_time).collect();
        Timeline {
            whole,
            detail,
            bucket,
            tracks,
            notes: notes.all,
            lacks_tracks: self.strips.is_full,
        }
    }
}
