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
//! let mut items = swo::decode(&[0x17, 0x34, 0x12, 0x00, 0x08, 0x04]);
//! assert_eq!(items.next().unwrap().packet, Packet::PcSample(Sample::Pc(0x0800_1234)));
//! assert_eq!(items.next().unwrap().to_string(), "Unknown data (size = 1 bytes)");
//! ```
//!
//! | You have | Use |
//! |---|---|
//! | One slice | [`decode`] |
//! | Chunks as they arrive | [`Decoder`] |
//! | A file or socket | `Reader` (feature `std`, on by default) |
//! | Frames, or you do not know | [`framing::detect`], [`tpiu`], [`oflow`] |
//! | Packets, and you want bytes | [`Packet::encode`] |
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
mod reader;
pub mod tpiu;
mod wire;

pub use decode::{Decoder, Items, decode};
pub use encode::{EncodeError, Encoded};
pub use fields::{
    Action, Counters, Damage, ExceptionNumber, ExtensionSource, Relation, Sample, Size,
};
pub use item::Item;
pub use packet::{Kind, Packet};
#[cfg(feature = "std")]
pub use reader::Reader;
