//! The symbol table.

use std::cell::OnceCell;
use std::cmp::Reverse;
use std::ops::Range;
use std::sync::Arc;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

use super::ranges::RangeMap;

/// How IAR begins the name of a jump target, to which it gives the type of a function.
const IAR_LABEL_PREFIX: &str = "??";

/// A function or variable.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Its first address, without the Thumb bit.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    pub(super) linker_name: Box<str>,
    /// The source file that the symbol table gives for a local symbol.
    pub(super) file: Option<Arc<str>>,
    /// Demangled on first use: a large program has many symbols, and few are hit.
    name: OnceCell<Box<str>>,
    /// For a function, once it has been compared with the others: its name among those that share
    /// the plain one, if any do.
    pub(super) unique_name: OnceCell<Option<Box<str>>>,
}

impl Symbol {
    /// Its name as the source has it. Functions that share one get what tells them apart, as in
    /// `poll (uart.c)`.
    pub fn name(&self) -> &str {
        self.unique_name.get().and_then(Option::as_deref).unwrap_or_else(|| self.plain_name())
    }

    /// The same, with nothing added.
    pub(crate) fn plain_name(&self) -> &str {
        self.name.get_or_init(|| {
            // Link-time optimisation numbers static symbols, and differently in each build.
            let mut parts = self.linker_name.split('.');
            let mut kept = Vec::from_iter(parts.next());
            while let Some(part) = parts.next() {
                if matches!(part, "lto_priv" | "llvm") { _ = parts.next() } else { kept.push(part) }
            }
            addr2line::demangle_auto(kept.join(".").into(), None).into()
        })
    }

    #[cfg(feature = "capture")]
    pub(crate) fn linker_name(&self) -> &str {
        &self.linker_name
    }

    /// Its name without what GCC adds to keep static variables apart, such as `.0`.
    pub(super) fn source_name(&self) -> &str {
        let stem = self.plain_name().split('.').next().filter(|stem| !stem.is_empty());
        let stem = stem.unwrap_or(self.plain_name());
        // The C++ demangler puts such a suffix into brackets.
        stem.trim_end_matches(" [clone ")
    }

    pub(super) fn range(&self) -> Range<u64> {
        self.address..self.address.saturating_add(self.size)
    }
}

/// A symbol for code: a function, another name for one, or a label inside one.
struct CodeSymbol {
    symbol: Symbol,
    is_weak: bool,
    is_local: bool,
    /// `None` for an absolute symbol, such as that of a function in ROM.
    section_end: Option<u64>,
}

impl CodeSymbol {
    fn is_iar_label(&self) -> bool {
        self.symbol.size == 0 && self.symbol.linker_name.starts_with(IAR_LABEL_PREFIX)
    }
}

pub(super) struct Table {
    functions: RangeMap<Symbol>,
    variables: Vec<Symbol>,
    /// Indexes into `variables`, made on first use.
    variable_ranges: OnceCell<RangeMap<usize>>,
    pub(super) has_iar_labels: bool,
}

impl Table {
    /// The symbols of `file`, which are `listed_in` that one or another.
    pub(super) fn read(file: &object::File<'_>, listed_in: &object::File<'_>) -> Self {
        let thumb_bit = u64::from(file.architecture() == Architecture::Arm);
        let mut code = Vec::new();
        let mut variables = Vec::new();
        let mut starts = Vec::new();
        let mut source_file = None;
        for entry in listed_in.symbols().filter(|entry| !entry.is_undefined()) {
            let name = String::from_utf8_lossy(entry.name_bytes().unwrap_or_default());
            if entry.kind() == SymbolKind::File {
                source_file = (!name.is_empty()).then(|| Arc::from(&*name));
            }
            if name.is_empty() || is_mapping_symbol(&name) {
                continue;
            }
            let section = entry.section_index().and_then(|index| file.section_by_index(index).ok());
            let in_code = section.as_ref().is_some_and(|s| s.kind() == SectionKind::Text);
            let is_untyped_code =
                entry.kind() == SymbolKind::Unknown && in_code && entry.size() > 0;
            // Older versions of GCC give a static variable neither a type nor a size.
            let in_ram = section.as_ref().is_some_and(|s| {
                matches!(s.kind(), SectionKind::Data | SectionKind::UninitializedData)
            });
            let is_untyped_static =
                entry.kind() == SymbolKind::Unknown && in_ram && entry.is_local();
            let mut symbol = Symbol {
                address: entry.address(),
                size: entry.size(),
                linker_name: name.into(),
                file: source_file.clone().filter(|_| entry.is_local()),
                name: OnceCell::new(),
                unique_name: OnceCell::new(),
            };
            if entry.kind() == SymbolKind::Data || is_untyped_static {
                // An absolute symbol is often a mere number, as Zephyr's settings are.
                if section.is_some() {
                    starts.push(symbol.address);
                }
                variables.push(symbol);
            } else if entry.kind() == SymbolKind::Text || is_untyped_code {
                symbol.address &= !thumb_bit;
                code.push(CodeSymbol {
                    symbol,
                    is_weak: entry.is_weak(),
                    is_local: entry.is_local(),
                    section_end: section.map(|s| s.address().saturating_add(s.size())),
                });
            }
        }
        let has_iar_labels = code.iter().any(CodeSymbol::is_iar_label);
        remove_labels(&mut code);
        starts.extend(code.iter().map(|code| code.symbol.address));
        starts.sort_unstable();
        // Of several names for one address, the best has a size, is not weak, and is global.
        code.sort_by_key(|code| {
            (code.symbol.address, Reverse(code.symbol.size), code.is_weak, code.is_local)
        });
        let aliases = code.chunk_by(|a, b| a.symbol.address == b.symbol.address);
        let functions = aliases.map(|aliases| function_of(aliases, &starts));
        let functions = functions.map(|function| (function.range(), function)).collect();
        Self { functions, variables, variable_ranges: OnceCell::new(), has_iar_labels }
    }

