//! The interface of the first release, as thin wrappers around the context and the analyses.

mod consumers;
mod pipeline;
mod reports;
mod timed;

pub use self::consumers::{Counters, Health, Profile};
pub use self::pipeline::{Consumer, Pipeline};
pub use self::timed::{Timed, Timing};
