//! Where SWO bytes come from: files and the text forms that people save them in, UARTs, debug
//! servers and USB probes.
//!
//! [`packets()`] decodes any capture file: binary, a hex dump or an analyser's CSV, holding raw
//! ITM, TPIU frames or OFLOW.
//!
//! ```no_run
//! let mut packets = swo_capture::packets("trace.csv")?;
//! for item in &mut packets {
//!     println!("{}", item?);
//! }
//! for notice in packets.notices() {
//!     eprintln!("{notice}");
//! }
//! # Ok::<(), swo_capture::Error>(())
//! ```
//!
//! Beneath it, a [`Capture`] reads any [`Input`] through three stages: the source, the saved form
//! and the framing. It hands out [`Piece`]s of the ITM stream for a [`swo::Decoder`].
//!
//! ```
//! use swo_capture::{Capture, Input, Options, Piece};
//!
//! let hex_dump: &[u8] = b"01 48 01 69\n";
//! let mut capture = Capture::new(Input::Reader(Box::new(hex_dump)), Options::default())?;
//! let mut itm = Vec::new();
//! while capture.read(&mut |piece| {
//!     if let Piece::Bytes(bytes) = piece {
//!         itm.extend_from_slice(bytes);
//!     }
//! })? {}
//! assert_eq!(itm, b"\x01H\x01i");
//! # Ok::<(), swo_capture::Error>(())
//! ```
//!
//! A [`Notice`] or an [`Error`] prints as one line. Where it names a remedy, it may also have a
//! [`Hint`], so that a program can add its own flag for that.
//!
//! [`setup`] computes the register writes that make a target send trace. The `probe` module needs
//! the `usb` feature, which is on by default.

mod capture;
mod error;
pub mod files;
mod hint;
mod memory;
mod notice;
mod options;
mod packets;
mod piece;
#[cfg(test)]
mod recognition_tests;
mod saved;
pub mod setup;
mod source;
mod summary;
mod unframe;

pub use capture::{Capture, Place};
pub use error::Error;
pub use hint::Hint;
pub use memory::TargetMemory;
pub use notice::Notice;
pub use options::{Form, Options, Stop};
pub use packets::{Packets, packets};
pub use piece::{Age, Gap, Piece};
pub use saved::read_saved;
#[cfg(feature = "usb")]
pub use source::probe;
pub use source::{Input, Recorder, gap_list_path, serial_ports};
pub use summary::Summary;
pub use unframe::{Bookmark, Unframer};
