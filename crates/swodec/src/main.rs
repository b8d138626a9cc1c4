//! The `swodec` command: flags in, rendering out.

mod args;
mod cli;
mod commands;
mod exit;
mod output;
mod run;
mod session;

use std::process::ExitCode;

use clap::Parser;

fn main() -> ExitCode {
    exit::code(cli::Cli::parse().run())
}
