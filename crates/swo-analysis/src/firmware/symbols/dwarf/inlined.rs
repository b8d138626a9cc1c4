//! The calls that the compiler has inlined (DWARF 5, section 3.3.8).

use std::cell::OnceCell;
use std::iter;
use std::ops::Range;

use gimli::{AttributeValue, DwAt, Reader as _, UnitOffset};

use super::lines::Place;
use super::{Reader, Unit, UnitRef};
use crate::firmware::symbols::ranges::RangeMap;
use crate::firmware::symbols::table::Table;

type Entry = gimli::DebuggingInformationEntry<Reader>;

/// A name is a few references away at most. The limit ends a cycle in a damaged file.
const MOST_REFERENCES: usize = 16;

/// One inlined call.
pub(super) struct InlinedCall {
    /// Where the call stands in its caller.
    pub(super) site: Place,
    /// The index of the inlined call that this one is inside. It is lower than this one's.
    parent: Option<usize>,
    entry: UnitOffset,
    callee: OnceCell<Box<str>>,
}

/// A function or inlined call whose children are being read.
struct Scope {
    depth: isize,
    /// The calls in a discarded function have addresses that look real.
    is_linked: bool,
    call: Option<usize>,
}

/// The inlined calls of one unit.
pub(super) struct InlinedCalls {
    calls: Vec<InlinedCall>,
    indices: RangeMap<usize>,
}

impl InlinedCalls {
    /// Reads up to the end of the unit, or up to damage.
    pub(super) fn read(unit: UnitRef<'_>, table: &Table) -> Self {
        let mut calls = Vec::new();
        let mut indices = Vec::new();
        let mut scopes: Vec<Scope> = Vec::new();
        let mut entries = unit.entries();
        while let Ok(Some(entry)) = entries.next_dfs() {
            let depth = entry.depth();
            scopes.truncate(scopes.partition_point(|scope| scope.depth < depth));
            if entry.tag() == gimli::DW_TAG_subprogram {
                let is_linked = ranges(unit, entry).any(|range| table.is_linked_function(&range));
                scopes.push(Scope { depth, is_linked, call: None });
            } else if entry.tag() == gimli::DW_TAG_inlined_subroutine
                && let Some(caller) = scopes.last().filter(|scope| scope.is_linked)
            {
                let index = calls.len();
                calls.push(InlinedCall::new(entry, caller.call));
                indices.extend(ranges(unit, entry).map(|range| (range, index)));
                scopes.push(Scope { depth, is_linked: true, call: Some(index) });
            }
        }
        Self { calls, indices: indices.into_iter().collect() }
    }

    /// The calls that `address` is inside, innermost first.
    pub(super) fn at(&self, address: u64) -> impl Iterator<Item = &InlinedCall> {
        let innermost = self.indices.covering(address).max().map(|&index| &self.calls[index]);
        iter::successors(innermost, |call| call.parent.map(|index| &self.calls[index]))
    }
}

impl InlinedCall {
    fn new(entry: &Entry, parent: Option<usize>) -> Self {
        let file = match entry.attr_value(gimli::DW_AT_call_file) {
            Some(AttributeValue::FileIndex(number)) => number,
            _ => u64::MAX,
        };
        let line = entry.attr_value(gimli::DW_AT_call_line).and_then(|line| line.udata_value());
        let site = Place::new(file, line.unwrap_or(0));
        Self { site, parent, entry: entry.offset(), callee: OnceCell::new() }
    }

    /// The name of the function that was inlined. It may stand in another of the `units`.
    pub(super) fn callee(&self, unit: UnitRef<'_>, units: &[Unit]) -> &str {
        self.callee.get_or_init(|| name(unit, self.entry, units).unwrap_or("(inlined)".into()))
    }
}

fn ranges(unit: UnitRef<'_>, entry: &Entry) -> impl Iterator<Item = Range<u64>> {
    let mut list = unit.die_ranges(entry).ok();
    iter::from_fn(move || list.as_mut()?.next().ok()?).map(|range| range.begin..range.end)
}

/// Follows an entry's references until one has a name.
fn name<'a>(mut unit: UnitRef<'a>, mut offset: UnitOffset, units: &'a [Unit]) -> Option<Box<str>> {
    for _ in 0..MOST_REFERENCES {
        let entry = unit.entry(offset).ok()?;
        let first_of = |names: &[DwAt]| names.iter().find_map(|&name| entry.attr_value(name));
        let names = [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
        if let Some(name) = first_of(&names) {
            let name = unit.attr_string(name).ok()?;
            return Some(addr2line::demangle_auto(name.to_string_lossy().ok()?, None).into());
        }
        match first_of(&[gimli::DW_AT_abstract_origin, gimli::DW_AT_specification])? {
            AttributeValue::UnitRef(target) => offset = target,
            AttributeValue::DebugInfoRef(target) => {
                let after = units.partition_point(|unit| unit.header.offset().0 <= target.0);
                unit = units[..after].last()?.unit_ref(unit.dwarf);
                offset = target.to_unit_offset(&unit.header)?;
            }
            _ => return None,
        }
    }
    None
}
