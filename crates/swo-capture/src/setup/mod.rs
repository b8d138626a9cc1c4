//! The register writes that make a Cortex-M send trace, as a plain list.
//!
//! ```
//! use swo_capture::setup::{Core, Script, Setup};
//!
//! let mut setup = Setup::new(72_000_000, 2_000_000);
//! setup.text = true;
//! let steps = setup.steps(Core::M3)?;
//! assert!(Script::OpenOcd.write(&setup, &steps).contains("mww 0xe0040010 0x00000023"));
//! # Ok::<(), swo_capture::setup::Error>(())
//! ```

mod chip;
mod core;
mod error;
mod etm;
mod families;
pub(crate) mod found;
mod identity;
mod names;
mod plan;
pub(crate) mod rates;
pub(crate) mod registers;
mod request;
mod script;
mod serving;
mod step;

pub use self::chip::Chip;
pub use self::core::Core;
pub use self::error::Error;
pub use self::found::{Clock, Features, Found, Known, NoClock, Origin};
pub use self::identity::Identity;
pub use self::request::{Direction, Etm, Setup, Symbol, Watch};
pub use self::script::Script;
pub use self::step::{Register, Step};
