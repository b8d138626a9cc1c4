//! What is known of the program without any trace: ELF and SVD files, kernels, and names.

pub mod defmt;
pub(crate) mod fit;
mod kernels;
mod labels;
pub(crate) mod memory;
pub(crate) mod shift;
pub mod svd;
pub mod symbols;
pub(crate) mod tag_names;
pub(crate) mod thread_names;
mod variables;

pub use self::symbols::Symbols;
pub(crate) use self::thread_names::Learned;
pub use self::{kernels::*, labels::*, variables::*};
