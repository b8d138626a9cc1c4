//! What is wrong with a job, in terms of the flag or the line of the project file that says it.

use swo_analysis::job::{self, Cause, Lack, Part};
use swo_analysis::threads::KernelError;
use swo_capture::setup;

use crate::failure::usage;
use crate::output::hints::setup_error;
use crate::project;

/// A file that cannot be read is a failure. Anything else that is wrong with a job is a wrong call.
pub fn job_error(job::Error { part, value, cause, .. }: job::Error) -> anyhow::Error {
    let flag = match part {
        Part::Elf => "--elf",
        Part::Svd => "--svd",
        Part::TagNames => "--names",
        Part::ThreadNames => "--thread-names",
        Part::Dumps => "--ram",
        Part::ThreadStates => "--thread-state",
        Part::Defmt => "--defmt",
        Part::Watches => "--watch",
        Part::EtmFrom => "--etm-from",
        Part::EtmTo => "--etm-to",
        _ => "--trace threads",
    };
    let place = value.map_or(flag.into(), |value| format!("{flag} {value}"));
    let origin = project::place_of(flag).filter(|_| part != Part::SetUp);
    let origin = origin.map_or(String::new(), |it| format!(" ({flag} comes from {it})"));
    let message = match (cause, part) {
        (Cause::File(cause), _) => return anyhow::anyhow!("{place}: {cause}{origin}"),
        (Cause::Lacks(lacks), _) => {
            let flags: Vec<_> = lacks.iter().map(|it| format!("--{} ({it})", key_of(it))).collect();
            let is_halted = lacks.contains(&Lack::Clock(Some(setup::NoClock::Halted)));
            let instead = if is_halted { "; or start the core with --reset" } else { "" };
            format!("setting the target up needs {}{instead}", flags.join(" and "))
        }
        (Cause::Setup(error), _) => setup_error(&error),
        (Cause::NeedsElf, Part::Defmt) => {
            format!("{flag} needs --elf, which holds the messages' text")
        }
        (Cause::NeedsElf, Part::Threads) => format!("{flag} needs --elf, to find the kernel"),
        (Cause::NeedsElf, _) => format!("{place}: a name needs --elf"),
        (Cause::NeedsKernel, _) => {
            format!("{flag} needs to know the kernel; give an --elf that holds one, or --kernel")
        }
        (cause @ Cause::Kernel(KernelError::NotFound), _) => {
            format!("{flag}: {cause} with --watch, and give --threads its comparator")
        }
        (cause, _) => format!("{place}: {cause}"),
    };
    usage(message + &origin)
}

/// The long flag, and so the key in a project file, that says what is lacking.
pub fn key_of(lack: &Lack) -> &'static str {
    match lack {
        Lack::Clock(_) => "clock",
        Lack::TraceClock(_) => "trace-clock",
        Lack::Chip(_) => "chip",
        _ => "baud",
    }
}
