//! From counts by address to rows and stacks.

use std::cmp::Reverse;
use std::fmt;
use std::sync::Arc;

use rustc_hash::FxHashSet;
use serde::Serialize;

use super::{HALTED, Key, Profile, UNKNOWN_EXCEPTION};
use crate::exceptions;
use crate::symbols::Symbols;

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
            Self::Address(address) => write!(f, "{address:#010x}"),
            Self::Text(text) => f.write_str(text),
        }
    }
}

impl Serialize for Name {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.collect_str(self)
    }
}

/// The name of the function that holds `address`, or else the address itself.
pub(crate) fn place_name(address: u64, symbols: Option<&Symbols>) -> String {
    let function = symbols.and_then(|symbols| symbols.function(address));
    function.map_or_else(|| Name::Address(address).to_string(), |function| function.name().into())
}

/// The samples of one function, line, file or address.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Row {
    /// What it stands for.
    pub name: Name,
    /// How many samples.
    pub samples: u64,
    /// Keeps apart what shares a name: two static functions, or one stack in two exceptions.
    #[serde(skip)]
    group: u64,
}

/// A flat profile. The rows, `sleep`, `outside` and `suspect` add up to `samples`.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Report {
    /// All samples.
    pub samples: u64,
    /// Samples of a sleeping core.
    pub sleep: u64,
    /// Samples that no row can hold: in no function of the ELF, or of the four kinds below.
    pub outside: u64,
    /// Samples next to damage, which may be wrong.
    pub suspect: u64,
    /// Of `outside`: beyond the range asked for.
    pub out_of_range: u64,
    /// Of `outside`: `0xFFFFFFFF`, as a halted core gives.
    pub halted: u64,
    /// Of `outside`: in code that may not be traced.
    pub prohibited: u64,
    /// Of `outside`: at addresses first seen after [`MOST_ADDRESSES`](super::MOST_ADDRESSES) others.
    pub unlisted: u64,
    /// Most samples first.
    pub rows: Vec<Row>,
}

/// One line of a folded profile. PC samples carry no call stack, so there are no callers in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// The active exception if exceptions are traced, then the function, then what is inlined.
    pub frames: Vec<String>,
    /// How many samples.
    pub samples: u64,
}

/// Joins a stack's frames while they are a row's name. No symbol holds it.
const FRAME_END: char = '\0';

/// Renames rows that are named by address, merges equal ones, and puts the largest first.
///
/// `name` is asked once for each address. It gives a name and a group, or `None` to drop the row.
fn regroup(rows: &mut Vec<Row>, mut name: impl FnMut(u64) -> Option<(Name, u64)>) {
    rows.sort_unstable_by(|a, b| a.name.cmp(&b.name));
    let mut last = None;
    rows.retain_mut(|row| {
        let Name::Address(address) = row.name else { return true };
        last.take_if(|(asked, _)| *asked != address);
        let (_, answer) = last.get_or_insert_with(|| (address, name(address)));
        answer
            .clone()
            .map(|(name, group)| (row.name, row.group) = (name, row.group | group))
            .is_some()
    });
    rows.sort_unstable_by(|a, b| (a.group, &a.name).cmp(&(b.group, &b.name)));
    rows.dedup_by(|row, kept| {
        let same = (row.group, &row.name) == (kept.group, &kept.name);
        kept.samples += if same { row.samples } else { 0 };
        same
    });
    rows.sort_unstable_by(|a, b| (Reverse(a.samples), &a.name).cmp(&(Reverse(b.samples), &b.name)));
}

/// Shares the text of equal names.
#[derive(Default)]
struct Names(FxHashSet<Arc<str>>);

impl Names {
    fn get(&mut self, text: &str) -> Name {
        Name::Text(self.0.get(text).cloned().unwrap_or_else(|| {
            let text = Arc::<str>::from(text);
            self.0.insert(text.clone());
            text
        }))
    }
}

