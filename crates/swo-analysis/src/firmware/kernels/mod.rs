//! The kernels whose threads can be followed. To add one, add a row to `table`.

#[cfg_attr(not(feature = "capture"), expect(dead_code, reason = "only a job looks a layout up"))]
mod layout;
mod table;

use std::fmt;
use std::str::FromStr;

use serde::{Deserialize, Serialize};

pub(crate) use self::layout::{Fill, Layout, Number, Readiness, StateWatch};
use self::table::{Facts, KERNELS};
use super::symbols::{Field, LocateError, Symbols};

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
    /// Each word on this stimulus port is the thread that now runs, or 0 for none.
    Port(u8),
}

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

    /// Whether its pointer is written when a switch is decided, before that happens.
    pub(crate) fn names_next_thread(self) -> bool {
        self.0.names_next_thread
    }

    /// How to read `comparator`, if it watches this kernel's pointer.
    pub fn source(self, comparator: u8) -> Source {
        if self.names_next_thread() {
            Source::NextPointer(comparator)
        } else {
            Source::Pointer(comparator)
        }
    }

    /// The first of these members that a thread has. The outer `None` says that threads have no type.
    fn member(self, symbols: Option<&Symbols>, paths: &[&str]) -> Option<Option<Field>> {
        self.0.pointers.iter().find_map(|pointer| symbols?.member_behind(pointer, paths))
    }

    /// Where threads keep their names, and whether the debug information says so. If it has no
    /// type for threads, this is where the usual configuration has them.
    pub fn name_field(self, symbols: Option<&Symbols>) -> Option<(NameField, bool)> {
        let Some(member) = self.member(symbols, self.0.name_members) else {
            return Some((self.0.usual_name?, false));
        };
        let member = member?;
        let offset = member.offset.try_into().ok()?;
        let field = match member.array_size {
            Some(length) => NameField::Array { offset, length: length.try_into().ok()? },
            None => NameField::Pointer { offset },
        };
        Some((field, true))
    }
}
