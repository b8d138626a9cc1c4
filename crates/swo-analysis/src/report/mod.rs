//! What all reports are made of, and the checks on them. Nothing here knows an analysis.

mod about;
pub(crate) mod bounds;
pub mod budget;
pub mod table;

pub use self::{about::*, table::*};
