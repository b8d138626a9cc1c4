//! Recordings that describe themselves.

mod completion;
mod describer;
mod format;

pub use self::describer::Describer;
pub use self::format::{Info, InfoError};
