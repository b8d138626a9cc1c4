//! From ITM bytes, through the context, to an analysis.

use swo::Decoder;
use swo::framing::Framing;

use super::analysis::{Analysis, Needs, News};
use super::context::Context;
use super::gate::{Gate, Progress};
use super::losses::{self, SourceTrouble};
use super::settings::Settings;
use super::span::Span;
use crate::ground::Caveat;
use crate::stream::context::integrity::Integrity;

/// Events are passed on after this many bytes, so that their queue stays in the processor's cache.
const SLICE: usize = 4096;

/// Decodes a stream, keeps its context, and feeds an [`Analysis`].
///
/// The context is the time, whether a packet is in doubt, and which exception and thread run. It
/// reaches the analysis in each [`Event`](crate::Event), and a report as the [`Span`].
///
/// ```
/// use swo_analysis::exceptions::Exceptions;
/// use swo_analysis::{Engine, Labels, Settings};
///
/// let mut engine = Engine::new(Exceptions::new(), Settings::default());
/// engine.feed(&[0x0e, 0x0f, 0x10, 0x10]); // SysTick is entered, at tick 1.
/// engine.feed(&[0x0e, 0x0f, 0x20, 0xc0, 0x13]); // It is left 19 ticks later.
/// engine.finish();
/// let report = engine.analysis.report(&engine.span(), &Labels::default());
/// assert_eq!((report.rows[0].total, report.rows[0].share), (Some(19), Some(0.95)));
/// ```
#[derive(Debug)]
pub struct Engine<A> {
    /// What is being fed.
    pub analysis: A,
    decoder: Decoder,
    context: Context,
    /// Only with a window.
    progress: Option<Progress>,
    /// What was known before the first byte, and the warnings of the source since.
    pub(super) start: Span,
    pub(super) source: SourceTrouble,
}

/// Evaluates `$call` with `$analysis` as the engine's analysis, behind a gate if there is a window.
/// A closure could not take both types, and a stream with no window must not pay for the gate.
macro_rules! gated {
    ($engine:ident, |$analysis:ident| $call:expr) => {
        match &mut $engine.progress {
            Some(progress) => {
                let $analysis = &mut Gate { progress, analysis: &mut $engine.analysis };
                $call
            }
            None => {
                let $analysis = &mut $engine.analysis;
                $call
            }
        }
    };
}

#[inline(never)]
fn decode_into_queue(
    decoder: &mut Decoder,
    context: &mut Context,
    chunk: &[u8],
    analysis: &mut impl Analysis,
) {
    decoder.feed(chunk).for_each(
        #[inline(always)]
        |item| {
            context.take(item, analysis);
            analysis.news(News::Literal(item));
        },
    );
}

impl<A: Analysis> Engine<A> {
    /// An engine at the start of a stream.
    pub fn new(analysis: A, settings: Settings) -> Self {
        Self::after(Span { settings, ..Span::default() }, analysis)
    }

    /// The same, with what a job has found out.
    pub(crate) fn after(start: Span, mut analysis: A) -> Self {
        analysis.join_stream(&start);
        Self {
            analysis,
            decoder: Decoder::new().port_pages(start.settings.port_pages),
            context: Context::new(&start),
            progress: start.settings.window.map(Progress::new),
            start,
            source: SourceTrouble::default(),
        }
    }

    /// Decodes the next bytes of the ITM stream. Frames and text must have been undone.
    pub fn feed(&mut self, chunk: &[u8]) {
        if !self.analysis.needs().contains(Needs::TRUST) && self.progress.is_none() {
            self.decode_literally(chunk);
        } else {
            for slice in chunk.chunks(SLICE) {
                gated!(self, |analysis| {
                    decode_into_queue(&mut self.decoder, &mut self.context, slice, analysis);
                    self.context.release_settled(self.decoder.offset(), analysis);
                });
            }
        }
        self.context.count_bytes(chunk.len());
        self.analysis.news(News::LiteralBytes(chunk));
        self.review_window();
    }

    fn review_window(&mut self) {
        if let Some(progress) = &mut self.progress {
            let has_time = self.context.now().is_some();
            progress.review(self.decoder.offset(), has_time, &self.analysis);
        }
    }

    /// Whether the [window](Settings::window) is over, so that the rest need not be read.
    pub fn is_done(&self) -> bool {
        self.progress.as_ref().is_some_and(|progress| progress.is_done)
    }

    #[inline(never)]
    fn decode_literally(&mut self, chunk: &[u8]) {
        let Self { analysis, decoder, context, .. } = self;
        decoder.feed(chunk).for_each(
            #[inline(always)]
            |item| {
                context.count(item);
                analysis.news(News::Literal(item));
            },
        );
    }

    /// Says what the bytes were taken out of. Damage spoils more of a stream in TPIU frames.
    pub fn set_framing(&mut self, framing: Framing) {
        self.context.set_framing(framing);
    }

    /// Marks a place where the source lost bytes. The next byte is taken as a header.
    pub fn gap(&mut self) {
        self.cut();
        gated!(self, |analysis| self.context.gap(self.decoder.offset(), analysis));
        self.analysis.news(News::SourceGap);
    }

    /// The same, where frames were dropped or lost their alignment. TPIU frames show that late, so
    /// the last ones are in doubt.
    pub fn bad_frames(&mut self) {
        self.context.doubt_last_frames(self.decoder.offset());
        self.gap();
    }

    /// A live stream is busy, and some tens of milliseconds have passed. Events that were already
    /// waiting at the tick before are passed on, unless their timestamp is still to be expected.
    pub fn tick(&mut self) {
        gated!(self, |analysis| self.context.tick(self.decoder.offset(), analysis));
        self.review_window();
    }

    /// A live stream has paused. No event waits any longer, for its timestamp or for damage.
    pub fn pause(&mut self) {
        gated!(self, |analysis| self.context.release_all(analysis));
        self.analysis.news(News::Pause);
        self.review_window();
    }

    /// Ends the stream.
    pub fn finish(&mut self) {
        self.cut();
        gated!(self, |analysis| self.context.release_all(analysis));
        let span = self.span();
        self.analysis.news(News::End(&span));
        let end = span.settings.window.map_or(u64::MAX, |window| window.to);
        self.analysis.finish(span.end.min(end));
    }

    /// The stream so far, or its [window](Settings::window). Time is kept only if the analysis
    /// [needs](Analysis::needs) events.
    pub fn span(&self) -> Span {
        let mut span = self.context.span(&self.start);
        if let Some(progress) = &self.progress {
            span = progress.span(span);
        }
        span.caveats.extend(losses::caveats(&span, self.losses()));
        span
    }

    /// Everything that the whole stream has lost so far, whatever the window.
    pub fn losses(&self) -> Option<Caveat> {
        losses::of_stream(self.integrity(), &self.source)
    }

    /// The time that the stream has reached, in cycles. `None` without timestamps.
    pub fn now(&self) -> Option<u64> {
        self.context.now()
    }

    /// How sound the stream has been so far.
    pub fn integrity(&self) -> &Integrity {
        self.context.integrity()
    }

    fn cut(&mut self) {
        if let Some(item) = self.decoder.finish() {
            self.context.count(item);
            self.analysis.news(News::Literal(item));
        }
    }
}
