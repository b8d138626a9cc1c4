//! Reads the instruction trace of Cortex-M cores: ETMv3 of the M3 and M4, which it also writes, and
//! [ETMv4](v4) of the M7 and Armv8-M.
//!
//! The trace says only whether each instruction was executed, and where indirect branches went. A
//! [`Decoder`] cuts it into [`Packet`]s, and a [`Walker`] follows those through the program's
//! [`Code`]. Damage is a value like any other. Nothing here allocates, and no input makes it panic.
//!
//! ```
//! use swo_etm::{Section, Step, Walker};
//!
//! // At 0x100: `subs r0, #1`, and `bne 0x100`.
//! let mut code = Section::new(0x100, &[0x01, 0x38, 0xfd, 0xd1]);
//! let trace = [
//!     0, 0, 0, 0, 0, 0x80, // A-sync.
//!     0x08, 0x21, 0x01, 0x01, 0, 0, // I-sync: trace begins at 0x100.
//!     0xcc, // Three instructions are executed, and one is skipped.
//! ];
//! let mut path = Vec::new();
//! let mut visit = |step| {
//!     if let Step::Ran(ran) = step {
//!         path.push((ran.address, ran.is_executed));
//!     }
//! };
//! let mut walker = Walker::new();
//! swo_etm::decode(&trace).for_each(|item| walker.take(item.packet, &mut code, &mut visit));
//! walker.finish(&mut visit);
//! assert_eq!(path, [(0x100, true), (0x102, true), (0x100, true), (0x102, false)]);
//! ```
//!
//! The bytes must be those of the ETM alone. On the SWO pin they share TPIU frames with the ITM's,
//! which the `swo-capture` crate takes apart. [`recognise`] tells the versions apart.
//!
//! The packets of ETMv3 are those of chapter 7 of Arm's Embedded Trace Macrocell Architecture Specification
//! (IHI 0014), with the options that these cores have: the alternative branch encoding, and no
//! cycle counts, context IDs or data trace.

#![no_std]

mod atoms;
mod decode;
mod encode;
mod packet;
mod parse;
mod recognise;
mod step;
mod thumb;
pub mod v4;
mod walk;
mod wire;

pub use atoms::Atoms;
pub use decode::{Decoder, Items, V3, decode};
pub use encode::{EncodeError, Encoded, Encoder};
pub use packet::{Damage, Exception, Item, Packet, Reason};
pub use recognise::{Version, recognise};
pub use step::{GapCause, Ran, Sign, Step};
pub use thumb::{Code, Flow, Instruction, Section};
pub use walk::Walker;
