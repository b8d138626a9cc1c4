//! Functions, lines and variables from an ELF file, with no outside program.

mod lines;
mod table;
mod vectors;

use object::Object;

pub use self::lines::Frame;
use self::lines::Lines;
pub use self::table::Symbol;
use self::table::Table;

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

/// What an ELF file says about addresses.
pub struct Symbols {
    table: Table,
    lines: Option<Lines>,
    /// The handler's address for each exception number, or 0.
    vectors: Vec<u64>,
    pub(crate) is_big_endian: bool,
}

impl Symbols {
    /// Reads an ELF file. Missing or unreadable debug information only means no lines.
    ///
    /// # Errors
    /// If it is no ELF file, is damaged, or is stripped.
    pub fn parse(elf: &[u8]) -> Result<Self, Error> {
        if !elf.starts_with(b"\x7fELF") {
            return Err(Error::NotElf);
        }
        let file = object::File::parse(elf).map_err(|error| Error::Damaged(error.to_string()))?;
        let table = Table::read(&file).ok_or(Error::Stripped)?;
        let vectors = vectors::read(&file, &table);
        Ok(Self {
            table,
            lines: Lines::read(&file),
            vectors,
            is_big_endian: !file.is_little_endian(),
        })
    }

    /// The function that holds `address`. An address between functions is in none.
    pub fn function(&self, address: u64) -> Option<&Symbol> {
        self.table.function(address)
    }

    /// The variables whose name, or the last part of whose path, is `name`.
    pub fn variables(&self, name: &str) -> Vec<&Symbol> {
        self.table.variables(name)
    }

    /// The name of the function that the vector table gives for an exception.
    ///
    /// `None` also for a default handler that several exceptions share: it tells them not apart.
    pub fn handler(&self, exception: u16) -> Option<&str> {
        let address = *self.vectors.get(usize::from(exception)).filter(|&&address| address != 0)?;
        let is_shared = self.vectors.iter().filter(|&&other| other == address).count() > 1;
        self.function(address).filter(|_| !is_shared).map(Symbol::name)
    }

    /// Whether there is debug information to take lines from.
    pub fn has_lines(&self) -> bool {
        self.lines.is_some()
    }

    /// The function at `address` and then each function inlined into it, with their lines.
    /// Empty for an address in no function.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let Some(function) = self.function(address) else { return Vec::new() };
        let mut frames = self.lines.as_ref().map(|lines| lines.frames(address)).unwrap_or_default();
        if frames.is_empty() {
            frames.push(Frame::default());
        }
        // The symbol table names the outermost, so that every report agrees on it.
        frames[0].function = function.name().into();
        frames
    }

    /// The file and line of `address`, within the innermost inlined function. `None` in no function.
    pub fn line(&self, address: u64) -> Option<(&str, u32)> {
        // The linker leaves the lines of code that it has discarded.
        self.function(address)?;
        self.lines.as_ref()?.line(address)
    }
}

impl std::fmt::Debug for Symbols {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Symbols").field("has_lines", &self.has_lines()).finish_non_exhaustive()
    }
}
