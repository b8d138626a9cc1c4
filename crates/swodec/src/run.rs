//! Steps an engine through its source, and says the notices and the caveats on the way.

use std::ops::ControlFlow;
use std::rc::Rc;

use anyhow::{Result, bail};
use swo_analysis::caveat::{Caveat, Code};
use swo_analysis::defmt::Defmt;
use swo_analysis::job::{Builds, Target};
use swo_analysis::{About, Analysis, Engine, Labels};
use swo_capture::{Capture, Error, Options, Piece, Stop};

use crate::failure::OutputClosed;
use crate::output::{has_reader_left, hints, note, progress};
use crate::recording::Recording;

pub const MORE: Result<ControlFlow<()>> = Ok(ControlFlow::Continue(()));

/// Writes out what a streaming analysis has ready, and says whether to go on.
type Drain<'a, A> = &'a mut dyn FnMut(&mut A) -> Result<ControlFlow<()>>;

/// Adapts an engine to a new build, before it reads that build's trace.
type Turn<'a, A> = &'a mut dyn FnMut(&mut Engine<A>, &Rc<Target>);

pub struct Run<A> {
    /// The build whose names are in force.
    pub target: Rc<Target>,
    /// Only for a live source.
    pub builds: Option<Builds>,
    /// The names have changed, and the command has not yet taken them up.
    pub has_turned: bool,
    pub engine: Engine<A>,
    pub capture: Capture,
    pub stop: Stop,
    /// A source that failed part way. The report so far comes first.
    pub failure: Option<Error>,
    /// The caveats that are on stderr already.
    pub said: Vec<Caveat>,
    is_streaming: bool,
    /// Nothing but a signal would end it.
    pub is_endless: bool,
    is_over: bool,
    pub recording: Recording,
    defmt: Option<Defmt>,
}

impl<A: Analysis> Run<A> {
    pub fn new(target: Rc<Target>, analysis: A, capture: Capture, options: &Options) -> Self {
        Self {
            engine: target.engine(analysis),
            capture,
            stop: options.stop.clone(),
            failure: None,
            said: target.caveats.clone(),
            is_streaming: options.streaming,
            is_endless: false,
            is_over: false,
            recording: Recording::new(options.record.clone()),
            defmt: target.labels().defmt,
            builds: None,
            has_turned: false,
            target,
        }
    }

    /// Takes in what the source has now. Returns `false` once the run is over.
    pub fn step(&mut self, drain: Drain<'_, A>, tell: &mut dyn FnMut(&str)) -> Result<bool> {
        self.step_with(&mut |_, _| {}, drain, tell)
    }

