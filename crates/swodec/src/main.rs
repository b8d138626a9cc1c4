//! The `swodec` command: flags in, rendering out.

mod args;
mod cli;
mod commands;
mod etm;
mod exit;
mod mistake;
mod output;
mod project;
mod run;
mod session;
mod signals;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    let arguments = match project::complete(std::env::args_os().collect()) {
        Ok(arguments) => arguments,
        Err(error) => return exit::code(Err(error)),
    };
    match cli::Cli::try_parse_from(arguments) {
        Ok(cli) => exit::code(cli.run()),
        Err(wrong) if wrong.use_stderr() => match mistake::explain() {
            Some(advice) => exit::code(Err(exit::usage(advice))),
            None => wrong.exit(),
        },
        // Help and the version are output like any other, so a full disk is a failure.
        Err(help) => exit::code(output::print(|_| help.print())),
    }
}
