//! Numbers as a sentence has them.

/// An address, which prints as `0x08001234`.
pub(crate) struct Address(pub(crate) u64);

impl std::fmt::Display for Address {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        write!(f, "{:#010x}", self.0)
    }
}
