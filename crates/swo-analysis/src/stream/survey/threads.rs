//! What in a stream behaves like a kernel's switches.

use rustc_hash::FxHashSet;
use swo::{Action, Packet, Size};

use super::Clues;
use crate::firmware::{Kernel, Source};
use crate::stream::context::orbcode::is_switch_mark;
use crate::stream::event::Event;
use crate::stream::shown::{Pointer, Switches};
use crate::stream::thread::PEND_SV;

/// Fewer changes of a value than this say nothing of what it is.
const FEWEST_CHANGES: u64 = 4;
/// Hardly any RAM lies below this address, and most counts and readings do.
const LOWEST_RAM: u32 = 0x1000_0000;

/// Whether `part` is at least three quarters of `whole`. Gaps and the kernel's start explain the
/// rest.
fn is_most(part: u64, whole: u64) -> bool {
    4 * part >= 3 * whole
}

/// The words that one comparator has seen.
#[derive(Debug, Default)]
struct Watch {
    latest: Option<u32>,
    /// The ticks before the first, or 0 if that is not known.
    first_at: Option<u64>,
    values: FxHashSet<u32>,
    changes: u64,
    /// Those to a value that a thread's address can have, and those that PendSV made.
    to_addresses: u64,
    in_pend_sv: u64,
    /// Whether it has changed since PendSV last ran, and how many runs of PendSV have found it so.
    is_pending: bool,
    carried_out: u64,
}

impl Watch {
    fn add(&mut self, value: u32, is_in_pend_sv: bool) {
        if self.latest.replace(value) == Some(value) {
            return;
        }
        self.values.insert(value);
        self.changes += 1;
        self.to_addresses +=
            u64::from(value.is_multiple_of(4) && (value == 0 || value >= LOWEST_RAM));
        self.in_pend_sv += u64::from(is_in_pend_sv);
        self.is_pending = !is_in_pend_sv;
    }

    /// A few addresses that come again and again.
    fn holds_threads(&self) -> bool {
        let has_repeats = self.changes > self.values.len() as u64;
        self.changes >= FEWEST_CHANGES && has_repeats && is_most(self.to_addresses, self.changes)
    }

    fn is_written_by_pend_sv(&self) -> bool {
        // A kernel also writes its pointer as it makes each thread.
        is_most(self.in_pend_sv + self.values.len() as u64, self.changes)
            && self.in_pend_sv >= FEWEST_CHANGES
    }

    fn is_followed_by_pend_sv(&self) -> bool {
        self.carried_out >= FEWEST_CHANGES
            && self.in_pend_sv == 0
            && is_most(self.carried_out, self.changes)
    }
}

#[derive(Debug, Default)]
pub(super) struct ThreadSigns {
    watches: [Watch; 4],
    pend_sv_runs: u64,
    has_hooks: bool,
}

impl ThreadSigns {
    pub(super) fn add(&mut self, event: &Event) {
        match event.packet {
            Packet::DataValue { comparator, size: Size::Word, value, .. } => {
                if let Some(watch) = self.watches.get_mut(usize::from(comparator)) {
                    watch.first_at.get_or_insert(event.time.map_or(0, |time| time.cycles));
                    watch.add(value, event.exception == Some(PEND_SV));
                }
            }
            Packet::Exception { number: PEND_SV, action } => {
                self.pend_sv_runs += u64::from(action == Action::Enter);
                for watch in &mut self.watches {
                    watch.carried_out += u64::from(std::mem::take(&mut watch.is_pending));
                }
            }
            Packet::Instrumentation { port, value, .. } => {
                self.has_hooks |= is_switch_mark(port, value)
            }
            _ => {}
        }
    }

    pub(super) fn verdict(&self) -> Switches {
        let behaviour = |watch: &Watch| {
            watch.holds_threads().then(|| Pointer {
                is_written_by_pend_sv: watch.is_written_by_pend_sv(),
                is_followed_by_pend_sv: watch.is_followed_by_pend_sv(),
            })
        };
        Switches {
            pointers: self.watches.each_ref().map(behaviour),
            first_writes: self.watches.each_ref().map(|watch| watch.first_at),
            has_pend_sv: self.pend_sv_runs > 0,
            has_hooks: self.has_hooks,
        }
    }
}

impl Switches {
    /// What says which thread runs, if anything clearly does.
    pub(super) fn find(&self, clues: &Clues) -> Option<Source> {
        let candidates = || {
            let all = (0..).zip(self.pointers).zip(clues.is_named);
            all.filter_map(|((number, pointer), is_named)| {
                Some((number, pointer.filter(|_| !is_named)?))
            })
        };
        let by_pend_sv =
            candidates().find(|(_, it)| it.is_written_by_pend_sv || it.is_followed_by_pend_sv);
        // Some kernels switch without PendSV, and exceptions may not be traced at all.
        let is_alone = clues.kernel.is_some() && !self.has_pend_sv && candidates().count() == 1;
        let found = by_pend_sv.or(candidates().find(|_| is_alone));
        found
            .map(|(comparator, _)| Source::Pointer(comparator))
            .or(self.has_hooks.then_some(Source::Orbcode))
    }

    /// `source`, as a pointer to the next thread if the kernel or the stream shows it to be one.
    pub(super) fn refine(&self, source: Source, kernel: Option<Kernel>) -> Source {
        let Source::Pointer(comparator) = source else { return source };
        let pointer = self.pointers.get(usize::from(comparator)).copied().flatten();
        let is_next = pointer.is_some_and(|it| it.is_followed_by_pend_sv);
        let shown = if is_next { Source::NextPointer(comparator) } else { source };
        kernel.map_or(shown, |kernel| kernel.source(comparator))
    }
}
