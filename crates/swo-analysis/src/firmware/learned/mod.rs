//! What a stream, or the probe that reads it, tells of its threads.

#[cfg(feature = "capture")]
mod probe;

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

#[cfg(feature = "capture")]
pub(crate) use self::probe::read_pointer;
use super::memory;
use super::vitals::Vitals;

#[derive(Debug, Default, PartialEq)]
struct Known {
    names: BTreeMap<u32, String>,
    vitals: BTreeMap<u32, Vitals>,
}

/// Clones share what they know, so that a name that arrives late reaches every report.
#[derive(Clone, Debug, Default)]
pub(crate) struct Learned {
    known: Arc<Mutex<Known>>,
    #[cfg(feature = "capture")]
    probe: Option<probe::Reader>,
}

impl PartialEq for Learned {
    fn eq(&self, other: &Self) -> bool {
        Arc::ptr_eq(&self.known, &other.known) || *self.known() == *other.known()
    }
}

impl Eq for Learned {}

impl Learned {
    fn known(&self) -> MutexGuard<'_, Known> {
        self.known.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(crate) fn name(&self, thread: u32) -> Option<String> {
        self.known().names.get(&thread).cloned()
    }

    #[cfg(feature = "capture")]
    pub(crate) fn all(&self) -> BTreeMap<u32, String> {
        self.known().names.clone()
    }

    pub(crate) fn vitals(&self) -> BTreeMap<u32, Vitals> {
        self.known().vitals.clone()
    }

    pub(crate) fn learn(&self, thread: u32, name: &[u8]) {
        self.known().names.extend(memory::text(name).map(|name| (thread, name)));
    }

    #[cfg(not(feature = "capture"))]
    pub(crate) fn has_appeared(&self, _thread: u32) {}
}
