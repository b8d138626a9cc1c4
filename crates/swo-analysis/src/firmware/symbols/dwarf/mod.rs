//! Files, lines, inlined functions and types from DWARF.
//!
//! Addresses are found through the line tables alone. The ranges that a unit states cannot be
//! trusted: Keil's linker ends their list at the first discarded function.

mod inlined;
mod lines;
mod paths;
pub(super) mod types;

use std::cell::OnceCell;
use std::sync::Arc;

use gimli::{EndianArcSlice, RunTimeEndian};
use object::{Object, ObjectSection};

use self::inlined::InlinedCalls;
use self::lines::Lines;
use self::types::{Declarations, Types};
use super::table::Table;

type Reader = EndianArcSlice<RunTimeEndian>;
type Dwarf = gimli::Dwarf<Reader>;
type Unit = gimli::Unit<Reader>;
type UnitRef<'a> = gimli::UnitRef<'a, Reader>;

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
    dwarf: Dwarf,
    pub(super) has_lines: bool,
    index: OnceCell<Index>,
}

struct Index {
    /// In the order of their offsets.
    units: Vec<Unit>,
    lines: Lines,
    /// For each unit, read on first use.
    inlined: Vec<OnceCell<InlinedCalls>>,
    declarations: OnceCell<Declarations>,
}

impl DebugInfo {
    pub(super) fn read(file: &object::File<'_>) -> Option<Self> {
        file.section_by_name(".debug_info").or(file.section_by_name(".debug_line"))?;
        let endian =
            if file.is_little_endian() { RunTimeEndian::Little } else { RunTimeEndian::Big };
        let dwarf = Dwarf::load(|id| {
            let section = file.section_by_name(id.name());
            let bytes = section.map(|section| section.uncompressed_data()).transpose()?;
            Ok::<_, object::Error>(Reader::new(Arc::from(&*bytes.unwrap_or_default()), endian))
        });
        let dwarf = dwarf.ok()?;
        dwarf.units().next().ok()?;
        let has_lines = file.section_by_name(".debug_line").is_some();
        Some(Self { dwarf, has_lines, index: OnceCell::new() })
    }

    fn index(&self, table: &Table) -> &Index {
        self.index.get_or_init(|| {
            let headers = self.dwarf.units().map_while(Result::ok);
            let units: Vec<_> = headers.filter_map(|header| self.dwarf.unit(header).ok()).collect();
            let lines = Lines::read(&units, table);
            let inlined = units.iter().map(|_| OnceCell::new()).collect();
            Index { units, lines, inlined, declarations: OnceCell::new() }
        })
    }

    pub(super) fn types(&self, table: &Table) -> Types<'_> {
        let Index { units, declarations, .. } = self.index(table);
        let declarations = declarations.get_or_init(|| Declarations::read(&self.dwarf, units));
        Types { dwarf: &self.dwarf, units, declarations }
    }

    pub(super) fn line(&self, address: u64, table: &Table) -> Option<(&str, u32)> {
        let index = self.index(table);
        let (unit_index, place) = index.lines.find(address)?;
        let unit = index.units[unit_index].unit_ref(&self.dwarf);
        Some((index.lines.path(unit_index, unit, place.file)?, place.line))
    }

    /// Outermost first, and never empty. The outermost is left for the caller to name.
    pub(super) fn frames(&self, address: u64, table: &Table) -> Vec<Frame> {
        let index = self.index(table);
        let Some((unit_index, mut place)) = index.lines.find(address) else {
            return vec![Frame::default()];
        };
        let unit = index.units[unit_index].unit_ref(&self.dwarf);
        let line = |place: lines::Place| {
            let path = index.lines.path(unit_index, unit, place.file)?;
            (place.line > 0).then(|| (path.into(), place.line))
        };
        let inlined = index.inlined[unit_index].get_or_init(|| InlinedCalls::read(unit, table));
        let mut frames = Vec::new();
        for call in inlined.at(address) {
            let function = call.callee(unit, &index.units).into();
            frames.push(Frame { function, line: line(place) });
            place = call.site;
        }
        frames.push(Frame { function: String::new(), line: line(place) });
        frames.reverse();
        frames
    }
}
