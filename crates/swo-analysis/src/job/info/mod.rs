//! Recordings that describe themselves.

mod completion;
mod describer;
mod format;
mod indexer;
mod part;

pub use self::describer::Describer;
pub use self::format::{Info, InfoError};
pub(super) use self::indexer::Idle;
pub(super) use self::part::Origin;
