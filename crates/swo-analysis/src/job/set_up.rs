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
    /// For each comparator: a variable, a part of one, an address or `ADDRESS..END`. `:r`, `:w` or `:rw`
    /// may follow, and then `:value` to leave the PC out.
    pub watches: Vec<String>,
    /// Watch the kernel's thread pointer too, on the next comparator.
    pub threads: bool,
    /// Also watch the states of these threads, on the comparators after that.
    pub thread_states: Vec<String>,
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
            thread_states: Vec::new(),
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

    /// The comparator that will have the state of each thread.
    pub(super) fn state_comparators(&self) -> impl Iterator<Item = (usize, &String)> {
        (self.watches.len() + usize::from(self.threads)..).zip(&self.thread_states)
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
        for (name, access, value_only) in self.watches.iter().map(|text| split(text)) {
            let watch = variable(name, access, value_only, symbols);
            setup.watches.push(watch.map_err(|cause| Part::Watches.fails_at(name, cause))?);
        }
        if self.threads {
            let watch = thread_pointer(kernel, symbols);
            setup.watches.push(watch.map_err(|cause| Part::Threads.fails(cause))?);
        }
        if let Some(etm) = &mut setup.etm {
            self.place_etm(etm, symbols)?;
        }
        setup.clock_variable = symbols.and_then(clock_variable);
        Ok(setup)
    }

    /// The same with the watches of threads' `states`. It is refused if a target cannot be set up so.
    pub(super) fn resolve(
        &self,
        kernel: Option<Kernel>,
        symbols: Option<&Symbols>,
        states: Vec<Watch>,
    ) -> Result<Setup, Error> {
        let mut setup = self.locate(kernel, symbols)?;
        setup.watches.extend(states);
        setup.symbols = self.symbols_of(&setup, symbols);
        setup.steps(self.likely_core()).map_err(|error| Part::SetUp.fails(Cause::Setup(error)))?;
        Ok(setup)
    }

    /// The real core may be known only later, but a wrong job need not wait for it.
    pub(super) fn likely_core(&self) -> Core {
        self.core.or(self.link.chip.map(Chip::core)).unwrap_or(Core::M4)
    }

    /// What was given as a number stays one.
    fn symbols_of(&self, setup: &Setup, symbols: Option<&Symbols>) -> Vec<setup::Symbol> {
        let thread_pointer = self.threads.then_some("");
        let states = self.thread_states.iter().map(String::as_str);
        let watched = self.watched_names().chain(thread_pointer).chain(states).map(Some);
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
pub(super) fn caveats(setup: &Setup, core: Core) -> impl Iterator<Item = Caveat> {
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
    let wider = setup.watches.iter().filter(move |it| it.covered(core) != it.wanted()).map(move |watch| {
        let [wanted, covered] = [watch.wanted(), watch.covered(core)].map(|it| format!("{:#010x}..{:#010x}", it.start, it.end));
        format!("this core can watch {wanted} only as {covered}, so accesses to its neighbours are sent too")
    });
    [of_chip, stall, flood]
        .into_iter()
        .flatten()
        .chain(wider)
        .map(|text| Caveat::new(Code::Setup, text))
}

/// What a watch names, which accesses, and whether only the value is wanted.
fn split(text: &str) -> (&str, Direction, bool) {
    let last_word = |text| str::rsplit_once(text, ':').filter(|(name, _)| !name.ends_with(':'));
    let rest = last_word(text).filter(|&(_, word)| word == "value").map(|(rest, _)| rest);
    let (name, access) = match last_word(rest.unwrap_or(text)) {
        Some((name, "r")) => (name, Direction::Read),
        Some((name, "w")) => (name, Direction::Write),
        Some((name, "rw" | "wr")) => (name, Direction::ReadWrite),
        _ => (rest.unwrap_or(text), Direction::Write),
    };
    (name, access, rest.is_some())
}

/// The start and the length of `ADDRESS..END`, or of an address alone.
pub(super) fn addresses(text: &str) -> Result<(u64, Option<u64>), Cause> {
    let Some((start, end)) = text.split_once("..") else {
        return Ok((parse_address(text).map_err(wrong)?, None));
    };
    let (start, end) = (parse_address(start).map_err(wrong)?, parse_address(end).map_err(wrong)?);
    let length = end.checked_sub(start).filter(|&length| length > 0);
    Ok((start, Some(length.ok_or(wrong("the end must be above the start"))?)))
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

fn variable(
    name: &str,
    access: Direction,
    value_only: bool,
    symbols: Option<&Symbols>,
) -> Result<Watch, Cause> {
    let (address, bytes) = if is_address(name) {
        addresses(name)?
    } else {
        let location = symbols.ok_or(Cause::NeedsElf)?.locate(name).map_err(wrong)?;
        (location.address, location.size)
    };
    let bytes = bytes.unwrap_or(1 << address.trailing_zeros().min(2));
    let size = u8::try_from(bytes).ok().and_then(|bytes| Size::try_from(bytes).ok());
    let mut watch =
        match size.filter(|_| !name.contains("..")) {
            Some(size) => Watch::new(narrow(address)?, size, access),
            None if value_only => {
                return Err(wrong(format_args!(
                    "it has {bytes} bytes, and so no one value; leave :value out"
                )));
            }
            None => narrow(address.saturating_add(bytes).saturating_sub(1))
                .and(Ok(Watch::range(narrow(address)?, narrow(bytes)?, access)))?,
        };
    watch.value_only = value_only;
    Ok(watch)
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
