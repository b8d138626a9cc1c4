//! The packets of a capture, as an iterator.
//!
//! One read of a capture can yield any number of bytes, as when a `*` row of a dump is expanded.
//! An iterator would have to hold them all, so the capture runs on a thread instead, which waits
//! whenever the iterator is a few chunks behind.

use std::iter::FusedIterator;
use std::path::Path;
use std::sync::mpsc::{self, Receiver, SyncSender};
use std::thread::{self, JoinHandle};

use swo::{Decoder, Item};

use crate::capture::Capture;
use crate::error::Error;
use crate::hint::Remedy;
use crate::notice::Notice;
use crate::options::Options;
use crate::piece::Piece;
use crate::source::Input;
use crate::summary::Summary;

/// How many updates the thread may be ahead of the iterator.
const UPDATES_AHEAD: usize = 16;
/// A link that keeps reconnecting gives notices without end.
const NOTICES_KEPT: usize = 100;

/// The packets of the capture at `path`, whatever its saved form and framing.
///
/// ```no_run
/// for item in swo_capture::packets("trace.csv")? {
///     println!("{}", item?);
/// }
/// # Ok::<(), swo_capture::Error>(())
/// ```
///
/// For other inputs, or to set [`Options`], use [`Capture::packets`].
///
/// # Errors
/// If the file cannot be opened. A file that is no capture gives its error from the iterator.
pub fn packets(path: impl AsRef<Path>) -> Result<Packets, Error> {
    Ok(Capture::new(Input::File(path.as_ref().into()), Options::default())?.packets())
}

impl Capture {
    /// Decodes the rest of this capture.
    pub fn packets(self) -> Packets {
        let summary = self.summary();
        let (sender, updates) = mpsc::sync_channel(UPDATES_AHEAD);
        let builder = thread::Builder::new().name("swo-packets".into());
        let thread = builder.spawn(move || send_updates(self, &sender));
        let remedy = Remedy::new("close other programs");
        Packets {
            updates,
            thread: Some(thread.map_err(|error| Error::io("on a new thread", error, remedy))),
            decoder: Decoder::new(),
            chunk: Vec::new(),
            consumed: 0,
            notices: Vec::new(),
            summary,
        }
    }
}

/// An iterator over the packets of a capture, in bounded memory; see [`packets()`].
///
/// Damage is an [`Item`], not an error. No packet spans a gap: one that a gap cuts comes out as
/// [`swo::Damage::Truncated`], and [`Packets::summary`] counts the gaps. An error comes after
/// every packet that was read before it, and is the last thing that comes.
///
/// To see where each gap falls, or for the highest speed, use [`Capture::read`].
#[derive(Debug)]
#[must_use = "packets are decoded only as the iterator is run"]
pub struct Packets {
    updates: Receiver<Update>,
    /// The thread, or why it could not start. `None` once its result has been given.
    thread: Option<Result<JoinHandle<Result<(), Error>>, Error>>,
    decoder: Decoder,
    chunk: Vec<u8>,
    /// How much of `chunk` the decoder has had.
    consumed: usize,
    notices: Vec<Notice>,
    summary: Summary,
}

/// What the thread sends to the iterator.
enum Update {
    Bytes(Vec<u8>),
    Gap,
    Notice(Notice),
    Summary(Summary),
}

/// Reads until the capture ends, or the iterator is dropped.
fn send_updates(mut capture: Capture, sender: &SyncSender<Update>) -> Result<(), Error> {
    loop {
        let more = capture.read(&mut |piece| {
            let update = match piece {
                Piece::Bytes(bytes) => Update::Bytes(bytes.to_vec()),
                Piece::Gap(_) => Update::Gap,
                Piece::Notice(notice) => Update::Notice(notice.clone()),
                _ => return,
            };
            // If the iterator is gone, sending the summary fails too, and ends the loop.
            let _ = sender.send(update);
        });
        let sent = sender.send(Update::Summary(capture.summary()));
        if !more? || sent.is_err() {
            return Ok(());
        }
    }
}

impl Packets {
    /// The notices so far, oldest first. Only the latest hundred are kept.
    pub fn notices(&self) -> &[Notice] {
        &self.notices
    }

    /// What has been seen. It may lag behind the packets, and is complete once they have ended.
    pub fn summary(&self) -> Summary {
        self.summary.clone()
    }

    fn next_in_chunk(&mut self) -> Option<Item> {
        let mut items = self.decoder.feed(&self.chunk[self.consumed..]);
        let item = items.next();
        self.consumed = self.chunk.len() - items.remainder().len();
        item
    }

    /// Returns the packet that a gap has cut, if there is one.
    fn apply(&mut self, update: Update) -> Option<Item> {
        match update {
            Update::Bytes(bytes) => {
                self.chunk = bytes;
                self.consumed = 0;
            }
            Update::Gap => return self.decoder.finish(),
            Update::Notice(notice) => {
                if self.notices.len() == NOTICES_KEPT {
                    self.notices.remove(0);
                }
                self.notices.push(notice);
            }
            Update::Summary(summary) => self.summary = summary,
        }
        None
    }

    /// What is left once the thread has ended: the packet cut by the end, and then any error.
    fn next_at_end(&mut self) -> Option<Result<Item, Error>> {
        if let Some(cut) = self.decoder.finish() {
            return Some(Ok(cut));
        }
        let result = self.thread.take()?.and_then(|thread| {
            thread.join().unwrap_or_else(|panic| std::panic::resume_unwind(panic))
        });
        result.err().map(Err)
    }
}

impl Iterator for Packets {
    type Item = Result<Item, Error>;

    fn next(&mut self) -> Option<Self::Item> {
        loop {
            if let Some(item) = self.next_in_chunk() {
                return Some(Ok(item));
            }
            let Ok(update) = self.updates.recv() else { return self.next_at_end() };
            if let Some(cut) = self.apply(update) {
                return Some(Ok(cut));
            }
        }
    }
}

impl FusedIterator for Packets {}
