//! What a stream holds, what is wrong with it, and what to try next.

mod diagnose;
mod doctor;
mod fault;
mod flood;
mod global;
#[cfg(feature = "capture")]
mod link;
mod patterns;
mod report;

pub use self::doctor::Doctor;
pub use self::fault::Fault;
pub use self::report::{EtmSource, Link, Report};

/// This much of a live stream is enough to judge it by.
pub const LIVE_SAMPLE: std::time::Duration = std::time::Duration::from_secs(3);
