//! Reads and writes ARM Cortex-M SWO trace: ITM and DWT packets, and the TPIU and OFLOW frames
//! that may wrap them.
//!
//! Decoding starts at the first byte and needs no synchronization packet. Damage is an item like
//! any other, so every input byte belongs to exactly one [`Item`]. Nothing here allocates, and no
//! input makes it panic.
//!
//! ```
//! use swo::{Packet, Sample};
//!
//! // A PC sample, and then a byte that begins no packet.
//! let mut items = swo::decode(&[0x17, 0x34, 0x12, 0x00, 0x08, 0x04]);
//! assert_eq!(items.next().unwrap().packet, Packet::PcSample(Sample::Pc(0x0800_1234)));
//! assert_eq!(items.next().unwrap().to_string(), "Unknown data (size = 1 bytes)");
//! ```
//!
//! **The decoders read raw ITM only.** Frames, and captures saved as text, give wrong packets and
//! no error. `swo_capture::packets`, in the `swo-capture` crate, undoes both.
//!
//! | You have | Use |
//! |---|---|
//! | A capture file that may be framed or saved as text | `swo_capture::packets` |
//! | Raw ITM in one slice | [`decode`] |
//! | Raw ITM in chunks as they arrive | [`Decoder`] |
//! | Raw ITM in a file or socket | `Reader` (feature `std`, on by default) |
//! | Frames to take apart yourself | [`framing::detect`], [`tpiu`], [`oflow`] |
//! | Packets, and you want bytes | [`Packet::encode`] |
//!
//! The packets are those of appendix D4 of the ARMv7-M Architecture Reference Manual, and of
//! chapter F1 of the Armv8-M one.
//!
//! The `serde` feature gives packets the JSON shape of `swodec --format json`.

#![no_std]

#[cfg(feature = "std")]
extern crate std;

mod decode;
mod display;
mod encode;
mod fields;
pub mod framing;
mod item;
pub mod oflow;
mod packet;
mod parse;
#[cfg(feature = "std")]
mod raw_only;
#[cfg(feature = "std")]
mod reader;
pub mod tpiu;
mod wire;

pub use decode::{Bookmark, Decoder, Items, decode};
pub use encode::{EncodeError, Encoded};
pub use fields::{
    Action, Counters, Damage, ExceptionNumber, ExtensionSource, Relation, Sample, Size,
};
pub use item::Item;
pub use packet::{Kind, Packet};
#[cfg(feature = "std")]
pub use reader::Reader;
