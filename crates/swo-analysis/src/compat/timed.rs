//! An analysis with a context of its own, as a consumer of bare packets.

use std::borrow::Cow;

use swo::{Damage, Item, Packet};

use super::pipeline::Consumer;
use crate::analysis::Analysis;
use crate::context::Context;
use crate::settings::Settings;
use crate::span::Span;

/// A chunk may be of any length, so events are also passed on after this many.
const BATCH: usize = 1024;

/// What the stream's local timestamps add up to. New programs use [`Span`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// How many there were.
    pub timestamps: u64,
    cycles: Option<u64>,
}

impl Timing {
    /// The stream's length in cycles, less whatever gaps swallowed. `None` without timestamps.
    pub fn cycles(&self) -> Option<u64> {
        self.cycles
    }
}

/// A [`Consumer`] that feeds an [`Analysis`]. New programs use an [`Engine`](crate::Engine).
#[derive(Clone, Debug)]
pub struct Timed<A> {
    /// What is being fed.
    pub analysis: A,
    context: Context,
    /// The end of the last whole item.
    position: u64,
}

impl<A: Analysis> Timed<A> {
    /// Starts the clock at 0.
    pub fn new(analysis: A, settings: Settings) -> Self {
        Self { analysis, context: Context::new(settings), position: 0 }
    }

    /// The timestamps so far.
    pub fn timing(&self) -> Timing {
        let span = self.span();
        Timing { timestamps: span.timestamps, cycles: span.cycles() }
    }

    pub(super) fn span(&self) -> Span {
        self.context.span_with_queue()
    }

    /// The analysis as it would be if no event were waiting.
    pub(super) fn up_to_date(&self) -> Cow<'_, A>
    where
        A: Clone,
    {
        if self.context.backlog() == 0 {
            return Cow::Borrowed(&self.analysis);
        }
        let mut analysis = self.analysis.clone();
        self.context.clone().release_all(&mut analysis);
        Cow::Owned(analysis)
    }
}

impl<A: Analysis> Consumer for Timed<A> {
    #[inline(always)]
    fn item(&mut self, item: Item) {
        if !matches!(item.packet, Packet::Unknown { reason: Damage::Truncated }) {
            // Items that come from elsewhere than a pipeline may start their offsets again.
            self.position = self.position.max(item.end());
        }
        self.context.take(item, &self.analysis);
        self.analysis.literal(item);
        if self.context.backlog() >= BATCH {
            self.context.release_settled(self.position, &mut self.analysis);
        }
    }

    fn chunk_done(&mut self, chunk: &[u8]) {
        self.context.count_bytes(chunk.len());
        self.context.release_settled(self.position, &mut self.analysis);
        self.analysis.literal_bytes(chunk);
    }

    fn gap(&mut self) {
        self.context.gap(self.position, &mut self.analysis);
    }

    fn tick(&mut self) {
        self.context.tick(self.position, &mut self.analysis);
        self.analysis.tick();
    }

    fn pause(&mut self) {
        self.context.release_all(&mut self.analysis);
        self.analysis.pause();
    }

    fn finish(&mut self) {
        self.context.release_all(&mut self.analysis);
        self.analysis.finish(self.span().cycles().unwrap_or(0));
    }
}
