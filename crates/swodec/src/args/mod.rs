//! Flags that several commands share.

mod budget;
mod console;
mod errors;
mod input;
mod labels;
pub mod lists;
pub mod numbers;
mod target;
mod test_run;
mod threads;
mod window;
pub mod words;

use std::path::{Path, PathBuf};

use anyhow::Result;
use clap::ValueEnum;
use clap::builder::{PossibleValuesParser, TypedValueParser};
use swo_analysis::job::record::Outcome;
use swo_analysis::job::{Job, Target, Trace};
use swo_analysis::profile::By;
use swo_analysis::{Settings, Window};

pub use self::budget::{BudgetArgs, VerdictArgs};
pub use self::console::ConsoleArgs;
pub use self::errors::{job_error, key_of};
pub use self::input::{InputArgs, Polling};
pub use self::labels::{CallPortArg, LabelArgs, TagNamesArg, VariableArgs};
pub use self::target::TargetArgs;
pub use self::test_run::TestRunArgs;
use self::threads::ThreadArgs;
pub use self::window::Time;
use self::window::WindowArgs;
use crate::failure::usage;
pub use crate::output::formats::TableFormat;
use crate::output::safe::shell_word;
use crate::output::{Inputs, Kind, OutputFile, hints, is_dash, note};
use crate::project;

/// What every command that reads trace takes.
#[derive(clap::Args)]
pub struct TraceArgs {
    #[command(flatten)]
    pub input: InputArgs,
    #[command(flatten)]
    pub target: TargetArgs,
    #[command(flatten)]
    pub test_run: TestRunArgs,
    /// The chip's SVD file, to name the interrupts that the ELF file does not
    #[arg(long, value_name = "FILE", help_heading = "Target")]
    pub svd: Option<PathBuf>,
    #[command(flatten)]
    pub threads: ThreadArgs,
    #[command(flatten)]
    pub window: WindowArgs,
}

/// Reads the job's files, and says what can be said before any trace is read.
pub fn resolve(job: &Job) -> Result<Target> {
    let target = job.resolve().map_err(job_error)?;
    target.caveats.iter().map(hints::caveat).for_each(note);
    Ok(target)
}

impl TraceArgs {
    /// What the shared flags say, but for the window. A command adds what its own flags say.
    ///
    /// `needs` are the kinds of trace that the command has a use for, the most needed first.
    pub fn job(&self, needs: &[Trace]) -> Result<Job> {
        let mut job = self.target.job();
        job.has_probe = self.input.probe.is_some();
        if self.target.wants_setup() {
            let mut needs = needs.to_vec();
            if self.window.is_given() {
                needs.insert(1, Trace::Timestamps);
            }
            let mut set_up = self.target.set_up(&needs);
            set_up.is_done = project::only_describes();
            if !set_up.is_done && !job.has_probe {
                return Err(usage(
                    "--trace, --watch and --thread-state NAME reach the target only through --probe; for other sources, \
                     apply the output of `swodec setup` in your debugger or firmware, and keep them \
                     in swodec.toml, where they say what the comparators hold",
                ));
            } else if !set_up.is_done {
                self.target.check(&set_up)?;
            }
            job.set_up = Some(set_up);
        }
        self.test_run.check(&job)?;
        job.svd.clone_from(&self.svd);
        self.threads.add_to(&mut job)?;
        Ok(job)
    }

    /// The command that shows this window of the same capture.
    pub fn events_command(&self, Window { from, to }: Window, settings: &Settings) -> String {
        let mut words = vec!["swodec events".to_owned()];
        words.extend(self.target.reading_flags(settings.clock));
        words.extend(self.svd_flag());
        words.extend(self.threads.reading_flags(settings.threads));
        words.push(format!("--from {from} --to {to}"));
        words.extend(self.input.reading_flags());
        words.join(" ")
    }

    /// The same for a `recording`, whose description has most flags. `labels` are the others.
    pub fn events_in(&self, recording: &Path, outcome: &Outcome, labels: Vec<String>) -> String {
        let mut words = vec!["swodec events".to_owned()];
        words.extend(self.svd_flag().into_iter().chain(labels));
        words.extend(self.threads.reading_flags(outcome.threads));
        words.extend(outcome.moment.map(|Window { from, to }| format!("--from {from} --to {to}")));
        words.push(shell_word(&recording.to_string_lossy()));
        words.join(" ")
    }

    fn svd_flag(&self) -> Option<String> {
        self.svd.as_ref().map(|svd| format!("--svd {}", shell_word(&svd.to_string_lossy())))
    }
}

/// Parses one of the words of `choices` to its value.
pub fn one_of<T: Copy + Send + Sync + 'static>(
    choices: &'static [(&str, T)],
) -> impl TypedValueParser<Value = T> {
    PossibleValuesParser::new(choices.iter().map(|&(word, _)| word)).try_map(move |typed| {
        let found = choices.iter().find(|(word, _)| word.eq_ignore_ascii_case(&typed));
        found.map(|&(_, value)| value).ok_or("no such value")
    })
}

/// What a row can stand for. Instruction trace has all but the last.
pub const BY: &[(&str, By)] = &[
    ("function", By::Function),
    ("line", By::Line),
    ("file", By::File),
    ("address", By::Address),
    ("thread", By::Thread),
];

/// The formats of output that is no table.
#[derive(Clone, Copy, PartialEq, Eq, ValueEnum)]
pub enum Format {
    Text,
    Json,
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

/// What the commands whose rows have stacks take.
#[derive(clap::Args)]
pub struct StackArgs {
    /// How to print the result
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub format: StackFormat,
    #[command(flatten)]
    pub limit: Limit,
    /// Also write a gmon.out for gprof; - is stdout, in place of the table
    #[arg(long, value_name = "OUT")]
    gmon: Option<PathBuf>,
    /// Also write a flame graph; - is stdout, in place of the table
    #[arg(long, value_name = "OUT.svg")]
    flamegraph: Option<PathBuf>,
}

impl StackArgs {
    /// The gmon file and the flame graph, if they were asked for.
    pub fn files(&self, inputs: &mut Inputs) -> Result<[Option<OutputFile>; 2]> {
        if self.format != StackFormat::Text {
            inputs.claim_stdout()?;
        }
        let gmon = OutputFile::create_if_named(&self.gmon, Kind::Gmon, inputs)?;
        Ok([gmon, OutputFile::create_if_named(&self.flamegraph, Kind::Svg, inputs)?])
    }

    pub fn has_table(&self) -> bool {
        ![&self.gmon, &self.flamegraph].into_iter().flatten().any(|path| is_dash(path))
    }
}

/// What the commands that print one table take.
#[derive(clap::Args)]
pub struct TableArgs {
    /// How to print the table
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    pub format: TableFormat,
    #[command(flatten)]
    pub limit: Limit,
    #[command(flatten)]
    pub trace_args: TraceArgs,
}
