//! What a set-up is made of.

/// A 32-bit register of the target.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Register {
    /// Its name in the manuals.
    pub name: &'static str,
    /// Its address.
    pub address: u32,
}

/// One step of a set-up.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Step {
    /// Write a value.
    Write {
        /// Where.
        register: Register,
        /// What.
        value: u32,
    },
    /// Change some bits and keep the rest.
    Modify {
        /// Where.
        register: Register,
        /// The bits to clear first.
        clear: u32,
        /// The bits to set then.
        set: u32,
    },
    /// Wait, but not for ever, until some bits are clear.
    WaitClear {
        /// Where.
        register: Register,
        /// Which bits.
        mask: u32,
    },
    /// Wait, but not for ever, until some bits are set.
    WaitSet {
        /// Where.
        register: Register,
        /// Which bits.
        mask: u32,
    },
    /// The old trace has stopped: start the receiver now.
    StartCapture,
}

impl Register {
    pub(super) const fn new(name: &'static str, address: u32) -> Self {
        Self { name, address }
    }

    pub(crate) fn write(self, value: u32) -> Step {
        Step::Write { register: self, value }
    }

    pub(crate) fn modify(self, clear: u32, set: u32) -> Step {
        Step::Modify { register: self, clear, set }
    }
}
