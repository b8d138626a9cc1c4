//! Functions, lines and variables from an ELF file, with no outside program.

mod dwarf;
mod layout;
mod locate;
mod ranges;
mod table;
mod vectors;

use std::fs::File;
use std::io::{self, Read};
use std::ops::Range;
use std::path::{Path, PathBuf};

use object::{Architecture, Object, ObjectSection};
use swo_etm::{Flow, Instruction};

use self::dwarf::DebugInfo;
pub use self::dwarf::Frame;
pub(crate) use self::layout::Content;
use self::layout::Layout;
pub use self::locate::{LocateError, Location};
pub use self::table::Symbol;
use self::table::Table;
pub(crate) use self::vectors::Vector;
use self::vectors::Vectors;

/// Why an ELF file cannot name addresses.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Error {
    /// It has no ELF signature.
    #[error("not an ELF file; give the linker's output, not a .bin, .hex or .map")]
    NotElf,
    /// Its headers do not hold together.
    #[error("the ELF file is damaged ({0}); build or copy it again")]
    Damaged(String),
    /// It has no function symbols.
    #[error("the ELF file has no function symbols; give the one from before `strip`")]
    Stripped,
}

/// Why [`Symbols::open`] failed.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum OpenError {
    /// The file could not be read.
    #[error("cannot read {}: {source}; check the path and its permissions", path.display())]
    #[non_exhaustive]
    Read {
        /// The file.
        path: PathBuf,
        /// What the system said.
        source: io::Error,
    },
    /// The file cannot name addresses.
    #[error("{}: {source}", path.display())]
    #[non_exhaustive]
    Parse {
        /// The file.
        path: PathBuf,
        /// Why not.
        source: Error,
    },
}

const SIGNATURE: &[u8] = b"\x7fELF";

/// What an ELF file says about addresses.
pub struct Symbols {
    /// The name of the file, if it was read from one.
    pub(crate) name: Option<String>,
    table: Table,
    debug_info: Option<DebugInfo>,
    layout: Layout,
    vectors: Vectors,
    has_defmt: bool,
    is_for_arm: bool,
    pub(crate) is_big_endian: bool,
}

pub(crate) fn is_defmt_section(name: &str) -> bool {
    name.split('.').take(2).eq(["", "defmt"])
}

