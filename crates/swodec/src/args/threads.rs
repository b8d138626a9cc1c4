//! Where the stream says which thread runs, and what threads are called.

use std::fs::File;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use swo_analysis::symbols::Symbols;
use swo_analysis::threads::{Dump, Kernel, Names, Source};

use super::labels::LARGEST_NAMES_MIB;
use super::{numbers, text_file};
use crate::exit::usage;
use crate::output::note;
use crate::output::safe::shell_word;

const LARGEST_DUMP_MIB: u64 = 64;

#[derive(clap::Args)]
#[command(next_help_heading = "Threads")]
pub struct ThreadArgs {
    /// The comparator that watches the kernel's current-thread pointer, or `orbcode` for Orbcode's
    /// FreeRTOS hooks
    #[arg(long, value_name = "N|orbcode", value_parser = carrier)]
    threads: Option<Carrier>,
    /// Names for threads, as lines of `ADDRESS NAME`
    #[arg(long, value_name = "FILE")]
    thread_names: Option<PathBuf>,
    /// A dump of the target's memory, to read the names of threads from; may be repeated
    #[arg(long, value_name = "FILE@ADDRESS", value_parser = dump)]
    ram: Vec<(PathBuf, u32)>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Carrier {
    Comparator(u8),
    Orbcode,
}

fn carrier(text: &str) -> Result<Carrier, &'static str> {
    match text.trim().parse() {
        Ok(number @ 0..4) => Ok(Carrier::Comparator(number)),
        _ if text.trim().eq_ignore_ascii_case("orbcode") => Ok(Carrier::Orbcode),
        _ => Err("expected a comparator from 0 to 3, or orbcode"),
    }
}

fn dump(text: &str) -> Result<(PathBuf, u32), String> {
    let parts = text.rsplit_once('@');
    let (path, address) = parts.ok_or("expected FILE@ADDRESS, such as ram.bin@0x20000000")?;
    let address = numbers::address(address)?.try_into();
    Ok((path.into(), address.map_err(|_| "the address has more than 32 bits")?))
}

impl ThreadArgs {
    /// `set_up` is the comparator that `--trace threads` uses. `default` applies if no flag does.
    pub fn source(
        &self,
        set_up: Option<u8>,
        default: Option<u8>,
        kernel: Option<Kernel>,
    ) -> Result<Option<Source>> {
        if let Some((given, number)) = self.threads.zip(set_up)
            && given != Carrier::Comparator(number)
        {
            return Err(usage(format!(
                "--trace threads uses comparator {number}, so leave --threads out"
            )));
        }
        let carrier = self.threads.or(set_up.or(default).map(Carrier::Comparator));
        Ok(carrier.map(|carrier| match (carrier, kernel) {
            (Carrier::Orbcode, _) => Source::Orbcode,
            (Carrier::Comparator(number), Some(kernel)) => kernel.source(number),
            (Carrier::Comparator(number), None) => Source::Pointer(number),
        }))
    }

    pub fn has_list(&self) -> bool {
        self.thread_names.is_some()
    }

    pub fn has_dumps(&self) -> bool {
        !self.ram.is_empty()
    }

    pub fn paths(&self) -> impl Iterator<Item = &Path> {
        self.thread_names.iter().chain(self.ram.iter().map(|(path, _)| path)).map(Path::new)
    }

    /// The names of threads, and whether they can be read from memory.
    pub fn names(
        &self,
        kernel: Option<Kernel>,
        symbols: Option<&Symbols>,
        has_probe: bool,
    ) -> Result<(Names, bool)> {
        let list = self.thread_names.as_deref();
        let names: Names = text_file::parse("--thread-names", list, LARGEST_NAMES_MIB)?;
        for (path, address) in &self.ram {
            let advice = "dump only the RAM that holds the threads";
            let read = || text_file::read_at_most(File::open(path)?, LARGEST_DUMP_MIB, advice);
            let bytes = read().with_context(|| format!("--ram {}", path.display()))?;
            names.add_dump(Dump::new(*address, bytes));
        }
        let has_dumps = self.has_dumps();
        if !has_dumps && !has_probe {
            return Ok((names, false));
        }
        let field = kernel.and_then(|kernel| kernel.name_field(symbols));
        match (kernel, field) {
            (Some(kernel), Some((_, false))) => note(format_args!(
                "no debug information says where threads keep their names, so they are read from \
                 where {kernel} usually has them"
            )),
            (Some(kernel), None) => note(format_args!(
                "no name can be read from memory: the ELF file shows no name in a thread of \
                 {kernel}; build with -g, and with the kernel's thread names switched on"
            )),
            (None, _) if has_dumps => {
                return Err(usage(
                    "--ram needs to know the kernel; give an --elf that holds one, or --kernel",
                ));
            }
            _ => {}
        }
        if let Some((field, _)) = field {
            names.set_field(field);
        }
        Ok((names, field.is_some()))
    }

    /// The flags that another command needs for the same threads and names.
    pub fn reading_flags(&self, source: Option<Source>) -> impl Iterator<Item = String> {
        let carrier = source.map(|source| match source {
            Source::Pointer(number) | Source::NextPointer(number) => format!("--threads {number}"),
            _ => "--threads orbcode".into(),
        });
        let word = |path: &PathBuf| shell_word(&path.to_string_lossy());
        let list =
            self.thread_names.iter().map(move |path| format!("--thread-names {}", word(path)));
        let dumps = self.ram.iter().map(move |(path, at)| format!("--ram {}@{at:#x}", word(path)));
        carrier.into_iter().chain(list).chain(dumps)
    }
}
