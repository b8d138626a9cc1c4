//! What is known of the program without any trace: ELF and SVD files, kernels, and names.

pub mod defmt;
pub(crate) mod kernels;
pub(crate) mod labels;
pub(crate) mod memory;
pub mod svd;
pub mod symbols;
pub(crate) mod tag_names;
pub(crate) mod thread_names;
pub(crate) mod variables;