/// Reads the signature first, so that a huge capture given by mistake is not read whole.
fn read_if_elf(path: &Path) -> io::Result<Vec<u8>> {
    let mut file = File::open(path)?;
    let mut bytes = Vec::new();
    file.by_ref().take(SIGNATURE.len() as u64).read_to_end(&mut bytes)?;
    if bytes == SIGNATURE {
        file.read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}

impl Symbols {
    /// Reads the ELF file at `path`.
    ///
    /// # Errors
    /// If it cannot be read, or as for [`Symbols::parse`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        let path = path.as_ref();
        let elf =
            read_if_elf(path).map_err(|source| OpenError::Read { path: path.into(), source })?;
        let symbols =
            Self::parse(&elf).map_err(|source| OpenError::Parse { path: path.into(), source })?;
        Ok(Self { name: path.file_name().map(|name| name.to_string_lossy().into()), ..symbols })
    }

    /// Reads an ELF file. Missing or unreadable debug information only means no lines.
    ///
    /// # Errors
    /// If it is no ELF file, is damaged, or is stripped.
    pub fn parse(elf: &[u8]) -> Result<Self, Error> {
        if !elf.starts_with(SIGNATURE) {
            return Err(Error::NotElf);
        }
        let file = object::File::parse(elf).map_err(|error| Error::Damaged(error.to_string()))?;
        let has_defmt = file.sections().any(|section| section.name().is_ok_and(is_defmt_section));
        let table = Table::read(&file);
        // The table of log messages is of use by itself.
        if !table.has_functions() && !has_defmt {
            return Err(Error::Stripped);
        }
        let layout = Layout::read(&file, elf.len(), &table);
        let vectors = Vectors::read(&file, &table, &layout);
        Ok(Self {
            name: None,
            table,
            debug_info: DebugInfo::read(&file),
            layout,
            vectors,
            has_defmt,
            is_for_arm: file.architecture() == Architecture::Arm,
            is_big_endian: !file.is_little_endian(),
        })
    }

    /// The function that holds `address`. An address between functions is in none.
    pub fn function(&self, address: u64) -> Option<&Symbol> {
        self.table.function(address)
    }

    /// The variable or function that holds `address`.
    #[cfg(feature = "capture")]
    pub(crate) fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        self.table.variable_at(address).or_else(|| self.function(address))
    }

    /// The function that a return to `return_address` leads back into.
    pub(crate) fn caller(&self, return_address: u64) -> Option<&Symbol> {
        // A call may be a function's last instruction, and then returns to the function after it.
        // But a kernel starts a thread with a return address that follows no call.
        let is_call = |length: u8| {
            let address = return_address.checked_sub(length.into())?;
            let instruction = Instruction::decode(address as u32, self.constants_from(address)?)?;
            let calls = matches!(instruction.flow, Flow::Call(_) | Flow::IndirectCall);
            Some(calls && instruction.length == length)
        };
        let follows_call = [2, 4].map(is_call).contains(&Some(true));
        self.function(if follows_call { return_address - 2 } else { return_address })
    }

    /// The functions whose name, or the last part of whose path, is `name`.
    pub fn functions(&self, name: &str) -> Vec<&Symbol> {
        table::named(self.functions_in(0..u64::MAX).collect(), name)
    }

    /// The variables whose name, or the last part of whose path, is `name`.
    pub fn variables(&self, name: &str) -> Vec<&Symbol> {
        self.table.variables(name)
    }

    /// The name of the function that the vector table gives for an exception.
    ///
    /// `None` also for a default handler that several exceptions share: it tells them not apart.
    pub fn handler(&self, exception: u16) -> Option<&str> {
        match self.vector(exception) {
            Vector::Own(function) => Some(function.name()),
            _ => None,
        }
    }

    pub(crate) fn vector(&self, exception: u16) -> Vector<'_> {
        self.vectors.get(exception, &self.table)
    }

    /// What the file puts at `address`. `None` outside the sections that the program occupies.
    pub(crate) fn content(&self, address: u64) -> Option<Content> {
        self.layout.content(address)
    }

    /// The code or constants from `address` to the end of their section.
    pub(crate) fn constants_from(&self, address: u64) -> Option<&[u8]> {
        self.layout.constants_from(address)
    }

    /// The address and the bytes of each section that holds code.
    pub(crate) fn code(&self) -> impl Iterator<Item = (u64, &[u8])> {
        self.layout.code(&self.table)
    }

    /// The functions that have code in `range`.
    pub(crate) fn functions_in(&self, range: Range<u64>) -> impl Iterator<Item = &Symbol> {
        self.table.functions_in(range)
    }

    /// The name of the largest section of code, if no section is called `.text`.
    ///
    /// gprof refuses such a file until that section is renamed.
    pub fn text_section_substitute(&self) -> Option<&str> {
        self.layout.text_substitute.as_deref()
    }

    /// Whether the file has IAR's `??` labels. They name nothing here, but gprof takes them for
    /// functions.
    pub fn has_iar_labels(&self) -> bool {
        self.table.has_iar_labels
    }

    /// Whether the program is built for a 32-bit Arm core. No other kind sends SWO trace.
    pub fn is_for_arm(&self) -> bool {
        self.is_for_arm
    }

    /// Whether the program logs with [defmt](crate::defmt).
    pub fn has_defmt(&self) -> bool {
        self.has_defmt
    }

    /// Whether there is debug information to take lines from.
    pub fn has_lines(&self) -> bool {
        self.debug_info.as_ref().is_some_and(|debug_info| debug_info.has_lines)
    }

    /// The function at `address` and then each function inlined into it, with their lines.
    /// Empty for an address in no function.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let Some(function) = self.function(address) else { return Vec::new() };
        let mut frames = match &self.debug_info {
            Some(debug_info) => debug_info.frames(address, &self.table),
            None => vec![Frame::default()],
        };
        // The symbol table names the outermost, so that every report agrees on it.
        frames[0].function = function.name().into();
        frames
    }

    /// The file and line of `address`, within the innermost inlined function. `None` in no function.
    pub fn line(&self, address: u64) -> Option<(&str, u32)> {
        self.function(address)?;
        self.debug_info.as_ref()?.line(address, &self.table)
    }
}

impl std::fmt::Debug for Symbols {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Symbols").field("has_lines", &self.has_lines()).finish_non_exhaustive()
    }
}