    fn step_with(
        &mut self,
        turn: Turn<'_, A>,
        drain: Drain<'_, A>,
        tell: &mut dyn FnMut(&str),
    ) -> Result<bool> {
        if self.is_over {
            return drain(&mut self.engine.analysis).map(|_| false);
        }
        if self.is_endless && has_reader_left() {
            self.engine.cut_short();
            self.stop.request();
            self.recording.note_if_short(&self.capture, tell);
        }
        let mut drained = MORE;
        let mut visit = |analysis: Option<&mut A>, piece: Piece<'_>| {
            if let Piece::Notice(notice) = piece {
                tell(&hints::notice(notice));
            }
            drained = analysis.map_or(MORE, &mut *drain);
            *drained.as_ref().unwrap_or(&ControlFlow::Break(()))
        };
        let Self { engine, capture, builds, .. } = self;
        let more = match builds {
            Some(builds) => builds.step(engine, capture, turn, visit),
            None => engine.step(capture, |analysis, piece| visit(Some(analysis), piece)),
        };
        let has_ended = !matches!(more, Ok(true));
        self.recording.describe(&self.target, &self.engine, &self.capture, has_ended);
        self.builds.iter_mut().flat_map(Builds::drain_news).for_each(|news| tell(&news));
        if let Some(target) = self.builds.as_mut().and_then(Builds::take_turn) {
            (self.target, self.has_turned) = (target, true);
        }
        if let Some(stop) = self.defmt.take_if(|it| it.has_given_up()).and_then(|it| it.stop()) {
            tell(&hints::caveat(&stop));
            self.said.push(stop);
        }
        let is_reader_gone = drained.as_ref().is_err_and(|error| error.is::<OutputClosed>());
        let is_unread = has_ended && !self.capture.has_ended();
        // A text that ends a test is the end that was asked for, unless more of a file follows.
        let is_as_asked = matches!(drained, Ok(ControlFlow::Break(()))) && self.is_live();
        if is_reader_gone || is_unread && !is_as_asked {
            self.recording.note_if_short(&self.capture, tell);
        }
        match (drained?, more) {
            (ControlFlow::Break(()), _) => return Ok(false),
            (_, Ok(true)) => return Ok(true),
            (_, Ok(false)) => {}
            // A report on part of a file, or on nothing, would only mislead.
            (_, Err(error @ Error::Record { .. })) => self.failure = Some(error),
            (_, Err(error)) if !self.is_live() || self.capture.summary().bytes == 0 => {
                return Err(error.into());
            }
            (_, Err(error)) => self.failure = Some(error),
        }
        if self.engine.span().settings.window.is_some() && self.engine.now().is_none() {
            bail!(hints::needs_time("--from and --to need time, and this stream has none;"));
        }
        self.is_over = true;
        if self.has_turned {
            return Ok(false);
        }
        drain(&mut self.engine.analysis).map(|_| false)
    }

    /// Lets `read` [stream](Run::stream) the part of each build, with the names that it has. Those
    /// are known once the start of the stream has been read.
    pub fn each_build(
        &mut self,
        mut read: impl FnMut(&mut Self, &Labels<'_>) -> Result<()>,
    ) -> Result<()> {
        while self.engine.is_surveying() && self.step(&mut |_| MORE, &mut |text| note(text))? {}
        loop {
            self.has_turned = false;
            let target = self.target.clone();
            let labels = self.engine.span().labels(&target.labels());
            if let Some(misfit) = labels.misfit().filter(|misfit| !self.said.contains(misfit)) {
                note(hints::caveat(misfit));
                self.said.push(misfit.clone());
            }
            read(self, &labels)?;
            if !self.has_turned {
                return Ok(());
            }
        }
    }

    /// Reads to the end, or until the names change, for a command that writes as it goes.
    pub fn stream(
        &mut self,
        mut drain: impl FnMut(&mut A) -> Result<ControlFlow<()>>,
    ) -> Result<()> {
        self.stream_with(&mut |_, _| {}, &mut drain)
    }

    /// Reads to the end, for an analysis that `turn` adapts to each build.
    pub fn stream_builds(&mut self, turn: Turn<'_, A>, drain: Drain<'_, A>) -> Result<()> {
        self.stream_with(turn, drain)?;
        while std::mem::take(&mut self.has_turned) {
            self.stream_with(turn, drain)?;
        }
        Ok(())
    }

    fn stream_with(&mut self, turn: Turn<'_, A>, drain: Drain<'_, A>) -> Result<()> {
        let bar = progress::bar(self.capture.length(), self.is_streaming);
        if drain(&mut self.engine.analysis)?.is_break() {
            return Ok(());
        }
        while !self.has_turned
            && self.step_with(turn, drain, &mut |text| bar.suspend(|| note(text)))?
        {
            if !bar.is_hidden() {
                bar.set_position(self.capture.summary().bytes_read);
            }
        }
        Ok(())
    }

    pub fn is_live(&self) -> bool {
        self.capture.length().is_none()
    }

    /// Ends a run whose report is out: says its caveats, and passes on the source's failure.
    pub fn conclude(self, about: &About) -> Result<()> {
        // Those of the source were said as notices, when they came.
        let is_new = |caveat: &&Caveat| {
            caveat.code != Code::Source && !self.said.iter().any(|it| it.message == caveat.message)
        };
        about.caveats.iter().filter(is_new).map(hints::caveat).for_each(note);
        self.failure.map_or(Ok(()), |error| Err(error.into()))
    }
}
