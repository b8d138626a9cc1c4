//! Finds the vector table by what it holds, since every toolchain names its section differently.

use object::{Object, ObjectSection, SectionKind};

use super::layout::{Content, Layout};
use super::table::{Symbol, Table};

/// The architecture's own exceptions.
const SYSTEM_ENTRIES: usize = 16;
/// LPC parts keep a checksum among these entries.
const RESERVED_ENTRIES: std::ops::RangeInclusive<usize> = 7..=10;
const MOST_ENTRIES: usize = 512;
/// The core takes a table only at a multiple of this.
const ALIGNMENT: usize = 128;
/// A bootloader's header, such as MCUboot's, may come first in the table's section.
const LONGEST_HEADER: usize = 16 << 10;
/// A shared handler of up to this size is an endless loop. A longer one may be a dispatcher.
const TRAP_BYTES: u64 = 8;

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

impl Vector<'_> {
    /// Whether the program does not expect the exception.
    pub(crate) fn is_unhandled(self) -> bool {
        match self {
            Self::Empty => true,
            Self::Shared(function) => function.size <= TRAP_BYTES,
            Self::Own(_) | Self::Unknown => false,
        }
    }
}

/// The handler's address for each exception number, or 0. Empty if there is no table.
pub(super) struct Vectors(Vec<u64>);

impl Vectors {
    pub(super) fn read(file: &object::File<'_>, table: &Table, layout: &Layout) -> Self {
        let memory = Memory { file, table, layout };
        let mut handlers = memory.vector_table().unwrap_or_default();
        let indirect = memory.zephyr_handlers().unwrap_or_default();
        for (vector, handler) in handlers.iter_mut().skip(SYSTEM_ENTRIES).zip(indirect) {
            if table
                .function(*vector)
                .is_some_and(|function| function.plain_name() == ZEPHYR_WRAPPER)
            {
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
struct Memory<'a> {
    file: &'a object::File<'a>,
    table: &'a Table,
    layout: &'a Layout,
}

impl<'a> Memory<'a> {
    fn loaded_sections(&self) -> impl Iterator<Item = object::Section<'a, 'a>> {
        use SectionKind::{Data, ReadOnlyData, Text};
        self.file.sections().filter(|section| matches!(section.kind(), Text | Data | ReadOnlyData))
    }

    /// What looks most like a vector table, at the start of a section or behind a header there.
    fn vector_table(&self) -> Option<Vec<u64>> {
        let candidates = self.loaded_sections().flat_map(|section| {
            let (start, data) = (section.address(), section.data().unwrap_or_default());
            let first_aligned = ALIGNMENT - start as usize % ALIGNMENT;
            let offsets =
                [0].into_iter().chain((first_aligned..=LONGEST_HEADER).step_by(ALIGNMENT));
            let rests = offsets.map_while(|offset| Some((offset, data.get(offset..)?)));
            rests.filter_map(move |(offset, rest)| {
                self.ranked(start.wrapping_add(offset as u64), rest, offset == 0)
            })
        });
        candidates.max_by_key(|(rank, _)| *rank).map(|(_, handlers)| handlers)
    }

    /// The table that begins `data` and lies at `address`, after how likely it is to be the real one.
    fn ranked(
        &self,
        address: u64,
        data: &[u8],
        is_first: bool,
    ) -> Option<(impl Ord + Copy + use<>, Vec<u64>)> {
        // A symbol may cover the whole table, or only its first word or system entries.
        let is_whole = |size: &u64| *size > 4 * SYSTEM_ENTRIES as u64;
        let mut handlers = self.handlers(data)?;
        let reset = handlers.get(1).copied().filter(|&reset| reset != 0);
        let has_stack = self.words(data).next() != Some(0);
        // Tables of callbacks look much the same, but they do not lead to where the program starts.
        let starts_program = has_stack && reset == Some(self.file.entry() & !1);
        let has_faults = handlers.get(2..4).is_some_and(|faults| !faults.contains(&0));
        let is_complete =
            has_stack && reset.is_some() && has_faults && handlers.len() >= SYSTEM_ENTRIES;
        if !(is_first || starts_program || is_complete) {
            return None;
        }
        if let Some(size) = self.table.size_at(address).filter(is_whole) {
            handlers.truncate((size / 4).try_into().unwrap_or(usize::MAX));
        }
        let filled = handlers.iter().filter(|&&address| address != 0);
        let named = filled.filter_map(|&address| self.table.function_starting_at(address)).count();
        let rank = (starts_program, reset.is_some(), has_stack, is_first, named);
        (named > 0).then_some((rank, handlers))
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
