//! `swodec setup`: the target's set-up, for a debugger or for firmware.

use anyhow::Result;
use clap::ValueEnum;
use swo_capture::setup::{Chip, Core, Script};

use crate::args::TargetArgs;
use crate::exit::usage;
use crate::output::{hints, note, print};

#[derive(clap::Args)]
pub struct Args {
    /// The language to print
    #[arg(long, value_enum, ignore_case = true, default_value = "openocd")]
    emit: Emit,
    /// The core, such as m4 or m33 [default: that of --chip; needed only for watches and threads]
    #[arg(long)]
    core: Option<Core>,
    /// Also make OpenOCD capture the pin and serve it on this TCP port
    #[arg(long, value_name = "PORT")]
    serve: Option<u16>,
    #[command(flatten)]
    target: TargetArgs,
}

#[derive(Clone, Copy, ValueEnum)]
enum Emit {
    Openocd,
    Gdb,
    C,
}

pub fn run(args: Args) -> Result<()> {
    let script = match (args.emit, args.serve) {
        (Emit::Openocd, port) => port.map_or(Script::OpenOcd, Script::OpenOcdServing),
        (_, Some(_)) => return Err(usage("--serve is for --emit openocd")),
        (Emit::Gdb, _) => Script::Gdb,
        (Emit::C, _) => Script::C,
    };
    args.target.question_rates();
    // The firmware may be waiting for this very code, and not have been built yet.
    let symbols = if args.target.setup_has_names() { args.target.symbols()? } else { None };
    let mut setup = args.target.setup(symbols.as_ref())?;
    setup.text |= !args.target.wants_setup();
    let core = match args.core.or(args.target.chip.map(Chip::core)) {
        Some(core) => core,
        None if setup.watches.is_empty() => Core::M4,
        None => {
            return Err(usage(
                "watches are set up differently on Armv8-M, so give --core or --chip",
            ));
        }
    };
    let steps = setup.steps(core).map_err(|error| usage(hints::setup_error(&error)))?;
    if let Some(needed) = setup.sampling_interval()?.map(|interval| setup.sampling_baud(interval))
        && needed > setup.actual_baud()?.into()
    {
        note(format_args!(
            "PC samples alone need {needed} baud at this interval, so expect overflows"
        ));
    }
    if let Some(number) = args.target.thread_comparator() {
        note(format_args!("read this trace with --threads {number}"));
    }
    print(|out| out.write_all(script.write(&setup, &steps).as_bytes()))
}
