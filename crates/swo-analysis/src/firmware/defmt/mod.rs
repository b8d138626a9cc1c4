//! Log messages in [defmt](https://defmt.ferrous-systems.com)'s compact form.
//!
//! The firmware sends only an index and the arguments, and the ELF file has the format strings.
//! Put its table into [`Labels::defmt`](crate::Labels::defmt), and every analysis that shows console
//! text decodes port 0 with it. Reading the table needs the cargo feature `defmt`.
//!
//! ```no_run
//! # #[cfg(all(feature = "defmt", feature = "capture"))] {
//! use swo_analysis::{Engine, Labels, Settings, defmt::Defmt, text::Console};
//!
//! let mut labels = Labels::default();
//! labels.defmt = Some(Defmt::parse(&std::fs::read("app.elf")?, ".".as_ref())?);
//! let mut engine = Engine::new(Console::with_labels(&labels), Settings::default());
//! engine.read_file("capture.bin")?;
//! engine.analysis.drain(|fragment| {
//!     if let Some(message) = fragment.message {
//!         println!("{message}");
//!     }
//! });
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

#[cfg(feature = "defmt")]
mod measure;
mod message;
mod rzcobs;
mod stream;
#[cfg_attr(not(feature = "defmt"), path = "no_table.rs")]
mod table;

use std::sync::atomic::{AtomicBool, AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

pub use self::message::{Level, Message};
pub(crate) use self::stream::{Beginning, Stream};
#[cfg(feature = "defmt")]
pub use self::table::Error;
use self::table::Table;
use crate::ground::{Caveat, Code, Remedy, count};

/// The stimulus port that `defmt-itm` writes to.
pub const PORT: u8 = 0;

/// A message that takes more bytes than this on the wire is dropped.
const LONGEST_MESSAGE: usize = 16 << 10;

/// A program's table of messages. Clones share it, and add to one count of what was lost. So parse
/// it again for each analysis whose losses you want to know.
#[derive(Clone, Debug)]
pub struct Defmt(Arc<Shared>);

/// Two are equal if one is a clone of the other.
impl PartialEq for Defmt {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.0, &other.0)
    }
}

impl Eq for Defmt {}

#[derive(Debug)]
struct Shared {
    edition: Arc<Mutex<Edition>>,
    dropped: AtomicU64,
    has_given_up: AtomicBool,
    /// The ELF file does not fit the stream, so its texts would be wrong.
    is_distrusted: AtomicBool,
}

/// The table of one build.
#[derive(Clone, Debug)]
pub(crate) struct Edition(Arc<Table>);

/// Why some bytes are no message.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[cfg_attr(not(feature = "defmt"), expect(dead_code, reason = "only a table makes one"))]
enum Flaw {
    /// At least this many more are needed.
    Short(usize),
    Malformed,
}

impl Defmt {
    /// Reads the table from the bytes of an ELF file. The paths of source files inside `folder` are
    /// given relative to it.
    ///
    /// # Errors
    /// If the file has no table, or one that cannot be read.
    #[cfg(feature = "defmt")]
    pub fn parse(elf: &[u8], folder: &std::path::Path) -> Result<Self, Error> {
        let edition = Edition(Table::parse(elf, folder)?.into());
        Ok(Self::of(Arc::new(edition.into())))
    }

    fn of(edition: Arc<Mutex<Edition>>) -> Self {
        Self(Arc::new(Shared {
            edition,
            dropped: 0.into(),
            has_given_up: false.into(),
            is_distrusted: false.into(),
        }))
    }

    /// The same table, for a reader whose losses are not to be reported.
    pub(crate) fn with_own_counts(&self) -> Self {
        Self::of(self.0.edition.clone())
    }

    pub(crate) fn edition(&self) -> Edition {
        self.0.edition.lock().unwrap_or_else(PoisonError::into_inner).clone()
    }

    /// Messages that begin from here on are decoded with `edition`.
    #[cfg(feature = "capture")]
    pub(crate) fn set_edition(&self, edition: &Edition) {
        *self.0.edition.lock().unwrap_or_else(PoisonError::into_inner) = edition.clone();
    }

    /// What sets the table apart from others, if it takes the table to find where a message ends.
    pub(crate) fn unframed_digest(&self) -> Option<u64> {
        self.edition().0.unframed_digest()
    }

    pub(crate) fn set_distrusted(&self, is_distrusted: bool) {
        self.0.is_distrusted.store(is_distrusted, Ordering::Relaxed);
    }

    pub(crate) fn is_distrusted(&self) -> bool {
        self.0.is_distrusted.load(Ordering::Relaxed)
    }

    /// At least so many messages were damaged, too long, or not in the table.
    pub fn dropped(&self) -> u64 {
        self.0.dropped.load(Ordering::Relaxed)
    }

    /// Whether decoding has stopped. The `raw` encoding has no frames, so it cannot go on after a
    /// gap or a bad message.
    pub fn has_given_up(&self) -> bool {
        self.0.has_given_up.load(Ordering::Relaxed)
    }

    /// Says that decoding [has stopped](Defmt::has_given_up), if it has.
    pub fn stop(&self) -> Option<Caveat> {
        let message = "defmt's raw encoding cannot go on after a gap, a bad message, or a cut that was made \
                       without this ELF file, so the rest is not shown; build the firmware with the default \
                       encoding, rzcobs, or check the ELF file";
        self.has_given_up().then(|| Caveat::new(Code::Gaps, message).mended_by(Remedy::Elf))
    }

    pub(crate) fn losses(&self) -> Option<Caveat> {
        let messages = count(self.dropped(), "defmt message");
        let message =
            format!("at least {messages} could not be decoded: damaged, or not from this ELF file");
        (self.dropped() > 0).then(|| Caveat::new(Code::Gaps, message).mended_by(Remedy::Elf))
    }
}
