//! From ITM bytes, through the context, to an analysis.

use swo::Decoder;
use swo::framing::Framing;

use super::analysis::{Analysis, Needs, News};
use super::context::{Context, SLICE};
use super::gate::{Gate, Progress, Recall};
use super::losses::{self, SourceTrouble};
use super::settings::Settings;
use super::span::Span;
use super::survey::{Clues, Held, Mark, Survey};
use crate::ground::{Caveat, Code};
use crate::stream::context::integrity::Integrity;

/// A busy live stream is held up for this many ticks at the most, which is about a second.
const LONGEST_WAIT: u32 = 25;

/// Decodes a stream, keeps its context, and feeds an [`Analysis`].
///
/// The context is the time, whether a packet is in doubt, and which exception and thread run. It
/// reaches the analysis in each [`Event`](crate::Event), and a report as the [`Span`].
///
/// The start of a stream shows how to read it. So the first events wait until 256 KiB have come, or
/// for [`Engine::tick`], [`Engine::pause`] or [`Engine::finish`].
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
    pub(super) decoder: Decoder,
    pub(super) context: Context,
    /// Only at the start of a stream whose events are needed.
    pub(super) survey: Option<Box<Survey>>,
    /// How many more ticks the survey may hold a live stream up.
    ticks_to_wait: u32,
    /// Only with a window.
    pub(super) progress: Option<Progress>,
    pub(super) recall: Recall,
    /// Whether it has looked for a checkpoint to skip to.
    #[cfg(feature = "capture")]
    pub(super) has_sought: bool,
    /// What was known before the first byte, and the warnings of the source since.
    pub(super) start: Span,
    pub(super) source: SourceTrouble,
    is_cut_short: bool,
    /// The source has gaps, but cannot say where.
    pub(super) has_unplaced_gaps: bool,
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
        Self::after(
            Span { settings, ..Span::default() },
            Clues::default(),
            Recall::Everything,
            analysis,
        )
    }

    /// The same, with what a job has found out.
    pub(crate) fn after(start: Span, clues: Clues, recall: Recall, mut analysis: A) -> Self {
        analysis.join_stream(&start);
        let needs = analysis.needs();
        let has_events = needs.contains(Needs::TRUST) || start.settings.window.is_some();
        let survey = || Box::new(Survey::new(&start, clues, needs.contains(Needs::THREADS)));
        let (context, progress) = Progress::begin(&start, recall);
        Self {
            analysis,
            survey: has_events.then(survey),
            ticks_to_wait: LONGEST_WAIT,
            decoder: Decoder::new().port_pages(start.settings.port_pages),
            context,
            progress,
            recall,
            #[cfg(feature = "capture")]
            has_sought: false,
            start,
            source: SourceTrouble::default(),
            is_cut_short: false,
            has_unplaced_gaps: false,
        }
    }

    /// Decodes the next bytes of the ITM stream. Frames and text must have been undone.
    pub fn feed(&mut self, chunk: &[u8]) {
        let Some(survey) = &mut self.survey else { return self.read_bytes(chunk) };
        let rest = survey.feed(chunk);
        if survey.held.is_none() {
            survey.premises.add_pace(survey.shown(), &mut self.start);
            self.context.set_pace(&self.start.settings);
        }
        self.end_survey_if_full();
        if !rest.is_empty() {
            self.read_bytes(rest);
        }
    }

    fn end_survey_if_full(&mut self) {
        if self.survey.as_ref().is_some_and(|survey| survey.is_full()) {
            self.stop_holding();
            self.update_program();
            self.survey = None;
        }
    }

    /// Takes up what the survey has seen of the program since it stopped holding the stream back.
    pub(crate) fn update_program(&mut self) {
        if let Some(survey) = self.survey.as_mut().filter(|survey| survey.held.is_none()) {
            survey.catch_up();
            self.start.sightings = survey.sightings().clone().into();
        }
    }

    /// Reads what the survey has held back, with what it has found.
    pub(super) fn stop_holding(&mut self) {
        let Some(survey) = &mut self.survey else { return };
        let Some(Held { bytes, marks }) = survey.held.take() else { return };
        survey.catch_up();
        self.start.sightings = survey.sightings().clone().into();
        survey.premises.add_all(survey.shown(), &mut self.start);
        let first_thread = survey.premises.first_thread(&survey.shown(), &self.start);
        self.begin();
        self.begin_in(first_thread);
        let mut done = 0;
        for (place, mark) in marks {
            self.read_bytes(&bytes[done..place]);
            self.read_mark(mark);
            done = place;
        }
        self.read_bytes(&bytes[done..]);
    }

    /// Makes all that depends on what the start of the stream has shown.
    pub(super) fn begin(&mut self) {
        (self.context, self.progress) = Progress::begin(&self.start, self.recall);
        self.analysis.join_stream(&self.start);
    }

    pub(super) fn begin_in(&mut self, thread: Option<u32>) {
        let has_past = self.progress.as_ref().is_some_and(|progress| progress.past.is_some());
        if let Some(thread) = thread.filter(|_| has_past || self.start.settings.threads.is_some()) {
            gated!(self, |analysis| self.context.begin_in(thread, analysis));
        }
    }

    /// Stops holding if `is_time` says so of a survey that has seen bytes. Returns whether nothing is
    /// held.
    pub(super) fn stop_holding_if(&mut self, is_time: impl FnOnce(&Survey) -> bool) -> bool {
        match self.survey.as_deref().filter(|survey| survey.held.is_some()) {
            Some(survey) if survey.has_begun() && is_time(survey) => self.stop_holding(),
            Some(_) => return false,
            None => {}
        }
        true
    }

    pub(super) fn mark(&mut self, mark: Mark) {
        if !matches!(mark, Mark::Framing(_)) {
            self.analysis.news(News::EtmGap);
        }
        if !self.survey.as_mut().is_some_and(|survey| survey.mark(mark)) {
            self.read_mark(mark);
        }
        self.end_survey_if_full();
    }

    fn read_mark(&mut self, mark: Mark) {
        match mark {
            _ if self.is_done() => return,
            Mark::Framing(framing) => return self.context.set_framing(framing),
            Mark::BadFrames => self.context.doubt_last_frames(self.decoder.offset()),
            Mark::Gap | Mark::Upset(_) => {}
        }
        self.cut();
        let position = self.decoder.offset();
        gated!(self, |analysis| match mark {
            Mark::Upset(sign) => self.context.upset(sign, position, analysis),
            _ => self.context.gap(position, analysis),
        });
        if !self.progress.as_ref().is_some_and(Progress::is_before) {
            self.analysis.news(News::SourceGap);
        }
    }

    fn read_bytes(&mut self, chunk: &[u8]) {
        if self.progress.is_some() {
            return self.read_in_strides(chunk);
        }
        if self.analysis.needs().contains(Needs::TRUST) {
            chunk.chunks(SLICE).for_each(|slice| self.read_slice(slice));
        } else {
            self.decode_literally(chunk);
        }
        self.count_bytes(chunk);
    }

    /// Reads no further than the window needs.
    fn read_in_strides(&mut self, mut rest: &[u8]) {
        while !rest.is_empty() && !self.is_done() {
            let stride = self.progress.as_ref().map_or(SLICE, Progress::stride);
            let room = stride - (self.integrity().bytes % stride as u64) as usize;
            let (slice, later) = rest.split_at(room.min(rest.len()));
            self.read_slice(slice);
            self.count_bytes(slice);
            if slice.len() == room {
                self.review_window();
            }
            rest = later;
        }
    }

    fn read_slice(&mut self, slice: &[u8]) {
        gated!(self, |analysis| {
            decode_into_queue(&mut self.decoder, &mut self.context, slice, analysis);
            self.context.release_settled(self.decoder.offset(), analysis);
        });
    }

    fn count_bytes(&mut self, bytes: &[u8]) {
        self.context.count_bytes(bytes.len());
        self.analysis.news(News::LiteralBytes(bytes));
    }

    pub(super) fn review_window(&mut self) {
        if let Some(progress) = &mut self.progress {
            let has_time = self.context.now().is_some();
            progress.review(self.decoder.offset(), has_time, &self.analysis);
        }
    }

    /// Whether the first events still wait for what the start of the stream shows. After that, the
    /// threads of its span stay as they are, and so do the [labels](Span::labels) of a file's.
    pub fn is_surveying(&self) -> bool {
        self.survey.as_ref().is_some_and(|survey| survey.held.is_some())
    }

    /// Says that reading ends before it was meant to, so that no check passes on what might yet
    /// have come.
    pub fn cut_short(&mut self) {
        self.is_cut_short = true;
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
        self.mark(Mark::Framing(framing));
    }

    /// Marks a place where the source lost bytes. The next byte is taken as a header.
    pub fn gap(&mut self) {
        self.mark(Mark::Gap);
    }

    /// The same, where frames were dropped or lost their alignment. TPIU frames show that late, so
    /// the last ones are in doubt.
    pub fn bad_frames(&mut self) {
        self.mark(Mark::BadFrames);
    }

    /// A live stream is busy, and some tens of milliseconds have passed. Events that were already
    /// waiting at the tick before are passed on, unless their timestamp is still to be expected.
    pub fn tick(&mut self) {
        self.ticks_to_wait = self.ticks_to_wait.saturating_sub(1);
        let is_overdue = self.ticks_to_wait == 0;
        self.stop_holding_if(|survey| is_overdue || survey.is_settled());
        gated!(self, |analysis| self.context.tick(self.decoder.offset(), analysis));
        self.review_window();
    }

    /// A live stream has paused. No event waits any longer, for its timestamp or for damage.
    pub fn pause(&mut self) {
        self.stop_holding_if(|_| true);
        gated!(self, |analysis| self.context.release_all(analysis));
        self.analysis.news(News::Pause);
        self.review_window();
    }

    /// Ends the stream.
    pub fn finish(&mut self) {
        self.stop_holding();
        self.update_program();
        self.cut();
        gated!(self, |analysis| self.context.finish(analysis));
        let span = self.span();
        self.analysis.news(News::End(&span));
        self.analysis.finish(span.last_moment().cycles);
    }

    /// The stream so far, or its [window](Settings::window). Time is kept only if the analysis
    /// [needs](Analysis::needs) events.
    pub fn span(&self) -> Span {
        let mut span = self.context.span(&self.start);
        if let Some(progress) = &self.progress {
            span = progress.span(span);
        }
        span.caveats.extend(losses::caveats(&span, self.losses()));
        // Trace that stops for good has no end to make a gap at.
        let has_stopped =
            span.upset_gaps == 0 && span.caveats.iter().any(|it| it.code == Code::SetupChanged);
        span.upset_gaps += u64::from(has_stopped);
        span.losses += u64::from(has_stopped) + u64::from(self.has_unplaced_gaps);
        let has_given_up = self.progress.as_ref().is_some_and(|progress| progress.has_given_up);
        span.caveats.extend(losses::early_end(self.is_cut_short, has_given_up));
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
