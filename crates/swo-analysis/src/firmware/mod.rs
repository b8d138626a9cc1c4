//! What is known of the program without any trace: ELF and SVD files, kernels, and names.

pub mod defmt;
pub(crate) mod fit;
mod kernels;
mod labels;
mod learned;
pub(crate) mod memory;
pub(crate) mod shift;
pub mod svd;
pub mod symbols;
pub(crate) mod tag_names;
pub(crate) mod thread_names;
mod variables;
pub(crate) mod vitals;

pub(crate) use self::learned::Learned;
#[cfg(feature = "capture")]
pub(crate) use self::learned::read_pointer;
pub use self::symbols::Symbols;
pub use self::{kernels::*, labels::*, variables::*};
