//! From the names in a set-up to addresses.

use swo::Size;
use swo_capture::setup::{self, Chip, Core, Direction, Etm, Setup, Watch};

use super::error::{Cause, Error, Part};
use super::trace::Trace;
use crate::analyses::instructions::exits;
use crate::firmware::Kernel;
use crate::firmware::symbols::{Symbol, Symbols};
use crate::ground::{Caveat, Code, parse_address};

/// What a target is to be set up to send, with variables and functions by name.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct SetUp {
    /// The link, and the kinds of trace that need no name. Its clock and baud rate are the job's.
    pub link: Setup,
    /// The core, if it is not that of the chip.
    pub core: Option<Core>,
    /// A variable, a part of one or an address for each comparator. `:r`, `:w` or `:rw` may follow.
    pub watches: Vec<String>,
    /// Watch the kernel's thread pointer too, on the next comparator.
    pub threads: bool,
    /// More kinds of trace, the most needed first. Each is added if the chip and the link allow it.
    pub wishes: Vec<Trace>,
    /// The function or address at which instruction trace begins.
    pub etm_from: Option<String>,
    /// The one at which it ends. The function of `etm_from` stands for its return.
    pub etm_to: Option<String>,
    /// Something else has set the target up so. This then only says what the comparators hold.
    pub is_done: bool,
}

impl Default for SetUp {
    fn default() -> Self {
        Self {
            link: Setup::new(0, 0),
            core: None,
            watches: Vec::new(),
            threads: false,
            wishes: Vec::new(),
            etm_from: None,
            etm_to: None,
            is_done: false,
        }
    }
}

impl SetUp {
    /// The comparator that will have the thread pointer.
    pub fn thread_comparator(&self) -> Option<u8> {
        self.threads.then_some(self.watches.len() as u8)
    }

    pub(super) fn watched_names(&self) -> impl Iterator<Item = &str> {
        self.watches.iter().map(|text| split(text).0)
    }

    /// The set-up with addresses in place of names.
    pub(super) fn locate(
        &self,
        kernel: Option<Kernel>,
        symbols: Option<&Symbols>,
    ) -> Result<Setup, Error> {
        let mut setup = self.link.clone();
        for (name, access) in self.watches.iter().map(|text| split(text)) {
            let watch = variable(name, access, symbols);
            setup.watches.push(watch.map_err(|cause| Part::Watches.fails_at(name, cause))?);
        }
        if self.threads {
            let watch = thread_pointer(kernel, symbols);
            setup.watches.push(watch.map_err(|cause| Part::Threads.fails(cause))?);
        }
        if let Some(etm) = &mut setup.etm {
            self.place_etm(etm, symbols)?;
        }
        setup.symbols = self.symbols_of(&setup, symbols);
        setup.clock_variable = symbols.and_then(clock_variable);
        Ok(setup)
    }

    /// The same, and it is refused if a target cannot be set up so.
    pub(super) fn resolve(
        &self,
        kernel: Option<Kernel>,
        symbols: Option<&Symbols>,
    ) -> Result<Setup, Error> {
        let setup = self.locate(kernel, symbols)?;
        // The real core may be known only later, but a wrong job need not wait for it.
        let core = self.core.or(setup.chip.map(Chip::core)).unwrap_or(Core::M4);
        setup.steps(core).map_err(|error| Part::SetUp.fails(Cause::Setup(error)))?;
        Ok(setup)
    }

    /// What was given as a number stays one.
    fn symbols_of(&self, setup: &Setup, symbols: Option<&Symbols>) -> Vec<setup::Symbol> {
        let thread_pointer = self.threads.then_some("");
        let watched = self.watched_names().chain(thread_pointer).map(Some);
        let watched = watched.zip(setup.watches.iter().map(|watch| Some(watch.address)));
        let etm = setup.etm.unwrap_or_default();
        let ends = [(self.etm_from.as_deref(), etm.start), (self.etm_to.as_deref(), etm.stop)];
        let symbol_of = |(name, address): (Option<&str>, Option<u32>)| {
            let address = address.filter(|_| name.is_some_and(|name| !is_address(name)))?;
            let symbol = symbols?.symbol_at(address.into())?;
            let offset = address.wrapping_sub(symbol.address as u32);
            Some(setup::Symbol { address, name: symbol.linker_name().into(), offset })
        };
        watched.chain(ends).filter_map(symbol_of).collect()
    }

    fn place_etm(&self, etm: &mut Etm, symbols: Option<&Symbols>) -> Result<(), Error> {
        if let Some(place) = &self.etm_from {
            let start = instruction(place, symbols);
            etm.start = Some(start.map_err(|cause| Part::EtmFrom.fails_at(place, cause))?);
        }
        if let Some(place) = &self.etm_to {
            let is_whole_function = self.etm_from == self.etm_to && !is_address(place);
            let find = if is_whole_function { only_exit } else { instruction };
            etm.stop =
                Some(find(place, symbols).map_err(|cause| Part::EtmTo.fails_at(place, cause))?);
        }
        Ok(())
    }
}

