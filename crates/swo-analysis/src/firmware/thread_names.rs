//! What threads are called.

use std::collections::BTreeMap;
use std::str::FromStr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use super::kernels::{HEAPS, NameField, VARIABLE_PREFIX};
use super::memory::{self, Dump};
use super::symbols::Symbols;
use crate::ground::name_list;
use crate::ground::words::Address;

/// Names for threads. They parse from lines of `ADDRESS NAME`; `#` starts a comment.
///
/// Such a line comes first. Next is a name that the stream or a probe has given, then one from a
/// dump of memory, then the static variable that holds the thread, and last its address. All but
/// the first may hold any character.
///
/// Clones share their names, so that one that arrives late reaches every report.
#[derive(Clone, Debug, Default)]
pub struct Names(Arc<Mutex<Sources>>);

#[derive(Debug, Default)]
struct Sources {
    listed: BTreeMap<u32, String>,
    learned: BTreeMap<u32, String>,
    field: Option<NameField>,
    dumps: Vec<Dump>,
    #[cfg(feature = "capture")]
    target: Option<swo_capture::TargetMemory>,
}

/// A line of a list of threads that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error(
    "line {line}: {cause}; write an address such as 0x20000c08, a space and a name, once for each \
     thread"
)]
#[non_exhaustive]
pub struct NamesError {
    /// Counted from 1.
    pub line: usize,
    cause: &'static str,
}

impl FromStr for Names {
    type Err = NamesError;

    fn from_str(text: &str) -> Result<Self, NamesError> {
        // Without `0x`, 20000800 could be hex, as `nm` prints it, or decimal.
        let address = |word: &str| u32::from_str_radix(word.strip_prefix("0x")?, 16).ok();
        let causes = ["no address with 0x", "a second name for one thread"];
        let listed = name_list::parse(text, address, causes);
        let listed = listed.map_err(|(line, cause)| NamesError { line, cause })?;
        Ok(Self(Arc::new(Mutex::new(Sources { listed, ..Sources::default() }))))
    }
}

impl Names {
    fn sources(&self) -> MutexGuard<'_, Sources> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    /// Says where in memory a thread's name is; see [`Kernel::name_field`](super::kernels::Kernel::name_field).
    pub fn set_field(&self, field: NameField) {
        self.sources().field = Some(field);
    }

    /// Adds memory to read names from.
    pub fn add_dump(&self, dump: Dump) {
        self.sources().dumps.push(dump);
    }

    /// Whether there are dumps, and none of them holds any of `threads`.
    pub fn dumps_miss(&self, mut threads: impl Iterator<Item = u32>) -> bool {
        let dumps = &self.sources().dumps;
        let is_dumped = |thread| dumps.iter().any(|dump| dump.from(thread).is_some());
        !dumps.is_empty() && !threads.any(is_dumped)
    }

    /// Reads the name of each thread from the running target, when the thread first appears.
    #[cfg(feature = "capture")]
    pub fn read_from_target(&self, memory: swo_capture::TargetMemory) {
        self.sources().target = Some(memory);
    }

    pub(crate) fn learn(&self, thread: u32, name: &[u8]) {
        self.sources().learned.extend(memory::text(name).map(|name| (thread, name)));
    }

    #[cfg(not(feature = "capture"))]
    pub(crate) fn has_appeared(&self, _thread: u32) {}

    #[cfg(feature = "capture")]
    pub(crate) fn has_appeared(&self, thread: u32) {
        let sources = self.sources();
        let Some((target, field)) = sources.target.as_ref().zip(sources.field) else { return };
        if thread == 0 {
            return;
        }
        // The sources own the queue of reads, so a read must not own the sources.
        let names = Arc::downgrade(&self.0);
        target.when_free(move |read| {
            if let Some((name, names)) = field.read(thread, read).zip(names.upgrade()) {
                Self(names).learn(thread, name.as_bytes());
            }
        });
    }

    pub(crate) fn name(&self, thread: u32, symbols: Option<&Symbols>) -> String {
        let sources = self.sources();
        if let Some(name) = sources.listed.get(&thread).or(sources.learned.get(&thread)) {
            return name.clone();
        } else if thread == 0 {
            return "[no thread]".into();
        }
        let name = sources.dumped_name(thread, symbols).or_else(|| variable(thread, symbols?));
        name.unwrap_or_else(|| Address(thread.into()).to_string())
    }
}

impl Sources {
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
