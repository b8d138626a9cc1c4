//! A function's instructions, read from its start with no trace to follow.

use swo_etm::{Flow, Instruction};

use crate::firmware::symbols::{Symbol, Symbols};

/// An instruction, as it is found by reading a function from its start.
#[derive(Clone, Copy, Debug)]
pub(super) struct Listed {
    pub(super) address: u32,
    pub(super) flow: Flow,
    /// It is a branch that may or may not be taken.
    pub(super) is_choice: bool,
}

/// The instructions of `function`, without the constants that the ELF file marks in it.
pub(super) fn listing(symbols: &Symbols, function: &Symbol) -> impl Iterator<Item = Listed> {
    let mut conditional: u8 = 0;
    let image = symbols.owner(function.address).into_iter();
    let instructions = image.flat_map(|(image, _)| image.instructions(function));
    instructions.map(move |(address, Instruction { flow, .. })| {
        let is_choice =
            matches!(flow, Flow::ConditionalJump(_)) || conditional > 0 && flow.is_branch();
        conditional =
            if let Flow::IfThen(count) = flow { count } else { conditional.saturating_sub(1) };
        Listed { address: address as u32, flow, is_choice }
    })
}

/// The addresses of the instructions by which `function` returns or jumps to another one.
pub fn exits(symbols: &Symbols, function: &Symbol) -> Vec<u32> {
    let is_outside = |to: u32| u64::from(to).wrapping_sub(function.address) >= function.size;
    let leaves = |listed: &Listed| match listed.flow {
        Flow::Jump(to) | Flow::ConditionalJump(to) => is_outside(to),
        flow => flow == Flow::Return,
    };
    listing(symbols, function).filter(leaves).map(|listed| listed.address).collect()
}
