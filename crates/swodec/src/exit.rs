//! How the program ends: 0 for done, 1 for a failure, 2 for a wrong call.

use std::process::ExitCode;

use crate::output::{hints, note};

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

pub fn code(result: anyhow::Result<()>) -> ExitCode {
    match result {
        Err(error) if error.is::<AlreadySaid>() => ExitCode::FAILURE,
        Err(error) if !error.is::<OutputClosed>() => {
            note(hints::failure(&error));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
        _ => ExitCode::SUCCESS,
    }
}
