//! Flags that several commands share.

mod input;
mod labels;
pub mod lists;
pub mod numbers;
mod target;

use clap::ValueEnum;

pub use self::input::InputArgs;
pub use self::labels::{LabelArgs, TagNamesArg, VariableArgs};
pub use self::target::{TargetArgs, load_symbols};

/// What every command that reads trace takes.
#[derive(clap::Args)]
pub struct TraceArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub target: TargetArgs,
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
