//! What is to be recorded, and what has come of it.

use std::path::{Path, PathBuf};

use swo_capture::Notice;
use swo_capture::files::is_stream;

use crate::analyses::triggers::{self, Condition, Field, Firing};
use crate::firmware::Source;
use crate::ground::Caveat;
use crate::job::{InfoError, Target};
use crate::stream::Window;

/// A smaller part would be mostly its description.
const SMALLEST: u64 = 4000;
/// Stands for a second where the clock is not known.
const USUAL_CLOCK: u64 = 100_000_000;

/// What to keep of a stream.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Plan {
    /// The file to write.
    pub path: PathBuf,
    /// Whether it may replace one.
    pub overwrite: bool,
    /// Keep only what surrounds the first moment at which one of these holds.
    pub triggers: Vec<Condition>,
    /// The cycles to keep before that moment. `None` is a second, or 100 million with no clock.
    pub before: Option<u64>,
    /// The same after it.
    pub after: Option<u64>,
    /// The most bytes that the file may have. With no trigger and no window, it keeps the newest.
    pub max_size: Option<u64>,
}

/// What has been recorded.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Outcome {
    /// The size of the file. With 0, there is none.
    pub bytes: u64,
    /// The times that it covers, if the stream has timestamps.
    pub times: Option<Window>,
    /// The moment that it surrounds.
    pub firing: Option<Firing>,
    /// The few times round that moment which show it best.
    pub moment: Option<Window>,
    /// What has said which thread runs.
    pub threads: Option<Source>,
}

/// What the user should hear of at once.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum Told<'a> {
    /// News of the source.
    Notice(&'a Notice),
    /// A warning.
    Caveat(&'a Caveat),
    /// A trigger has fired. What follows it is still being recorded.
    Fired(&'a Firing),
}

/// Why a part cannot be recorded.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// The source or the file has failed.
    #[error(transparent)]
    Capture(#[from] swo_capture::Error),
    /// The description cannot be written.
    #[error(transparent)]
    Info(#[from] InfoError),
    /// A trigger can never be met.
    #[error(transparent)]
    Trigger(#[from] triggers::Error),
    /// The plan cannot be carried out, for this reason.
    #[error("{0}")]
    Plan(&'static str),
    /// The stream does not have what is asked for.
    #[error("{0}")]
    Stream(Caveat),
}

impl Plan {
    /// Keeps everything, in the file at `path`.
    pub fn new(path: impl Into<PathBuf>) -> Self {
        Self {
            path: path.into(),
            overwrite: false,
            triggers: Vec::new(),
            before: None,
            after: None,
            max_size: None,
        }
    }

    /// The cycles to keep on each side of a moment, and those of a second.
    pub(super) fn margins(&self, clock: Option<u64>) -> [u64; 3] {
        [self.before, self.after, None].map(|cycles| cycles.or(clock).unwrap_or(USUAL_CLOCK))
    }

    /// Where bytes wait. The system's own folder for that may be in memory.
    pub(super) fn folder(&self) -> PathBuf {
        let own =
            self.path.parent().filter(|it| !it.as_os_str().is_empty()).unwrap_or(Path::new("."));
        if is_stream(&self.path) { std::env::temp_dir() } else { own.into() }
    }

    pub(super) fn spool_error(&self, cause: std::io::Error) -> Error {
        swo_capture::Error::Record { path: self.path.clone(), cause }.into()
    }

    pub(super) fn check(&self, target: &Target) -> Result<(), Error> {
        let keeps_newest = self.max_size.is_some() && self.triggers.is_empty();
        if self.max_size.is_some_and(|size| size < SMALLEST) {
            return Err(Error::Plan("the greatest size must be at least 4k; did you mean M?"));
        } else if keeps_newest && target.settings.window.is_some() {
            return Err(Error::Plan("a part is either a window or the newest bytes; choose one"));
        } else if keeps_newest && is_stream(&self.path) {
            return Err(Error::Plan("only a regular file can drop its oldest bytes; name one"));
        }
        let Some(setup) = &target.setup else { return Ok(()) };
        for condition in &self.triggers {
            let lack = match (condition, condition.field()) {
                (Condition::Fault, _) if !setup.exceptions => "exceptions",
                (Condition::Text(_), _) if !setup.text => "text",
                (_, Some(Field::Value)) | (_, None) => continue,
                _ if !setup.timestamps => "timestamps",
                _ => continue,
            };
            let reason = format!("the target is not set up to send {lack}");
            return Err(triggers::Error::Never(condition.to_string(), reason).into());
        }
        Ok(())
    }
}
