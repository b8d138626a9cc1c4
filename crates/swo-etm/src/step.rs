//! What a walk through the code finds.

use crate::{Instruction, Reason};

/// One thing that the program did, or a place where that is not known.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// The flow is known from this address on: at the start, and after a gap.
    Start(u32),
    /// An instruction had its turn. One that an exception cancels comes only when it completes.
    Ran(Ran),
    /// So did one whose address is not known, or at whose address there is no code. In ETMv4, others
    /// may have run before it.
    #[non_exhaustive]
    Unplaced {
        /// The trace has led outside the code, and not just lost its way.
        is_outside: bool,
    },
    /// An exception's handler begins.
    #[non_exhaustive]
    Enter {
        /// The exception.
        number: u16,
        /// The handler's first instruction, or [`Step::UNKNOWN_HANDLER`].
        handler: u32,
        /// Where the interrupted code will go on, if that is known.
        resume: Option<u32>,
        /// It takes the place of a handler that has just ended. That has no [`Step::Exit`].
        is_tail_chain: bool,
    },
    /// A handler has ended, and the program goes on at this address.
    Exit(u32),
    /// The core has stopped at this address, on a fault that no handler could take. Only ETMv4 shows it.
    Lockup(u32),
    /// Instructions are missing here.
    Gap(GapCause),
    /// The trace and the code disagree. It is the wrong code, or bytes were lost unseen.
    Mismatch(Sign),
}

impl Step {
    /// Stands for the address of a handler, if ETMv4 breaks off before it.
    pub const UNKNOWN_HANDLER: u32 = u32::MAX;
}

/// An instruction that had its turn.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Ran {
    /// Where it is.
    pub address: u32,
    /// What it is.
    pub instruction: Instruction,
    /// Otherwise its condition failed, as that of a branch which is not taken does.
    pub is_executed: bool,
    /// It is in an IT block and no branch, so ETMv4 does not show whether it was executed. It counts as
    /// executed.
    pub is_uncertain: bool,
    /// Where it led. `None` for a return from an exception, and where the trace does not say.
    pub next: Option<u32>,
}

impl Ran {
    /// The address of the instruction behind it.
    #[inline(always)]
    pub fn end(&self) -> u32 {
        self.address.wrapping_add(self.instruction.length.into())
    }
}

/// Why instructions are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum GapCause {
    /// The ETM sent nothing for a while, and began again for this reason.
    Restart(Reason),
    /// Bytes were lost or damaged.
    Damage,
}

/// How the trace and the code disagree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Sign {
    /// A periodic I-sync or an exception has an address that the walk cannot be at.
    WrongAddress,
    /// An indirect branch was taken, and the trace does not say where to.
    MissingBranch,
    /// The trace branches to a place that the last instruction cannot lead to.
    StrayBranch,
    /// An instruction with no condition was skipped.
    Unconditional,
}