/// Where CMSIS firmware keeps its clock. A bootloader's own would make it ambiguous.
pub(super) fn clock_variable(symbols: &Symbols) -> Option<u32> {
    let [variable] = symbols.variables("SystemCoreClock")[..] else { return None };
    variable.address.try_into().ok()
}

/// The drawbacks of a sound set-up.
pub(super) fn caveats(setup: &Setup) -> impl Iterator<Item = Caveat> {
    let stall = setup.etm.map(|_| {
        format!(
            "this link carries about {:.1} million instructions a second, and the core runs at {} \
             MHz. While it is traced, the core is stalled to fit, so its timing is no longer real",
            f64::from(setup.instruction_rate()) / 1e6,
            f64::from(setup.clock) / 1e6,
        )
    });
    let needed = setup.sampling_interval().ok().flatten().map(|it| setup.sampling_baud(it));
    let flood = needed
        .filter(|&needed| setup.actual_baud().is_ok_and(|baud| needed > baud.into()))
        .map(|baud| {
            format!("PC samples alone need {baud} baud at this interval, so expect overflows")
        });
    let of_chip = setup.chip.and_then(Chip::caveat).map(String::from);
    [of_chip, stall, flood].into_iter().flatten().map(|text| Caveat::new(Code::Setup, text))
}

/// What a watch names, and which accesses.
fn split(text: &str) -> (&str, Direction) {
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

fn wrong(reason: impl ToString) -> Cause {
    Cause::Name(reason.to_string())
}

fn narrow(address: u64) -> Result<u32, Cause> {
    address.try_into().map_err(|_| wrong("the address has more than 32 bits"))
}

fn variable(name: &str, access: Direction, symbols: Option<&Symbols>) -> Result<Watch, Cause> {
    let (address, bytes) = if is_address(name) {
        (parse_address(name).map_err(wrong)?, None)
    } else {
        let location = symbols.ok_or(Cause::NeedsElf)?.locate(name).map_err(wrong)?;
        (location.address, location.size)
    };
    let bytes = bytes.unwrap_or(1 << address.trailing_zeros().min(2));
    let size = u8::try_from(bytes).ok().and_then(|bytes| Size::try_from(bytes).ok());
    let size = size.ok_or_else(|| {
        wrong(format_args!(
            "it has {bytes} bytes, not 1, 2 or 4; give a member or an element of it, or an offset \
             in bytes, as in {name}+0"
        ))
    })?;
    Ok(Watch::new(narrow(address)?, size, access))
}

/// A switch is a burst of packets, so the PC is left out.
pub(super) fn thread_pointer(
    named: Option<Kernel>,
    symbols: Option<&Symbols>,
) -> Result<Watch, Cause> {
    let symbols = symbols.ok_or(Cause::NeedsElf)?;
    let kernel = named.map_or_else(|| Kernel::find(symbols), Ok).map_err(Cause::Kernel)?;
    let (_, address) = kernel.pointer(symbols).map_err(Cause::Kernel)?;
    let mut watch = Watch::new(address, Size::Word, Direction::Write);
    watch.value_only = true;
    Ok(watch)
}

fn function<'a>(name: &str, symbols: &'a Symbols) -> Result<&'a Symbol, Cause> {
    match symbols.functions(name)[..] {
        [function] => Ok(function),
        [] => Err(wrong("the ELF has no such function; was it inlined?")),
        ref several => {
            let names: Vec<_> = several.iter().map(|function| function.name()).collect();
            Err(wrong(format!(
                "several functions have this name; give one of: {}",
                names.join("; ")
            )))
        }
    }
}

fn instruction(place: &str, symbols: Option<&Symbols>) -> Result<u32, Cause> {
    let address = if is_address(place) {
        parse_address(place).map_err(wrong)?
    } else {
        function(place, symbols.ok_or(Cause::NeedsElf)?)?.address
    };
    narrow(address & !1)
}

fn only_exit(name: &str, symbols: Option<&Symbols>) -> Result<u32, Cause> {
    let symbols = symbols.ok_or(Cause::NeedsElf)?;
    match &exits(symbols, function(name, symbols)?)[..] {
        [exit] => Ok(*exit),
        [] => Err(wrong("it never returns; give an address in it")),
        several => {
            let list: Vec<_> = several.iter().map(|exit| format!("{exit:#010x}")).collect();
            let list = list.join(" and ");
            Err(wrong(format!(
                "it is left at {list}; give one of those, or an address in its caller"
            )))
        }
    }
}
