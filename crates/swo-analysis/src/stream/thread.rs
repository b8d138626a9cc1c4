//! A thread of the kernel.

use std::num::NonZeroU16;

use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;

/// The most threads that are told apart. More values mean that no thread pointer is being watched.
pub const MOST_THREADS: usize = 1024;

/// The exception in which most kernels switch threads.
pub(crate) const PEND_SV: ExceptionNumber = ExceptionNumber(14);

/// A thread of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct Thread {
    /// Where its control block lies. At 0 it stands for the times when the kernel runs no thread.
    pub address: u32,
    /// Counts from 1, in the order in which threads have appeared.
    pub(crate) ordinal: NonZeroU16,
}

impl Thread {
    /// Its place in a table of all threads, from 0.
    pub(crate) fn index(self) -> usize {
        usize::from(self.ordinal.get() - 1)
    }

    /// The same in a table whose first place is for the times when no thread is known.
    pub(crate) fn lane(thread: Option<Self>) -> usize {
        thread.map_or(0, |thread| thread.index() + 1)
    }

    /// Its entry in such a table, which grows to hold it.
    pub(crate) fn entry<T: Default>(self, table: &mut Vec<T>) -> &mut T {
        if table.len() <= self.index() {
            table.resize_with(self.index() + 1, T::default);
        }
        &mut table[self.index()]
    }
}
