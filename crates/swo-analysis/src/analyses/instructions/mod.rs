//! Every instruction that the core ran, from the trace of its ETM.
//!
//! A [`Tracer`] walks through the ELF file's code as the trace directs, and shows each step to an
//! [`Observer`]: [`Counts`] for tables and coverage, [`Path`] for the flow, or [`Callers`] for the
//! call tree.
//!
//! ```
//! # #[cfg(feature = "capture")] {
//! use swo_analysis::instructions::{Counts, Tracer};
//! use swo_analysis::{Engine, Labels, Settings, profile::By, symbols::Symbols};
//!
//! # std::env::set_current_dir(concat!(env!("CARGO_MANIFEST_DIR"), "/../../testdata"))?;
//! let symbols = Symbols::open("demo.elf")?;
//! let mut engine = Engine::new(Tracer::new(&symbols, Counts::new(&symbols)), Settings::default());
//! engine.read_file("etm.bin")?;
//! let tracer = &engine.analysis;
//! let report = tracer.observer.report(tracer.totals(), &Labels::of(&symbols), By::Function);
//! assert!(report.rows.iter().any(|row| row.name == "crc32"));
//! # }
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod callers;
mod counts;
mod coverage;
mod fault;
mod last;
mod listing;
mod packets;
mod path;
mod program;
mod report;
mod stack;
mod tracer;

pub use self::callers::Callers;
pub use self::counts::Counts;
pub use self::coverage::Coverage;
pub use self::fault::Fault;
pub use self::last::Last;
pub use self::listing::exits;
pub(crate) use self::packets::{Losses, Packets};
pub use self::path::{Entry, Kind, Path};
pub use self::program::Program;
pub use self::report::{ExceptionCount, Followed, Report, Row, Totals, why_untraced};
pub use self::tracer::{Observer, Tracer};
