//! From bytes to events: the engine, and the context of time, damage and what runs.

pub(crate) mod analysis;
#[cfg(feature = "capture")]
mod capture;
mod combine;
pub(crate) mod context;
pub(crate) mod doubt;
pub(crate) mod engine;
pub(crate) mod event;
mod gate;
mod losses;
pub(crate) mod nesting;
pub(crate) mod settings;
pub(crate) mod span;
pub(crate) mod thread;
