//! The grammar of one packet (IHI 0014, sections 7.2 to 7.7).

use crate::wire::{MORE, branch, header, info};
use crate::{Atoms, Damage, Exception, Packet, Reason};

/// The values of which later packets replace only the low bits.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Latest {
    pub(crate) address: Option<u32>,
    pub(crate) timestamp: u64,
}

impl Latest {
    #[inline(always)]
    pub(crate) fn remember(&mut self, packet: &Packet) {
        match *packet {
            Packet::ISync { address, .. } => self.address = Some(address),
            Packet::Branch { address, .. } => self.address = address,
            Packet::Timestamp { value, .. } => self.timestamp = value,
            _ => {}
        }
    }
}

const REASONS: [Reason; 4] = [Reason::Periodic, Reason::Enabled, Reason::Overflow, Reason::Resumed];
const RESERVED_BITS: Packet = Packet::Unknown { reason: Damage::ReservedBits };

/// The packet at the start of `bytes` and its length, or `None` if they end inside it. A zero is
/// stray here: runs are the decoder's job.
pub(crate) fn packet(bytes: &[u8], latest: &Latest) -> Option<(Packet, usize)> {
    let first = *bytes.first()?;
    if first & header::BRANCH != 0 {
        branch(bytes, latest.address)
    } else if let Some(atoms) = Atoms::parse(first) {
        Some((Packet::Atoms(atoms), 1))
    } else {
        rare_packet(first, bytes, latest.timestamp)
    }
}

fn rare_packet(first: u8, bytes: &[u8], last_time: u64) -> Option<(Packet, usize)> {
    let single = match first {
        header::I_SYNC => return i_sync(bytes),
        header::TIMESTAMP | header::TIMESTAMP_NEW_CLOCK => return timestamp(bytes, last_time),
        header::EXCEPTION_EXIT => Packet::ExceptionExit,
        header::TRIGGER => Packet::Trigger,
        header::IGNORE => Packet::Ignore,
        0 => Packet::Unknown { reason: Damage::StrayZeros },
        _ => Packet::Unknown { reason: Damage::ReservedHeader },
    };
    Some((single, 1))
}

fn i_sync(bytes: &[u8]) -> Option<(Packet, usize)> {
    let &[_, information, a, b, c, d] = bytes.first_chunk()?;
    let address = u32::from_le_bytes([a, b, c, d]);
    let is_thumb = address & 1 == 1;
    if information & info::FIXED_MASK != info::FIXED || !is_thumb {
        return Some((RESERVED_BITS, 6));
    }
    let reason = REASONS[usize::from(information >> info::REASON_SHIFT & 3)];
    Some((Packet::ISync { address: address & !1, reason }, 6))
}

/// Up to eight bytes have seven bits each, and a ninth has eight.
fn timestamp(bytes: &[u8], mut value: u64) -> Option<(Packet, usize)> {
    let mut length = 1;
    for shift in (0..=56).step_by(7) {
        let byte = *bytes.get(length)?;
        length += 1;
        let mask = if shift == 56 { 0xff } else { !MORE };
        value = value & !(u64::from(mask) << shift) | u64::from(byte & mask) << shift;
        if byte & MORE == 0 {
            break;
        }
    }
    let clock_change = bytes[0] == header::TIMESTAMP_NEW_CLOCK;
    Some((Packet::Timestamp { value, clock_change }, length))
}

/// A branch packet's address bytes.
pub(crate) struct BranchAddress {
    pub(crate) address: Option<u32>,
    pub(crate) length: usize,
    pub(crate) has_exception: bool,
    pub(crate) is_thumb: bool,
}

/// `None` if `bytes` end inside them.
#[inline(always)]
pub(crate) fn branch_address(bytes: &[u8], last: Option<u32>) -> Option<BranchAddress> {
    let mut byte = *bytes.first()?;
    let mut bits = u32::from(byte & !MORE & !header::BRANCH);
    let mut length = 1;
    while byte & MORE != 0 && length < branch::WIDTHS.len() {
        byte = *bytes.get(length)?;
        bits |= u32::from(byte & !MORE) << (7 * length);
        length += 1;
    }
    let is_whole = length == branch::WIDTHS.len();
    let mask = u32::MAX >> (32 - branch::WIDTHS[length - 1]);
    Some(BranchAddress {
        address: last.or(is_whole.then_some(0)).map(|last| last & !mask | bits & mask),
        length,
        has_exception: length > 1 && byte & branch::EXCEPTION != 0,
        is_thumb: !is_whole || byte & branch::STATE_MASK == branch::THUMB,
    })
}

fn branch(bytes: &[u8], last: Option<u32>) -> Option<(Packet, usize)> {
    let BranchAddress { address, length, has_exception, is_thumb } = branch_address(bytes, last)?;
    if !is_thumb {
        return Some((RESERVED_BITS, length));
    }
    let (exception, more) =
        if has_exception { exception_bytes(&bytes[length..])? } else { (None, 0) };
    Some((Packet::Branch { address, exception }, length + more))
}

fn exception_bytes(bytes: &[u8]) -> Option<(Option<Exception>, usize)> {
    let first = *bytes.first()?;
    let mut code = u16::from(first >> 1 & 0x0f);
    let mut length = 1;
    if first & MORE != 0 {
        let second = *bytes.get(1)?;
        if second & branch::RESUME == 0 {
            code |= u16::from(second & 0x1f) << 4;
        }
        length = if second & MORE == 0 { 2 } else { 3 };
    }
    let number = branch::NUMBERS.get(usize::from(code)).copied().unwrap_or(code);
    let exception = Exception { number, cancels: first & branch::CANCEL != 0 };
    (length <= bytes.len()).then_some(((number != 0).then_some(exception), length))
}
