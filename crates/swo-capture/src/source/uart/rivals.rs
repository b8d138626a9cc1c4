//! Finds another program that reads a serial port, on Linux. Each byte goes to only one reader.

use std::fs;
use std::io::{self, ErrorKind, Read};
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};

use crate::error::Error;
use crate::hint::Remedy;

/// In the mode of a link in `/proc/PID/fd`: the file is open for reading.
const IS_READABLE: u32 = 0o400;

pub(super) fn refuse(device: &str) -> Result<(), Error> {
    let Ok(port) = fs::canonicalize(device) else { return Ok(()) };
    let processes = fs::read_dir("/proc").into_iter().flatten().flatten();
    let numbers = processes.filter_map(|entry| entry.file_name().to_str()?.parse::<u32>().ok());
    let mut others = numbers.filter(|&number| number != std::process::id());
    let Some(rival) = others.find(|&process| reads(process, &port)) else { return Ok(()) };
    let name = fs::read_to_string(format!("/proc/{rival}/comm")).unwrap_or_default();
    let cause = format!("{} (process {rival}) has it open, and would take bytes", name.trim());
    let remedy = Remedy::new("close that program");
    Err(Error::io(device, io::Error::new(ErrorKind::ResourceBusy, cause), remedy))
}

/// What `process` has open for reading, as far as this user may know.
fn open_files(process: u32) -> Vec<PathBuf> {
    let links = fs::read_dir(format!("/proc/{process}/fd")).into_iter().flatten().flatten();
    let is_read = |link: &fs::DirEntry| {
        link.metadata().is_ok_and(|metadata| metadata.permissions().mode() & IS_READABLE != 0)
    };
    links.filter(is_read).filter_map(|link| fs::read_link(link.path()).ok()).collect()
}

fn reads(process: u32, port: &Path) -> bool {
    let files = open_files(process);
    // A program that makes a pseudo-terminal, as `socat` does, holds our end only to keep it alive.
    let may_be_maker =
        || port.starts_with("/dev/pts") && files.iter().any(|file| file.ends_with("ptmx"));
    files.iter().any(|file| file == port) && (!may_be_maker() || is_being_read(port))
}

/// A terminal turns a second reader away while the first waits, even one that asks for no bytes.
fn is_being_read(port: &Path) -> bool {
    let read = super::open_without_waiting(port).and_then(|mut file| file.read(&mut []));
    read.is_err_and(|error| error.kind() == ErrorKind::WouldBlock)
}
