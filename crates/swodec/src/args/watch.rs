//! From `--watch` and `--trace threads` to the DWT's comparators.

use anyhow::Result;
use swo::Size;
use swo_analysis::symbols::Symbols;
use swo_analysis::threads::Kernel;
use swo_capture::setup::{Direction, Watch};

use super::numbers;
use crate::exit::usage;

/// What a `--watch` names, and which accesses.
pub(super) fn split(text: &str) -> (&str, Direction) {
    match text.rsplit_once(':').filter(|(name, _)| !name.ends_with(':')) {
        Some((name, "r")) => (name, Direction::Read),
        Some((name, "w")) => (name, Direction::Write),
        Some((name, "rw" | "wr")) => (name, Direction::ReadWrite),
        _ => (text, Direction::Write),
    }
}

pub(super) fn is_address(name: &str) -> bool {
    name.starts_with(|c: char| c.is_ascii_digit())
}

pub(super) fn variable(text: &str, symbols: Option<&Symbols>) -> Result<Watch> {
    let (name, access) = split(text);
    let wrong = |what: &str| usage(format!("--watch {name}: {what}"));
    let (address, bytes) = if is_address(name) {
        (numbers::address(name).map_err(|error| wrong(&error))?, None)
    } else {
        let location = symbols.ok_or_else(|| wrong("a name needs --elf"))?.locate(name);
        let location = location.map_err(|error| wrong(&error.to_string()))?;
        (location.address, location.size)
    };
    let bytes = bytes.unwrap_or(1 << address.trailing_zeros().min(2));
    let size = u8::try_from(bytes).ok().and_then(|bytes| Size::try_from(bytes).ok());
    let size = size.ok_or_else(|| {
        wrong(&format!(
            "it has {bytes} bytes, not 1, 2 or 4; give a member or an element of it, or an \
             offset in bytes, as in {name}+0"
        ))
    })?;
    let address = u32::try_from(address).map_err(|_| wrong("the address has more than 32 bits"))?;
    Ok(Watch::new(address, size, access))
}

/// A switch is a burst of packets, so the PC is left out.
pub(super) fn thread_pointer(named: Option<Kernel>, symbols: Option<&Symbols>) -> Result<Watch> {
    let symbols =
        symbols.ok_or_else(|| usage("--trace threads needs --elf, to find the kernel"))?;
    let kernel = named.map_or_else(|| Kernel::find(symbols), Ok).map_err(|error| {
        usage(format!("--trace threads: {error} with --watch, and give --threads its comparator"))
    })?;
    let pointer = kernel.pointer(symbols);
    let (_, address) = pointer.map_err(|error| usage(format!("--trace threads: {error}")))?;
    let mut watch = Watch::new(address, Size::Word, Direction::Write);
    watch.value_only = true;
    Ok(watch)
}
