//! All that an engine knows at some place in a stream, so that another can go on from there.

use std::collections::BTreeMap;
use std::sync::Arc;

use serde::{Deserialize, Serialize};
use swo::{Bookmark, Decoder, Packet, Size};

use super::analysis::{Analysis, Needs};
use super::context::Context;
use super::cyccnt::CounterPorts;
use super::engine::Engine;
use super::event::Gap;
use super::gate::{Gate, Progress, Recall};
use super::past::Past;
use super::settings::Window;
use super::shown::Shown;
use super::span::Span;
use crate::firmware::Source;
use crate::firmware::defmt::{Beginning, Defmt};
use crate::firmware::fit::Sightings;
use crate::ground::{Caveat, Code, point};

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Checkpoint {
    decoder: Bookmark,
    /// What the start of the whole stream has shown.
    survey: Option<(Shown, Arc<Sightings>)>,
    /// `None` at that start, and in a stream with no timestamps.
    state: Option<Box<State>>,
    /// Only without a state, which has that in its past.
    #[serde(default)]
    defmt_beginning: Beginning,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct State {
    pub(super) terms: Terms,
    context: Context,
    past: Past,
    last_gap: Option<Gap>,
    /// The names that the stream has given its threads.
    names: BTreeMap<u32, String>,
}

impl State {
    /// Whether its past knows where the defmt messages of a stream like `start` begin.
    fn has_followed_defmt_of(&self, start: &Span) -> bool {
        self.terms.defmt == Terms::of(start).defmt && self.past.has_whole_messages()
    }
}

/// The settings that a state depends on.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(super) struct Terms {
    prescaler: Option<u8>,
    timestamp_bias: Option<u32>,
    port_pages: bool,
    ports: CounterPorts,
    threads: Option<Source>,
    /// The threads whose states are watched.
    states: [Option<u32>; 4],
    /// Where a part begins in the whole stream, which its offsets count from.
    left_out: u64,
    /// The table that finds the ends of defmt messages, if they have no frames.
    defmt: Option<u64>,
}

impl Terms {
    fn of(start: &Span) -> Self {
        Self {
            prescaler: start.settings.prescaler,
            timestamp_bias: start.settings.timestamp_bias,
            port_pages: start.settings.port_pages,
            ports: start.counter_ports,
            threads: start.threads_of_past(),
            states: start.states.each_ref().map(|watch| watch.as_ref()?.threads.first().copied()),
            left_out: start.left_out,
            defmt: start.defmt.as_ref().and_then(Defmt::unframed_digest),
        }
    }

    /// How well a state that was made on these terms serves `analysis` on those of `start`.
    fn fit(self, start: &Span, analysis: &impl Analysis) -> Fit {
        let own = Self::of(start);
        let reads =
            |port| analysis.wants(&Packet::Instrumentation { port, size: Size::Word, value: 0 });
        let ports = [(own.ports.tags, self.ports.tags), (own.ports.calls, self.ports.calls)];
        let has_ports = ports.iter().all(|&(own, stored)| own == stored || !reads(own));
        let has_pace = own
            == Self {
                ports: own.ports,
                threads: own.threads,
                states: own.states,
                left_out: own.left_out,
                defmt: own.defmt,
                ..self
            };
        let follows = analysis.needs().contains(Needs::THREADS) || start.settings.threads.is_some();
        // Tags and calls are kept by thread, which cannot be made up for.
        let has_lanes = ports.iter().any(|&(own, _)| reads(own));
        match (self.threads, own.threads) {
            _ if !has_ports || !has_pace => Fit::Rough,
            (stored, own) if stored == own || !follows => Fit::Whole,
            (None, Some(Source::Pointer(comparator))) if !has_lanes => Fit::ButThreads(comparator),
            _ => Fit::Rough,
        }
    }
}

/// How much of a state holds for a reader.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Fit {
    Whole,
    /// All, but it has taken the thread pointer on this comparator for some variable.
    ButThreads(u8),
    /// Only its time.
    Rough,
}

impl Checkpoint {
    /// The time of the last timestamp before it, if there was one.
    pub(crate) fn cycles(&self) -> Option<u64> {
        self.state.as_ref()?.context.now()
    }

    /// Whether a stored checkpoint is one that there can have been.
    pub(crate) fn is_sound(&self) -> bool {
        self.state.as_ref().is_none_or(|state| state.context.is_sound())
    }

    /// Whether a packet begins there.
    pub(crate) fn is_between_packets(&self) -> bool {
        self.state.as_ref().is_none_or(|it| it.context.integrity().bytes == self.decoder.offset)
    }

    /// Without what the start of the stream has shown.
    pub(crate) fn without_survey(self) -> Self {
        Self { survey: None, ..self }
    }

    pub(crate) fn has_timestamps(&self) -> bool {
        self.state.is_some() || self.survey.as_ref().is_some_and(|(shown, _)| shown.has_timestamps)
    }

    pub(super) fn terms(&self) -> Option<Terms> {
        Some(self.state.as_ref()?.terms)
    }
}

