//! Flags that several commands share.

pub mod budget;
mod console;
mod etm_range;
mod input;
mod labels;
pub mod lists;
pub mod numbers;
mod target;
pub mod text_file;
mod threads;
mod watch;
mod window;

use std::path::PathBuf;

use clap::ValueEnum;
use swo_analysis::Settings;

pub use self::budget::BudgetArgs;
pub use self::console::ConsoleArgs;
pub use self::input::InputArgs;
pub use self::labels::{LabelArgs, TagNamesArg, VariableArgs};
pub use self::target::{TargetArgs, load_symbols};
use self::threads::ThreadArgs;
use self::window::WindowArgs;
use crate::output::safe::shell_word;

/// What every command that reads trace takes.
#[derive(clap::Args)]
pub struct TraceArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub target: TargetArgs,
    /// The chip's SVD file, to name the interrupts that the ELF file does not
    #[arg(long, value_name = "FILE", help_heading = "Target")]
    pub svd: Option<PathBuf>,
    #[command(flatten)]
    pub threads: ThreadArgs,
    #[command(flatten)]
    pub window: WindowArgs,
}

impl TraceArgs {
    /// The command that shows these times of the same capture.
    pub fn events_command(&self, from: u64, to: u64, settings: &Settings) -> String {
        let mut words = vec!["swodec events".to_owned()];
        words.extend(self.target.reading_flags());
        words.extend(
            self.svd.iter().map(|svd| format!("--svd {}", shell_word(&svd.to_string_lossy()))),
        );
        words.extend(self.threads.reading_flags(settings.threads));
        words.push(format!("--from {from} --to {to}"));
        words.extend(self.input.reading_flags());
        words.join(" ")
    }
}

/// The formats of output that is no table.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
}

/// The formats of a table.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum TableFormat {
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
}

/// The formats of a table that also has stacks.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum StackFormat {
    #[value(alias = "table")]
    Text,
    Json,
    Csv,
    Folded,
}

#[derive(clap::Args)]
pub struct Limit {
    /// The most rows in a text table; 0 for all
    #[arg(long, value_name = "N", default_value = "50")]
    limit: usize,
}

impl Limit {
    pub fn rows(&self) -> usize {
        if self.limit == 0 { usize::MAX } else { self.limit }
    }
}

/// What the commands that print one table take.
#[derive(clap::Args)]
pub struct TableArgs {
    /// How to print the table
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub format: TableFormat,
    #[command(flatten)]
    pub trace_args: TraceArgs,
}
