//! What threads are called.

use std::collections::BTreeMap;
use std::str::FromStr;

use super::kernels::{HEAPS, Layout, NameField, VARIABLE_PREFIX};
use super::learned::Learned;
use super::memory::Dump;
use super::symbols::Symbols;
use super::vitals::{Inspection, Vitals};
use crate::ground::Address;
use crate::ground::name_list::{self, NamesError};

/// Names for threads. They parse from lines of `ADDRESS NAME`; `#` starts a comment.
///
/// Such a line comes first. Next is a name that the stream or a probe has given, then one from a
/// recording's description or a dump of memory, then the static variable that holds the thread, and last its address. All but
/// the first may hold any character.
#[derive(Clone, Debug, Default)]
pub struct Names {
    listed: BTreeMap<u32, String>,
    pub(crate) learned: Learned,
    /// Those that were known when the stream was recorded.
    pub(crate) recorded: BTreeMap<u32, String>,
    pub(crate) recorded_vitals: BTreeMap<u32, Vitals>,
    /// Where in memory a thread has its name, and the rest.
    pub(crate) field: Option<NameField>,
    pub(crate) layout: Option<Layout>,
    pub(crate) dumps: Vec<Dump>,
}

impl FromStr for Names {
    type Err = NamesError;

    fn from_str(text: &str) -> Result<Self, NamesError> {
        // Without `0x`, 20000800 could be hex, as `nm` prints it, or decimal.
        let address = |word: &str| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let listed = name_list::parse(text, address, ["no address with 0x", "an address"])?;
        Ok(Self { listed, ..Self::default() })
    }
}

impl Names {
    /// Whether a line of the list gives this name.
    pub(crate) fn lists(&self, name: &str) -> bool {
        self.listed.values().any(|listed| listed == name)
    }

    /// Every name that needs neither a dump nor the ELF file.
    #[cfg(feature = "capture")]
    pub(crate) fn all(&self, learned: &Learned) -> BTreeMap<u32, String> {
        [self.recorded.clone(), learned.all(), self.listed.clone()].into_iter().flatten().collect()
    }

    /// What a dump has of the thread, or else what a probe has read.
    pub(crate) fn vitals(&self, thread: u32) -> Vitals {
        let dumped = || {
            let mut inspection = Inspection::new(thread, self.layout.filter(|_| thread != 0)?);
            let read = |address, length| self.read(address, length, None);
            std::iter::repeat_with(|| inspection.step(read)).flatten().next()
        };
        let known =
            self.learned.vitals().get(&thread).or(self.recorded_vitals.get(&thread)).copied();
        dumped().filter(|it| *it != Vitals::default()).or(known).unwrap_or_default()
    }

    /// The addresses at which a thread of this name may be.
    #[cfg(feature = "capture")]
    pub(crate) fn find(&self, name: &str, symbols: Option<&Symbols>) -> Vec<u32> {
        let given = self.listed.iter().chain(&self.recorded).filter(|(_, it)| *it == name);
        let mut found: Vec<u32> = given.map(|(&address, _)| address).collect();
        if found.is_empty() {
            let everywhere = self.dumps.iter().flat_map(Dump::words);
            found.extend(
                everywhere.filter(|&it| self.dumped_name(it, symbols).as_deref() == Some(name)),
            );
        }
        if found.is_empty() {
            let mut variables = [format!("{VARIABLE_PREFIX}{name}"), name.into()].into_iter();
            // A handle is no control block.
            let is_block = |it: &super::symbols::Location| it.size.is_none_or(|size| size > 4);
            let variable = variables.find_map(|path| symbols?.locate(&path).ok().filter(is_block));
            found.extend(variable.and_then(|it| u32::try_from(it.address).ok()));
        }
        found
    }

    /// Whether there are dumps, and none of them holds any of `threads`.
    pub(crate) fn dumps_miss(&self, mut threads: impl Iterator<Item = u32>) -> bool {
        let is_dumped = |thread| self.dumps.iter().any(|dump| dump.from(thread).is_some());
        !self.dumps.is_empty() && !threads.any(is_dumped)
    }

    /// `told` is the name that the stream has given it.
    pub(crate) fn name(
        &self,
        thread: u32,
        told: Option<String>,
        symbols: Option<&Symbols>,
    ) -> String {
        let recorded = || self.recorded.get(&thread).cloned();
        if let Some(name) = self.listed.get(&thread).cloned().or(told).or_else(recorded) {
            return name;
        } else if thread == 0 {
            return "[no thread]".into();
        }
        let name = self.dumped_name(thread, symbols).or_else(|| variable(thread, symbols?));
        name.unwrap_or_else(|| Address(thread.into()).to_string())
    }

    fn dumped_name(&self, thread: u32, symbols: Option<&Symbols>) -> Option<String> {
        self.field?.read(thread, |address, length| self.read(address, length, symbols))
    }

    fn read(&self, address: u32, length: usize, symbols: Option<&Symbols>) -> Option<Vec<u8>> {
        let dumped = self.dumps.iter().find_map(|dump| dump.from(address));
        let bytes = dumped.or_else(|| symbols?.constants_from(address.into()))?;
        Some(bytes[..length.min(bytes.len())].into())
    }
}

/// The static variable, member or element that the thread's control block is.
fn variable(thread: u32, symbols: &Symbols) -> Option<String> {
    let path = symbols.variable_path(thread.into())?;
    let is_heap = path.split(['+', '[', '.']).next().is_some_and(|name| HEAPS.contains(&name));
    (!is_heap).then(|| path.strip_prefix(VARIABLE_PREFIX).unwrap_or(&path).into())
}
