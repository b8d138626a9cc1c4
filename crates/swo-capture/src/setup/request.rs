//! What a target is asked to send.

use std::ops::Range;

use super::chip::Chip;
use super::core::Core;

/// What the target should send, and how fast.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Setup {
    /// The core's clock in Hz.
    pub clock: u32,
    /// The clock that the SWO rate is divided from, if it is not the core's or the chip's own.
    pub trace_clock: Option<u32>,
    /// Data bits a second on the pin.
    pub baud: u32,
    /// Manchester coding instead of UART.
    pub manchester: bool,
    /// Writes to all 32 stimulus ports. Without this, the ports stay as they are.
    pub text: bool,
    /// Periodic PC samples.
    pub pc: bool,
    /// Exception entries, exits and returns.
    pub exceptions: bool,
    /// Local timestamps.
    pub timestamps: bool,
    /// Wraps of the DWT's counters.
    pub counters: bool,
    /// Cycles between PC samples, or `None` for the fastest that leaves the link half free.
    pub interval: Option<u32>,
    /// Cycles in a timestamp tick: 1, 4, 16 or 64.
    pub prescaler: u8,
    /// Data to watch, on comparators 0 and up.
    pub watches: Vec<Watch>,
    /// The chip, for its vendor's registers.
    pub chip: Option<Chip>,
    /// Instruction trace. It puts everything into TPIU frames, and stalls the core to fit the link.
    pub etm: Option<Etm>,
    /// Where the addresses of watches and of instruction trace come from. C code names these, as
    /// it is built again with the firmware, and addresses move with each build.
    pub symbols: Vec<Symbol>,
    /// The address of the variable in which the firmware keeps its clock, as CMSIS does in
    /// `SystemCoreClock`. A probe reads it when the clock changes.
    pub clock_variable: Option<u32>,
}

/// An address in the firmware, as its linker knows it.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Symbol {
    /// The address in this build.
    pub address: u32,
    /// The name in the symbol table.
    pub name: String,
    /// How far the address is beyond that name.
    pub offset: u32,
}

/// Which instructions to trace. The default is all of them.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Etm {
    /// Trace begins each time that the instruction at this address runs. This takes a comparator.
    pub start: Option<u32>,
    /// It ends at this one, which takes another. It needs `start`.
    pub stop: Option<u32>,
}

impl Setup {
    /// Comparators beyond these cannot send values.
    pub const MOST_WATCHES: usize = 4;

    /// A link in UART mode that carries nothing yet.
    pub fn new(clock: u32, baud: u32) -> Self {
        Self {
            clock,
            trace_clock: None,
            baud,
            manchester: false,
            text: false,
            pc: false,
            exceptions: false,
            timestamps: false,
            counters: false,
            interval: None,
            prescaler: 1,
            watches: Vec::new(),
            chip: None,
            etm: None,
            symbols: Vec::new(),
            clock_variable: None,
        }
    }

    /// How many of the DWT's comparators it uses.
    pub(crate) fn comparators(&self) -> usize {
        self.watches.len() + self.etm.map_or(0, |etm| etm.comparators())
    }
}

/// A variable whose accesses are traced, each with its value and as a rule its PC.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Watch {
    /// Its address, which must be a multiple of its size.
    pub address: u32,
    /// Its size.
    pub size: swo::Size,
    /// Which accesses.
    pub access: Direction,
    /// Send no PC, which halves the bytes.
    pub value_only: bool,
    /// If it is a range and no number: how many bytes that has. `size` then means nothing.
    pub length: Option<u32>,
}

impl Watch {
    /// Watches the `size` bytes at `address`.
    pub fn new(address: u32, size: swo::Size, access: Direction) -> Self {
        Self { address, size, access, value_only: false, length: None }
    }

    /// Watches the `length` bytes at `address`, and sends the PC of each access.
    pub fn range(address: u32, length: u32, access: Direction) -> Self {
        Self { length: Some(length), ..Self::new(address, swo::Size::Byte, access) }
    }

    /// The addresses that it is meant for.
    pub fn wanted(&self) -> Range<u64> {
        let length = self.length.map_or(self.size.bytes() as u64, u64::from);
        self.address.into()..u64::from(self.address) + length.max(1)
    }

    /// The addresses that `core` watches for it. Before Armv8-M that is an aligned power of two.
    pub fn covered(&self, core: Core) -> Range<u64> {
        let wanted = self.wanted();
        if core.is_armv8() || self.length.is_none() {
            return wanted;
        }
        let length = ((wanted.start ^ (wanted.end - 1)) + 1).next_power_of_two();
        let start = wanted.start & !(length - 1);
        start..start + length
    }
}

/// Which accesses a [`Watch`] traces.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Direction {
    /// Reads.
    Read,
    /// Writes.
    Write,
    /// Both.
    ReadWrite,
}
