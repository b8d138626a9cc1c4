//! `swodec init`: a first project file.

mod firmware;

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use swo_analysis::job::{Job, Lack, SetUp};

use crate::args::{job_error, key_of};
use crate::failure::Usage;
use crate::output::{hints, note};
use crate::probe;
use crate::project::FILE_NAME;

/// More ELF files than this are only counted.
const MOST_NAMED: usize = 8;
const FILL_IN: &str = "fill in what it asks for, and then";

#[derive(clap::Args)]
pub struct Args {
    /// The firmware [default: the newest in the build folders]
    #[arg(long, value_name = "FILE")]
    elf: Vec<PathBuf>,
    /// The probe, if several are plugged in: `swodec probes` lists the values
    #[arg(long, value_name = "PROBE", default_value = "auto")]
    probe: String,
    /// Replace a swodec.toml that is here
    #[arg(long)]
    force: bool,
}

/// A string of JSON is also one of TOML, once DEL is escaped too.
fn quoted(text: &str) -> String {
    serde_json::Value::from(text).to_string().replace('\x7f', "\\u007f")
}

fn quoted_path(path: &Path) -> String {
    quoted(&path.to_string_lossy().replace(std::path::MAIN_SEPARATOR, "/"))
}

pub fn run(args: Args) -> Result<()> {
    ensure!(
        args.force || Path::new(FILE_NAME).symlink_metadata().is_err(),
        "{FILE_NAME} is here already; edit it, or replace it with --force"
    );
    let mut job = Job::default();
    job.set_up = Some(SetUp::default());
    let firmware = firmware_keys(&args.elf, &mut job.elf);
    let (source, next) = source_keys(&args.probe, &mut job)?;
    let heading =
        "# Flags for swodec: each key is a long flag, and `swodec top --help` lists them.";
    let text = format!("{heading}\n\n{firmware}\n{source}");
    std::fs::write(FILE_NAME, text).with_context(|| format!("cannot write {FILE_NAME}"))?;
    note(format_args!("wrote {FILE_NAME}; {next} run `swodec top`"));
    Ok(())
}

/// Puts the files that it has chosen into `chosen`.
fn firmware_keys(given: &[PathBuf], chosen: &mut Vec<PathBuf>) -> String {
    let mut others = if given.is_empty() { firmware::find() } else { Vec::new() };
    *chosen = given.iter().cloned().chain(others.drain(..others.len().min(1))).collect();
    let comment = "# The firmware, for names and lines.";
    let names: Vec<_> = chosen.iter().map(|path| quoted_path(path)).collect();
    let mut keys = match &names[..] {
        [] => {
            note(
                "found no ELF file in the build folders here; for names, build the firmware and set `elf`",
            );
            return format!("{comment} None had been built.\n# elf = \"build/app.elf\"\n");
        }
        [name] => format!("{comment}\nelf = {name}\n"),
        several => format!("{comment}\nelf = [{}]\n", several.join(", ")),
    };
    let mut named: Vec<_> = others.iter().take(MOST_NAMED).map(|path| quoted_path(path)).collect();
    keys.extend(named.iter().map(|name| format!("# elf = {name}\n")));
    named
        .extend((others.len() > MOST_NAMED).then(|| format!("{} more", others.len() - MOST_NAMED)));
    if !named.is_empty() {
        note(format_args!(
            "found several ELF files and chose {}; the others: {}",
            names[0],
            named.join(", ")
        ));
    } else if given.is_empty() {
        note(format_args!("found the firmware {}", names[0]));
    }
    keys
}

/// Also says what is left to do before a first run.
fn source_keys(selector: &str, job: &mut Job) -> Result<(String, &'static str)> {
    let probe = format!(
        "# Where trace comes from. Or: uart = \"/dev/ttyUSB0\", or tcp = \"localhost:3443\".\nprobe = {}\n",
        quoted(selector)
    );
    let trace = "# Set the target up to send what each command needs. Chip, clock and baud rate are found on\n\
                 # each run. With another source, `swodec setup` prints the set-up.\ntrace = \"auto\"\n";
    let mut contact = job.contact().map_err(job_error)?;
    let found = match probe::look(selector, &contact.known()) {
        Err(error) if error.is::<Usage>() => return Err(error),
        Err(error) => {
            note(format_args!("asking the target failed: {}", hints::failure(&error)));
            return Ok((format!("{probe}\n{trace}"), "mend that or name another source, and then"));
        }
        Ok((model, None)) => {
            note(format_args!(
                "found the {model}, which only listens; `swodec setup` prints the set-up"
            ));
            let asked = "# This probe only listens, so it needs what the target was set up with.\n\
                         # clock = \"168M\"\n# baud = \"2M\"\n";
            return Ok((format!("{probe}\n{asked}"), FILL_IN));
        }
        Ok((model, Some(found))) => {
            note(format_args!("through the {model}, found {found}"));
            found
        }
    };
    contact.learn(found);
    let mut lacks = contact.lacks();
    // The clock of a halted core will be measured once that runs.
    lacks.retain(|lack| !(found.is_halted && matches!(lack, Lack::Clock(_))));
    if found.check_swo().is_err() {
        note("this chip has no SWO, so only `top` and `profile` work, by polling its PC");
        lacks.clear();
    }
    let ask = |lack: &Lack| format!("\n# Give {lack}.\n# {} = \"\"\n", key_of(lack));
    let asked: String = lacks.iter().map(ask).collect();
    let next = match &lacks[..] {
        [] if found.is_halted => "start the core, and then",
        [] => "now",
        _ => FILL_IN,
    };
    Ok((format!("{probe}\n{trace}{asked}"), next))
}
