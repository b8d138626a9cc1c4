//! Finds the vector table by what it holds, since every toolchain names its section differently.

use object::{Object, ObjectSection, SectionKind};

use super::layout::{Content, Layout};
use super::table::{Symbol, Table};

/// The architecture's own exceptions.
const SYSTEM_ENTRIES: usize = 16;
/// LPC parts keep a checksum among these entries.
const RESERVED_ENTRIES: std::ops::RangeInclusive<usize> = 7..=10;
const MOST_ENTRIES: usize = 512;

/// Zephyr's interrupts share one vector, which calls on through this table.
const ZEPHYR_WRAPPER: &str = "_isr_wrapper";
/// It holds an argument and a handler for each external interrupt.
const ZEPHYR_TABLE: &str = "_sw_isr_table";

/// What runs for an exception.
#[derive(Clone, Copy, Debug)]
pub(crate) enum Vector<'a> {
    /// The entry is 0, or the table ends before it.
    Empty,
    /// A function that serves no other exception.
    Own(&'a Symbol),
    /// A function that serves several.
    Shared(&'a Symbol),
    /// There is no table, or no symbol for the entry.
    Unknown,
}

/// The handler's address for each exception number, or 0. Empty if there is no table.
pub(super) struct Vectors(Vec<u64>);

impl Vectors {
    pub(super) fn read(file: &object::File<'_>, table: &Table, layout: &Layout) -> Self {
        let image = Image { file, table, layout };
        let mut handlers = image.vector_table().unwrap_or_default();
        let indirect = image.zephyr_handlers().unwrap_or_default();
        for (vector, handler) in handlers.iter_mut().skip(SYSTEM_ENTRIES).zip(indirect) {
            if table.function(*vector).is_some_and(|function| function.name() == ZEPHYR_WRAPPER) {
                *vector = handler;
            }
        }
        Self(handlers)
    }

    pub(super) fn get<'a>(&self, exception: u16, table: &'a Table) -> Vector<'a> {
        if self.0.is_empty() {
            return Vector::Unknown;
        }
        let address = self.0.get(usize::from(exception)).copied().unwrap_or(0);
        if address == 0 {
            return Vector::Empty;
        }
        let is_shared = self.0.iter().filter(|&&other| other == address).count() > 1;
        match table.function_starting_at(address) {
            Some(function) if is_shared => Vector::Shared(function),
            Some(function) => Vector::Own(function),
            None => Vector::Unknown,
        }
    }
}

/// The program as it lies in memory.
struct Image<'a> {
    file: &'a object::File<'a>,
    table: &'a Table,
    layout: &'a Layout,
}

impl<'a> Image<'a> {
    fn loaded_sections(&self) -> impl Iterator<Item = object::Section<'a, 'a>> {
        use SectionKind::{Data, ReadOnlyData, Text};
        self.file.sections().filter(|section| matches!(section.kind(), Text | Data | ReadOnlyData))
    }

    /// The start of the section that looks most like a vector table.
    fn vector_table(&self) -> Option<Vec<u64>> {
        let candidates = self.loaded_sections().filter_map(|section| {
            // A symbol may cover the whole table, or only its first word or system entries.
            let stated = self.table.size_at(section.address());
            let stated = stated.filter(|&size| size > 4 * SYSTEM_ENTRIES as u64);
            let whole = stated.and_then(|size| section.data_range(section.address(), size).ok()?);
            let data = whole.or(section.data().ok())?;
            let handlers = self.handlers(data)?;
            let has_stack = self.words(data).next() != Some(0);
            let has_reset = handlers.get(1).is_some_and(|&reset| reset != 0);
            let filled = handlers.iter().filter(|&&address| address != 0);
            let named = filled.filter_map(|&address| self.table.function_starting_at(address));
            let named = named.count();
            (named > 0).then_some(((has_reset, has_stack, named), handlers))
        });
        candidates.max_by_key(|(rank, _)| *rank).map(|(_, handlers)| handlers)
    }

    /// Reads `data` as a stack pointer and then Thumb pointers, up to the first word that is neither.
    fn handlers(&self, data: &[u8]) -> Option<Vec<u64>> {
        let mut words = self.words(data);
        words.next().filter(|stack_pointer| stack_pointer % 4 == 0)?;
        let entries = (1..MOST_ENTRIES).zip(words).map_while(|(number, word)| {
            let may_be_empty = word == 0 || RESERVED_ENTRIES.contains(&number);
            self.code_behind(word).or(may_be_empty.then_some(0))
        });
        Some([0].into_iter().chain(entries).collect())
    }

    /// The handler of each external interrupt, if the program is built on Zephyr.
    fn zephyr_handlers(&self) -> Option<Vec<u64>> {
        let symbol = self.table.variable_linked_as(ZEPHYR_TABLE)?;
        let mut sections = self.loaded_sections();
        let data = sections.find_map(|s| s.data_range(symbol.address, symbol.size).ok()?)?;
        let words: Vec<u64> = self.words(data).take(2 * MOST_ENTRIES).collect();
        let handlers = words.as_chunks().0.iter().map(|&[argument, handler]| {
            // Nordic's drivers register one trampoline, with the real handler as its argument.
            let passed = self.code_behind(argument);
            let passed = passed.filter(|&code| self.table.function_starting_at(code).is_some());
            passed.or(self.code_behind(handler)).unwrap_or(0)
        });
        Some(handlers.collect())
    }

    /// The address that `word` points to, if it is a Thumb pointer to code. That needs no symbol.
    fn code_behind(&self, word: u64) -> Option<u64> {
        let address = word & !1;
        let is_code = self.table.function_starting_at(address).is_some()
            || self.layout.content(address) == Some(Content::Code);
        (word & 1 == 1 && is_code).then_some(address)
    }

    fn words(&self, data: &[u8]) -> impl Iterator<Item = u64> {
        let decode =
            if self.file.is_little_endian() { u32::from_le_bytes } else { u32::from_be_bytes };
        data.as_chunks().0.iter().map(move |&bytes| decode(bytes).into())
    }
}
