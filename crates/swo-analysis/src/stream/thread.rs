//! A thread, and a switch from one to another.

use std::num::NonZeroU16;

use swo::ExceptionNumber;

use super::event::Time;

/// The most threads that are told apart. More values mean that no thread pointer is being watched.
pub const MOST_THREADS: usize = 1024;

/// The exception in which most kernels switch threads.
pub(crate) const PEND_SV: ExceptionNumber = ExceptionNumber(14);

/// A thread of the kernel.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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

    /// Its entry in such a table, which grows to hold it.
    pub(crate) fn entry<T: Default>(self, table: &mut Vec<T>) -> &mut T {
        if table.len() <= self.index() {
            table.resize_with(self.index() + 1, T::default);
        }
        &mut table[self.index()]
    }
}

/// A change of the current thread.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Switch {
    /// The thread that now runs. `None` where a switch may have been lost.
    pub to: Option<Thread>,
    /// When, if that is known.
    pub time: Option<Time>,
    /// The cycles since it became ready to run. Only [`Source::Orbcode`](crate::threads::Source::Orbcode) tells that.
    pub waited: Option<u64>,
    /// The earlier switches did not happen: `to` has been running all along. A
    /// [`Source::NextPointer`](crate::threads::Source::NextPointer) shows this at the first exception.
    pub undoes_earlier: bool,
}
