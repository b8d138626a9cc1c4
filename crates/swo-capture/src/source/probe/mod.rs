//! USB debug probes.
//!
//! CMSIS-DAP, ST-Link and J-Link go through `probe-rs` as a transport only: the core is never
//! halted or reset. Black Magic Probe and ORBTrace have a trace interface of their own, which only
//! listens. All of this has been run against simulated probes, and never against a real one.

mod config;
mod connect;
mod debug_port;
mod list;
mod pcsr;
mod pin;
#[cfg(test)]
mod tests;
mod trace_port;
mod usb;
mod warnings;

pub use self::config::{Config, Mode};
pub(super) use self::connect::connector;
pub use self::list::{Info, Model, Selector, list};
