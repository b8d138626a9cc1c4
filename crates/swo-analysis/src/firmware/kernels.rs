//! The kernels whose threads can be followed. To add one, add a row to [`KERNELS`].

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

use super::symbols::{LocateError, Symbols};

/// Where a thread's name is, counted in bytes from the start of its control block.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum NameField {
    /// The text itself, in an array.
    Array {
        /// Where the array begins.
        offset: u32,
        /// How long it is.
        length: u32,
    },
    /// A pointer to the text.
    Pointer {
        /// Where the pointer is.
        offset: u32,
    },
}

/// What in a stream says which thread runs.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub enum Source {
    /// This DWT comparator watches the kernel's pointer to the current thread.
    Pointer(u8),
    /// This comparator watches a pointer to the thread that is to run next, as ThreadX has one.
    /// Its value counts from PendSV on, or at once if exceptions are not traced.
    NextPointer(u8),
    /// Orbcode's FreeRTOS hooks write to ports 2 and 3.
    Orbcode,
}

/// What is known of one kernel.
#[derive(Debug, PartialEq, Eq)]
struct Facts {
    name: &'static str,
    /// What users may type for it, in lower case.
    key: &'static str,
    /// What to watch, the best first. `symbol+N` is for an ELF file with no type for `symbol`.
    pointers: &'static [&'static str],
    /// The pointer is written when a switch is decided, and PendSV then carries it out.
    names_next_thread: bool,
    /// What the member that holds a thread's name may be called.
    name_members: &'static [&'static str],
    /// Where that is in the kernel's usual configuration, if that is known.
    usual_name: Option<NameField>,
}

const USUAL: Facts = Facts {
    name: "",
    key: "",
    pointers: &[],
    names_next_thread: false,
    name_members: &["name"],
    usual_name: None,
};

/// A kernel comes before any whose symbols it may imitate.
const KERNELS: [Facts; 9] = [
    Facts {
        name: "FreeRTOS",
        key: "freertos",
        pointers: &["pxCurrentTCB", "pxCurrentTCBs[0]", "pxCurrentTCBs+0"],
        name_members: &["pcTaskName"],
        usual_name: Some(NameField::Array { offset: 52, length: 16 }),
        ..USUAL
    },
    // Its idle loop stores the pointer to the current thread on every pass, which floods the link.
    Facts {
        name: "ThreadX",
        key: "threadx",
        pointers: &["_tx_thread_execute_ptr", "_tx_thread_current_ptr"],
        names_next_thread: true,
        name_members: &["tx_thread_name"],
        usual_name: Some(NameField::Pointer { offset: 40 }),
    },
    Facts {
        name: "RTX5",
        key: "rtx5",
        pointers: &["osRtxInfo.thread.run.curr", "osRtxInfo+20"],
        usual_name: Some(NameField::Pointer { offset: 4 }),
        ..USUAL
    },
    Facts {
        name: "Zephyr",
        key: "zephyr",
        pointers: &["_kernel.cpus[0].current", "_kernel+8"],
        ..USUAL
    },
    Facts {
        name: "NuttX",
        key: "nuttx",
        pointers: &["g_running_tasks[0]", "g_running_tasks+0"],
        ..USUAL
    },
    Facts {
        name: "ChibiOS",
        key: "chibios",
        pointers: &[
            "ch0.rlist.current",
            "ch.rlist.current",
            "ch.rlist.r_current",
            "rlist.r_current",
        ],
        name_members: &["name", "p_name"],
        ..USUAL
    },
    Facts {
        name: "µC/OS-III",
        key: "ucos3",
        pointers: &["OSTCBCurPtr"],
        name_members: &["NamePtr"],
        ..USUAL
    },
    Facts {
        name: "µC/OS-II",
        key: "ucos2",
        pointers: &["OSTCBCur"],
        name_members: &["OSTCBTaskName"],
        ..USUAL
    },
    Facts {
        name: "embOS",
        key: "embos",
        pointers: &["OS_Global.pCurrentTask", "OS_Global+8"],
        name_members: &["Name", "sName"],
        ..USUAL
    },
];

