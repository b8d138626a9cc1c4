//! `swodec setup`: the target's set-up, for a debugger or for firmware.

use anyhow::Result;
use swo_capture::setup::{Chip, Core, Script};

use crate::args::{TargetArgs, one_of, resolve};
use crate::failure::usage;
use crate::output::{note, print};

#[derive(clap::Args)]
pub struct Args {
    /// The language to print
    #[arg(long, value_parser = one_of(SCRIPTS), ignore_case = true, default_value = "openocd")]
    emit: Script,
    /// The core, such as m4 or m33 [default: that of --chip; needed for watches, threads and etm]
    #[arg(long)]
    core: Option<Core>,
    /// Also make OpenOCD capture the pin and serve it on this TCP port
    #[arg(long, value_name = "PORT")]
    serve: Option<u16>,
    #[command(flatten)]
    target: TargetArgs,
}

const SCRIPTS: &[(&str, Script)] =
    &[("openocd", Script::OpenOcd), ("gdb", Script::Gdb), ("c", Script::C)];

pub fn run(args: Args) -> Result<()> {
    let script = match (args.emit, args.serve) {
        (script, None) => script,
        (Script::OpenOcd, Some(port)) => Script::OpenOcdServing(port),
        _ => return Err(usage("--serve is for --emit openocd")),
    };
    let mut set_up = args.target.set_up()?;
    set_up.link.text |= !args.target.wants_setup();
    set_up.core = args.core.or(args.target.chip.map(Chip::core));
    let (core, thread_comparator) = (set_up.core, set_up.thread_comparator());
    let mut job = args.target.job();
    job.set_up = Some(set_up);
    // The firmware may be waiting for this very code, and not have been built yet.
    job.elf.retain(|_| args.target.setup_has_names());
    let Some(setup) = resolve(&job)?.setup else { return Ok(()) };
    if core.is_none() && !setup.watches.is_empty() {
        return Err(usage("watches are set up differently on Armv8-M, so give --core or --chip"));
    }
    if core.is_none() && setup.etm.is_some() {
        return Err(usage(
            "only a Cortex-M3 or M4 has this instruction trace; give --core or --chip",
        ));
    }
    let steps = setup.steps(core.unwrap_or(Core::M4))?;
    if let Some(number) = thread_comparator {
        note(format_args!(
            "the thread pointer is on comparator {number}, as in --threads {number}"
        ));
    }
    print(|out| out.write_all(script.write(&setup, &steps).as_bytes()))
}
