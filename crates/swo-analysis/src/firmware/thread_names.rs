//! What threads are called.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::kernels::{HEAPS, NameField, VARIABLE_PREFIX};
use super::memory::{self, Dump};
use super::symbols::Symbols;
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
    /// Where in memory a thread's name is.
    pub(crate) field: Option<NameField>,
    pub(crate) dumps: Vec<Dump>,
}

/// The names that one stream, or the probe that reads it, has given. Clones share them, so that one
/// that arrives late reaches every report.
#[derive(Clone, Debug, Default)]
pub(crate) struct Learned {
    names: Arc<Mutex<BTreeMap<u32, String>>>,
    #[cfg(feature = "capture")]
    target: Option<(swo_capture::TargetMemory, NameField)>,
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

impl Learned {
    /// Also reads the name of each thread from the running `target`, when the thread first appears.
    #[cfg(feature = "capture")]
    pub(crate) fn reading(target: Option<(swo_capture::TargetMemory, NameField)>) -> Self {
        Self { target, ..Self::default() }
    }

    fn names(&self) -> MutexGuard<'_, BTreeMap<u32, String>> {
        self.names.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn name(&self, thread: u32) -> Option<String> {
        self.names().get(&thread).cloned()
    }

    #[cfg(feature = "capture")]
    pub(crate) fn all(&self) -> BTreeMap<u32, String> {
        self.names().clone()
    }

    pub(crate) fn learn(&self, thread: u32, name: &[u8]) {
        self.names().extend(memory::text(name).map(|name| (thread, name)));
    }

    #[cfg(not(feature = "capture"))]
    pub(crate) fn has_appeared(&self, _thread: u32) {}

    #[cfg(feature = "capture")]
    pub(crate) fn has_appeared(&self, thread: u32) {
        let Some((target, field)) = self.target.clone().filter(|_| thread != 0) else { return };
        // The target owns the queue of reads, so a read must not own the target.
        let learned = Self { names: self.names.clone(), target: None };
        let mut reads = Reads::default();
        target.until_done(move |read| {
            let name = reads.confirm(field.read(thread, read));
            name.inspect(|name| learned.learn(thread, name.as_bytes())).is_some()
                || reads.is_spent()
        });
    }
}

/// The reads of one name. A chip that sleeps may answer with zeros or junk, so a name is believed
/// once two reads agree.
#[cfg(feature = "capture")]
#[derive(Default)]
struct Reads {
    count: usize,
    seen: std::collections::VecDeque<String>,
}

#[cfg(feature = "capture")]
impl Reads {
    /// Enough for a chip that is awake for a hundredth of the time.
    const MOST: usize = 1000;
    const REMEMBERED: usize = 64;

    fn confirm(&mut self, name: Option<String>) -> Option<String> {
        self.count += 1;
        let is_junk = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
        let name = name.filter(|name| !name.contains(is_junk))?;
        if self.seen.contains(&name) {
            return Some(name);
        }
        self.seen.push_front(name);
        self.seen.truncate(Self::REMEMBERED);
        None
    }

    fn is_spent(&self) -> bool {
        self.count >= Self::MOST
    }
}

impl PartialEq for Learned {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.names, &other.names) || *self.names() == *other.names()
    }
}

impl Eq for Learned {}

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
        self.field?.read(thread, |address, length| {
            let dumped = self.dumps.iter().find_map(|dump| dump.from(address));
            let bytes = dumped.or_else(|| symbols?.constants_from(address.into()))?;
            Some(bytes[..length.min(bytes.len())].into())
        })
    }
}

/// The static variable, member or element that the thread's control block is.
fn variable(thread: u32, symbols: &Symbols) -> Option<String> {
    let path = symbols.variable_path(thread.into())?;
    let is_heap = path.split(['+', '[', '.']).next().is_some_and(|name| HEAPS.contains(&name));
    (!is_heap).then(|| path.strip_prefix(VARIABLE_PREFIX).unwrap_or(&path).into())
}
