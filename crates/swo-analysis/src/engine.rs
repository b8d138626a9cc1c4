//! From ITM bytes, through the context, to an analysis.

use swo::Decoder;
use swo::framing::Framing;

use crate::analysis::{Analysis, Needs};
use crate::context::Context;
use crate::context::integrity::Integrity;
use crate::settings::Settings;
use crate::span::Span;

/// Events are passed on after this many bytes, so that their queue stays in the processor's cache.
const SLICE: usize = 4096;

/// Decodes a stream, keeps its context, and feeds an [`Analysis`].
///
/// The context is the time, whether a packet is in doubt, and which exception runs. It reaches the
/// analysis in each [`Event`](crate::Event), and a report as the [`Span`].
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
}

impl<A: Analysis> Engine<A> {
    /// An engine at the start of a stream.
    pub fn new(mut analysis: A, settings: Settings) -> Self {
        let context = Context::new(settings);
        analysis.join_stream(&context.span());
        Self { analysis, decoder: Decoder::new().port_pages(settings.port_pages), context }
    }

    /// Decodes the next bytes of the ITM stream. Frames and text must have been undone.
    pub fn feed(&mut self, chunk: &[u8]) {
        if self.analysis.needs() == Needs::Packets {
            self.decode_literally(chunk);
        } else {
            for slice in chunk.chunks(SLICE) {
                self.decode_into_queue(slice);
                self.context.release_settled(self.decoder.offset(), &mut self.analysis);
            }
        }
        self.context.count_bytes(chunk.len());
        self.analysis.literal_bytes(chunk);
    }

    #[inline(never)]
    fn decode_literally(&mut self, chunk: &[u8]) {
        let Self { analysis, decoder, context } = self;
        decoder.feed(chunk).for_each(
            #[inline(always)]
            |item| {
                context.count(item);
                analysis.literal(item);
            },
        );
    }

    #[inline(never)]
    fn decode_into_queue(&mut self, chunk: &[u8]) {
        let Self { analysis, decoder, context } = self;
        decoder.feed(chunk).for_each(
            #[inline(always)]
            |item| {
                context.take(item, analysis);
                analysis.literal(item);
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
        self.context.gap(self.decoder.offset(), &mut self.analysis);
    }

    /// The same, where frames were dropped or lost their alignment. TPIU frames show that late, so
    /// the last ones are in doubt.
    pub fn bad_frames(&mut self) {
        self.context.doubt_last_frames(self.decoder.offset(), &mut self.analysis);
        self.gap();
    }

    /// A live stream is busy, and some tens of milliseconds have passed. Events that were already
    /// waiting at the tick before are passed on, unless their timestamp is still to be expected.
    pub fn tick(&mut self) {
        self.context.tick(self.decoder.offset(), &mut self.analysis);
        self.analysis.tick();
    }

    /// A live stream has paused. No event waits any longer, for its timestamp or for damage.
    pub fn pause(&mut self) {
        self.context.release_all(&mut self.analysis);
        self.analysis.pause();
    }

    /// Ends the stream.
    pub fn finish(&mut self) {
        self.cut();
        self.context.release_all(&mut self.analysis);
        self.analysis.finish(self.span().cycles().unwrap_or(0));
    }

    /// The stream so far. Time is kept only if the analysis [needs](Analysis::needs) events.
    pub fn span(&self) -> Span {
        self.context.span()
    }

    /// How sound the stream has been so far.
    pub fn integrity(&self) -> &Integrity {
        self.context.integrity()
    }

    fn cut(&mut self) {
        if let Some(item) = self.decoder.finish() {
            self.context.count(item);
            self.analysis.literal(item);
        }
    }
}
