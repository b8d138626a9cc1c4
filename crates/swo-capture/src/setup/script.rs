//! A list of steps, written for a debugger or for firmware.

use super::registers::{DWT_COMP, DWT_MASK, comparator_registers};
use super::request::{Setup, Symbol};
use super::serving;
use super::step::{Register, Step};

/// A language that a set-up can be written in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Script {
    /// Commands for OpenOCD 0.12 or later.
    OpenOcd,
    /// The same, and they also make OpenOCD capture the pin and serve it on this TCP port.
    OpenOcdServing(u16),
    /// Commands for GDB's `source`.
    Gdb,
    /// A C function for the firmware to call.
    C,
    /// The same, with the function through which newlib's `printf` then writes to port 0.
    CWithPrintf,
}

/// A write to a port that is switched off would wait for ever.
const PRINTF: &str = "
/* Sends printf to stimulus port 0. It replaces newlib's own _write. */
int _write(int file, const char *bytes, int length);
int _write(int file, const char *bytes, int length)
{
    (void)file;
    for (int i = 0; i < length; i++) {
        if (!(*(volatile uint32_t *)0xe0000e80 & *(volatile uint32_t *)0xe0000e00 & 1))
            break; /* ITM_TCR or ITM_TER has it switched off. */
        while (!(*(volatile uint32_t *)0xe0000000 & 1)) {}
        *(volatile uint8_t *)0xe0000000 = (uint8_t)bytes[i];
    }
    return length;
}
";

const GDB_OPENING: &str = "set mem inaccessible-by-default off\ndefine swo-setup\nset language c\n";
const GDB_CLOSING: &str = "\
set language auto
end
# A server may write its own settings after a reset, which these commands can cause.
define hookpost-load
swo-setup
end
define hookpost-monitor
swo-setup
end
swo-setup
";

/// Declares each symbol under a name of our own, which cannot clash with its real type.
fn declarations(setup: &Setup) -> String {
    let declare = |(index, symbol): (usize, &Symbol)| {
        // The name is from an ELF file, and must not become code.
        let name = symbol.name.replace(|c: char| !c.is_alphanumeric() && !".$".contains(c), "_");
        format!("extern char swo_symbol_{index}[] __asm__(\"{name}\");\n")
    };
    let lines: String = setup.symbols.iter().enumerate().map(declare).collect();
    if lines.is_empty() {
        return lines;
    }
    format!("/* If one of these is static, include this file at the end of its own. */\n{lines}\n")
}

/// The C for `address`, if it is a symbol's.
fn named(setup: &Setup, address: u32) -> Option<String> {
    let index = setup.symbols.iter().position(|symbol| symbol.address == address)?;
    let mut value = format!("(uint32_t)(uintptr_t)swo_symbol_{index}");
    if let offset @ 1.. = setup.symbols[index].offset {
        value += &format!(" + {offset}");
    }
    // The address of a Thumb function has its lowest bit set.
    if setup.etm.is_some_and(|etm| [etm.start, etm.stop].contains(&Some(address))) {
        value = format!("({value}) & ~1u");
    }
    Some(value)
}

/// The C for what `register` must hold to watch a range that begins at a symbol. `has_mask` is for
/// Armv7-M, which watches the smallest aligned block around the range.
fn named_range(setup: &Setup, register: Register, has_mask: bool) -> Option<String> {
    (0..).zip(&setup.watches).find_map(|(comparator, watch)| {
        let first = named(setup, watch.address)?;
        let last = format!("{first} + {}", watch.length?.saturating_sub(1));
        let bits = format!("(32 - __builtin_clz((({first}) ^ ({last})) | 1))");
        let [place, mask, _] = comparator_registers(comparator);
        let [limit, ..] = comparator_registers(comparator + 1);
        match has_mask {
            true if register == place => Some(format!("({first}) >> {bits} << {bits}")),
            true => (register == mask).then_some(bits),
            false => (register == limit).then_some(last),
        }
    })
}

