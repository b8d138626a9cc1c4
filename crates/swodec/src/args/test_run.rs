//! Starting the firmware afresh: flashing it, and resetting the target.

use std::io;
use std::path::Path;
use std::process::{Command, Stdio};

use anyhow::{Context, Result, ensure};
use swo_analysis::job::Job;

use crate::failure::usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Test runs")]
pub struct TestRunArgs {
    /// Reset the target through --probe once trace is being received, so that its boot is seen
    #[arg(long)]
    reset: bool,
    /// First run this flasher, with no shell and with --elf as its last argument; then act as --reset
    #[arg(long, value_name = "COMMAND", value_parser = Flasher::parse)]
    pub flash: Option<Flasher>,
}

#[derive(Clone)]
pub struct Flasher {
    program: String,
    arguments: Vec<String>,
}

impl Flasher {
    fn parse(text: &str) -> Result<Self, &'static str> {
        // On Windows, a backslash is a part of a path.
        let text = if cfg!(windows) { text.replace('\\', "/") } else { text.into() };
        let mut words = shlex::split(&text).ok_or("a quote is not closed")?.into_iter();
        let program = words.next().ok_or("expected a command, such as \"pyocd load\"")?;
        Ok(Self { program, arguments: words.collect() })
    }

    #[cfg_attr(not(feature = "usb"), expect(dead_code, reason = "only a probe flashes"))]
    pub fn run(&self, elf: &Path) -> Result<()> {
        let Self { program, arguments } = self;
        let looks_like_a_flag = elf.to_string_lossy().starts_with('-');
        let elf = if looks_like_a_flag { Path::new(".").join(elf) } else { elf.into() };
        let mut command = Command::new(program);
        // Stdout is for the results.
        command.args(arguments).arg(elf).stdin(Stdio::null()).stdout(io::stderr());
        let remedy = "check its name, and that it is on the PATH";
        let status =
            command.status().with_context(|| format!("--flash cannot run {program} ({remedy})"))?;
        ensure!(status.success(), "--flash: {program} failed ({status}), so nothing was traced");
        Ok(())
    }
}

impl TestRunArgs {
    pub fn resets(&self) -> bool {
        self.reset || self.flash.is_some()
    }

    pub fn check(&self, job: &Job) -> Result<()> {
        if self.resets() && !job.has_probe {
            Err(usage(
                "--reset and --flash reach the target only through a probe; give --probe auto",
            ))
        } else if self.flash.is_some() && job.elf.is_empty() {
            Err(usage("--flash needs --elf, which is the file to flash"))
        } else {
            Ok(())
        }
    }
}
