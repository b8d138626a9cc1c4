//! Functions, lines and variables from ELF files, with no outside program.

#[cfg(feature = "capture")]
mod attributes;
mod dwarf;
mod files;
mod image;
mod layout;
mod locate;
mod owners;
mod ranges;
mod scopes;
mod table;
mod twins;
mod vectors;

use std::cell::OnceCell;
use std::io;
use std::ops::Range;
use std::path::{Path, PathBuf};

use rustc_hash::FxHashMap;
use swo_etm::{Flow, Instruction};

#[cfg(feature = "capture")]
pub(crate) use self::attributes::Architecture;
pub use self::dwarf::Frame;
pub(crate) use self::image::{Image, Owned};
pub(crate) use self::layout::Content;
pub(crate) use self::locate::Field;
pub use self::locate::{LocateError, Location};
pub use self::table::Symbol;
pub(crate) use self::vectors::Vector;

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

/// What the ELF files of one core say about addresses. Several files are a bootloader and its
/// application, or TrustZone's two halves.
pub struct Symbols {
    pub(crate) images: Vec<Image>,
    /// The addresses of the functions that have each name. Made on first use.
    by_name: OnceCell<FxHashMap<Box<str>, Vec<u64>>>,
}

pub(crate) fn is_defmt_section(name: &str) -> bool {
    name.split('.').take(2).eq(["", "defmt"])
}

impl Symbols {
    /// Reads the ELF file at `path`, with the debug information that it keeps in other files.
    ///
    /// # Errors
    /// If it cannot be read, or as for [`Symbols::parse`].
    pub fn open(path: impl AsRef<Path>) -> Result<Self, OpenError> {
        Self::open_all([path])
    }

    /// The same for several files. An address at which two put different code is in no function.
    ///
    /// # Errors
    /// As for [`Symbols::open`].
    pub fn open_all(paths: impl IntoIterator<Item: AsRef<Path>>) -> Result<Self, OpenError> {
        let open = |path: &Path| {
            let elf = files::read_if_elf(path)
                .map_err(|source| OpenError::Read { path: path.into(), source })?;
            Image::parse(&elf, Some(path))
                .map_err(|source| OpenError::Parse { path: path.into(), source })
        };
        let images = paths.into_iter().map(|path| open(path.as_ref())).collect::<Result<_, _>>()?;
        Ok(Self { images, by_name: OnceCell::new() })
    }

    /// Reads an ELF file. Missing or unreadable debug information only means no lines.
    ///
    /// # Errors
    /// If it is no ELF file, is damaged, or is stripped.
    pub fn parse(elf: &[u8]) -> Result<Self, Error> {
        Ok(Self { images: vec![Image::parse(elf, None)?], by_name: OnceCell::new() })
    }

    /// The names of the files that it was read from.
    pub(crate) fn file_names(&self) -> Vec<String> {
        self.images.iter().filter_map(Image::file_name).collect()
    }

    /// The newest architecture that any of the files needs.
    #[cfg(feature = "capture")]
    pub(crate) fn architecture(&self) -> Option<Architecture> {
        self.images.iter().filter_map(|image| image.architecture).max()
    }

    /// `function`, once no other has its name.
    #[inline]
    fn with_unique_name<'a>(&'a self, function: &'a Symbol) -> &'a Symbol {
        if function.unique_name.get().is_none() {
            self.compare_names(function);
        }
        function
    }

    #[cold]
    fn compare_names(&self, function: &Symbol) {
        let by_name = self.by_name.get_or_init(|| {
            let mut by_name = FxHashMap::<Box<str>, Vec<u64>>::default();
            for (_, function) in self.owners_in(0..u64::MAX) {
                by_name.entry(function.plain_name().into()).or_default().push(function.address);
            }
            by_name
        });
        if let Some(addresses) = by_name.get(function.plain_name()).filter(|it| it.len() > 1) {
            twins::tell_apart(addresses.iter().filter_map(|&it| self.owner(it)).collect());
        }
        function.unique_name.get_or_init(|| None);
    }

    /// The function that holds `address`. An address between functions is in none.
    #[inline]
    pub fn function(&self, address: u64) -> Option<&Symbol> {
        Some(self.with_unique_name(self.owner(address)?.1))
    }

