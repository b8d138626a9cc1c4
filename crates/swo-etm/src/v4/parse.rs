//! The bytes of one packet (IHI 0064, section 6.4), with the options of the Cortex-M cores: addresses of 32
//! bits, no context IDs, no Q elements, and at most one uncommitted element.

use super::packet::{Atoms, Exception, Packet};
use crate::Damage;
use crate::decode::Protocol;

/// ETMv4, with what its later packets depend on.
#[derive(Clone, Copy, Debug, Default)]
pub struct V4 {
    /// The last addresses, the newest first.
    history: [u32; 3],
    time: u64,
    /// Cycle counts are sent less this.
    threshold: u32,
    /// Cycle counts also commit elements, as on a Cortex-M7.
    counts_commit: bool,
}

/// Why some bytes give no packet.
enum Stop {
    NeedsMore,
    Bad(Damage),
}

const BAD_BITS: Stop = Stop::Bad(Damage::ReservedBits);

struct Bytes<'a>(&'a [u8]);

impl Bytes<'_> {
    #[inline(always)]
    fn byte(&mut self) -> Result<u32, Stop> {
        self.0.split_off_first().map(|&byte| byte.into()).ok_or(Stop::NeedsMore)
    }

    /// Seven bits a byte, the lowest first, for as long as bit 7 is set.
    fn number(&mut self) -> Result<u32, Stop> {
        let mut number = 0;
        for shift in (0..32).step_by(7) {
            let byte = self.byte()?;
            number |= (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(BAD_BITS)
    }

    /// The same, in place of the low bits of `old`. A ninth byte has eight bits.
    fn timestamp(&mut self, old: u64) -> Result<u64, Stop> {
        let mut time = old;
        for shift in (0..56).step_by(7) {
            let byte = u64::from(self.byte()?);
            time = time & !(0x7f << shift) | (byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(time);
            }
        }
        Ok(time & !(0xff << 56) | u64::from(self.byte()?) << 56)
    }

    /// `low` is the lowest bit that is sent: 1 in Thumb state, and 2 in Arm state.
    #[inline(always)]
    fn short_address(&mut self, old: u32, low: u32) -> Result<u32, Stop> {
        let first = self.byte()?;
        let (bits, width) = match first & 0x80 {
            0 => (first, 7),
            _ => (first & 0x7f | self.byte()? << 7, 15),
        };
        Ok(old & u32::MAX << (low + width) | bits << low)
    }

    fn long_address(&mut self, low: u32) -> Result<u32, Stop> {
        let (first, second) = (self.byte()?, self.byte()?);
        let half = ((first & 0x7f) << low | second << (7 + low)) & 0xffff;
        Ok(half | self.byte()? << 16 | self.byte()? << 24)
    }

    /// Its top bits would announce IDs.
    fn context(&mut self) -> Result<(), Stop> {
        if self.byte()? < 0x40 { Ok(()) } else { Err(BAD_BITS) }
    }

    fn exception(&mut self) -> Result<Packet, Stop> {
        const FIRST_HIGH_TYPE: u32 = 0x208;
        const HIGH_OFFSET: u32 = 0x1f0;
        let first = self.byte()?;
        let high = if first & 0x80 == 0 { 0 } else { self.byte()? & 0x1f };
        let exception = match high << 5 | first >> 1 & 0x1f {
            1 => Exception::Reset,
            kind @ 2..0x18 => Exception::Number(kind as u16),
            0x18 => Exception::Halt,
            0x19 => Exception::LazyStacking,
            0x1a => Exception::Lockup,
            kind @ FIRST_HIGH_TYPE..0x3f0 => Exception::Number((kind - HIGH_OFFSET) as u16),
            _ => return Err(BAD_BITS),
        };
        match first & 0x41 {
            0x01 | 0x40 => Ok(Packet::Exception { exception, is_at_target: first & 0x40 != 0 }),
            _ => Err(BAD_BITS),
        }
    }
}

/// By the header, from 0xc0 on.
const ATOMS: [Atoms; 64] = {
    let mut table = [Atoms { count: 0, taken: 0 }; 64];
    let mut place = 0;
    while place < table.len() {
        let header = 0xc0 + place as u32;
        let (count, taken) = match header {
            0xf6 | 0xf7 => (1, header & 1),
            0xd8..=0xdb => (2, header & 3),
            0xf8..=0xff => (3, header & 7),
            0xdc..=0xdf => (4, [0b1110, 0b0000, 0b1010, 0b0101][place & 3]),
            0xd5..=0xd7 => (5, [0, 0b00000, 0b01010, 0b10101][place & 3]),
            0xf5 => (5, 0b11110),
            // A run of taken ones. Bit 5 says that the last is not.
            _ => {
                let count = (header & 0x1f) + 4;
                (count, (1 << (count - (header >> 5 & 1))) - 1)
            }
        };
        table[place] = Atoms { count: count as u8, taken };
        place += 1;
    }
    table
};

impl V4 {
    pub(super) fn new(counts_commit: bool) -> Self {
        Self { counts_commit, ..Self::default() }
    }

    #[inline(always)]
    fn address(&mut self, address: u32) -> Packet {
        self.history = [address, self.history[0], self.history[1]];
        Packet::Address(address)
    }

    /// It changes nothing unless the packet is whole.
    #[inline(always)]
    fn packet(&mut self, bytes: &mut Bytes<'_>) -> Result<Packet, Stop> {
        match bytes.byte()? {
            header @ 0xc0.. => Ok(Packet::Atoms(ATOMS[header as usize & 0x3f])),
            header @ 0x90..=0x92 => Ok(self.address(self.history[header as usize & 3])),
            0x96 => bytes.short_address(self.history[0], 1).map(|address| self.address(address)),
            header => self.rare_packet(header, bytes),
        }
    }

    #[inline(never)]
    fn rare_packet(&mut self, header: u32, bytes: &mut Bytes<'_>) -> Result<Packet, Stop> {
        let cancel = |(count, taken), cancelled, mispredicts| Packet::Cancel {
            atoms: Atoms { count, taken },
            count: cancelled,
            mispredicts,
        };
        Ok(match header {
            0x00 => match bytes.byte()? {
                0x00 => return Err(Stop::Bad(Damage::StrayZeros)),
                0x03 => Packet::Discard,
                0x05 => Packet::Overflow,
                // A branch future flush.
                0x07 => Packet::Other,
                _ => return Err(Stop::Bad(Damage::ReservedHeader)),
            },
            0x01 => self.trace_info(bytes)?,
            0x02 | 0x03 => {
                let time = bytes.timestamp(self.time)?;
                if header == 0x03 {
                    bytes.number()?;
                }
                self.time = time;
                Packet::Timestamp(time)
            }
            0x04 => Packet::TraceOn,
            0x05 | 0x70..=0x80 => Packet::Other,
            0x06 => bytes.exception()?,
            0x07 => Packet::ExceptionReturn,
            0x0c..=0x1f => self.cycle_count(header, bytes)?,
            0x2d => Packet::Commit(bytes.number()?),
            0x2e | 0x2f => cancel((0, 0), bytes.number()?, header == 0x2f),
            0x30..=0x37 => {
                cancel([(0, 0), (1, 1), (2, 3), (1, 0)][header as usize & 3], header >> 2 & 1, true)
            }
            0x38..=0x3f => cancel((header as u8 & 1, 1), (header >> 1 & 3) + 2, true),
            0x81 => bytes.context().map(|()| Packet::Other)?,
            0x82 | 0x83 => {
                let address = bytes.long_address(2 - (header & 1))?;
                bytes.context().map(|()| self.address(address))?
            }
            0x95 => bytes.short_address(self.history[0], 2).map(|address| self.address(address))?,
            0x9a | 0x9b => {
                bytes.long_address(2 - (header & 1)).map(|address| self.address(address))?
            }
            _ => return Err(Stop::Bad(Damage::ReservedHeader)),
        })
    }

    fn trace_info(&mut self, bytes: &mut Bytes<'_>) -> Result<Packet, Stop> {
        let present = bytes.byte()?;
        if present > 0xf {
            return Err(BAD_BITS);
        }
        let mut section = |bit: u32| if present >> bit & 1 == 1 { bytes.number() } else { Ok(0) };
        let (info, _key, uncommitted, threshold) =
            (section(0)?, section(1)?, section(2)?, section(3)?);
        *self = Self { threshold, ..Self::new(self.counts_commit || uncommitted > 0) };
        Ok(Packet::TraceInfo { uncommitted, has_conditionals: info & 0b1110 != 0 })
    }

    fn cycle_count(&self, header: u32, bytes: &mut Bytes<'_>) -> Result<Packet, Stop> {
        /// TRCIDR8 of a Cortex-M7.
        const DEPTH: u32 = 1;
        let (cycles, commits) = match header {
            0x0c | 0x0d => {
                let byte = bytes.byte()?;
                let commits = (byte >> 4) + if header == 0x0c { 16 } else { DEPTH };
                (Some(byte & 0xf), commits.saturating_sub(15))
            }
            0x0e | 0x0f => {
                let commits = if self.counts_commit { bytes.number()? } else { 0 };
                ((header == 0x0e).then(|| bytes.number()).transpose()?, commits)
            }
            _ => (Some(header & 3), (header >> 2 & 3) + 1),
        };
        let cycles = cycles.map(|cycles| cycles.saturating_add(self.threshold));
        Ok(Packet::CycleCount { cycles, commits: if self.counts_commit { commits } else { 0 } })
    }
}

impl Protocol for V4 {
    type Packet = Packet;
    const A_SYNC: Packet = Packet::ASync;
    const SYNC_ZEROS: u64 = 11;

    fn unknown(reason: Damage) -> Packet {
        Packet::Unknown { reason }
    }

    #[inline(always)]
    fn parse(&mut self, bytes: &[u8]) -> Option<(Result<Packet, Damage>, usize)> {
        let mut rest = Bytes(bytes);
        let packet = match self.packet(&mut rest) {
            Ok(packet) => Ok(packet),
            Err(Stop::Bad(reason)) => Err(reason),
            Err(Stop::NeedsMore) => return None,
        };
        Some((packet, bytes.len() - rest.0.len()))
    }

    fn forget(&mut self) {
        *self = Self::new(self.counts_commit);
    }
}
