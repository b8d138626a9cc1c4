//! Where the stream says which thread runs, and what threads are called.

use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::job::{Job, SetUp, Trace};
use swo_analysis::threads::Source;
use swo_analysis::words::parse_address;

use super::lists::check_port;
use crate::failure::usage;
use crate::output::safe::shell_word;

#[derive(clap::Args)]
#[command(next_help_heading = "Threads")]
pub struct ThreadArgs {
    /// The comparator that watches the kernel's current-thread pointer, `orbcode` for Orbcode's
    /// FreeRTOS hooks, or the stimulus port on which firmware sends each thread that begins to run
    #[arg(long, value_name = "N|orbcode|port:N", value_parser = carrier)]
    threads: Option<Source>,
    /// Names for threads, as lines of `ADDRESS NAME`
    #[arg(long, value_name = "FILE")]
    thread_names: Option<PathBuf>,
    /// A dump of the target's memory, to read the names of threads from; may be repeated
    #[arg(long, value_name = "FILE@ADDRESS", value_parser = dump)]
    ram: Vec<(PathBuf, u32)>,
}

fn carrier(text: &str) -> Result<Source, &'static str> {
    match text.trim().parse() {
        Ok(number @ 0..4) => Ok(Source::Pointer(number)),
        _ if text.trim().eq_ignore_ascii_case("orbcode") => Ok(Source::Orbcode),
        _ => {
            let port = text
                .trim()
                .to_lowercase()
                .strip_prefix("port:")
                .and_then(|it| it.trim().parse().ok());
            port.map(Source::Port)
                .ok_or("expected a comparator from 0 to 3, orbcode, or a port such as port:25")
        }
    }
}

fn dump(text: &str) -> Result<(PathBuf, u32), String> {
    let parts = text.rsplit_once('@');
    let (path, address) = parts.ok_or("expected FILE@ADDRESS, such as ram.bin@0x20000000")?;
    let address = parse_address(address)?.try_into();
    Ok((path.into(), address.map_err(|_| "the address has more than 32 bits")?))
}

impl ThreadArgs {
    pub fn add_to(&self, job: &mut Job) -> Result<()> {
        let set_up = job.pending_set_up().and_then(SetUp::thread_comparator);
        if let Some((given, number)) = self.threads.zip(set_up)
            && given != Source::Pointer(number)
        {
            return Err(usage(format!(
                "--trace threads uses comparator {number}, so leave --threads out"
            )));
        }
        if let Some(Source::Port(port)) = self.threads {
            check_port(port, job.settings.port_pages)?;
            job.set_up.iter_mut().for_each(|set_up| set_up.add(Trace::Text));
        }
        job.settings.threads = self.threads;
        job.thread_names.clone_from(&self.thread_names);
        job.dumps.clone_from(&self.ram);
        Ok(())
    }

    /// The flags that another command needs for the same threads and names.
    pub fn reading_flags(&self, source: Option<Source>) -> impl Iterator<Item = String> {
        let carrier = source.map(|source| match source {
            Source::Pointer(number) | Source::NextPointer(number) => format!("--threads {number}"),
            Source::Port(port) => format!("--threads port:{port}"),
            _ => "--threads orbcode".into(),
        });
        let word = |path: &PathBuf| shell_word(&path.to_string_lossy());
        let list =
            self.thread_names.iter().map(move |path| format!("--thread-names {}", word(path)));
        let dumps = self.ram.iter().map(move |(path, at)| format!("--ram {}@{at:#x}", word(path)));
        carrier.into_iter().chain(list).chain(dumps)
    }
}
