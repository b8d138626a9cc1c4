//! USB debug probes.
//!
//! CMSIS-DAP, ST-Link and J-Link go through `probe-rs` as a transport only: the core is never
//! halted or reset. Black Magic Probe and ORBTrace have a trace interface of their own, which only
//! listens. All of this has been run against simulated USB devices, and never against a real one.

mod cmsis_dap;
mod config;
mod connect;
mod debug_port;
mod failure;
mod info;
mod jlink;
mod journal;
mod list;
mod pcsr;
mod pin;
mod set_up;
mod swd;
mod trace_port;
mod transfers;
mod usb;

pub use self::config::{Config, Mode};
pub(super) use self::connect::connector;
pub use self::info::{Info, Model, Selector};
pub use self::list::{find, list};
