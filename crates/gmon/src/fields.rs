//! The two things that a file does not state about its numbers.

use bytes::BufMut;
use nom::IResult;
use nom::number::{Endianness, complete};

/// The size of an address.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub enum Width {
    /// Four bytes.
    #[default]
    Bits32,
    /// Eight bytes.
    Bits64,
}

impl Width {
    /// 4 or 8.
    pub const fn bytes(self) -> usize {
        match self {
            Self::Bits32 => 4,
            Self::Bits64 => 8,
        }
    }

    pub(crate) const fn largest(self) -> u64 {
        u64::MAX >> (64 - 8 * self.bytes())
    }
}

/// The order of a number's bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub enum ByteOrder {
    /// Least significant first.
    #[default]
    Little,
    /// Most significant first.
    Big,
}

/// Every field is a fixed-size number, so running out of input is the only way to fail.
pub(crate) type Parsed<'a, T> = IResult<&'a [u8], T, ()>;

/// How one file writes its numbers.
#[derive(Clone, Copy)]
pub(crate) struct Fields {
    pub(crate) width: Width,
    pub(crate) order: ByteOrder,
}

impl Fields {
    /// Every combination, the commonest first.
    pub(crate) fn all() -> impl Iterator<Item = Self> {
        let orders = [ByteOrder::Little, ByteOrder::Big].into_iter();
        orders.flat_map(|order| [Width::Bits32, Width::Bits64].map(|width| Self { width, order }))
    }

    fn endianness(self) -> Endianness {
        match self.order {
            ByteOrder::Little => Endianness::Little,
            ByteOrder::Big => Endianness::Big,
        }
    }

    pub(crate) fn u32(self, input: &[u8]) -> Parsed<'_, u32> {
        complete::u32(self.endianness())(input)
    }

    pub(crate) fn address(self, input: &[u8]) -> Parsed<'_, u64> {
        match self.width {
            Width::Bits32 => self.u32(input).map(|(rest, value)| (rest, value.into())),
            Width::Bits64 => complete::u64(self.endianness())(input),
        }
    }

    pub(crate) fn put(self, out: &mut Vec<u8>, value: u64, bytes: usize) {
        match self.order {
            ByteOrder::Little => out.put_uint_le(value, bytes),
            ByteOrder::Big => out.put_uint(value, bytes),
        }
    }

    pub(crate) fn put_address(self, out: &mut Vec<u8>, value: u64) {
        self.put(out, value, self.width.bytes());
    }
}
