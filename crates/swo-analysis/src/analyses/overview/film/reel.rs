//! The detail of a timeline. Once there is too much, only that round the worst moments stays.

use std::collections::BTreeSet;

use swo::Sample;

use crate::stream::{Cause, Window};

/// Sizes are in marks. A text counts as one for each two bytes.
const FRAME: usize = 512;
const FULL: usize = 120_000;
/// After thinning, so much is left round the worst moments, and so many frames at the end.
const THINNED: usize = 70_000;
const NEWEST_FRAMES: usize = 32;
/// A long moment keeps so many frames at each of its ends.
const EDGE_FRAMES: usize = 3;
const LONGEST_TEXT: usize = 120;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Note {
    None,
    /// Not all of the run was seen.
    Partial,
    At(Sample),
    Gap(Cause),
    /// Its place in its frame's `texts`, and its length, in bytes.
    Text(u32, u16),
}

#[derive(Clone, Copy, Debug)]
pub(super) struct Mark {
    pub(super) strip: u16,
    pub(super) time: u64,
    /// A run's length, or a value. NaN if it has none.
    pub(super) size: f64,
    pub(super) note: Note,
}

/// The marks that have ended in some stretch of time.
#[derive(Debug, Default)]
pub(super) struct Frame {
    pub(super) from: u64,
    pub(super) to: u64,
    pub(super) marks: Vec<Mark>,
    pub(super) texts: String,
    /// The runs that were open at its end. They stand in if the next frame is dropped.
    pub(super) open: Vec<Mark>,
    ordinal: u64,
    size: usize,
}

#[derive(Debug, Default)]
pub(super) struct Reel {
    frames: Vec<Frame>,
    newest: Frame,
    /// That of `frames`.
    size: usize,
}

impl Reel {
    #[inline(always)]
    pub(super) fn push(&mut self, mark: Mark) {
        // Only a stream whose clock stands still can fill a frame so far.
        if self.newest.size < FULL {
            self.newest.marks.push(mark);
            self.newest.size += 1;
        }
    }

    pub(super) fn keep_text(&mut self, text: &str) -> Note {
        if self.newest.size >= FULL {
            return Note::None;
        }
        let text = text.char_indices().nth(LONGEST_TEXT).map_or(text, |(end, _)| &text[..end]);
        self.newest.size += text.len() / 2;
        let start = self.newest.texts.len();
        self.newest.texts.push_str(text);
        Note::Text(start as u32, text.len() as u16)
    }

    #[inline(always)]
    pub(super) fn is_due(&self) -> bool {
        self.newest.size >= FRAME
    }

    /// Begins a new frame at `now`. `moments` gives those to keep, the most needed first.
    pub(super) fn turn(
        &mut self,
        now: u64,
        open: Vec<Mark>,
        moments: impl FnOnce() -> Vec<Window>,
    ) {
        let (marks, ordinal) = (Vec::with_capacity(FRAME + FRAME / 8), self.newest.ordinal + 1);
        let next = Frame { from: now, marks, ordinal, ..Frame::default() };
        let ended = std::mem::replace(&mut self.newest, next);
        let size = ended.size + open.len();
        self.frames.push(Frame { to: now, open, size, ..ended });
        self.size += size;
        if self.size > FULL {
            self.thin(&moments());
        }
    }

    fn thin(&mut self, moments: &[Window]) {
        let count = self.frames.len();
        let round = |moment: &Window| {
            let first = self.frames.partition_point(|it| it.to < moment.from).saturating_sub(1);
            let end = (self.frames.partition_point(|it| it.from <= moment.to) + 1).min(count);
            (first..end).take(EDGE_FRAMES).chain((first..end).rev().take(EDGE_FRAMES))
        };
        let newest = (0..count).rev().take(NEWEST_FRAMES);
        let (mut kept, mut size) = (BTreeSet::new(), 0);
        for index in newest.chain([0]).chain(moments.iter().flat_map(round)) {
            let frame = &self.frames[index];
            if size + frame.size <= THINNED && kept.insert(frame.ordinal) {
                size += frame.size;
            }
        }
        self.frames.retain(|frame| kept.contains(&frame.ordinal));
        self.size = size;
    }

    /// Each frame, and whether the one after it has been dropped.
    pub(super) fn frames(&self) -> impl Iterator<Item = (&Frame, bool)> {
        let successors = self.frames.iter().skip(1).chain([&self.newest]);
        let pairs = self.frames.iter().zip(successors);
        let old = pairs.map(|(frame, next)| (frame, next.ordinal != frame.ordinal + 1));
        old.chain([(&self.newest, false)])
    }

    /// The stretches of `whole` of which every mark is here.
    pub(super) fn detail(&self, whole: Window) -> Vec<Window> {
        let (mut stretches, mut from) = (Vec::new(), None);
        for (frame, is_last) in self.frames() {
            let start = *from.get_or_insert(frame.from.max(whole.from));
            if is_last {
                stretches.push(Window { from: start, to: frame.to });
                from = None;
            }
        }
        stretches.extend(from.map(|from| Window { from, ..whole }));
        stretches
    }
}
