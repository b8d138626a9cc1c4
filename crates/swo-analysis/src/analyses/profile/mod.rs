//! Where the time goes, from periodic PC samples.

mod counts;
mod fit;
mod gprof;
mod interval;
mod profiler;
mod report;
pub(crate) mod rows;
mod stacks;

pub use self::counts::MOST_ADDRESSES;
pub use self::fit::ElfMismatch;
pub use self::gprof::{Call, GmonFinding, GmonReport, LARGEST_GMON_MIB, several_rates};
pub use self::profiler::Profiler;
pub use self::report::{Report, SECONDS};
pub use self::rows::{By, Name, Row};
pub use self::stacks::Stack;
