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
    /// Say what a stream holds, what is wrong, and what to try next
    #[command(after_help = "Example:\n  swodec doctor --uart /dev/ttyUSB0 --baud 2M")]
    Doctor(doctor::Args),
    /// Show the console: printf, defmt, or numbers
    #[command(
        after_help = "Example:\n  swodec text --tcp localhost:3443 --until PASS --duration 30s"
    )]
    Text(text::Args),
    /// Tell what happened, in order, with times and names
    #[command(
        after_help = "Example:\n  swodec events --elf app.elf --clock 72M --from 1.2s --to 1.21s capture.bin"
    )]
    Events(events::Args),
    /// Show where the time goes, from PC samples
    #[command(
        after_help = "Example:\n  swodec profile --elf app.elf --flamegraph app.svg capture.bin"
    )]
    Profile(profile::Args),
    /// Count and time exception handlers
    #[command(after_help = "Example:\n  swodec exceptions --elf app.elf --clock 72M capture.bin")]
    Exceptions(exceptions::Args),
    /// Show which thread of a kernel takes the processor
    #[command(after_help = "Example:\n  swodec threads --elf app.elf --clock 72M capture.bin")]
    Threads(threads::Args),
    /// Show who calls whom, from compiler hooks or from ETM trace
    #[command(
        after_help = "Example:\n  swodec calls --elf app.elf --flamegraph calls.svg capture.bin"
    )]
    Calls(calls::Args),
    /// Count or list every instruction that ran, from ETM trace
    #[command(
        after_help = "Example:\n  swodec instructions --elf app.elf --path capture.bin | tail"
    )]
    Instructions(instructions::Args),
    /// Account cycles to activities that the firmware marks
    #[command(after_help = "Example:\n  swodec tags --names tags.txt capture.bin")]
    Tags(tags::Args),
    /// List accesses to watched variables
    #[command(
        after_help = "Example:\n  swodec data --comparator 0=speed:f32 --elf app.elf capture.bin"
    )]
    Data(data::Args),
    /// Sum up the DWT's stall, sleep and overhead counters
    #[command(after_help = "Example:\n  swodec counters capture.bin")]
    Counters(TableArgs),
    /// Write a trace for ui.perfetto.dev
    #[command(after_help = "Example:\n  swodec timeline --clock 72M -o run.pftrace capture.bin")]
    Timeline(timeline::Args),
    /// Compare two reports that were saved as JSON
    #[command(after_help = "Example:\n  swodec diff before.json after.json")]
    Diff(diff::Args),
    /// Watch everything on one live screen
    #[command(
        after_help = "Example:\n  swodec top --elf app.elf --probe auto --clock 168M --baud 2M --trace text,pc"
    )]
    Top(top::Args),
    /// Inspect and merge gmon.out files
    #[command(subcommand, after_help = "Example:\n  swodec gmon inspect gmon.out")]
    Gmon(gmon::Command),
    /// Print the register writes that switch trace on
    #[command(
        after_help = "Example:\n  swodec setup --emit openocd --chip stm32f407 --clock 168M --baud 2M --trace text,pc"
    )]
    Setup(setup::Args),
    /// List USB probes and serial ports
    #[command(after_help = "Example:\n  swodec probes")]
    Probes(probes::Args),
    /// Print a shell's completion script
    #[command(after_help = "Example:\n  \
        swodec completions bash > ~/.local/share/bash-completion/completions/swodec\n\n\
        If that folder is missing, make it first with `mkdir -p`.")]
    Completions(manual::Completions),
    /// Print the man page, or write one for each command
    #[command(after_help = "Example:\n  swodec man ~/.local/share/man/man1")]
    Man(manual::Man),
}

impl Cli {
    pub fn run(self) -> Result<()> {
        match self.command {
            None => match self
                .listing
                .lacks_its_file()
                .then(|| mistake::explain(&Self::command()))
                .flatten()
            {
                Some(advice) => Err(usage(advice)),
                None => listing::run(self.listing),
            },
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
            Some(Command::Timeline(args)) => timeline::run(args),
            Some(Command::Top(args)) => top::run(args),
            Some(Command::Gmon(command)) => gmon::run(command),
            Some(Command::Setup(args)) => setup::run(args),
            Some(Command::Probes(args)) => probes::run(args),
            Some(Command::Completions(args)) => manual::completions(args, Self::command()),
            Some(Command::Man(args)) => manual::man(args, Self::command()),
        }
    }
}
