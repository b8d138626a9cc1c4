//! What a run keeps up to date, and says, about the file of `--record`.

use std::path::PathBuf;
use std::time::{Duration, Instant};

use swo_analysis::job::{Describer, Target};
use swo_analysis::{Analysis, Engine};
use swo_capture::Capture;

use crate::output::carry_on;

/// A run that is killed loses no more than this of what it has learned about its recording.
const DESCRIBING: Duration = Duration::from_millis(250);

pub struct Recording {
    /// `None` if there is none, or once the user knows that it is short.
    path: Option<PathBuf>,
    pub describer: Option<Describer>,
    described_at: Option<Instant>,
}

impl Recording {
    pub fn new(path: Option<PathBuf>) -> Self {
        Self { path, describer: None, described_at: None }
    }

    /// Brings its description up to date, if that is due or the run `has_ended`.
    pub fn describe(
        &mut self,
        target: &Target,
        engine: &Engine<impl Analysis>,
        capture: &Capture,
        has_ended: bool,
    ) {
        let Some(describer) = &mut self.describer else { return };
        let is_due = has_ended || self.described_at.is_none_or(|at| at.elapsed() >= DESCRIBING);
        if is_due && capture.summary().bytes_read > 0 {
            let described = describer.update(target, &engine.span());
            // A link that is still open may add a few bytes.
            describer.index(target, has_ended && capture.has_ended());
            self.described_at = Some(Instant::now());
            self.describer.take_if(|_| described.is_err());
            carry_on(described.map_err(Into::into));
        }
    }

    /// Says once that it lacks the end of the source, if it does.
    pub fn note_if_short(&mut self, capture: &Capture, tell: &mut dyn FnMut(&str)) {
        let is_whole = capture.length() == Some(capture.summary().bytes_read);
        if let Some(path) = self.path.take().filter(|_| !is_whole && !capture.has_ended()) {
            let path = path.display();
            tell(&format!("the run ends before its source does, so {path} holds only the start"));
        }
    }
}
