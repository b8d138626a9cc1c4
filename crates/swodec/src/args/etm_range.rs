//! From `--etm-from` and `--etm-to` to addresses.

use anyhow::Result;
use swo_analysis::instructions::exits;
use swo_analysis::symbols::{Symbol, Symbols};
use swo_capture::setup::{Etm, Setup};

use super::numbers;
use super::watch::is_address;
use crate::exit::usage;
use crate::output::note;

pub(super) fn note_cost(setup: &Setup) {
    note(format_args!(
        "this link carries about {:.1} million instructions a second, and the core runs at {} MHz. \
         While it is traced, the core is stalled to fit, so its timing is no longer real",
        f64::from(setup.instruction_rate()) / 1e6,
        f64::from(setup.clock) / 1e6,
    ));
}

fn function<'a>(
    name: &str,
    symbols: Option<&'a Symbols>,
) -> Result<(&'a Symbol, &'a Symbols), String> {
    let symbols = symbols.ok_or("a name needs --elf")?;
    match symbols.functions(name)[..] {
        [function] => Ok((function, symbols)),
        [] => Err("the ELF has no such function; was it inlined?".into()),
        _ => Err("several functions have this name; give the address".into()),
    }
}

fn address(place: &str, symbols: Option<&Symbols>) -> Result<u32, String> {
    let address = if is_address(place) {
        numbers::address(place)?
    } else {
        function(place, symbols)?.0.address
    };
    u32::try_from(address & !1).map_err(|_| "the address has more than 32 bits".into())
}

fn only_exit(name: &str, symbols: Option<&Symbols>) -> Result<u32, String> {
    let (function, symbols) = function(name, symbols)?;
    match &exits(symbols, function)[..] {
        [exit] => Ok(*exit),
        [] => Err("it never returns; give an address in it".into()),
        several => {
            let list: Vec<_> = several.iter().map(|exit| format!("{exit:#010x}")).collect();
            Err(format!(
                "it is left at {}; give one of those, or an address in its caller",
                list.join(" and ")
            ))
        }
    }
}

pub(super) fn range(
    from: Option<&str>,
    to: Option<&str>,
    symbols: Option<&Symbols>,
) -> Result<Etm> {
    let wrong = |flag: &str, place: &str, cause: String| usage(format!("{flag} {place}: {cause}"));
    let start = |place| address(place, symbols).map_err(|cause| wrong("--etm-from", place, cause));
    let stop = |place| {
        let is_whole_function = from == Some(place) && !is_address(place);
        let found =
            if is_whole_function { only_exit(place, symbols) } else { address(place, symbols) };
        found.map_err(|cause| wrong("--etm-to", place, cause))
    };
    let mut etm = Etm::default();
    etm.start = from.map(start).transpose()?;
    etm.stop = to.map(stop).transpose()?;
    Ok(etm)
}
