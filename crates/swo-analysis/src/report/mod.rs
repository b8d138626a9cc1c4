//! What all reports are made of, and the checks on them. Nothing here knows an analysis.

mod about;
pub(crate) mod bounds;
pub mod budget;
mod check;
mod durations;
pub mod table;

pub(crate) use self::bounds::Unsaved;
pub(crate) use self::durations::Durations;
pub use self::{about::*, table::*};
