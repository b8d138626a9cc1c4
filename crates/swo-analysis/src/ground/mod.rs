//! Plain values that every floor uses. They know nothing of firmware or of streams.

mod amount;
pub mod caveat;
pub mod files;
mod length;
pub(crate) mod name_list;
#[cfg(feature = "capture")]
pub(crate) mod packed;
mod spread;
mod value;
pub mod words;

pub use self::{amount::*, caveat::*, value::*, words::*};
pub(crate) use self::{length::Length, spread::Spread};
