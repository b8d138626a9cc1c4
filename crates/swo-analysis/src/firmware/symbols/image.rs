//! One ELF file: a program, or one of several that share a chip.

use std::path::{Path, PathBuf};

use object::{Architecture, Object, ObjectSection};
use swo_etm::Instruction;

use super::dwarf::types::Types;
use super::dwarf::{self, DebugInfo};
use super::files::{self, SIGNATURE};
use super::layout::{Content, Layout};
use super::table::{Symbol, Table};
use super::vectors::{Vector, Vectors};
use super::{Error, is_defmt_section};

/// A symbol, and the file that it is in.
pub(crate) type Owned<'a> = (&'a Image, &'a Symbol);

pub(crate) struct Image {
    /// `None` if it was not read from a file.
    pub(crate) path: Option<PathBuf>,
    pub(super) table: Table,
    pub(super) debug_info: Option<DebugInfo>,
    /// Why the file that has its debug information is not used.
    #[cfg_attr(not(feature = "capture"), expect(dead_code, reason = "only a job tells of it"))]
    pub(crate) debug_fault: Option<String>,
    pub(super) layout: Layout,
    vectors: Vectors,
    pub(crate) has_defmt: bool,
    pub(super) is_for_arm: bool,
    pub(super) is_big_endian: bool,
    #[cfg(feature = "capture")]
    pub(super) architecture: Option<super::Architecture>,
}

impl Image {
    pub(super) fn parse(elf: &[u8], path: Option<&Path>) -> Result<Self, Error> {
        if !elf.starts_with(SIGNATURE) {
            return Err(Error::NotElf);
        }
        let file = object::File::parse(elf).map_err(|error| Error::Damaged(error.to_string()))?;
        let folder = path.and_then(Path::parent);
        let linked =
            folder.filter(|_| !dwarf::is_in(&file)).and_then(|it| files::debug_file(&file, it));
        let linked_bytes = linked.as_ref().and_then(|found| found.as_deref().ok());
        let debug_file = linked_bytes.and_then(|bytes| object::File::parse(bytes).ok());
        let debug_file = debug_file.as_ref().unwrap_or(&file);
        // `strip` takes the symbols too, and leaves the numbers of the sections as they are.
        let listed_in = if file.symbols().next().is_some() { &file } else { debug_file };

        let has_defmt = file.sections().any(|section| section.name().is_ok_and(is_defmt_section));
        let table = Table::read(&file, listed_in);
        // The table of log messages is of use by itself.
        if !table.has_functions() && !has_defmt {
            return Err(Error::Stripped);
        }
        let layout = Layout::read(&file, listed_in, elf.len(), &table);
        Ok(Self {
            path: path.map(Path::to_owned),
            vectors: Vectors::read(&file, &table, &layout),
            table,
            debug_info: DebugInfo::read(debug_file, folder.map(Path::to_owned)),
            debug_fault: linked.as_ref().and_then(|found| found.as_ref().err().cloned()),
            layout,
            has_defmt,
            is_for_arm: file.architecture() == Architecture::Arm,
            is_big_endian: !file.is_little_endian(),
            #[cfg(feature = "capture")]
            architecture: super::attributes::read(&file),
        })
    }

    pub(crate) fn file_name(&self) -> Option<String> {
        Some(self.path.as_ref()?.file_name()?.to_string_lossy().into())
    }

    pub(super) fn types(&self) -> Option<Types<'_>> {
        Some(self.debug_info.as_ref()?.types(&self.table))
    }

    pub(crate) fn vector(&self, exception: u16) -> Vector<'_> {
        self.vectors.get(exception, &self.table)
    }

    /// The bytes of `function`, as far as this file has them.
    pub(super) fn code_of(&self, function: &Symbol) -> Option<&[u8]> {
        let rest = self.layout.constants_from(function.address)?;
        Some(rest.get(..function.size.try_into().ok()?).unwrap_or(rest))
    }

    /// The instructions of `function`, as they are found by reading it from its start, without the
    /// constants that the file marks in it.
    pub(crate) fn instructions(
        &self,
        function: &Symbol,
    ) -> impl Iterator<Item = (u64, Instruction)> {
        let code = self.code_of(function).unwrap_or_default();
        let start = function.address;
        let mut offset = 0;
        std::iter::from_fn(move || {
            let is_data = |offset: &usize| {
                self.layout.content(start.wrapping_add(*offset as u64)) == Some(Content::Constants)
            };
            offset = (offset..code.len()).step_by(2).find(|offset| !is_data(offset))?;
            let address = start.wrapping_add(offset as u64);
            let instruction =
                Instruction::decode(address as u32, self.layout.constants_from(address)?)?;
            offset += usize::from(instruction.length);
            Some((address, instruction))
        })
    }

    /// Where each instruction of `function` begins, if the file says what of it is constants.
    pub(crate) fn instruction_starts(&self, function: &Symbol) -> Option<Vec<u64>> {
        let is_readable = self.layout.is_marked_as_thumb(function.address)
            && self.code_of(function)?.len() as u64 == function.size;
        is_readable.then(|| self.instructions(function).map(|(address, _)| address).collect())
    }
}
