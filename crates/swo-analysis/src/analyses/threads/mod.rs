//! Which thread of a kernel takes the processor.
//!
//! ```
//! use swo_analysis::threads::{Source, Threads};
//! use swo_analysis::{Engine, Labels, Settings};
//!
//! let mut settings = Settings::default();
//! settings.threads = Some(Source::Pointer(0));
//! let labels = Labels::default();
//! let mut engine = Engine::new(Threads::new(), settings);
//! engine.feed(&[0x8f, 0x00, 0x01, 0x00, 0x20, 0x10]); // 0x20000100 runs from tick 1.
//! engine.feed(&[0x8f, 0x00, 0x02, 0x00, 0x20, 0xc0, 0x13]); // Another takes over 19 ticks later.
//! engine.finish();
//! let report = engine.analysis.report(&engine.span(), &labels);
//! assert_eq!((&report.rows[0].name[..], report.rows[0].own), ("0x20000100", Some(19)));
//! ```

mod account;
mod causes;
mod report;
mod runs;
mod waits;

pub use self::account::Threads;
pub use self::causes::Inversion;
pub(crate) use self::report::{HANDLERS, UNKNOWN};
pub use self::report::{Report, Row, Runner};
pub use self::runs::RunRecord;
pub use crate::firmware::thread_names::Names;
pub use crate::firmware::{Kernel, KernelError, NameField, Source};
pub use crate::ground::name_list::NamesError;
pub use crate::stream::{Doubt, MOST_THREADS, Switch, Thread};
