//! A destination that is written on a thread of its own, so that it never holds up a link.

use std::io::{self, Write};
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, mpsc};
use std::thread::{self, JoinHandle};
use std::time::{Duration, Instant};

use bytes::Bytes;

use super::queue::OVERHEAD;

/// How far a destination may be behind, which is over a second of the fastest probes.
const LONGEST_BACKLOG: usize = 8 << 20;
/// At the end, destinations get this long to take what is left.
pub(super) const GRACE: Duration = Duration::from_secs(1);
const POLL: Duration = Duration::from_millis(5);
const STACK: usize = 64 << 10;

pub(super) struct Outlet {
    chunks: mpsc::Sender<Bytes>,
    /// What the chunks that have not been written cost in memory.
    backlog: Arc<AtomicUsize>,
    writer: Option<JoinHandle<io::Result<()>>>,
}

/// Why a destination has not got every byte.
#[derive(Debug, thiserror::Error)]
pub(super) enum Shortfall {
    #[error("its reader is too slow")]
    TooSlow,
    #[error(transparent)]
    Failed(io::Error),
}

impl Outlet {
    pub(super) fn start(mut out: impl Write + Send + 'static) -> io::Result<Self> {
        let (chunks, to_write) = mpsc::channel::<Bytes>();
        let backlog = Arc::new(AtomicUsize::new(0));
        let left = backlog.clone();
        let write = move || {
            for chunk in to_write {
                out.write_all(&chunk)?;
                left.fetch_sub(OVERHEAD + chunk.len(), Ordering::Relaxed);
            }
            Ok(())
        };
        let thread = thread::Builder::new().name("swo-outlet".into()).stack_size(STACK);
        Ok(Self { chunks, backlog, writer: Some(thread.spawn(write)?) })
    }

    pub(super) fn send(&mut self, chunk: Bytes) -> Result<(), Shortfall> {
        if self.backlog.fetch_add(OVERHEAD + chunk.len(), Ordering::Relaxed) > LONGEST_BACKLOG {
            return Err(Shortfall::TooSlow);
        }
        self.chunks.send(chunk).map_err(|_| self.failure())
    }

    pub(super) fn has_failed(&self) -> bool {
        self.writer.as_ref().is_none_or(JoinHandle::is_finished)
    }

    /// Waits until everything has been written, but not beyond `deadline`.
    pub(super) fn flush(&mut self, deadline: Instant) -> Result<(), Shortfall> {
        while self.backlog.load(Ordering::Relaxed) > 0 {
            if self.has_failed() {
                return Err(self.failure());
            }
            if Instant::now() >= deadline {
                return Err(Shortfall::TooSlow);
            }
            thread::sleep(POLL);
        }
        Ok(())
    }

    /// The error that ended the writer.
    fn failure(&mut self) -> Shortfall {
        let error = self.writer.take().and_then(|writer| writer.join().ok()?.err());
        Shortfall::Failed(error.unwrap_or_else(|| io::ErrorKind::BrokenPipe.into()))
    }
}
