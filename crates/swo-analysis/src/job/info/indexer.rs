//! Makes a recording's checkpoints while that is written.
//!
//! It reads the file as any later command will, and not the live stream. The pauses of that would
//! leave their marks in a checkpoint.

use std::ops::ControlFlow;
use std::path::Path;

use swo::Packet;
use swo_capture::{Capture, Input, Options};

use super::format::Info;
use crate::firmware::Learned;
use crate::job::Target;
use crate::stream::index::{Entry, Writer};
use crate::stream::{Analysis, Engine, Event, Gap, Needs, Recall, Settings};

/// The bytes between two checkpoints. Reading that many takes about 10 ms.
pub(super) const SPACING: u64 = 2 << 20;

type Failure = Box<dyn std::error::Error>;

/// Wants nothing but the context.
#[derive(Debug)]
pub(crate) struct Idle;

impl Analysis for Idle {
    fn needs(&self) -> Needs {
        Needs::TIME | Needs::THREADS
    }

    #[inline(always)]
    fn wants(&self, _: &Packet) -> bool {
        false
    }

    fn event(&mut self, _: Event) {}

    fn gap(&mut self, _: Gap) {}
}

pub(super) struct Indexer {
    capture: Capture,
    engine: Engine<Idle>,
    writer: Writer,
    last_offset: u64,
}

impl std::fmt::Debug for Indexer {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "an index up to byte {}", self.last_offset)
    }
}

impl Indexer {
    pub(super) fn new(recording: &Path, info: &Info, target: &Target) -> Result<Self, Failure> {
        let mut options = Options::default();
        (options.framing, options.source_id) = (info.framing, info.source_id);
        options.part = info.part.as_ref().map(|part| part.frames.clone());
        let settings = Settings { window: None, prescaler: info.prescaler, ..target.settings };
        let mut engine =
            target.engine_with(settings, Recall::ForCheckpoints, Learned::default(), Idle);
        engine.learn_of_chip(info.real_chip);
        info.part.iter().for_each(|part| engine.begin_at(&part.checkpoint));
        let capture = Capture::new(Input::File(recording.into()), options)?;
        Ok(Self { capture, engine, writer: Writer::create(recording)?, last_offset: 0 })
    }

    /// Reads what has been added to the recording, but no more than about `most` bytes.
    pub(super) fn catch_up(
        &mut self,
        most: u64,
        spacing: u64,
        has_ended: bool,
    ) -> Result<(), Failure> {
        let end = self.capture.summary().bytes_read.saturating_add(most);
        while self.capture.has_more()
            && self.engine.step(&mut self.capture, |_, _| ControlFlow::Continue(()))?
        {
            let offset = self.capture.summary().bytes_read;
            let is_due = offset >= self.last_offset + spacing && self.engine.has_surveyed();
            if let Some(place) = is_due.then(|| self.capture.place()).flatten() {
                self.writer
                    .add(&Entry { place, checkpoint: self.engine.checkpoint().without_survey() })?;
                self.last_offset = offset;
            }
            if offset >= end {
                break;
            }
        }
        Ok(self.writer.confirm(has_ended)?)
    }
}
