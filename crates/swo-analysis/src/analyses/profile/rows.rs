//! From counts by address to named rows.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::{Deserialize, Serialize};

use crate::firmware::Symbols;
use crate::ground::Address;
use crate::report::{Cell, ToCell, row, to_cell};

/// What a row stands for. Without symbols it is always an address.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum By {
    /// A function, with whatever is inlined into it.
    Function,
    /// A source line.
    Line,
    /// A source file.
    File,
    /// An instruction.
    Address,
    /// A thread, `[handlers]` or `[unknown]`. This needs no symbols.
    Thread,
}

/// A row's name. An address prints as `0x08001234`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
#[non_exhaustive]
pub enum Name {
    /// An address.
    Address(u64),
    /// Text from the ELF file, which may hold any character.
    Text(Arc<str>),
}

impl fmt::Display for Name {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Address(address) => Address(*address).fmt(f),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl From<&str> for Name {
    fn from(text: &str) -> Self {
        Self::Text(text.into())
    }
}

impl Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Name {
    fn deserialize<D: serde::Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        let text = String::deserialize(deserializer)?;
        let number = text.strip_prefix("0x").and_then(|hex| u64::from_str_radix(hex, 16).ok());
        let address = number.map(Self::Address).filter(|address| address.to_string() == text);
        Ok(address.unwrap_or_else(|| Self::Text(text.into())))
    }
}

row! {
    /// The samples of one function, line, file or address. There may be a million, so it is the
    /// report that [adds their bounds](super::Report::row).
    #[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
    pub struct Row {
        /// The function, line, file, address or thread.
        name: Name => Text.text(9);
        /// How often the program counter was found there.
        samples: u64 => Number, Sum.text(1).live(1);
        /// The row's share of all samples.
        #[serde(default)]
        share: f64 => Share, Part.text(0).live(0);
    }
}

impl Row {
    /// Its share is left for the report, which knows the whole.
    pub(super) fn new(name: Name, samples: u64) -> Self {
        Self { name, samples, share: 0.0 }
    }
}

to_cell! {
    Name => |name| Cell::Text(name.to_string().into());
}

/// Samples on their way to being a row or a stack.
#[derive(Clone, Debug)]
pub(super) struct Group {
    pub(super) name: Name,
    pub(super) samples: u64,
    /// Keeps apart what shares a name: two static functions, or one stack in two exceptions.
    pub(super) owner: u64,
}

/// Renames groups that are named by address, merges equal ones, and puts the largest first.
///
/// `name` is asked once for each address. It gives a name and an owner, or `None` to drop the group.
pub(super) fn regroup(groups: &mut Vec<Group>, mut name: impl FnMut(u64) -> Option<(Name, u64)>) {
    groups.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    let mut last_asked = None;
    let mut answer = None;
    groups.retain_mut(|group| {
        let Name::Address(address) = group.name else { return true };
        if last_asked.replace(address) != Some(address) {
            answer = name(address);
        }
        let Some((name, owner)) = answer.clone() else { return false };
        group.name = name;
        group.owner |= owner;
        true
    });
    groups.sort_unstable_by(|a, b| (a.owner, &a.name).cmp(&(b.owner, &b.name)));
    groups.dedup_by(|group, kept| {
        let is_same = (group.owner, &group.name) == (kept.owner, &kept.name);
        if is_same {
            kept.samples += group.samples;
        }
        is_same
    });
    groups.sort_unstable_by(|a, b| {
        (Reverse(a.samples), &a.name, a.owner).cmp(&(Reverse(b.samples), &b.name, b.owner))
    });
}

/// Shares the text of equal names.
#[derive(Default)]
pub(crate) struct Interner(FxHashSet<Arc<str>>);

impl Interner {
    pub(super) fn name(&mut self, text: &str) -> Name {
        if let Some(known) = self.0.get(text) {
            return Name::Text(known.clone());
        }
        let new = Arc::<str>::from(text);
        self.0.insert(new.clone());
        Name::Text(new)
    }
}

/// The name and the owner of the row for `address`. `None` if it is in no function.
pub(crate) fn group_of(
    address: u64,
    by: By,
    symbols: &Symbols,
    names: &mut Interner,
) -> Option<(Name, u64)> {
    let function = symbols.function(address)?;
    let line = matches!(by, By::Line | By::File).then(|| symbols.line(address)).flatten();
    Some(match (by, line) {
        (By::Address | By::Thread, _) => (Name::Address(address), 0),
        (By::Function, _) => (names.name(function.name()), function.address),
        (By::Line, Some((file, line))) => (names.name(&format!("{file}:{line}")), 0),
        (By::File, Some((file, _))) => (names.name(file), 0),
        (_, None) => (names.name(&format!("{} (no line information)", function.name())), 0),
    })
}

/// The rows for these addresses and their samples, without those that are in no function.
pub(super) fn rows(
    samples: impl Iterator<Item = (u64, u64)>,
    by: By,
    symbols: Option<&Symbols>,
) -> Vec<Row> {
    let mut groups = Vec::with_capacity(samples.size_hint().1.unwrap_or(0));
    groups.extend(samples.map(|(at, samples)| Group {
        name: Name::Address(at),
        samples,
        owner: 0,
    }));
    let mut names = Interner::default();
    regroup(&mut groups, |address| {
        let Some(symbols) = symbols else { return Some((Name::Address(address), 0)) };
        group_of(address, by, symbols, &mut names)
    });
    groups.into_iter().map(|group| Row::new(group.name, group.samples)).collect()
}
