//! How to read.

use std::path::PathBuf;
use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use swo::framing::Framing;

use crate::memory::TargetMemory;
use crate::unframe::Bookmark;

/// How to read. Start from `Options::default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Options {
    /// The saved form, or `None` to recognise it. Live links are always binary unless told.
    pub form: Option<Form>,
    /// Pass on text that is no saved form as if it were binary, to diagnose it, and do not refuse it.
    pub allow_text: bool,
    /// The framing, or `None` to recognise it.
    pub framing: Option<Framing>,
    /// The source to take from frames, or `None` for the lowest that holds ITM.
    pub source_id: Option<u8>,
    /// Also look for instruction trace in the frames, and pass it on as
    /// [`Piece::Etm`](crate::Piece::Etm).
    pub etm: bool,
    /// The source that holds it, or `None` for the lowest that does.
    pub etm_source_id: Option<u8>,
    /// The input is a part of a longer stream, and its frames go on from here.
    pub part: Option<Bookmark>,
    /// A file that gets every byte as it arrives. If the source has gaps, they are listed in a
    /// file of the same name with `.gaps` added, which is read along with the recording.
    pub record: Option<PathBuf>,
    /// A `HOST:PORT` on which to serve a live source's bytes, as they come, to TCP clients. One that
    /// falls 8 MiB behind is dropped. A regular file is not served.
    pub share: Option<String>,
    /// Let the recording replace a file, once the source has given a byte.
    pub overwrite: bool,
    /// End a live run after this long. With `streaming`, what has not been taken a second later
    /// is dropped, as a gap.
    pub duration: Option<Duration>,
    /// Raise a UART's DTR line. Some adapters send nothing without it, and some boards reset.
    pub dtr: bool,
    /// Wait for a UART, server or probe that is absent or goes away.
    pub reconnect: bool,
    /// Prefer prompt output: judge the framing on what has come, and send ticks, pauses and
    /// seconds. Without this, the pieces never depend on timing.
    pub streaming: bool,
    /// Ends the run from another thread.
    pub stop: Stop,
    /// Reads of the target's memory to make on the way. A probe that would only listen then
    /// connects to the target too, if it can.
    pub memory: Option<TargetMemory>,
}

/// How a capture was saved.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Form {
    /// The bytes themselves.
    Binary,
    /// Hex text: plain, a log, a C array, a dump with offsets, or a decoder's annotations.
    Hex,
    /// A logic analyser's table, one byte a row.
    Csv,
}

/// A shared switch that ends a capture. What has been read is still handed out.
#[derive(Clone, Debug, Default)]
pub struct Stop(Arc<AtomicBool>);

impl Stop {
    /// Asks the capture to end.
    pub fn request(&self) {
        self.0.store(true, Ordering::Relaxed);
    }

    /// Whether that has been asked.
    pub fn requested(&self) -> bool {
        self.0.load(Ordering::Relaxed)
    }
}
