//! `swodec setup`: the target's set-up, for a debugger or for firmware.

use anyhow::Result;
use swo_analysis::job::{SetUp, Trace};
use swo_capture::setup::{Chip, Core, Script};

use crate::args::{TargetArgs, job_error, one_of, resolve};
use crate::failure::usage;
use crate::output::{note, print};

#[derive(clap::Args)]
pub struct Args {
    /// The language to print
    #[arg(long, value_parser = one_of(SCRIPTS), ignore_case = true, default_value = "openocd")]
    emit: Script,
    /// The core, such as m4 or m33 [default: that of --chip, or else of --elf]
    #[arg(long)]
    core: Option<Core>,
    /// Also make OpenOCD capture the pin and serve it on this TCP port
    #[arg(long, value_name = "PORT")]
    serve: Option<u16>,
    /// With --emit c, add the function that sends newlib's printf to port 0
    #[arg(long)]
    printf: bool,
    #[command(flatten)]
    target: TargetArgs,
}

const SCRIPTS: &[(&str, Script)] =
    &[("openocd", Script::OpenOcd), ("gdb", Script::Gdb), ("c", Script::C)];

pub fn run(args: Args) -> Result<()> {
    let script = match (args.emit, args.serve, args.printf) {
        (script, None, false) => script,
        (Script::OpenOcd, Some(port), false) => Script::OpenOcdServing(port),
        (Script::C, None, true) => Script::CWithPrintf,
        (_, None, _) => return Err(usage("--printf is for --emit c")),
        _ => return Err(usage("--serve is for --emit openocd")),
    };
    let mut set_up = args.target.set_up(Trace::OVERVIEW);
    args.target.check(&set_up)?;
    set_up.link.text |= args.printf || !args.target.wants_setup();
    set_up.core = args.core.or(args.target.chip.map(Chip::core));
    let has_names = !set_up.watches.is_empty() || set_up.threads || set_up.etm_from.is_some();
    let is_auto = !set_up.wishes.is_empty();
    let mut job = args.target.job();
    job.set_up = Some(set_up);
    // The firmware may be waiting for this very code, and not have been built yet.
    job.elf.retain(|elf| has_names || elf.exists());
    let mut contact = job.contact().map_err(job_error)?;
    if let Some(core) = contact.take_core_from_elf() {
        note(format_args!(
            "the ELF file is built for a {core}; if the chip has another, give --core"
        ));
    }
    let choice = contact.finish().map_err(job_error)?;
    if is_auto {
        note(choice);
    }
    let core = job.set_up.as_ref().and_then(|set_up| set_up.core);
    let thread_comparator = job.set_up.as_ref().and_then(SetUp::thread_comparator);
    let Some(setup) = resolve(&job)?.setup else { return Ok(()) };
    if core.is_none() && !setup.watches.is_empty() {
        return Err(usage("watches are set up differently on Armv8-M, so give --core or --chip"));
    }
    if core.is_none() && setup.etm.is_some() {
        return Err(usage("each core's ETM is set up in its own way, so give --core or --chip"));
    }
    let steps = setup.steps(core.unwrap_or(Core::M4))?;
    if let Some(number) = thread_comparator {
        note(format_args!(
            "the thread pointer is on comparator {number}, as in --threads {number}"
        ));
    }
    print(|out| out.write_all(script.write(&setup, &steps).as_bytes()))
}
