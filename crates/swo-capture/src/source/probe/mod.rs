//! USB debug probes.
//!
//! ST-Link and J-Link use the drivers of `probe-rs`, and CMSIS-DAP has its own. The core is halted
//! only for a reset that was asked for. Black Magic Probe and ORBTrace have a trace interface of
//! their own, which only listens. All of this has been run against simulated USB devices, and never
//! against a real one.

mod baud;
mod cmsis_dap;
mod config;
mod connect;
mod core_state;
mod debug_port;
mod failure;
mod garble;
mod gauge;
mod info;
mod jlink;
mod journal;
mod keeper;
mod list;
mod pcsr;
mod pin;
mod reset;
mod route;
mod set_up;
mod survey;
mod swd;
mod trace_port;
mod transfers;
mod usb;

pub use self::config::{Config, Mode};
pub(super) use self::connect::connector;
pub use self::info::{Info, Model, Selector};
pub use self::list::{find, list};
pub use self::survey::{identify, survey};
