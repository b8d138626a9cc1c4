//! The code of an ELF file, for the walk.

use swo_etm::{Code, Flow, Instruction};

use crate::symbols::{Content, Symbol, Symbols};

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

/// An instruction, as it is found by reading a function from its start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Listed {
    pub(super) address: u32,
    pub(super) flow: Flow,
    /// It is a branch that may or may not be taken.
    pub(super) is_choice: bool,
}

/// The instructions of `function`, without the constants that the ELF file marks in it.
pub(super) fn listing(symbols: &Symbols, function: &Symbol) -> Vec<Listed> {
    let mut listed = Vec::new();
    let mut address = function.address;
    let mut conditional: u8 = 0;
    while address.wrapping_sub(function.address) < function.size
        && let Some(bytes) = symbols.constants_from(address)
        && let Some(Instruction { length, flow, .. }) = Instruction::decode(address as u32, bytes)
    {
        if symbols.content(address) == Some(Content::Constants) {
            address = address.wrapping_add(2);
            continue;
        }
        let is_choice =
            matches!(flow, Flow::ConditionalJump(_)) || conditional > 0 && flow.is_branch();
        listed.push(Listed { address: address as u32, flow, is_choice });
        conditional =
            if let Flow::IfThen(count) = flow { count } else { conditional.saturating_sub(1) };
        address = address.wrapping_add(length.into());
    }
    listed
}

/// The addresses of the instructions by which `function` returns or jumps to another one.
pub fn exits(symbols: &Symbols, function: &Symbol) -> Vec<u32> {
    let is_outside = |to: u32| u64::from(to).wrapping_sub(function.address) >= function.size;
    let leaves = |listed: &Listed| match listed.flow {
        Flow::Jump(to) | Flow::ConditionalJump(to) => is_outside(to),
        flow => flow == Flow::Return,
    };
    listing(symbols, function).into_iter().filter(leaves).map(|listed| listed.address).collect()
}
