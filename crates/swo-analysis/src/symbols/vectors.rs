//! Finds the vector table by what it holds, since every toolchain names its section differently.

use object::{Object, ObjectSection, SectionKind};

use super::table::Table;

/// The architecture's own exceptions. LPC parts keep a checksum among the reserved entries.
const SYSTEM_ENTRIES: usize = 16;
const MOST_ENTRIES: usize = 512;

/// The handler's address for each exception number, or 0. Empty if there is no table.
pub(super) fn read(file: &object::File<'_>, table: &Table) -> Vec<u64> {
    let loaded = file.sections().filter(|section| {
        matches!(section.kind(), SectionKind::Text | SectionKind::Data | SectionKind::ReadOnlyData)
    });
    let candidates = loaded.filter_map(|section| {
        let data = section.data().ok()?;
        // A symbol may cover the whole table, or only its first word or system entries.
        let stated =
            table.size_at(section.address()).filter(|&size| size > 4 * SYSTEM_ENTRIES as u64);
        let data = stated.and_then(|size| data.get(..usize::try_from(size).ok()?)).unwrap_or(data);
        let handlers = handlers(data, file.is_little_endian(), table)?;
        let has_reset = handlers.get(1).is_some_and(|&reset| reset != 0);
        let filled = handlers.iter().filter(|&&address| address != 0).count();
        (filled > 0).then_some(((has_reset, filled), handlers))
    });
    candidates.max_by_key(|(rank, _)| *rank).map(|(_, handlers)| handlers).unwrap_or_default()
}

/// Reads `data` as a stack pointer and then Thumb pointers, up to the first word that is neither.
fn handlers(data: &[u8], little_endian: bool, table: &Table) -> Option<Vec<u64>> {
    let mut words = data.as_chunks::<4>().0.iter().map(|&bytes| {
        u64::from(if little_endian { u32::from_le_bytes(bytes) } else { u32::from_be_bytes(bytes) })
    });
    words.next().filter(|stack_pointer| stack_pointer % 4 == 0)?;
    let entries = (1..MOST_ENTRIES).zip(words).map_while(|(number, word)| {
        let address = word & !1;
        match table.function(address) {
            Some(function) if word & 1 == 1 && function.address == address => Some(address),
            _ => (word == 0 || (7..=10).contains(&number)).then_some(0),
        }
    });
    Some([0].into_iter().chain(entries).collect())
}
