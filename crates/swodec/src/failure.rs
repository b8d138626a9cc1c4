//! The endings that are not plain failures.

/// A call that is wrong in a way that the flag parser cannot see.
#[derive(Debug, thiserror::Error)]
#[error("{0}")]
pub struct Usage(String);

/// The reader of stdout went away, which is no failure.
#[derive(Debug, thiserror::Error)]
#[error("the output was closed")]
pub struct OutputClosed;

/// A failure whose notes are out already.
#[derive(Debug, thiserror::Error)]
#[error("a check failed")]
pub struct AlreadySaid;

pub fn usage(message: impl ToString) -> anyhow::Error {
    Usage(message.to_string()).into()
}
