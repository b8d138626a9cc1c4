//! The symbol table.

use std::cell::OnceCell;
use std::cmp::Reverse;

use object::{Architecture, Object, ObjectSection, ObjectSymbol, SectionKind, SymbolKind};

/// A function or variable.
#[derive(Clone, Debug)]
pub struct Symbol {
    /// Its first address, without the Thumb bit.
    pub address: u64,
    /// Its size in bytes.
    pub size: u64,
    linker_name: Box<str>,
    /// Demangled on first use: a large program has many symbols, and few are hit.
    name: OnceCell<Box<str>>,
}

impl Symbol {
    /// Its name as the source has it.
    pub fn name(&self) -> &str {
        self.name.get_or_init(|| addr2line::demangle_auto((*self.linker_name).into(), None).into())
    }

    fn end(&self) -> u64 {
        self.address.saturating_add(self.size)
    }
}

pub(super) struct Table {
    /// By address.
    functions: Vec<Symbol>,
    /// For each function, the furthest end of it and those before it: functions may overlap.
    reach: Vec<u64>,
    variables: Vec<Symbol>,
}

impl Table {
    /// `None` if there is no function.
    pub(super) fn read(file: &object::File<'_>) -> Option<Self> {
        let thumb_bit = u64::from(file.architecture() == Architecture::Arm);
        let mut functions = Vec::new();
        let mut variables = Vec::new();
        let mut starts = Vec::new();
        for symbol in file.symbols().filter(|symbol| !symbol.is_undefined()) {
            // `$t` and `$d` only mark where code and data begin.
            let name = String::from_utf8_lossy(symbol.name_bytes().unwrap_or_default());
            if name.is_empty() || name.starts_with('$') {
                continue;
            }
            let section =
                symbol.section_index().and_then(|index| file.section_by_index(index).ok());
            let in_code =
                section.as_ref().is_some_and(|section| section.kind() == SectionKind::Text);
            let mut address = symbol.address();
            let size = symbol.size();
            let named =
                |address| Symbol { address, size, linker_name: name.into(), name: OnceCell::new() };
            match symbol.kind() {
                SymbolKind::Data => variables.push(named(address)),
                kind if kind == SymbolKind::Text
                    || kind == SymbolKind::Unknown && in_code && size > 0 =>
                {
                    address &= !thumb_bit;
                    let section_end =
                        section.map(|section| section.address().saturating_add(section.size()));
                    // Of several names for one address: one with a size, not weak, and global.
                    let rank = (Reverse(size), symbol.is_weak(), symbol.is_local());
                    functions.push((rank, section_end, named(address)));
                }
                _ => continue,
            }
            starts.push(address);
        }
        starts.sort_unstable();
        functions.sort_by_key(|(rank, _, function)| (function.address, *rank));
        functions.dedup_by_key(|(.., function)| function.address);
        let sized = functions.into_iter().map(|(_, section_end, mut function)| {
            if function.size == 0 {
                // Assembly with no `.size` runs to the next symbol or the end of its section.
                let next = starts.get(starts.partition_point(|&start| start <= function.address));
                let end = section_end.map(|end| next.map_or(end, |&next| next.min(end)));
                function.size = end.map_or(2, |end| end.saturating_sub(function.address));
            }
            function
        });
        let functions: Vec<Symbol> = sized.collect();
        let reach = functions.iter().scan(0, |furthest, function| {
            *furthest = function.end().max(*furthest);
            Some(*furthest)
        });
        (!functions.is_empty()).then(|| reach.collect()).map(|reach| Self {
            functions,
            reach,
            variables,
        })
    }

    pub(super) fn function(&self, address: u64) -> Option<&Symbol> {
        let after = self.functions.partition_point(|function| function.address <= address);
        let candidates = self.functions[..after].iter().zip(&self.reach).rev();
        let mut candidates = candidates.take_while(|&(_, &reach)| address < reach);
        candidates.find(|(function, _)| address < function.end()).map(|(function, _)| function)
    }

    pub(super) fn variables(&self, name: &str) -> Vec<&Symbol> {
        let matching = |is_match: &dyn Fn(&str) -> bool| -> Vec<&Symbol> {
            self.variables.iter().filter(|variable| is_match(variable.name())).collect()
        };
        let exact = matching(&|full| full == name);
        if !exact.is_empty() {
            return exact;
        }
        // A Rust or C++ path, or GCC's `name.0` for a static inside a function.
        matching(&|full| {
            full.rsplit("::").next().and_then(|last| last.split('.').next()) == Some(name)
        })
    }

    /// The size of the variable or function that begins at `address`.
    pub(super) fn size_at(&self, address: u64) -> Option<u64> {
        let mut all = self.variables.iter().chain(&self.functions);
        all.find(|symbol| symbol.address == address && symbol.size > 0).map(|symbol| symbol.size)
    }
}
