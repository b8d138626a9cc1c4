//! The `swodec` command: flags to a job, and reports to text, JSON, CSV, HTML and the live screen.

mod args;
mod checks;
mod cli;
mod commands;
mod failure;
mod help;
mod mistake;
mod output;
#[cfg_attr(not(feature = "usb"), path = "no_probe.rs")]
mod probe;
mod project;
mod recording;
mod run;
mod runs;
mod signals;
mod source;

use std::ffi::OsString;
use std::path::PathBuf;
use std::process::ExitCode;

use anyhow::Result;
use clap::{CommandFactory, FromArgMatches};

use crate::cli::Cli;
use crate::failure::{AlreadySaid, OutputClosed, Usage, usage};

/// The code is 0 for done, 1 for a failure, and 2 for a wrong call.
fn main() -> ExitCode {
    match parse_and_run() {
        Err(error) if error.is::<AlreadySaid>() => ExitCode::FAILURE,
        Err(error) if !error.is::<OutputClosed>() => {
            output::note(output::hints::failure(&error));
            ExitCode::from(if error.is::<Usage>() { 2 } else { 1 })
        }
        _ if output::has_side_failure() => ExitCode::FAILURE,
        _ => ExitCode::SUCCESS,
    }
}

/// This program's arguments, with the project file's settings.
fn arguments() -> Result<Vec<OsString>> {
    let typed: Vec<_> = std::env::args_os().collect();
    // A flag that is missing may yet come from the file. Other mistakes are reported later.
    let mut cli = Cli::command().ignore_errors(true);
    let Ok(matches) = cli.try_get_matches_from_mut(&typed) else { return Ok(typed) };
    if let Some((_, given)) = matches.subcommand()
        && let Ok(Some(junit)) = given.try_get_one::<PathBuf>("junit")
    {
        checks::void_earlier(junit)?;
    }
    project::complete(typed, cli, &matches)
}

fn parse_and_run() -> Result<()> {
    let arguments = arguments()?;
    let matches = help::for_terminal(Cli::command()).try_get_matches_from(arguments);
    match matches.and_then(|matches| Cli::from_arg_matches(&matches)) {
        Ok(cli) => cli.run(),
        Err(wrong) if wrong.use_stderr() => match mistake::explain(&Cli::command()) {
            Some(advice) => Err(usage(advice)),
            None => wrong.exit(),
        },
        // Help and the version are output like any other, so a full disk is a failure.
        Err(help) => output::print(|_| help.print()),
    }
}
