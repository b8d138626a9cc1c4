//! From bytes to events: the engine, and the context of time, damage and what runs.

mod analysis;
#[cfg(feature = "capture")]
mod capture;
mod combine;
pub(crate) mod context;
mod doubt;
mod engine;
mod event;
mod gate;
mod losses;
mod nesting;
mod settings;
mod span;
mod survey;
mod thread;

pub use self::context::integrity::Integrity;
pub(crate) use self::survey::Clues;
pub(crate) use self::survey::program::{HOOK_ENTRY, begins_hook, hook_kind};
pub use self::{
    analysis::*, doubt::*, engine::*, event::*, nesting::*, settings::*, span::*, thread::*,
};
