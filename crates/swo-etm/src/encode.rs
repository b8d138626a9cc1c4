//! From packets to bytes, for tests and simulators.

use core::ops::Deref;

use crate::parse::Latest;
use crate::wire::{LONGEST, MORE, a_sync, branch, header, info};
use crate::{Exception, Packet};

/// Writes packets in their shortest form, which depends on those before.
///
/// ```
/// use swo_etm::{Encoder, Packet, Reason};
///
/// let mut encoder = Encoder::new();
/// encoder.encode(Packet::ISync { address: 0x0800_0306, reason: Reason::Enabled })?;
/// let branch = Packet::Branch { address: Some(0x0800_02b4), exception: None };
/// assert_eq!(*encoder.encode(branch)?, [0xb5, 0x05]);
/// # Ok::<(), swo_etm::EncodeError>(())
/// ```
#[derive(Clone, Debug, Default)]
pub struct Encoder {
    latest: Latest,
}

/// The bytes of one packet.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Encoded {
    bytes: [u8; LONGEST],
    length: usize,
}

/// Why a packet has no bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum EncodeError {
    /// It is [`Packet::Unknown`].
    #[error("damage has no encoding; write the bytes themselves")]
    Unknown,
    /// Its address is missing or odd.
    #[error("the address is missing or odd; give it without the Thumb bit")]
    Address,
    /// Its exception's number is 0, or has more than nine bits.
    #[error("there is no exception {0}; numbers run from 1 to 511")]
    Exception(u16),
}

impl Deref for Encoded {
    type Target = [u8];

    fn deref(&self) -> &[u8] {
        &self.bytes[..self.length]
    }
}

impl Encoded {
    fn push(&mut self, byte: u8) {
        self.bytes[self.length] = byte;
        self.length += 1;
    }

    fn extend(&mut self, bytes: impl IntoIterator<Item = u8>) {
        bytes.into_iter().for_each(|byte| self.push(byte));
    }
}

fn even(address: Option<u32>) -> Result<u32, EncodeError> {
    address.filter(|address| address & 1 == 0).ok_or(EncodeError::Address)
}

impl Encoder {
    /// An encoder at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// The next packet's bytes.
    ///
    /// # Errors
    /// If the format cannot hold it.
    pub fn encode(&mut self, packet: Packet) -> Result<Encoded, EncodeError> {
        let mut out = Encoded::default();
        match packet {
            Packet::ASync => out.extend((0..a_sync::ZEROS).map(|_| 0).chain([a_sync::END])),
            Packet::ISync { address, reason } => {
                out.extend([header::I_SYNC, info::FIXED | (reason as u8) << info::REASON_SHIFT]);
                out.extend((even(Some(address))? | 1).to_le_bytes());
            }
            Packet::Atoms(atoms) => out.extend(atoms.header()),
            Packet::Branch { address, exception } => {
                self.address(even(address)?, exception.is_some(), &mut out);
                exception.map(|exception| exception_bytes(exception, &mut out)).transpose()?;
            }
            Packet::ExceptionExit => out.push(header::EXCEPTION_EXIT),
            Packet::Trigger => out.push(header::TRIGGER),
            Packet::Ignore => out.push(header::IGNORE),
            Packet::Timestamp { value, clock_change } => {
                out.push(if clock_change {
                    header::TIMESTAMP_NEW_CLOCK
                } else {
                    header::TIMESTAMP
                });
                self.timestamp(value, &mut out);
            }
            Packet::Unknown { .. } => return Err(EncodeError::Unknown),
        }
        self.latest.remember(&packet);
        Ok(out)
    }

    fn address(&self, address: u32, has_exception: bool, out: &mut Encoded) {
        let changed = self.latest.address.map_or(u32::MAX, |last| last ^ address);
        let width = u32::BITS - changed.leading_zeros();
        // A header has no room to announce exception bytes.
        let last = branch::WIDTHS.partition_point(|&bits| bits < width).max(has_exception.into());
        let group =
            |index: usize| ((address | u32::from(header::BRANCH)) >> (7 * index)) as u8 & !MORE;
        out.extend((0..last).map(|index| group(index) | MORE));
        let announcement = if has_exception { branch::EXCEPTION } else { 0 };
        out.push(match last {
            0 => group(0),
            4 => group(4) | branch::THUMB | announcement,
            _ => group(last) & !branch::EXCEPTION | announcement,
        });
    }

    fn timestamp(&self, value: u64, out: &mut Encoded) {
        let width = u64::BITS - (value ^ self.latest.timestamp).leading_zeros();
        let last = (width.saturating_sub(1) / 7).min(8);
        out.extend((0..last).map(|index| (value >> (7 * index)) as u8 | MORE));
        let top = (value >> (7 * last)) as u8;
        out.push(if last == 8 { top } else { top & !MORE });
    }
}

fn exception_bytes(
    Exception { number, cancels }: Exception,
    out: &mut Encoded,
) -> Result<(), EncodeError> {
    if !(1..512).contains(&number) {
        return Err(EncodeError::Exception(number));
    }
    let code = branch::NUMBERS.iter().position(|&listed| listed == number).unwrap_or(number.into());
    let first = (code as u8 & 0x0f) << 1 | if cancels { branch::CANCEL } else { 0 };
    match code >> 4 {
        0 => out.push(first),
        high => out.extend([first | MORE, high as u8]),
    }
    Ok(())
}
