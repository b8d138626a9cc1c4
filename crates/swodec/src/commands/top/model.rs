//! The analyses behind the screen: the same ones that the other commands use.

use std::collections::{BTreeMap, VecDeque};
use std::time::{Duration, Instant};

use swo_analysis::data::{Access, Data};
use swo_analysis::exceptions::Exceptions;
use swo_analysis::profile::Profiler;
use swo_analysis::tags::Tags;
use swo_analysis::text::{Console, Fragment, Lines};
use swo_analysis::threads::Threads;
use swo_analysis::{Analysis, Engine, Labels, Span, Value};

/// How much of a live stream "recent" covers.
pub(super) const WINDOW: Duration = Duration::from_secs(2);
/// How many values of a watched variable are kept for its graph.
const HISTORY: usize = 200;
/// How far the console scrolls back.
pub(super) const KEPT_LINES: usize = 1000;
pub(super) const WIDEST: usize = 512;

/// What is summed over a part of the stream.
pub(super) type Sums = (Profiler, Exceptions, Tags, Threads);

/// What the engine feeds: the sums of all and of the window that is filling, and the two streams.
pub(super) type Analyses = (Sums, Sums, Console, Data);

/// The part of the stream that some sums cover.
#[derive(Clone)]
struct Part {
    /// The stream as it was when they began.
    before: Span,
    began: Instant,
    /// By the host's clock, for a live stream.
    elapsed: Option<Duration>,
}

/// Sums, with what is known of their part of the stream.
pub(super) struct Shown<'a> {
    pub(super) sums: &'a Sums,
    pub(super) span: Span,
    pub(super) elapsed: Option<Duration>,
}

/// The console's latest lines.
#[derive(Default)]
pub(super) struct Scrollback {
    /// Whole lines with their ports, oldest first.
    pub(super) lines: VecDeque<(u8, Vec<u8>)>,
    /// How many lines came before those.
    pub(super) forgotten: usize,
}

impl Scrollback {
    /// A defmt message may take several rows.
    fn push(&mut self, line: Fragment<'_>) {
        for row in line.bytes.split(|&byte| byte == b'\n') {
            if self.lines.len() == KEPT_LINES {
                self.lines.pop_front();
                self.forgotten += 1;
            }
            self.lines.push_back((line.port, row[..row.len().min(WIDEST)].into()));
        }
    }
}

/// What the screen remembers beside the analyses.
pub(super) struct Model {
    tag_port: u8,
    total: Part,
    filling: Part,
    /// The last full window.
    filled: Option<(Sums, Span, Duration)>,
    pub(super) lines: Lines,
    pub(super) console: Scrollback,
    /// For each comparator, its number of accesses and the latest ones.
    pub(super) accesses: [(u64, VecDeque<Access>); 4],
    /// The same for each port that carries numbers.
    pub(super) numbers: BTreeMap<u8, (u64, VecDeque<Value>)>,
}

fn remember<T>(history: &mut VecDeque<T>, item: T) {
    if history.len() == HISTORY {
        history.pop_front();
    }
    history.push_back(item);
}

fn new_sums(tag_port: u8) -> Sums {
    (Profiler::new(), Exceptions::new(), Tags::new(tag_port), Threads::new())
}

pub(super) fn analyses(labels: &Labels<'_>) -> Analyses {
    let console = Console::with_labels(labels).untimed();
    (new_sums(labels.tag_port), new_sums(labels.tag_port), console, Data::new())
}

impl Model {
    pub(super) fn new(labels: &Labels<'_>, now: Instant) -> Self {
        let start = Part { before: Span::default(), began: now, elapsed: None };
        Self {
            tag_port: labels.tag_port,
            total: start.clone(),
            filling: start,
            filled: None,
            lines: Lines::new(),
            console: Scrollback::default(),
            accesses: Default::default(),
            numbers: BTreeMap::new(),
        }
    }

    pub(super) fn shown<'a>(&'a self, engine: &'a Engine<Analyses>, recent: bool) -> Shown<'a> {
        let so_far = |sums, part: &Part| Shown {
            sums,
            span: engine.span().since(&part.before),
            elapsed: part.elapsed,
        };
        match &self.filled {
            _ if !recent => so_far(&engine.analysis.0, &self.total),
            None => so_far(&engine.analysis.1, &self.filling),
            Some((sums, span, elapsed)) => {
                Shown { sums, span: span.clone(), elapsed: Some(*elapsed) }
            }
        }
    }

    /// Sums that begin in mid-stream, after `before`.
    fn fresh_sums(&self, before: Span, now: Instant) -> (Sums, Part) {
        let mut sums = new_sums(self.tag_port);
        sums.join_stream(&before);
        (sums, Part { before, began: now, elapsed: None })
    }

    pub(super) fn reset_sums(&mut self, engine: &mut Engine<Analyses>, now: Instant) {
        (engine.analysis.0, self.total) = self.fresh_sums(engine.span(), now);
        (engine.analysis.1, self.filling) = self.fresh_sums(engine.span(), now);
        self.filled = None;
    }

    pub(super) fn reset(&mut self, engine: &mut Engine<Analyses>, now: Instant) {
        self.reset_sums(engine, now);
        self.console = Scrollback::default();
        self.accesses = Default::default();
        self.numbers.clear();
    }

    /// Tells a live model the time, which moves the recent window on.
    pub(super) fn age(&mut self, engine: &mut Engine<Analyses>, now: Instant) {
        for part in [&mut self.total, &mut self.filling] {
            part.elapsed = Some(now - part.began);
        }
        let elapsed = now - self.filling.began;
        if elapsed < WINDOW {
            return;
        }
        let span = engine.span();
        let (fresh, part) = self.fresh_sums(span.clone(), now);
        let mut full = std::mem::replace(&mut engine.analysis.1, fresh);
        full.finish(span.cycles().unwrap_or(0));
        self.filled = Some((full, span.since(&self.filling.before), elapsed));
        self.filling = part;
    }

    /// Takes the text and the accesses that have come.
    pub(super) fn drain(&mut self, (.., text, data): &mut Analyses, labels: &Labels<'_>) {
        let Self { lines, console, accesses, numbers, .. } = self;
        let mut take = |line: Fragment<'_>| match labels.port_value(line.port, line.bytes) {
            Some(value) => {
                let (count, history) = numbers.entry(line.port).or_default();
                *count += 1;
                remember(history, value);
            }
            None => console.push(line),
        };
        text.drain(|fragment| lines.push(fragment, &mut take));
        for access in data.drain() {
            let (count, history) = &mut accesses[usize::from(access.comparator)];
            *count += 1;
            remember(history, access);
        }
    }
}
