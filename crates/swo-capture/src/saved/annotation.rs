//! The annotations of sigrok's UART decoder, as sigrok-cli prints them and PulseView exports them.
//!
//! A row is `uart-1: 01` or `1000-1096 UART: RX data: 01`.

use super::hex::{prefixed_byte, push_pairs};
use super::row::{Fault, quoted};

/// A UART frame has at least this many data bits.
const FEWEST_BITS: usize = 5;

#[derive(Clone, Default)]
pub(super) struct Annotations {
    /// The decoder and row that the first byte came from.
    channel: Option<String>,
    /// How many single bits have been shown since the last byte.
    bits: usize,
}

/// Whether `value` only marks a part of a frame.
pub(super) fn is_frame_part(value: &str) -> bool {
    value.len() > 3
        && ["start", "stop", "parity"].contains(&value.to_lowercase().trim_end_matches(" bit"))
}

/// The channel and the value of a row.
fn split(line: &str) -> Option<(&str, &str)> {
    let (label, value) = line.trim().rsplit_once(": ")?;
    let channel = label.trim_start_matches(|c: char| c.is_ascii_digit() || "-. ".contains(c));
    let is_uart = channel.get(..4).is_some_and(|name| name.eq_ignore_ascii_case("uart"));
    is_uart.then_some((channel, value.trim().trim_matches('"')))
}

impl Annotations {
    pub(super) fn is_row(line: &str) -> bool {
        split(line).is_some()
    }

    pub(super) fn row(&mut self, line: &str, out: &mut Vec<u8>) -> Result<(), Fault> {
        let bad = || Fault::Bad(format!("{} is not a byte; row skipped", quoted(line)));
        let (channel, value) = split(line).ok_or_else(bad)?;
        if is_frame_part(value) {
            return Ok(());
        }
        if matches!(value, "0" | "1") {
            self.bits += 1;
            return Ok(());
        }
        if value.to_lowercase().contains("error") || value.starts_with("Break") {
            return Err(Fault::Bad("the decoder marked a framing or parity error".into()));
        }
        // In decimal, a 0 or 1 is a byte, and so it comes without the other bits of a frame.
        let is_not_hex = (1..FEWEST_BITS).contains(&std::mem::take(&mut self.bits))
            || value.starts_with('[')
            || value.len() > 2 && value.bytes().all(|digit| digit.is_ascii_digit());
        if is_not_hex {
            return Err(Fault::Fatal {
                cause: "the decoder's values are not in hex".into(),
                remedy: "set its data format to hex, as in `-P uart:format=hex`, and export again",
            });
        }
        let mut bytes = Vec::from_iter(prefixed_byte(value));
        if bytes.is_empty() && !(value.len() == 2 && push_pairs(value, &mut bytes)) {
            return Err(bad());
        }
        if !self.channel.get_or_insert_with(|| channel.into()).eq_ignore_ascii_case(channel) {
            return Err(Fault::Fatal {
                cause: format!("a second channel, {}, is mixed in", quoted(channel)),
                remedy: "export only the data of the SWO pin",
            });
        }
        out.extend(bytes);
        Ok(())
    }
}
