//! The calls that the compiler has inlined (DWARF 5, section 3.3.8).

use std::cell::OnceCell;
use std::iter;
use std::ops::Range;

use gimli::{AttributeValue, UnitOffset};
use rustc_hash::FxHashMap;

use super::lines::Place;
use super::units::{EntryId, Units};
use super::{Entry, UnitRef};
use crate::firmware::symbols::ranges::RangeMap;
use crate::firmware::symbols::table::Table;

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
    /// The entry of each function that is not inlined, by where it begins.
    pub(super) functions: FxHashMap<u64, UnitOffset>,
}

impl InlinedCalls {
    /// Reads up to the end of the unit, or up to damage.
    pub(super) fn read(unit: UnitRef<'_>, table: &Table) -> Self {
        let mut calls = Vec::new();
        let mut indices = Vec::new();
        let mut functions = FxHashMap::default();
        let mut scopes: Vec<Scope> = Vec::new();
        let mut entries = unit.entries();
        while let Ok(Some(entry)) = entries.next_dfs() {
            let depth = entry.depth();
            scopes.truncate(scopes.partition_point(|scope| scope.depth < depth));
            if entry.tag() == gimli::DW_TAG_subprogram {
                let mut is_linked = false;
                for range in ranges(unit, entry).filter(|range| table.is_linked_function(range)) {
                    functions.insert(range.start, entry.offset());
                    is_linked = true;
                }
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
        Self { calls, indices: indices.into_iter().collect(), functions }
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
    pub(super) fn callee(&self, unit: usize, units: &Units) -> &str {
        self.callee.get_or_init(|| {
            let kinds =
                [gimli::DW_AT_linkage_name, gimli::DW_AT_MIPS_linkage_name, gimli::DW_AT_name];
            let name = units.name(EntryId(unit, self.entry), &kinds);
            name.map_or("(inlined)".into(), |name| {
                addr2line::demangle_auto(name.into(), None).into()
            })
        })
    }
}

fn ranges(unit: UnitRef<'_>, entry: &Entry) -> impl Iterator<Item = Range<u64>> {
    let mut list = unit.die_ranges(entry).ok();
    iter::from_fn(move || list.as_mut()?.next().ok()?).map(|range| range.begin..range.end)
}
