//! Reads, writes and merges gprof's `gmon.out` files.
//!
//! A [`File`] is what is on disk: GNU or either BSD layout, 32 or 64 bit, in either byte order. A
//! [`Profile`] is what it means: samples by address, call arcs and block counts. Profiles merge,
//! and are written in the GNU layout, with as many histograms as a sparse address map needs.
//!
//! ```
//! use gmon::{File, Profile};
//!
//! let mut profile = Profile::from_samples([(0x0800_1234, 70_000), (0x2000_0100, 3)]);
//! profile.rate = Some(1000.0);
//! let written = profile.write()?;
//! assert!(written.bytes.len() < 200);
//! assert_eq!(File::parse(&written.bytes)?.profile(), profile);
//! # Ok::<(), gmon::Error>(())
//! ```
//!
//! No input makes it panic, and no length field decides an allocation.

mod bsd;
mod diagnose;
mod error;
mod fields;
mod file;
mod gnu;
mod profile;
mod ranges;
mod unit;
mod write;

pub use diagnose::Finding;
pub use error::Error;
pub use fields::{ByteOrder, Width};
pub use file::{Bin, Block, CallArc, File, Histogram, Layout, Missing};
pub use profile::Profile;
pub use write::Written;