impl Report {
    pub(super) fn of(
        samples: impl Iterator<Item = (u64, u64)>,
        by: By,
        symbols: Option<&Symbols>,
    ) -> Self {
        let mut rows = Vec::with_capacity(samples.size_hint().1.unwrap_or(0));
        rows.extend(samples.map(|(at, samples)| Row {
            name: Name::Address(at),
            samples,
            group: 0,
        }));
        let total = |rows: &[Row]| rows.iter().map(|row| row.samples).sum::<u64>();
        let (samples, mut names) = (total(&rows), Names::default());
        regroup(&mut rows, |address| {
            let Some(symbols) = symbols else { return Some((Name::Address(address), 0)) };
            let function = symbols.function(address)?;
            let line = matches!(by, By::Line | By::File).then(|| symbols.line(address)).flatten();
            Some(match (by, line) {
                (By::Address, _) => (Name::Address(address), 0),
                (By::Function, _) => (names.get(function.name()), function.address),
                (By::Line, Some((file, line))) => (names.get(&format!("{file}:{line}")), 0),
                (By::File, Some((file, _))) => (names.get(file), 0),
                (_, None) => (names.get(&format!("{} (no line information)", function.name())), 0),
            })
        });
        Self { samples, outside: samples - total(&rows), rows, ..Self::default() }
    }
}

impl Profile {
    fn in_range(&self, pc: u32) -> bool {
        self.range.as_ref().is_none_or(|range| range.contains(&pc.into()))
    }

    /// The counts that a row may hold.
    pub(super) fn listed(&self) -> impl Iterator<Item = (Key, u64)> + '_ {
        self.counts.by_address().filter(|(key, _)| key.pc() != HALTED && self.in_range(key.pc()))
    }

    fn sum_where(&self, is_counted: impl Fn(u32) -> bool) -> u64 {
        self.counts
            .by_address()
            .filter(|(key, _)| is_counted(key.pc()))
            .map(|(_, count)| count)
            .sum()
    }

    /// The flat profile so far.
    pub fn report(&self, by: By, symbols: Option<&Symbols>) -> Report {
        let listed = Report::of(self.listed().map(|(key, n)| (key.pc().into(), n)), by, symbols);
        let (samples, [sleep, prohibited, unlisted, suspect]) = (
            self.samples,
            [Key::SLEEP, Key::PROHIBITED, Key::UNLISTED, Key::SUSPECT]
                .map(|key| self.counts.get(key)),
        );
        Report {
            samples,
            sleep,
            outside: samples - sleep - suspect - (listed.samples - listed.outside),
            suspect,
            out_of_range: self.sum_where(|pc| pc != HALTED && !self.in_range(pc)),
            halted: self.sum_where(|pc| pc == HALTED),
            prohibited,
            unlisted,
            rows: listed.rows,
        }
    }

    /// Every sample in a stack, largest first, and then `[sleep]`, `[outside]` and `[suspect]`.
    pub fn stacks<'a>(&'a self, symbols: Option<&'a Symbols>) -> impl Iterator<Item = Stack> + 'a {
        let mut rows = Vec::with_capacity(self.counts.addresses());
        rows.extend(self.listed().map(|(key, samples)| Row {
            name: Name::Address(key.pc().into()),
            samples,
            group: key.exception().into(),
        }));
        let mut names = Names::default();
        regroup(&mut rows, |address| {
            let Some(symbols) = symbols else { return Some((Name::Address(address), 0)) };
            let frames = symbols.frames(address).into_iter().map(|frame| frame.function);
            Some((
                names.get(&frames.reduce(|outer, inner| format!("{outer}{FRAME_END}{inner}"))?),
                0,
            ))
        });
        let listed: u64 = rows.iter().map(|row| row.samples).sum();
        let (sleep, suspect) = (self.counts.get(Key::SLEEP), self.counts.get(Key::SUSPECT));
        let outside = self.samples - sleep - suspect - listed;
        let stacks = rows.into_iter().map(move |Row { name, samples, group }| {
            let root = self.has_exceptions.then(|| match group as u16 {
                UNKNOWN_EXCEPTION => "[unknown exception]".into(),
                // The handler's own name is the next frame, so this one is the architecture's.
                number => exceptions::name(number, None),
            });
            let name = name.to_string();
            Stack {
                frames: root.into_iter().chain(name.split(FRAME_END).map(String::from)).collect(),
                samples,
            }
        });
        let rest = [("[sleep]", sleep), ("[outside]", outside), ("[suspect]", suspect)];
        let rest = rest.into_iter().filter(|&(_, samples)| samples > 0);
        stacks.chain(rest.map(|(name, samples)| Stack { frames: vec![name.into()], samples }))
    }
}
