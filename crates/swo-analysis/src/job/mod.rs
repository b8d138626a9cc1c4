//! What is known of a target, as plain data, and what follows from it.
//!
//! A [`Job`] is what the flags of the `swodec` command say. [`Job::resolve`] reads its files, finds
//! the kernel and the watched variables, and gives a [`Target`] that builds engines.
//!
//! ```
//! use swo_analysis::job::Job;
//! use swo_analysis::threads::{Source, Threads};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata"))?;
//! let mut job = Job::default();
//! job.elf.push("tasks.elf".into());
//! job.settings.threads = Some(Source::Pointer(0));
//! let target = job.resolve()?;
//! let mut engine = target.engine(Threads::new());
//! engine.read_file("tasks.bin")?;
//! let report = engine.analysis.report(&engine.span(), &target.labels());
//! assert_eq!(report.rows[0].name, "idle_task");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod builds;
mod contact;
mod error;
mod info;
pub mod record;
mod resolve;
mod set_up;
mod states;
mod target;
mod trace;
mod wishes;

use std::path::{Path, PathBuf};

pub use self::builds::{Builds, Takeover};
pub use self::contact::{Choice, Contact};
pub use self::error::{Cause, Error, Lack, Part};
pub use self::info::{Describer, Info, InfoError};
pub use self::set_up::SetUp;
pub use self::target::Target;
pub use self::trace::Trace;
use crate::firmware::{Kernel, Labels};
use crate::ground::Caveat;
use crate::stream::{Checkpoint, Settings};

/// What is known of a target. Start from `Job::default()` and set fields.
#[derive(Clone, Debug, Default)]
#[non_exhaustive]
pub struct Job {
    /// How the target keeps time, what says which thread runs, and the window.
    pub settings: Settings,
    /// The ports, and the names and types that are stated. The files below add to them.
    pub labels: Labels<'static>,
    /// The firmware: one file, or one for each image on the chip.
    pub elf: Vec<PathBuf>,
    /// The chip's SVD file.
    pub svd: Option<PathBuf>,
    /// A file with lines of `NUMBER NAME`.
    pub tag_names: Option<PathBuf>,
    /// A file with lines of `ADDRESS NAME`.
    pub thread_names: Option<PathBuf>,
    /// Dumps of the target's memory, each with its address, to read the names of threads from.
    pub dumps: Vec<(PathBuf, u32)>,
    /// For each comparator that has a thread's state: the name or the address of that thread.
    pub thread_states: [Option<String>; 4],
    /// The kernel, if it is not the one that the ELF file shows.
    pub kernel: Option<Kernel>,
    /// Decode port 0 as defmt messages.
    pub defmt: bool,
    /// No watched value will be shown, so variables need no types.
    pub ignores_data: bool,
    /// The rate of the SWO pin.
    pub baud: Option<u32>,
    /// A probe is the source, so the names of threads can be read from the target.
    pub has_probe: bool,
    /// What the target is to be set up to send. [`Job::contact`] completes it.
    pub set_up: Option<SetUp>,
    /// The stream is a recording of a probe or a UART, and so comes from a real chip.
    pub is_real_chip: bool,
    /// What its recording's description has to warn of.
    caveats: Vec<Caveat>,
    /// Where the stream begins, if it is a part of a longer one.
    origin: Option<Checkpoint>,
    /// What a probe read from the thread pointer when its recording began.
    first_thread: Option<u32>,
}

impl Job {
    /// Its set-up, unless something else has carried that out.
    pub fn pending_set_up(&self) -> Option<&SetUp> {
        self.set_up.as_ref().filter(|set_up| !set_up.is_done)
    }

    /// The files that it reads.
    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        let named = [&self.svd, &self.tag_names, &self.thread_names].into_iter().flatten();
        self.elf.iter().chain(named).chain(self.dumps.iter().map(|(path, _)| path)).map(Path::new)
    }
}
