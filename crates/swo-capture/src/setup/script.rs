//! A list of steps, written for a debugger or for firmware.

use super::request::Setup;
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
}

impl Script {
    /// The text that carries out `steps`, which came from `setup`.
    pub fn write(self, setup: &Setup, steps: &[Step]) -> String {
        let baud = setup.actual_baud().unwrap_or(setup.baud);
        let mode = if setup.manchester { "manchester" } else { "uart" };
        let mut title = format!("SWO trace: {} Hz core, {baud} baud, {mode}", setup.clock);
        if let Ok(Some(interval)) = setup.sampling_interval() {
            title += &format!(", a PC sample every {interval} cycles");
        }
        let (opening, closing) = match self {
            Self::OpenOcd => (format!("# {title}\ninit\n"), ""),
            Self::OpenOcdServing(port) => {
                return format!("# {title}\n{}", serving::script(setup, steps, port));
            }
            Self::Gdb => (
                format!("# {title}\nset language c\nset mem inaccessible-by-default off\n"),
                "set language auto\n",
            ),
            Self::C => {
                (format!("/* {title} */\n#include <stdint.h>\n\nvoid swo_setup(void)\n{{\n"), "}\n")
            }
        };
        let lines = steps.iter().filter_map(|&step| self.line(step));
        lines.fold(opening, |text, line| text + &line + "\n") + closing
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
