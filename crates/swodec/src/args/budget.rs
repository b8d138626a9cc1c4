//! The flags of checks, which turn a run into an exit code.

use std::path::PathBuf;

use swo_analysis::budget::Check;

#[derive(clap::Args)]
pub struct BudgetArgs {
    /// Exit 1 unless this is proven, such as "ADC_IRQHandler.max < 20us"; NAME may hold *, and the
    /// flag may be repeated
    #[arg(long = "assert", value_name = "\"NAME.FIELD OP VALUE\"")]
    pub checks: Vec<Check>,
    #[command(flatten)]
    pub verdicts: VerdictArgs,
}

#[derive(clap::Args)]
pub struct VerdictArgs {
    /// Let a check pass although a gap could hide a breach
    #[arg(long, hide_short_help = true)]
    pub allow_gaps: bool,
    /// Also write the checks as JUnit test cases
    #[arg(long, value_name = "OUT.xml")]
    pub junit: Option<PathBuf>,
}
