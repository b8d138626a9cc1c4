//! Records a part of a stream: a window, what surrounds a trigger, or the newest bytes.
//!
//! A part holds the source's own bytes. Its description says what was open at its start, so every
//! analysis finds in it what it would in the whole.
//!
//! ```
//! use swo_analysis::job::record::{Part, Plan};
//! use swo_analysis::job::{Describer, Job};
//! use swo_capture::{Capture, Input, Options};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata"))?;
//! # let folder = tempfile::tempdir()?;
//! # let path = folder.path().join("glitch.bin");
//! let job = Job::default();
//! let target = job.resolve()?;
//! let mut plan = Plan::new(&path);
//! plan.triggers.push("SysTick.total > 10".parse()?);
//! let mut options = Options::default();
//! options.record = Some(path);
//! let part = Part::new(&target, plan, Describer::new(&job, &target, &options, None))?;
//! let mut capture = Capture::new(Input::File("demo.bin".into()), Options::default())?;
//! let outcome = part.record(&mut capture, &mut |_| {})?;
//! assert!(outcome.firing.is_some());
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod cut;
mod newest;
mod output;
mod plan;
mod reader;
mod spool;
mod tap;
mod unended;
mod watch;

use std::time::{Duration, Instant};

use swo_capture::{Capture, Notice};

use self::output::Output;
pub use self::plan::{Error, Outcome, Plan, Told};
use self::reader::Reader;
use self::tap::{Kept, Tap};
use super::info::{Idle, Origin};
use super::{Describer, Target};
use crate::analyses::triggers::Triggers;
use crate::firmware::Learned;
use crate::stream::{Analysis, Recall, Settings, Window};

/// The most bytes that are taken in one step.
const STEP: usize = 64 << 10;
/// A survey gets no more bytes and ticks than this, even if it has found no ITM in them.
const LONGEST_SURVEY: u64 = 1 << 20;
/// Where the clock stands still, this many bytes take the place of any length of time.
const UNTIMED: u64 = 256 << 10;
/// A run that is killed loses no more than this of what it has learned.
const DESCRIBING: Duration = Duration::from_millis(250);

/// A part that is ready to be recorded. Its file has been claimed.
pub struct Part<'a> {
    target: &'a Target,
    plan: Plan,
    /// Describes the whole stream.
    pub describer: Option<Describer>,
    triggers: Triggers<'a>,
    output: Output,
}

/// What all steps of a recording share.
struct Run<'a> {
    target: &'a Target,
    plan: Plan,
    describer: Option<Describer>,
    learned: Learned,
    tap: Tap<'a>,
    tell: &'a mut dyn FnMut(Told<'_>),
    described_at: Option<Instant>,
    outcome: Outcome,
}

impl<'a> Part<'a> {
    /// The window of `target`, if it has one, is the part, or the time in which a trigger can fire.
    /// Without a `describer`, the part's times begin at 0.
    ///
    /// # Errors
    /// If a trigger can never be met, or the file cannot be written.
    pub fn new(
        target: &'a Target,
        plan: Plan,
        describer: Option<Describer>,
    ) -> Result<Self, Error> {
        let triggers = Triggers::new(&plan.triggers, &target.labels(), target.settings.clock)?;
        plan.check(target)?;
        let output = Output::new(&plan.path, 0, plan.overwrite)?;
        Ok(Self { target, plan, describer, triggers, output })
    }

    /// Reads `capture` for as long as it takes, and passes on what there is to `tell` on the way.
    ///
    /// # Errors
    /// If the file cannot be written, or the source fails. What has been written then still opens.
    pub fn record(
        self,
        capture: &mut Capture,
        tell: &mut dyn FnMut(Told<'_>),
    ) -> Result<Outcome, Error> {
        let Self { target, plan, describer, triggers, output } = self;
        let origin = Origin {
            offset: describer.as_ref().map_or(0, Describer::left_out),
            frames: capture.take_unframer().bookmark(),
            checkpoint: target.origin.clone().unwrap_or_default(),
        };
        let mut run = Run {
            target,
            plan,
            describer,
            learned: target.learned(),
            tap: Tap::new(capture),
            tell,
            described_at: None,
            outcome: Outcome::default(),
        };
        let result = run.survey(origin).and_then(|origin| match target.settings.window {
            _ if !run.plan.triggers.is_empty() => run.catch(origin, triggers, output),
            Some(window) => run.cut(origin, window, output),
            None => run.keep_newest(&origin, output),
        });
        // Whatever else has gone wrong may follow from that.
        run.tap.failure.map_or(result, |failure| Err(failure.into())).map(|()| run.outcome)
    }
}

impl Run<'_> {
    fn reader<A: Analysis>(
        &self,
        origin: &Origin,
        window: Option<Window>,
        recall: Recall,
        analysis: A,
    ) -> Reader<A> {
        let settings = Settings { window, ..self.target.settings };
        let mut engine = self.target.engine_with(settings, recall, self.learned.clone(), analysis);
        engine.learn_of_chip(self.tap.capture.reads_a_pin());
        Reader::new(origin, engine)
    }

    /// A reader that can say where it has come to.
    fn follower<A: Analysis>(&self, origin: &Origin, analysis: A) -> Reader<A> {
        self.reader(origin, self.target.settings.window, Recall::ForCheckpoints, analysis)
    }

    fn next(&mut self, most: usize) -> Result<Option<Kept>, Error> {
        let piece = self.tap.next(most).map_err(|cause| self.plan.spool_error(cause));
        let notices = std::mem::take(&mut self.tap.notices);
        self.tell_all(notices);
        piece
    }

    fn tell_all(&mut self, notices: Vec<Notice>) {
        notices.iter().for_each(|notice| (self.tell)(Told::Notice(notice)));
    }

    /// Reads ahead, and adds to `origin` what the start of the stream shows.
    fn survey(&mut self, origin: Origin) -> Result<Origin, Error> {
        let mut scout = self.follower(&origin, Idle);
        let (mut held, mut weight) = (Vec::new(), 0);
        while scout.engine.is_surveying() && weight < LONGEST_SURVEY {
            let Some(piece) = self.next(STEP)? else {
                scout.drain();
                break;
            };
            scout.accept(piece.piece());
            if self.tap.capture.length().is_none() {
                scout.engine.hurry();
            }
            // Silence before the first byte says nothing.
            if weight > 0 || !matches!(piece, Kept::Timing(_)) && !piece.is_nothing() {
                weight += piece.len() + size_of::<Kept>() as u64;
                held.push(piece);
            }
        }
        self.tell_all(scout.notices);
        self.tap.put_back(held.into_iter());
        Ok(Origin { checkpoint: scout.engine.end_survey(&origin.checkpoint), ..origin })
    }

    /// Lets `output` take over, and keeps its description and its index up to date.
    fn describe<A: Analysis>(
        &mut self,
        output: &mut Output,
        reader: &Reader<A>,
        has_ended: bool,
    ) -> Result<(), Error> {
        let is_due = self.described_at.is_none_or(|at| at.elapsed() >= DESCRIBING);
        if output.length() > 0 && (is_due || has_ended) {
            output.take_over(&self.plan.path, self.target, &reader.engine.span())?;
            output.index(self.target, has_ended);
            self.described_at = Some(Instant::now());
        }
        self.outcome.bytes = output.length();
        Ok(())
    }
}