/// Kernels' heaps. A place in one says nothing about a thread that lies there.
pub(super) const HEAPS: [&str; 3] = ["ucHeap", "os_mem", "kheap__system_heap"];
/// Zephyr puts this before the name of a static thread.
pub(super) const VARIABLE_PREFIX: &str = "_k_thread_obj_";

/// A real-time kernel. It parses from a name such as `freertos`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Kernel(&'static Facts);

/// Why there is no pointer to watch.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum KernelError {
    /// The ELF file has none of the kernels' pointers.
    #[error(
        "the ELF file has no thread pointer of {}; watch your kernel's own",
        list(|facts| facts.name)
    )]
    NotFound,
    /// It lacks the pointer of the kernel that was named.
    #[error(
        "the ELF file has no `{pointer}`, the thread pointer of {0}; build with -g, or watch the pointer of your version",
        pointer = .0.0.pointers[0]
    )]
    NoPointer(Kernel),
    /// Several images have this pointer, and these are their variables.
    #[error("several ELF files have `{0}`; watch one of them, with the file's name before it: {1}")]
    Several(&'static str, String),
    /// No kernel has that name.
    #[error("a kernel is one of: {}", list(|facts| facts.key))]
    UnknownName,
}

fn list(word: fn(&Facts) -> &'static str) -> String {
    KERNELS.each_ref().map(word).join(", ")
}

impl FromStr for Kernel {
    type Err = KernelError;

    fn from_str(text: &str) -> Result<Self, KernelError> {
        let text = text.trim().to_lowercase();
        let is_named = |facts: &&Facts| facts.key == text || facts.name.to_lowercase() == text;
        KERNELS.iter().find(is_named).map(Self).ok_or(KernelError::UnknownName)
    }
}

impl fmt::Display for Kernel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.0.name)
    }
}

impl Kernel {
    /// The kernel that a program is built on.
    ///
    /// # Errors
    /// If it has no known kernel's pointer.
    pub fn find(symbols: &Symbols) -> Result<Self, KernelError> {
        let mut kernels = KERNELS.iter().map(Self);
        kernels
            .find(|kernel| !matches!(kernel.pointer(symbols), Err(KernelError::NoPointer(_))))
            .ok_or(KernelError::NotFound)
    }

    /// The word that it parses from.
    pub fn key(self) -> &'static str {
        self.0.key
    }

    /// The pointer to watch, as C would name it, and its address.
    ///
    /// # Errors
    /// If the program has no such variable.
    pub fn pointer(self, symbols: &Symbols) -> Result<(&'static str, u32), KernelError> {
        for &path in self.0.pointers {
            // Where there is a type, an offset that is merely usual must not overrule it.
            let is_typed = |(symbol, _)| symbols.locate(symbol).is_ok_and(|it| it.is_typed());
            match symbols.locate(path) {
                Err(LocateError::Ambiguous(choices)) if symbols.images.len() > 1 => {
                    return Err(KernelError::Several(path, choices));
                }
                Ok(found) if !path.split_once('+').is_some_and(is_typed) => {
                    let address = found.address.try_into().or(Err(KernelError::NoPointer(self)))?;
                    return Ok((path, address));
                }
                _ => {}
            }
        }
        Err(KernelError::NoPointer(self))
    }

    /// How to read `comparator`, if it watches this kernel's pointer.
    pub fn source(self, comparator: u8) -> Source {
        if self.0.names_next_thread {
            Source::NextPointer(comparator)
        } else {
            Source::Pointer(comparator)
        }
    }

    /// Where threads keep their names, and whether the debug information says so. If it has no
    /// type for threads, this is where the usual configuration has them.
    pub fn name_field(self, symbols: Option<&Symbols>) -> Option<(NameField, bool)> {
        let members = symbols.and_then(|symbols| {
            self.0.pointers.iter().find_map(|path| symbols.members_behind(path))
        });
        let Some(members) = members else { return Some((self.0.usual_name?, false)) };
        let member = members.iter().find(|member| self.0.name_members.contains(&&*member.name))?;
        let offset = member.offset.try_into().ok()?;
        let field = match member.array_size {
            Some(length) => NameField::Array { offset, length: length.try_into().ok()? },
            None => NameField::Pointer { offset },
        };
        Some((field, true))
    }
}
