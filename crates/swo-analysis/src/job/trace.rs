//! The kinds of trace that a set-up chooses from.

use strum::{IntoStaticStr, VariantArray};

/// A kind of trace that a target can be set up to send.
#[derive(Clone, Copy, Debug, PartialEq, Eq, IntoStaticStr, VariantArray)]
#[strum(serialize_all = "lowercase")]
#[non_exhaustive]
pub enum Trace {
    /// All stimulus ports.
    Text,
    /// PC samples.
    Pc,
    /// Exception entries, exits and returns.
    Exc,
    /// Local timestamps.
    Timestamps,
    /// Wraps of the DWT's counters.
    Counters,
    /// Writes to the kernel's thread pointer.
    Threads,
    /// Instructions.
    Etm,
}

impl Trace {
    /// All that a view of the whole target can use, the most needed first.
    pub const OVERVIEW: &[Self] =
        &[Self::Text, Self::Pc, Self::Exc, Self::Timestamps, Self::Threads];

    /// All that tells what happened and when, the most needed first.
    pub const STORY: &[Self] = &[Self::Text, Self::Timestamps, Self::Exc, Self::Threads];

    /// Every kind.
    pub fn all() -> impl Iterator<Item = Self> {
        Self::VARIANTS.iter().copied()
    }

    /// Its name, in lower case.
    pub fn name(self) -> &'static str {
        self.into()
    }
}