impl Script {
    /// The text that carries out `steps`, which came from `setup`.
    pub fn write(self, setup: &Setup, steps: &[Step]) -> String {
        if self == Self::CWithPrintf {
            return Self::C.write(setup, steps) + PRINTF;
        }
        let baud = setup.actual_baud().unwrap_or(setup.baud);
        let mode = if setup.manchester { "manchester" } else { "uart" };
        let mut title = format!("SWO trace: {} Hz core, {baud} baud, {mode}", setup.clock);
        if let Ok(Some(interval)) = setup.sampling_interval() {
            title += &format!(", a PC sample every {interval} cycles");
        }
        let has_mask =
            steps.iter().any(|step| matches!(step, Step::Write { register: DWT_MASK, .. }));
        let lines = steps.iter().filter_map(|&step| match (self, step) {
            // Building the function into the firmware may move the symbols.
            (Self::C, Step::Write { register, value }) => {
                let address = || named(setup, value).filter(|_| register.name == DWT_COMP.name);
                let value = named_range(setup, register, has_mask).or_else(address);
                let line = |value: String| {
                    format!("    {} /* {} */", self.assign(register, &value), register.name)
                };
                value.map(line).or_else(|| self.line(step))
            }
            _ => self.line(step),
        });
        let body: String = lines.map(|line| line + "\n").collect();
        match self {
            Self::OpenOcd => format!("# {title}\ninit\n{body}"),
            Self::OpenOcdServing(port) => {
                format!("# {title}\n{}", serving::script(setup, steps, port))
            }
            Self::Gdb => format!("# {title}\n{GDB_OPENING}{body}{GDB_CLOSING}"),
            Self::C | Self::CWithPrintf => {
                let head = format!("/* {title} */\n#include <stdint.h>\n\n{}", declarations(setup));
                format!("{head}void swo_setup(void)\n{{\n{body}}}\n")
            }
        }
    }

    pub(super) fn line(self, step: Step) -> Option<String> {
        let (register, code) = match step {
            Step::Write { register, value } => {
                (register, self.assign(register, &format!("{value:#010x}")))
            }
            Step::Modify { register, clear, set } => {
                let value = format!("({} & {:#010x}) | {set:#010x}", self.read(register), !clear);
                let is_tcl = !matches!(self, Self::Gdb | Self::C);
                let value = if is_tcl { format!("[expr {{{value}}}]") } else { value };
                (register, self.assign(register, &value))
            }
            Step::WaitClear { register, mask } => {
                (register, self.wait(&format!("({} & {mask:#010x})", self.read(register))))
            }
            Step::WaitSet { register, mask } => {
                (register, self.wait(&format!("!({} & {mask:#010x})", self.read(register))))
            }
            Step::StartCapture => return None,
        };
        Some(match self {
            Self::C => format!("    {code} /* {} */", register.name),
            Self::Gdb => format!("# {}\n{code}", register.name),
            _ => format!("{code} ;# {}", register.name),
        })
    }

    fn read(self, Register { address, .. }: Register) -> String {
        match self {
            Self::C => format!("*(volatile uint32_t *){address:#010x}"),
            Self::Gdb => format!("*(unsigned int *){address:#010x}"),
            _ => format!("[read_memory {address:#010x} 32 1]"),
        }
    }

    fn assign(self, register: Register, value: &str) -> String {
        match self {
            Self::C => format!("{} = {value};", self.read(register)),
            Self::Gdb => format!("set {} = {value}", self.read(register)),
            _ => format!("mww {:#010x} {value}", register.address),
        }
    }

    fn wait(self, busy: &str) -> String {
        match self {
            Self::C => format!("for (uint32_t i = 0; i < 100000 && {busy}; i++) {{}}"),
            Self::Gdb => format!("set $i = 0\nwhile $i < 100 && {busy}\n  set $i = $i + 1\nend"),
            _ => format!("for {{set i 0}} {{$i < 100 && {busy}}} {{incr i}} {{sleep 1}}"),
        }
    }
}
