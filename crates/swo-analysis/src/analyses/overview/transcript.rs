//! The console's first and last lines, and the checks on its text.

use std::collections::VecDeque;

use serde::Serialize;
use swo::Packet;

use crate::analyses::text::{Console, Endings, Fragment, Lines, Record};
use crate::firmware::Labels;
use crate::report::{About, has_about};
use crate::stream::{Analysis, Event, Gap, News, Outside, Span};

/// So much is kept of the console's start, and as much of its end.
const LINES_KEPT: usize = 5000;
const BYTES_KEPT: usize = 256 << 10;

/// The console.
#[derive(Clone, Debug, Serialize)]
#[non_exhaustive]
pub struct Text {
    /// Its first and its last lines.
    pub lines: Vec<Record<'static>>,
    /// How many are missing between those.
    pub left_out: u64,
    /// How many of `lines` come before that place.
    pub first_lines: usize,
    /// What it rests on, its caveats, and the checks on its text.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Text);

#[derive(Default)]
struct Excerpt {
    lines: VecDeque<Record<'static>>,
    bytes: usize,
}

impl Excerpt {
    fn is_full(&self) -> bool {
        self.lines.len() >= LINES_KEPT || self.bytes >= BYTES_KEPT
    }

    fn push(&mut self, line: Record<'static>) {
        self.bytes += line.text.len();
        self.lines.push_back(line);
    }
}

#[derive(Default)]
struct Kept {
    first: Excerpt,
    last: Excerpt,
    left_out: u64,
}

impl Kept {
    fn add(&mut self, line: Record<'static>) {
        if !self.first.is_full() {
            return self.first.push(line);
        }
        while self.last.is_full() {
            self.last.bytes -= self.last.lines.pop_front().map_or(0, |line| line.text.len());
            self.left_out += 1;
        }
        self.last.push(line);
    }
}

pub(super) struct Transcript<'a> {
    labels: Labels<'a>,
    console: Console,
    lines: Lines,
    pub(super) endings: Endings,
    kept: Kept,
    is_finished: bool,
    /// Whether the last write may have ended a line, or met a check.
    pub(super) may_have_line: bool,
}

impl<'a> Transcript<'a> {
    pub(super) fn new(labels: &Labels<'a>, endings: Endings) -> Self {
        Self {
            labels: labels.clone(),
            console: Console::with_labels(labels),
            lines: Lines::new(),
            endings,
            kept: Kept::default(),
            is_finished: false,
            may_have_line: false,
        }
    }

    /// Keeps the lines that have ended, and shows each to `visit`.
    #[inline]
    pub(super) fn drain(&mut self, mut visit: impl FnMut(&Record<'_>)) {
        let mut keep = |line: Fragment<'_>| {
            let record = Record::new(line, &self.labels).into_owned();
            visit(&record);
            self.kept.add(record);
        };
        self.console.drain(|fragment| {
            self.endings.push(fragment);
            // Checks see every port that was asked for, but tags make no lines.
            if fragment.port != self.labels.tag_port {
                self.lines.push(fragment, &mut keep);
            }
        });
        self.endings.follow(&self.console);
        if self.is_finished {
            self.lines.end_all(keep);
        }
    }

    pub(super) fn report(&self, span: &Span, labels: &Labels<'_>) -> Text {
        let mut about = self.console.report(span, labels);
        about.add(self.lines.caveat());
        about.checks = self.endings.outcomes(&self.console, &about, labels);
        // The first messages are decoded before the ELF file has been judged.
        let is_sound = |line: &&Record<'_>| line.message.is_none() || !self.console.is_distrusted();
        let Kept { first, last, left_out } = &self.kept;
        let first_lines = first.lines.iter().filter(is_sound).count();
        let lines = first.lines.iter().chain(&last.lines).filter(is_sound).cloned().collect();
        Text { lines, left_out: *left_out, first_lines, about }
    }
}

impl Analysis for Transcript<'_> {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.console.wants(packet)
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        let Packet::Instrumentation { port, .. } = event.packet else { return };
        let is_mid_line = self.endings.is_empty() && self.lines.is_open(port);
        self.may_have_line = !(is_mid_line && self.console.extends_line(event.packet));
        if self.may_have_line {
            self.console.event(event);
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.console.gap(gap);
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        self.console.news(news);
    }

    fn outside(&mut self, news: Outside) {
        self.console.outside(news);
    }

    fn join_stream(&mut self, before: &Span) {
        self.console.join_stream(before);
    }

    fn awaits_more(&self) -> bool {
        self.console.awaits_more()
    }

    fn finish(&mut self, cycles: u64) {
        self.console.finish(cycles);
        self.is_finished = true;
    }
}
