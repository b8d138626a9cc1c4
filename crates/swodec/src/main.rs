//! The `swodec` command: flags in, rendering out.

mod args;
mod cli;
mod commands;
mod etm;
mod exit;
mod help;
mod mistake;
mod output;
mod project;
mod run;
mod session;
mod signals;

use std::process::ExitCode;

use clap::FromArgMatches;

fn main() -> ExitCode {
    let arguments = match project::complete(std::env::args_os().collect()) {
        Ok(arguments) => arguments,
        Err(error) => return exit::code(Err(error)),
    };
    let matches = help::command().try_get_matches_from(arguments);
    match matches.and_then(|matches| cli::Cli::from_arg_matches(&matches)) {
        Ok(cli) => exit::code(cli.run()),
        Err(wrong) if wrong.use_stderr() => match mistake::explain() {
            Some(advice) => exit::code(Err(exit::usage(advice))),
            None => wrong.exit(),
        },
        // Help and the version are output like any other, so a full disk is a failure.
        Err(help) => exit::code(output::print(|_| help.print())),
    }
}
