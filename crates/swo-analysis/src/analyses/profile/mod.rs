//! Where the time goes, from periodic PC samples.

mod counts;

mod error;
mod gprof;
mod interval;
mod phases;
mod profiler;
mod report;
pub(crate) mod rows;
mod stacks;

pub use self::counts::MOST_ADDRESSES;

pub(crate) use self::error::wilson;
pub use self::gprof::{
    Call, GmonFinding, GmonReport, LARGEST_GMON_MIB, gmon_labels, several_rates,
};
pub use self::profiler::Profiler;
pub use self::report::{RANGE, Report, SECONDS};
pub use self::rows::{By, Name, Row};
pub use self::stacks::Stack;
pub use crate::firmware::fit::ElfMismatch;
