//! From bytes to events: the engine, and the context of time, damage and what runs.

mod analysis;
#[cfg(feature = "capture")]
mod capture;
#[cfg(feature = "capture")]
mod checkpoint;
mod combine;
pub(crate) mod context;
mod cyccnt;
mod doubt;
mod engine;
mod event;
mod gate;
#[cfg(feature = "capture")]
pub(crate) mod index;
mod losses;
mod nesting;
mod pace;
mod past;
mod settings;
mod shown;
mod span;
mod survey;
mod thread;
pub(crate) mod upset;

#[cfg(feature = "capture")]
pub(crate) use self::checkpoint::Checkpoint;
pub use self::context::integrity::Integrity;
#[cfg(feature = "capture")]
pub(crate) use self::cyccnt::CounterPorts;
pub(crate) use self::cyccnt::{HOOK_ENTRY, begins_hook, hook_kind};
#[cfg(feature = "capture")]
pub(crate) use self::gate::{PATIENCE, Recall};
pub(crate) use self::span::is_fair_draw;
#[cfg(feature = "capture")]
pub(crate) use self::survey::Clues;
pub use self::{
    analysis::*, doubt::*, engine::*, event::*, nesting::*, settings::*, span::*, thread::*,
};
