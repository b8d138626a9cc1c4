//! The commands, and which module runs each.

use anyhow::Result;
use clap::{CommandFactory, Parser, Subcommand};

use crate::args::TableArgs;
use crate::commands::*;
use crate::failure::usage;
use crate::mistake;
use crate::project::ProjectArgs;

/// Decode, profile and diagnose ARM Cortex-M SWO trace. With no command, it lists a capture's
/// packets, and takes the options below. `swodec COMMAND -h` shows a command's options.
#[derive(Parser)]
#[command(
    name = "swodec",
    version,
    args_conflicts_with_subcommands = true,
    args_override_self = true,
    max_term_width = 100,
    after_help = "Example:\n  swodec --filter pc,exc < capture.bin"
)]
pub struct Cli {
    #[command(subcommand)]
    command: Option<Command>,
    #[command(flatten)]
    listing: listing::Args,
    #[command(flatten)]
    project: ProjectArgs,
}

#[derive(Subcommand)]
enum Command {
    /// Write swodec.toml, from the build folders and the probe
    Init(init::Args),
    /// Say what a stream holds, what is wrong, and what to try next
    Doctor(doctor::Args),
    /// Show the console: printf, defmt, or numbers
    Text(text::Args),
    /// Tell what happened, in order, with times and names
    Events(events::Args),
    /// Show where the time goes, from PC samples
    Profile(profile::Args),
    /// Count and time exception handlers
    Exceptions(exceptions::Args),
    /// Show which thread of a kernel takes the processor
    Threads(threads::Args),
    /// Show who calls whom, from compiler hooks or from ETM trace
    Calls(calls::Args),
    /// Count or list every instruction that ran, from ETM trace
    Instructions(instructions::Args),
    /// Account cycles to activities that the firmware marks
    Tags(tags::Args),
    /// List accesses to watched variables
    Data(data::Args),
    /// Sum up the DWT's stall, sleep and overhead counters
    Counters(TableArgs),
    /// Keep a source's bytes: all, a window, the newest, or those round a trigger
    Record(record::Args),
    /// Write a trace for ui.perfetto.dev
    Timeline(timeline::Args),
    /// Compare two reports that were saved as JSON
    Diff(diff::Args),
    /// Write every answer on one page, and run every check
    Report(report::Args),
    /// Watch everything on one live screen
    Top(top::Args),
    /// Inspect and merge gmon.out files
    #[command(subcommand)]
    Gmon(gmon::Command),
    /// Print the register writes that switch trace on
    Setup(setup::Args),
    /// List USB probes and serial ports
    Probes(probes::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  \
        swodec completions bash > ~/.local/share/bash-completion/completions/swodec\n\n\
        If that folder is missing, make it first with `mkdir -p`.")]
    Completions(manual::Completions),
    /// Print the man page, or write one for each command
    Man(manual::Man),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        let is_lost = self.command.is_none() && self.listing.lacks_its_file();
        if let Some(advice) = is_lost.then(|| mistake::explain(&Self::command())).flatten() {
            return Err(usage(advice));
        }
        match self.command {
            None => listing::run(self.listing),
            Some(Command::Init(args)) => init::run(args),
            Some(Command::Doctor(args)) => doctor::run(args),
            Some(Command::Text(args)) => text::run(args),
            Some(Command::Events(args)) => events::run(args),
            Some(Command::Diff(args)) => diff::run(args),
            Some(Command::Profile(args)) => profile::run(args),
            Some(Command::Exceptions(args)) => exceptions::run(args),
            Some(Command::Threads(args)) => threads::run(args),
            Some(Command::Calls(args)) => calls::run(args),
            Some(Command::Instructions(args)) => instructions::run(args),
            Some(Command::Tags(args)) => tags::run(args),
            Some(Command::Data(args)) => data::run(args),
            Some(Command::Counters(args)) => counters::run(args),
            Some(Command::Record(args)) => record::run(args),
            Some(Command::Timeline(args)) => timeline::run(args),
            Some(Command::Report(args)) => report::run(args),
            Some(Command::Top(args)) => top::run(args),
            Some(Command::Gmon(command)) => gmon::run(command),
            Some(Command::Setup(args)) => setup::run(args),
            Some(Command::Probes(args)) => probes::run(args),
            Some(Command::Completions(args)) => manual::completions(args, Self::command()),
            Some(Command::Man(args)) => manual::man(args, Self::command()),
        }
    }
}