impl<A: Analysis> Engine<A> {
    /// The present place. It takes [`Recall::ForCheckpoints`], and a survey that holds nothing back.
    pub(crate) fn checkpoint(&self) -> Checkpoint {
        let is_timed = self.start.shown.has_timestamps || self.now().is_some();
        let progress = self.progress.as_ref().filter(|_| is_timed);
        let state = progress.and_then(|progress| {
            Some(Box::new(State {
                terms: Terms::of(&self.start),
                context: self.context.clone(),
                past: Past::clone(progress.past.as_ref()?),
                last_gap: progress.last_gap,
                names: self.start.learned.all(),
            }))
        });
        let survey = Some((self.start.shown, self.start.sightings.clone()));
        let defmt_beginning =
            if state.is_some() { Beginning::default() } else { self.defmt_beginning() };
        Checkpoint { decoder: self.decoder.bookmark(), survey, state, defmt_beginning }
    }

    /// How a reader of defmt messages would begin after all the packets so far, queued ones too.
    fn defmt_beginning(&self) -> Beginning {
        if self.decoder.offset() == 0 {
            return self.start.defmt_beginning.clone();
        }
        let is_followed = |progress: &&Progress| progress.defmt_beginning().is_some();
        let Some(mut progress) = self.progress.as_ref().filter(is_followed).cloned() else {
            return Beginning::Unknown;
        };
        let nobody: &mut Option<Box<dyn Analysis>> = &mut None;
        self.context.clone().release_all(&mut Gate { progress: &mut progress, analysis: nobody });
        progress.defmt_beginning().unwrap_or(Beginning::Unknown)
    }

    /// Ends the survey, and adds what it has found to `origin`, where this engine began.
    pub(crate) fn end_survey(&mut self, origin: &Checkpoint) -> Checkpoint {
        self.stop_holding();
        let survey = Some((self.start.shown, self.start.sightings.clone()));
        Checkpoint { survey, ..origin.clone() }
    }

    /// Has a new engine begin at `origin`, and not at the start of a stream.
    pub(crate) fn begin_at(&mut self, origin: &Checkpoint) {
        let mut bookmark = origin.decoder;
        self.start.defmt_beginning = match origin.defmt_beginning {
            // A window is told only some of what came before it.
            Beginning::After { .. } if self.start.settings.window.is_some() => Beginning::Unknown,
            ref beginning => beginning.clone(),
        };
        let survey = self.survey.take_if(|_| origin.survey.is_some());
        let state = origin.state.as_deref().filter(|_| survey.is_some());
        if state.is_none() {
            bookmark.offset = 0;
        }
        self.decoder = self.fresh_decoder().resume(bookmark);
        let Some((survey, (shown, sightings))) = survey.zip(origin.survey.clone()) else { return };
        self.start.sightings = sightings;
        survey.premises.add_all(shown, &mut self.start);
        let Some(state) = state else {
            self.begin();
            return self.begin_in(survey.premises.first_thread(&shown, &self.start));
        };

        self.start.left_out = bookmark.offset;
        let fit = state.terms.fit(&self.start, &self.analysis);
        let mut context = state.context.clone();
        if fit == Fit::Rough || !state.has_followed_defmt_of(&self.start) {
            self.start.defmt_beginning = Beginning::Unknown;
        }
        if fit == Fit::Rough {
            let message = "this part was made with other settings, so what was open at its start is not known";
            self.start.caveats.push(Caveat::new(Code::Setup, message));
            context.recount(&self.start.settings);
        }
        if self.recall != Recall::ForCheckpoints {
            self.recall = Recall::Past;
            self.narrow_window(context.now().unwrap_or(0).saturating_add(1));
        }
        self.begin();
        self.resume(&State { context, ..state.clone() }, fit);
    }

    fn fresh_decoder(&self) -> Decoder {
        Decoder::new().port_pages(self.start.settings.port_pages)
    }

    /// A part has nothing to say of the time before `first`.
    fn narrow_window(&mut self, first: u64) {
        let Window { from, to } =
            self.start.settings.window.unwrap_or(Window { from: 0, to: u64::MAX });
        if (1..first).contains(&from) || to <= first {
            let first = point(first, self.start.settings.clock);
            let message =
                format!("this part of a recording begins at {first}, later than the window");
            self.start.caveats.push(Caveat::new(Code::CutShort, message));
        }
        self.start.settings.window = Some(Window { from: from.max(first), to: to.max(first) });
    }

    fn resume(&mut self, state: &State, fit: Fit) {
        let Some(progress) = &mut self.progress else { return };
        state
            .names
            .iter()
            .for_each(|(&thread, name)| self.start.learned.learn(thread, name.as_bytes()));
        let mut past = Box::new(state.past.clone());
        past.resume(self.start.defmt.as_ref());
        let writes = if let Fit::ButThreads(comparator) = fit {
            past.take_accesses(comparator)
        } else {
            Vec::new()
        };
        if fit != Fit::Rough {
            (progress.past, progress.last_gap) = (Some(past), state.last_gap);
        }
        let gate = &mut Gate { progress, analysis: &mut self.analysis };
        match fit {
            Fit::Whole => self.context.resume(&state.context),
            Fit::ButThreads(_) => self.context.resume_with_threads(&state.context, &writes, gate),
            Fit::Rough => self.context.resume_roughly(&state.context, gate),
        }
        progress.resume(self.context.time(), &mut self.analysis);
    }

    /// Goes on from `checkpoint`, if that is of this stream and `skip` can move the source there.
    pub(super) fn jump_to(&mut self, checkpoint: Checkpoint, skip: impl FnOnce() -> bool) {
        let is_usable = checkpoint.terms() == Some(Terms::of(&self.start));
        if let Some(state) = checkpoint.state.filter(|_| is_usable && skip()) {
            self.decoder = self.fresh_decoder().resume(checkpoint.decoder);
            self.resume(&state, Fit::Whole);
        }
    }
}
