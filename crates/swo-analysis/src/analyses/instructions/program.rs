//! The code of an ELF file, for the walk.

use swo_etm::{Code, Instruction};

use crate::firmware::Symbols;

/// One section of code.
#[derive(Clone, Copy, Debug, Default)]
struct Piece<'a> {
    address: u32,
    bytes: &'a [u8],
    /// How many halfwords the pieces before it have.
    first_index: usize,
}

impl Piece<'_> {
    #[inline(always)]
    fn offset(&self, address: u32) -> Option<usize> {
        Some(address.wrapping_sub(self.address) as usize)
            .filter(|&offset| offset < self.bytes.len())
    }
}

/// The instructions of a program, at the addresses where they run.
#[derive(Clone, Debug)]
pub struct Program<'a> {
    pieces: Vec<Piece<'a>>,
    /// The piece of the last address, which most likely holds the next too.
    latest: Piece<'a>,
    pub(super) halfwords: usize,
}

impl<'a> Program<'a> {
    /// The code that `symbols` were read with.
    pub fn new(symbols: &'a Symbols) -> Self {
        let mut pieces = Vec::new();
        let mut halfwords = 0;
        for (address, bytes) in symbols.code() {
            let Ok(address) = address.try_into() else { continue };
            pieces.push(Piece { address, bytes, first_index: halfwords });
            halfwords += bytes.len().div_ceil(2);
        }
        Self { pieces, latest: Piece::default(), halfwords }
    }

    /// Makes the piece that holds `address` the latest, and gives the offset in it.
    #[inline(always)]
    fn seek(&mut self, address: u32) -> Option<usize> {
        self.latest.offset(address).or_else(|| self.seek_elsewhere(address))
    }

    #[inline(never)]
    fn seek_elsewhere(&mut self, address: u32) -> Option<usize> {
        self.latest = *self.pieces.iter().find(|piece| piece.offset(address).is_some())?;
        self.latest.offset(address)
    }

    /// The place of `address` among all halfwords of code.
    #[inline(always)]
    pub(super) fn index(&mut self, address: u32) -> Option<usize> {
        self.seek(address).map(|offset| self.latest.first_index + offset / 2)
    }

    /// The address of each halfword, in the order of their indexes.
    pub(super) fn addresses(&self) -> impl Iterator<Item = u32> {
        let of = |piece: &Piece<'_>| {
            let start = piece.address;
            (0..piece.bytes.len()).step_by(2).map(move |offset| start.wrapping_add(offset as u32))
        };
        self.pieces.iter().flat_map(of)
    }
}

impl Code for Program<'_> {
    #[inline(always)]
    fn instruction(&mut self, address: u32) -> Option<Instruction> {
        let offset = self.seek(address)?;
        Instruction::decode(address, &self.latest.bytes[offset..])
    }
}
