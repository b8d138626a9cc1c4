//! `swodec probes`: what there is to capture with.

use anyhow::Result;
use serde::Serialize;

use crate::args::Format;
use crate::output::{json_line, note, print, safe};

const UDEV_RULES: &str = include_str!("../../udev/60-swodec.rules");

#[derive(clap::Args)]
pub struct Args {
    /// Print the udev rules that let Linux users open probes
    #[arg(long, conflicts_with = "format")]
    udev: bool,
    /// How to print the list
    #[arg(long, value_enum, ignore_case = true, default_value = "text")]
    format: Format,
}

#[derive(Serialize)]
struct Probe {
    probe: String,
    model: String,
    permitted: bool,
}

#[derive(Serialize)]
struct Devices<'a> {
    probes: &'a [Probe],
    serial_ports: &'a [String],
}

pub fn run(args: Args) -> Result<()> {
    if args.udev {
        return print(|out| out.write_all(UDEV_RULES.as_bytes()));
    }
    #[cfg(not(feature = "usb"))]
    let probes = Vec::<Probe>::new();
    #[cfg(feature = "usb")]
    let probes = Vec::from_iter(swo_capture::probe::list().into_iter().map(|info| Probe {
        probe: info.selector.to_string(),
        model: info.model.to_string(),
        permitted: info.permitted,
    }));
    let ports = swo_capture::serial_ports();
    print(|out| {
        if args.format == Format::Json {
            return json_line(out, &Devices { probes: &probes, serial_ports: &ports });
        }
        for Probe { probe, model, permitted } in &probes {
            let lack = if *permitted { "" } else { " (no permission)" };
            writeln!(out, "--probe {probe}  {model}{lack}")?;
        }
        ports.iter().try_for_each(|port| writeln!(out, "--uart {}", safe::printable(port)))
    })?;
    if cfg!(not(feature = "usb")) {
        note("this swodec was built without USB, so it lists no probe");
    } else if probes.is_empty() {
        note(
            "no probe found; check that its cable carries data, and in a VM or WSL that USB is passed through",
        );
    } else if probes.iter().any(|probe| !probe.permitted) {
        note(
            "for permission, install the rules that `swodec probes --udev` prints, and replug the probe",
        );
    }
    Ok(())
}
