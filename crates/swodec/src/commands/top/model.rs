//! The analyses behind the screen: the same ones that the other commands use.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use swo::Item;
use swo_analysis::data::{Access, Data};
use swo_analysis::exceptions::Exceptions;
use swo_analysis::profile::Profile;
use swo_analysis::tags::Tags;
use swo_analysis::text::{Console, Lines};
use swo_analysis::timeline::Labels;
use swo_analysis::{Consumer, Settings, Timed};

/// How much of a live stream "recent" covers.
pub(super) const WINDOW: Duration = Duration::from_secs(2);
/// More lines and values than any screen shows.
pub(super) const HISTORY: usize = 200;
pub(super) const WIDEST: usize = 512;

/// What is summed over a span of time.
pub(super) struct Sums {
    pub(super) analyses: (Profile, Timed<(Exceptions, Tags)>),
    since: Instant,
    /// By the host's clock, for a live stream.
    pub(super) elapsed: Option<Duration>,
}

impl Sums {
    fn new(settings: Settings, tag_port: u8) -> Self {
        let timed = Timed::new((Exceptions::new(), Tags::new(tag_port)), settings);
        Self { analyses: (Profile::new(settings), timed), since: Instant::now(), elapsed: None }
    }
}

pub(super) struct Model {
    pub(super) settings: Settings,
    tag_port: u8,
    total: Sums,
    /// The window that is filling, and the last full one.
    filling: Sums,
    filled: Option<Sums>,
    streams: (Console, Timed<Data>),
    pub(super) lines: Lines,
    /// Whole lines with their ports, oldest first.
    pub(super) console: VecDeque<(u8, Vec<u8>)>,
    /// For each comparator, its number of accesses and the latest ones.
    pub(super) accesses: [(u64, VecDeque<Access>); 4],
}

fn remember<T>(history: &mut VecDeque<T>, item: T) {
    if history.len() == HISTORY {
        history.pop_front();
    }
    history.push_back(item);
}

impl Model {
    pub(super) fn new(labels: &Labels<'_>, settings: Settings) -> Self {
        let ports = labels.text_ports.iter().copied().filter(|&port| port != labels.tag_port);
        Self {
            settings,
            tag_port: labels.tag_port,
            total: Sums::new(settings, labels.tag_port),
            filling: Sums::new(settings, labels.tag_port),
            filled: None,
            streams: (Console::new(ports, None), Timed::new(Data::new(), settings)),
            lines: Lines::new(),
            console: VecDeque::new(),
            accesses: Default::default(),
        }
    }

    pub(super) fn sums(&self, recent: bool) -> &Sums {
        if recent { self.filled.as_ref().unwrap_or(&self.filling) } else { &self.total }
    }

    /// Sums that begin in mid-stream, where it is not known what is running.
    fn fresh_sums(&self) -> Sums {
        let mut sums = Sums::new(self.settings, self.tag_port);
        sums.analyses.gap();
        sums
    }

    pub(super) fn reset(&mut self) {
        (self.total, self.filling, self.filled) = (self.fresh_sums(), self.fresh_sums(), None);
        (self.console, self.accesses) = Default::default();
    }

    /// Tells a live model the time, which moves the recent window on.
    pub(super) fn age(&mut self, now: Instant) {
        for sums in [&mut self.total, &mut self.filling] {
            sums.elapsed = Some(now - sums.since);
        }
        if now - self.filling.since >= WINDOW {
            self.filling.analyses.finish();
            let fresh = self.fresh_sums();
            self.filled = Some(std::mem::replace(&mut self.filling, fresh));
        }
    }

    fn for_all(&mut self, tell: impl Fn(&mut dyn Consumer)) {
        tell(&mut self.total.analyses);
        tell(&mut self.filling.analyses);
        tell(&mut self.streams);
        let Self { streams: (text, data), lines, console, accesses, .. } = self;
        text.drain(|fragment| {
            lines.push(fragment, |line| {
                remember(console, (line.port, line.bytes[..line.bytes.len().min(WIDEST)].into()));
            });
        });
        for access in data.analysis.drain() {
            let (count, history) = &mut accesses[usize::from(access.comparator)];
            *count += 1;
            remember(history, access);
        }
    }
}

impl Consumer for Model {
    fn item(&mut self, item: Item) {
        self.total.analyses.item(item);
        self.filling.analyses.item(item);
        self.streams.item(item);
    }

    fn chunk_done(&mut self, chunk: &[u8]) {
        self.for_all(|consumer| consumer.chunk_done(chunk));
    }

    fn gap(&mut self) {
        self.for_all(|consumer| consumer.gap());
    }

    fn tick(&mut self) {
        self.for_all(|consumer| consumer.tick());
    }

    fn pause(&mut self) {
        self.for_all(|consumer| consumer.pause());
    }

    fn finish(&mut self) {
        self.for_all(|consumer| consumer.finish());
    }
}
