//! Draws each kind of thing on its track.

use swo::{ExceptionNumber, Sample, Size};

use super::Timeline;
use super::threads::{Pen, ThreadTracks};
use super::writer::{Mark, Track};
use crate::analyses::text::Fragment;
use crate::ground::Value;
use crate::stream::{Analysis, Change, Event, Thread, Transition};

impl<'a> Timeline<'a> {
    pub(super) fn mark(&mut self, track: Track, cycles: u64, mark: Mark<'_>) {
        self.writer.mark(&self.labels, track, cycles, mark);
    }

    /// Ends `count` slices at `cycles`, or else at the last time known.
    pub(super) fn end_slices(&mut self, track: Track, count: usize, cycles: Option<u64>) {
        let cycles = cycles.or(self.drawn_until).unwrap_or(0);
        (0..count).for_each(|_| self.mark(track, cycles, Mark::End));
    }

    pub(super) fn begin_handler_slice(&mut self, number: ExceptionNumber, cycles: u64) {
        let name =
            self.handler_names.entry(number).or_insert_with(|| self.labels.exception(number));
        self.writer.mark(&self.labels, Track::Exceptions, cycles, Mark::Begin(name));
        self.handlers.push(number);
    }

    pub(super) fn end_handler_slices(&mut self, keep: u16, cycles: Option<u64>) {
        self.end_slices(Track::Exceptions, self.handlers.len().saturating_sub(keep.into()), cycles);
        self.handlers.truncate(keep.into());
    }

    /// With no time for the transition, the open slices end.
    pub(super) fn draw_transition(
        &mut self,
        event: &Event,
        transition: Transition,
        cycles: Option<u64>,
    ) {
        self.counts.too_deep += u64::from(transition.too_deep);
        let keep = cycles.map_or(0, |_| transition.kept.saturating_sub(self.undrawn_handlers));
        self.end_handler_slices(keep, cycles);
        let is_running_undrawn = transition.depth > transition.kept || self.handlers.is_empty();
        if let (Some(cycles), Some(running)) = (cycles, event.exception)
            && transition.depth > 0
            && is_running_undrawn
        {
            self.begin_handler_slice(running, cycles);
        }
        self.undrawn_handlers = transition.depth.saturating_sub(self.handlers.len() as u16);
    }

    pub(super) fn draw_tags(&mut self, change: Change, cycles: Option<u64>) {
        self.counts.too_deep += u64::from(change.too_deep);
        self.end_slices(Track::Tags, self.tags.open.len() - change.keep, cycles);
        self.tags.apply(change, ());
        if let Some((tag, cycles)) = change.begin.zip(cycles) {
            self.mark(Track::Tags, cycles, Mark::Begin(&self.labels.tag_names.name(tag as u8)));
        }
    }

    pub(super) fn end_all_slices(&mut self, cycles: Option<u64>) {
        self.end_handler_slices(0, cycles);
        self.draw_tags(Change::keep(0), cycles);
    }

    /// The tracks of threads, and a pen at `cycles` or else at the last time known.
    pub(super) fn thread_tracks(
        &mut self,
        cycles: Option<u64>,
    ) -> (&mut ThreadTracks<'a>, Pen<'_>) {
        let Self { threads, writer, labels, drawn_until, .. } = self;
        (threads, Pen { writer, labels, cycles: cycles.or(*drawn_until).unwrap_or(0) })
    }

    /// What is open at the start of the window is drawn from there.
    pub(super) fn open_window(&mut self, cycles: u64) {
        self.writer.is_outside = false;
        (self.drawn_until, self.window_start) = (Some(cycles), cycles);
        let (threads, pen) = self.thread_tracks(Some(cycles));
        threads.draw_edge(pen, true);
        for number in std::mem::take(&mut self.handlers) {
            self.begin_handler_slice(number, cycles);
        }
        self.begin_tag_slices(cycles);
    }

    fn begin_tag_slices(&mut self, cycles: u64) {
        for (tag, ()) in self.tags.open.clone() {
            self.mark(Track::Tags, cycles, Mark::Begin(&self.labels.tag_names.name(tag as u8)));
        }
    }

    /// Ends the tags of the running thread, and goes on with those of `next`.
    pub(super) fn swap_tags(&mut self, next: Option<Thread>, cycles: Option<u64>) {
        self.end_slices(Track::Tags, self.tags.open.len(), cycles);
        let open = std::mem::take(&mut self.tags);
        if let Some(thread) = self.threads.thread {
            *thread.entry(&mut self.parked_tags) = open;
        }
        if let Some(thread) = next {
            self.tags = std::mem::take(thread.entry(&mut self.parked_tags));
            self.begin_tag_slices(cycles.or(self.drawn_until).unwrap_or(0));
        }
    }

    pub(super) fn close_window(&mut self, cycles: u64) {
        self.end_all_slices(Some(cycles));
        let (threads, pen) = self.thread_tracks(Some(cycles));
        threads.draw_edge(pen, false);
        self.writer.is_outside = true;
    }

    pub(super) fn draw_calls(&mut self, cycles: Option<u64>) {
        let (threads, pen) = self.thread_tracks(cycles);
        threads.draw_calls(pen);
    }

    #[inline(always)]
    pub(super) fn follow_calls(&mut self, event: &Event) {
        let follower = &mut self.threads.follower;
        if follower.wants(&event.packet) {
            follower.event(*event);
            // A hook that began before the window is drawn at its edge.
            let cycles = follower.time.map(|time| time.cycles.max(self.window_start));
            self.draw_calls(cycles);
        }
    }

    pub(super) fn draw_sample(&mut self, sample: Sample, cycles: u64) {
        let Self { labels, writer, .. } = self;
        labels.with_sample(sample, |name| {
            writer.mark(labels, Track::Samples, cycles, Mark::Instant(name))
        });
    }

    pub(super) fn draw_accesses(&mut self) {
        let Self { data, labels, writer, counts, .. } = self;
        for access in data.drain() {
            let Some(time) = access.time else {
                counts.untimed += 1;
                continue;
            };
            let pc = access.pc.filter(|pc| pc.size == Size::Word && access.value.is_none());
            let partial =
                access.value.filter(|_| labels.variables.is_partial(&access)).map(|part| {
                    let verb = if access.write == Some(true) { "write" } else { "read" };
                    format!("partial {verb} of {}", Value::Hex(part.value, part.size))
                });
            let name = partial.or_else(|| pc.map(|pc| labels.place(pc.value.into())));
            let name = name.as_deref().unwrap_or("access");
            let (track, mark) = match labels.variables.value(&access) {
                Some(value) => (Track::Variable(access.comparator), Mark::Value(value)),
                None => (Track::Accesses(access.comparator), Mark::Instant(name)),
            };
            writer.put(labels, track, time.cycles, mark);
        }
    }

    pub(super) fn draw_text(&mut self, ended: bool) {
        let Self { console, lines, labels, writer, drawn_until, counts, .. } = self;
        // A line is worth having even if its first byte had no time of its own.
        let mut draw = |line: Fragment<'_>| match line.time.map(|t| t.cycles).or(*drawn_until) {
            Some(cycles) => {
                let text = String::from_utf8_lossy(line.bytes);
                let mark = labels
                    .port_value(line.port, line.bytes)
                    .map_or(Mark::Instant(&text), Mark::Value);
                writer.put(labels, Track::Console(line.port), cycles, mark);
            }
            None => counts.untimed += 1,
        };
        console.drain(|fragment| lines.push(fragment, &mut draw));
        if ended {
            lines.unfinished().for_each(draw);
        }
    }
}