    /// The variable or function that holds `address`.
    #[cfg(feature = "capture")]
    pub(crate) fn symbol_at(&self, address: u64) -> Option<&Symbol> {
        self.agreed(|image| image.table.variable_at(address), |it| it.linker_name.clone())
            .or_else(|| self.function(address))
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

    /// The functions that a table calls `name`, or whose path ends in it. A file may begin the path,
    /// as in `uart.c::poll`.
    pub fn functions(&self, name: &str) -> Vec<&Symbol> {
        let all = || self.owners_in(0..u64::MAX);
        let stem = name.split([' ', '<', '{']).next().unwrap_or(name);
        let near = all().map(|(_, it)| it).filter(|it| it.plain_name().starts_with(stem));
        if let Some(function) =
            near.map(|it| self.with_unique_name(it)).find(|it| it.name() == name)
        {
            return vec![function];
        }
        scopes::named(all(), name).into_iter().map(|(_, it)| self.with_unique_name(it)).collect()
    }

    /// The variables whose path ends in `name`. A function or a file may begin the path, as in
    /// `step::phase` or `uart.c::count`.
    pub fn variables(&self, name: &str) -> Vec<&Symbol> {
        self.variables_called(name).into_iter().map(|(_, variable)| variable).collect()
    }

    fn variables_called(&self, name: &str) -> Vec<Owned<'_>> {
        let images = self.images.iter();
        let all =
            images.flat_map(|it| it.table.all_variables().iter().map(move |symbol| (it, symbol)));
        scopes::named(all, name)
    }

    /// The name of the function that the vector table gives for an exception.
    ///
    /// `None` also for a default handler that several exceptions share: it tells them not apart. With
    /// several tables it is not known which is in force, so they must agree.
    pub fn handler(&self, exception: u16) -> Option<&str> {
        let mut handlers = Vec::new();
        for vector in self.images.iter().map(|image| image.vector(exception)) {
            match vector {
                Vector::Own(function) => handlers.push(function),
                Vector::Shared(_) if !vector.is_unhandled() => return None,
                _ => {}
            }
        }
        let (first, others) = handlers.split_first()?;
        if others.is_empty() {
            return self.function(first.address).map(Symbol::name);
        }
        Some(first.plain_name()).filter(|&name| others.iter().all(|it| it.plain_name() == name))
    }

    /// What the files put at `address`. `None` outside the sections that they occupy.
    pub(crate) fn content(&self, address: u64) -> Option<Content> {
        self.agreed(|image| image.layout.content(address), |&content| content)
    }

    /// The code or constants from `address` to the end of their section.
    pub(crate) fn constants_from(&self, address: u64) -> Option<&[u8]> {
        self.agreed(
            |image| image.layout.constants_from(address),
            |bytes| bytes.first_chunk::<4>().copied(),
        )
    }

    /// The functions that have code in `range`.
    pub(crate) fn functions_in(&self, range: Range<u64>) -> impl Iterator<Item = &Symbol> {
        self.owners_in(range).map(|(_, function)| self.with_unique_name(function))
    }

    /// The name of the largest section of code, if the one file has no section called `.text`.
    ///
    /// gprof refuses such a file until that section is renamed.
    pub fn text_section_substitute(&self) -> Option<&str> {
        let [image] = &self.images[..] else { return None };
        image.layout.text_substitute.as_deref()
    }

    /// Whether a file has IAR's `??` labels. They name nothing here, but gprof takes them for
    /// functions.
    pub fn has_iar_labels(&self) -> bool {
        self.images.iter().any(|image| image.table.has_iar_labels)
    }

    /// Whether every file is built for a 32-bit Arm core. No other kind sends SWO trace.
    pub fn is_for_arm(&self) -> bool {
        self.images.iter().all(|image| image.is_for_arm)
    }

    pub(crate) fn is_big_endian(&self) -> bool {
        self.images.iter().any(|image| image.is_big_endian)
    }

    /// Whether a program logs with [defmt](crate::defmt).
    pub fn has_defmt(&self) -> bool {
        self.images.iter().any(|image| image.has_defmt)
    }

    /// Whether there is debug information to take lines from.
    pub fn has_lines(&self) -> bool {
        self.images.iter().filter_map(|image| image.debug_info.as_ref()).any(|it| it.has_lines)
    }

    /// The function at `address` and then each function inlined into it, with their lines.
    /// Empty for an address in no function.
    pub fn frames(&self, address: u64) -> Vec<Frame> {
        let Some((image, function)) = self.owner(address) else { return Vec::new() };
        let mut frames = match &image.debug_info {
            Some(debug_info) => debug_info.frames(address, &image.table),
            None => vec![Frame::default()],
        };
        // The symbol table names the outermost, so that every report agrees on it.
        frames[0].function = self.with_unique_name(function).name().into();
        frames
    }

    /// The file and line of `address`, within the innermost inlined function. `None` in no function.
    pub fn line(&self, address: u64) -> Option<(&str, u32)> {
        let (image, _) = self.owner(address)?;
        image.debug_info.as_ref()?.line(address, &image.table)
    }
}

impl std::fmt::Debug for Symbols {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Symbols").field("has_lines", &self.has_lines()).finish_non_exhaustive()
    }
}