    pub(super) fn has_functions(&self) -> bool {
        self.functions_in(0..u64::MAX).next().is_some()
    }

    pub(super) fn function(&self, address: u64) -> Option<&Symbol> {
        self.functions.get(address)
    }

    pub(super) fn function_starting_at(&self, address: u64) -> Option<&Symbol> {
        self.function(address).filter(|function| function.address == address)
    }

    pub(super) fn functions_in(&self, range: Range<u64>) -> impl Iterator<Item = &Symbol> {
        self.functions.overlapping(range)
    }

    /// Whether debug information for `range` describes code that the linker has kept.
    ///
    /// Linkers leave the information of discarded code, and move it to address 0. Real code can
    /// lie there too, but then it begins and ends with a function.
    pub(super) fn is_linked(&self, range: &Range<u64>) -> bool {
        if range.start > 0 {
            return true;
        }
        let last = self.function(range.end.saturating_sub(1));
        self.function(0).is_some() && last.is_some_and(|last| last.range().end == range.end)
    }

    /// The same for the range of a single function.
    pub(super) fn is_linked_function(&self, range: &Range<u64>) -> bool {
        range.start > 0 || self.function(0).is_some_and(|function| function.range() == *range)
    }

    pub(super) fn all_variables(&self) -> &[Symbol] {
        &self.variables
    }

    pub(super) fn variable_at(&self, address: u64) -> Option<&Symbol> {
        let ranges = || self.variables.iter().map(Symbol::range).zip(0..).collect();
        Some(&self.variables[*self.variable_ranges.get_or_init(ranges).get(address)?])
    }

    /// Finds a variable without demangling the names of all the others.
    pub(super) fn variable_linked_as(&self, name: &str) -> Option<&Symbol> {
        self.variables.iter().find(|variable| &*variable.linker_name == name)
    }

    /// The size of the variable or function that begins at `address`.
    pub(super) fn size_at(&self, address: u64) -> Option<u64> {
        let mut all = self.variables.iter().chain(self.function(address));
        all.find(|symbol| symbol.address == address && symbol.size > 0).map(|symbol| symbol.size)
    }
}

/// `$t` and `$d` only mark where code and data begin. Keil's `$Sub$$main` is a function.
fn is_mapping_symbol(name: &str) -> bool {
    name.strip_prefix('$').is_some_and(|rest| !rest.contains('$'))
}

/// Removes jump targets: the symbols without a size that lie inside a function.
fn remove_labels(code: &mut Vec<CodeSymbol>) {
    let starts = code.iter().map(|code| (code.symbol.range(), code.symbol.address));
    let function_starts: RangeMap<u64> = starts.collect();
    code.retain(|code| {
        let address = code.symbol.address;
        // A global symbol at a function's first instruction is another name for it.
        let is_inside = function_starts.get(address).is_some_and(|&s| s < address || code.is_local);
        let is_label = code.symbol.size == 0 && is_inside;
        !is_label && !code.is_iar_label()
    });
}

/// The function that `aliases` name, the best name first. `starts` are those of all symbols.
fn function_of(aliases: &[CodeSymbol], starts: &[u64]) -> Symbol {
    let mut function = aliases[0].symbol.clone();
    // Assembly with no `.size` runs to the next symbol or the end of its section. Another name's
    // size does not limit it: a handler inherits the size of the weak default that it replaces.
    if let Some(sizeless) = aliases.iter().find(|alias| alias.symbol.size == 0) {
        let next = starts.get(starts.partition_point(|&start| start <= function.address));
        let end = sizeless.section_end.map(|end| next.map_or(end, |&next| next.min(end)));
        let room = end.map_or(2, |end| end.saturating_sub(function.address));
        function.size = function.size.max(room);
    }
    function
}
