//! The line tables (DWARF 5, section 6.2).

use std::cell::OnceCell;

use gimli::{CompleteLineProgram, LineSequence};
use rustc_hash::FxHashSet;

use super::{Reader, Unit, UnitRef, paths};
use crate::firmware::symbols::ranges::RangeMap;
use crate::firmware::symbols::table::Table;

/// A place in the source.
#[derive(Clone, Copy)]
pub(super) struct Place {
    /// The file's number in the line table of its unit.
    pub(super) file: u64,
    /// 0 for code that belongs to no line.
    pub(super) line: u32,
}

impl Place {
    pub(super) fn new(file: u64, line: u64) -> Self {
        Self { file, line: line.try_into().unwrap_or(0) }
    }
}

/// One unit's line table.
struct Program {
    program: CompleteLineProgram<Reader>,
    /// By file number, each joined on first use.
    paths: Vec<OnceCell<Option<String>>>,
}

/// The lines of one unbroken stretch of code, which is often one function.
struct Sequence {
    unit_index: usize,
    encoded: LineSequence<Reader>,
    /// Where each place begins, by address. Decoded on first use.
    rows: OnceCell<Box<[(u64, Place)]>>,
}

/// The line tables of all units.
pub(super) struct Lines {
    /// For each unit.
    programs: Vec<Option<Program>>,
    sequences: RangeMap<Sequence>,
}

impl Lines {
    /// Finds where each sequence begins and ends, and keeps those of linked code.
    pub(super) fn read(units: &[Unit], table: &Table) -> Self {
        let mut programs = Vec::new();
        let mut sequences = Vec::new();
        let mut offsets_read = FxHashSet::default();
        for (unit_index, unit) in units.iter().enumerate() {
            let program = unit.line_program.clone().filter(|_| is_compile_unit(unit));
            let is_new =
                program.as_ref().is_some_and(|p| offsets_read.insert(p.header().offset().0));
            let read = program.filter(|_| is_new).and_then(|program| program.sequences().ok());
            let Some((program, found)) = read else {
                programs.push(None);
                continue;
            };
            for encoded in found {
                let range = encoded.start..encoded.end;
                if table.is_linked(&range) {
                    sequences
                        .push((range, Sequence { unit_index, encoded, rows: OnceCell::new() }));
                }
            }
            // Before DWARF 5, file numbers begin at 1.
            let paths = vec![OnceCell::new(); program.header().file_names().len() + 1];
            programs.push(Some(Program { program, paths }));
        }
        Self { programs, sequences: sequences.into_iter().collect() }
    }

    /// The index of the unit that holds `address`, and the place of that address.
    pub(super) fn find(&self, address: u64) -> Option<(usize, Place)> {
        let sequence = self.sequences.get(address)?;
        let program = &self.programs[sequence.unit_index].as_ref()?.program;
        let rows = sequence.rows.get_or_init(|| decode(program, &sequence.encoded));
        let after = rows.partition_point(|&(start, _)| start <= address);
        let &(_, place) = rows[..after].last()?;
        Some((sequence.unit_index, place))
    }

    /// The path of the file with this number in `unit`.
    pub(super) fn path(&self, unit_index: usize, unit: UnitRef<'_>, file: u64) -> Option<&str> {
        let Program { program, paths } = self.programs[unit_index].as_ref()?;
        let path = paths.get(usize::try_from(file).ok()?)?;
        path.get_or_init(|| paths::of_file(unit, program.header(), file)).as_deref()
    }
}

/// Units of types and of shared declarations point at a line table too, but hold no code.
fn is_compile_unit(unit: &Unit) -> bool {
    let mut entries = unit.entries();
    let tags = [gimli::DW_TAG_compile_unit, gimli::DW_TAG_skeleton_unit];
    matches!(entries.next_dfs(), Ok(Some(root)) if tags.contains(&root.tag()))
}

fn decode(
    program: &CompleteLineProgram<Reader>,
    sequence: &LineSequence<Reader>,
) -> Box<[(u64, Place)]> {
    let mut decoded = Vec::new();
    let mut rows = program.resume_from(sequence);
    while let Ok(Some((_, row))) = rows.next_row() {
        if row.end_sequence() {
            break;
        }
        let line = row.line().map_or(0, u64::from);
        decoded.push((row.address(), Place::new(row.file_index(), line)));
    }
    decoded.into()
}
