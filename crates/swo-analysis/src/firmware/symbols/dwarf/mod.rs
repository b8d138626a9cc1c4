//! Files, lines, inlined functions and types from DWARF.
//!
//! Addresses are found through the line tables alone. The ranges that a unit states cannot be
//! trusted: Keil's linker ends their list at the first discarded function.

mod inlined;
mod lines;
mod paths;
pub(super) mod types;
mod units;

use std::cell::OnceCell;
use std::path::PathBuf;
use std::sync::Arc;

use gimli::{EndianArcSlice, RunTimeEndian};
use object::Object;

use self::inlined::InlinedCalls;
use self::lines::Lines;
use self::types::{Declarations, Types};
use self::units::{EntryId, Units};
use super::table::Table;

type Reader = EndianArcSlice<RunTimeEndian>;
type Dwarf = gimli::Dwarf<Reader>;
type Unit = gimli::Unit<Reader>;
type UnitRef<'a> = gimli::UnitRef<'a, Reader>;
type Entry = gimli::DebuggingInformationEntry<Reader>;

/// One function at an address.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Frame {
    /// Its name.
    pub function: String,
    /// The file and line that it has reached: of the instruction, or of the call inlined there.
    pub line: Option<(String, u32)>,
}

/// The debug sections. Nothing in them is decoded until a line is asked for.
pub(super) struct DebugInfo {
    dwarf: Arc<Dwarf>,
    folder: Option<PathBuf>,
    pub(super) has_lines: bool,
    index: OnceCell<Index>,
}

struct Index {
    units: Units,
    lines: Lines,
    /// For each unit, read on first use.
    inlined: Vec<OnceCell<InlinedCalls>>,
    declarations: OnceCell<Declarations>,
}

impl Index {
    fn inlined(&self, unit: usize, table: &Table) -> &InlinedCalls {
        self.inlined[unit].get_or_init(|| InlinedCalls::read(self.units.get(unit), table))
    }
}

pub(super) fn is_in(file: &object::File<'_>) -> bool {
    file.section_by_name(".debug_info").or(file.section_by_name(".debug_line")).is_some()
}

impl DebugInfo {
    /// `folder` is where `.dwo` files are looked for.
    pub(super) fn read(file: &object::File<'_>, folder: Option<PathBuf>) -> Option<Self> {
        let dwarf = units::load(file, |id| Some(id.name())).filter(|_| is_in(file))?;
        dwarf.units().next().ok()?;
        let has_lines = file.section_by_name(".debug_line").is_some();
        Some(Self { dwarf: dwarf.into(), folder, has_lines, index: OnceCell::new() })
    }

    fn index(&self, table: &Table) -> &Index {
        self.index.get_or_init(|| {
            let units = Units::read(self.dwarf.clone(), self.folder.clone());
            let lines = Lines::read(&units.all, table);
            let inlined = units.all.iter().map(|_| OnceCell::new()).collect();
            Index { units, lines, inlined, declarations: OnceCell::new() }
        })
    }

    pub(super) fn types(&self, table: &Table) -> Types<'_> {
        let Index { units, declarations, .. } = self.index(table);
        Types { units, declarations: declarations.get_or_init(|| Declarations::read(units)) }
    }

    pub(super) fn line(&self, address: u64, table: &Table) -> Option<(&str, u32)> {
        let Index { units, lines, .. } = self.index(table);
        let (unit, place) = lines.find(address)?;
        Some((lines.path(unit, units.linked(unit), place.file)?, place.line))
    }

    /// What the source calls the function that begins at `address`: with its generic arguments, and
    /// without its path.
    pub(super) fn own_name(&self, address: u64, table: &Table) -> Option<String> {
        let index = self.index(table);
        let (unit, _) = index.lines.find(address)?;
        let entry = *index.inlined(unit, table).functions.get(&address)?;
        index.units.name(EntryId(unit, entry), &[gimli::DW_AT_name])
    }

    /// The source file whose compilation made that function.
    pub(super) fn unit_of(&self, address: u64, table: &Table) -> Option<String> {
        let index = self.index(table);
        let (unit, _) = index.lines.find(address)?;
        let entry = *index.inlined(unit, table).functions.get(&address)?;
        let (origin, _) = index.units.origins(EntryId(unit, entry)).last()?;
        index.units.source(origin.0)
    }

    /// Outermost first, and never empty. The outermost is left for the caller to name.
    pub(super) fn frames(&self, address: u64, table: &Table) -> Vec<Frame> {
        let index = self.index(table);
        let Some((unit, mut place)) = index.lines.find(address) else {
            return vec![Frame::default()];
        };
        let line = |place: lines::Place| {
            let path = index.lines.path(unit, index.units.linked(unit), place.file)?;
            (place.line > 0).then(|| (path.into(), place.line))
        };
        let mut frames = Vec::new();
        for call in index.inlined(unit, table).at(address) {
            let function = call.callee(unit, &index.units).into();
            frames.push(Frame { function, line: line(place) });
            place = call.site;
        }
        frames.push(Frame { function: String::new(), line: line(place) });
        frames.reverse();
        frames
    }
}
