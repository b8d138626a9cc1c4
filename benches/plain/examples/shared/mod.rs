//! What each program does with a packet. Like a user's code, it has no inline attribute.

use std::fs::File;
use std::io;

use swo::{Packet, Reader, Sample};

/// Reads the file that the first argument names.
pub fn reader() -> io::Result<Reader<File>> {
    File::open(std::env::args_os().nth(1).unwrap_or_default()).map(Reader::new)
}

/// The fields of five kinds of packet, as one number.
pub fn weight(packet: Packet) -> u64 {
    match packet {
        Packet::PcSample(Sample::Pc(pc)) => pc.into(),
        Packet::Instrumentation { port, value, .. } => u64::from(port) + u64::from(value),
        Packet::Exception { number, .. } => number.0.into(),
        Packet::LocalTimestamp { delta, .. } => delta.into(),
        Packet::DataValue { value, .. } => value.into(),
        _ => 0,
    }
}
