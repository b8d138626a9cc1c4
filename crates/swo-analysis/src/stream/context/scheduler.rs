//! Which thread is running.

use std::num::NonZeroU16;

use rustc_hash::FxHashMap;
use serde::{Deserialize, Serialize};
use swo::{Action, ExceptionNumber, Packet, Size};

use super::orbcode::{self, Hook, Hooks};
use super::pointer_watch::PointerWatch;
use super::states::{Arrival, States};
use crate::firmware::{Learned, Source};
use crate::stream::doubt::Values;
use crate::stream::event::{Switch, Time};
use crate::stream::span::StateWatches;
use crate::stream::thread::{MOST_THREADS, PEND_SV, Thread};

/// No comparator has this number.
const NO_COMPARATOR: u8 = u8::MAX;
/// An overflow within this many cycles of a write to the pointer has cost the rest of that switch's burst.
const BURST: u64 = 256;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Scheduler {
    comparator: u8,
    hooks: Option<Box<Hooks>>,
    port: Option<u8>,
    pub(super) states: States,
    /// What the clock showed at the last write to the pointer, unless PendSV has begun again since.
    pub(super) written_at: Option<u64>,
    /// See [`Switch::held`].
    held: Option<Thread>,
    /// Only if the pointer names the next thread.
    pub(super) next: Option<NextThread>,
    pub(super) running: Option<Thread>,
    known: FxHashMap<u32, Known>,
    pub(super) values: Values,
    /// Only if a comparator has the pointer.
    pub(super) watch: Option<PointerWatch>,
    #[serde(skip)]
    pub(super) names: Learned,
}

#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Known {
    thread: Thread,
    /// When it became ready to run, if it still waits: the count of gaps until then, and the time.
    ready: Option<(u64, Time)>,
}

/// A pointer that is written when a switch is decided, which PendSV then carries out.
#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
pub(super) struct NextThread {
    /// The pointer's first value and its latest.
    first: Option<Thread>,
    latest: Option<Thread>,
    /// Without exception trace PendSV cannot be seen, so a write must count at once.
    has_exceptions: bool,
    is_in_pend_sv: bool,
}

impl Scheduler {
    /// `has_exceptions` if the stream is known to trace those.
    pub(super) fn new(
        source: Option<Source>,
        names: Learned,
        has_exceptions: bool,
        watches: StateWatches,
    ) -> Self {
        let comparator = match source {
            Some(Source::Pointer(number) | Source::NextPointer(number)) => number,
            _ => NO_COMPARATOR,
        };
        Self {
            comparator,
            hooks: (source == Some(Source::Orbcode)).then(Box::default),
            next: matches!(source, Some(Source::NextPointer(_)))
                .then(|| NextThread { has_exceptions, ..NextThread::default() }),
            watch: (comparator != NO_COMPARATOR).then(PointerWatch::default),
            port: if let Some(Source::Port(port)) = source { Some(port) } else { None },
            states: States::new(if source.is_some() { watches } else { StateWatches::default() }),
            written_at: None,
            held: None,
            running: None,
            known: FxHashMap::default(),
            values: Values::default(),
            names,
        }
    }

    /// Whether the packet is about threads. It is then context, and no event.
    #[inline(always)]
    pub(super) fn wants(&self, packet: &Packet) -> bool {
        match *packet {
            Packet::DataValue { comparator, .. } | Packet::DataPc { comparator, .. } => {
                comparator == self.comparator
                    || self.states.comparators >> (comparator & 3) & 1 == 1
            }
            Packet::Instrumentation { port, .. } => {
                self.port == Some(port) || self.hooks.is_some() && orbcode::has_port(port)
            }
            _ => false,
        }
    }

    /// Whether a wanted packet is of the comparator that has the pointer.
    pub(super) fn is_of_pointer(&self, packet: Packet) -> bool {
        matches!(packet, Packet::DataValue { comparator, .. } | Packet::DataPc { comparator, .. } if comparator == self.comparator)
    }

    /// The pointer held `address` when the stream began.
    pub(super) fn begin_in(&mut self, address: u32) -> Option<Switch> {
        let thread = self.find(address).map(|known| known.thread);
        self.switch_to(thread, Some(Time::at(0))).map(|switch| Switch { is_found: true, ..switch })
    }

    /// Takes a wanted packet that is not in doubt.
    #[inline(never)]
    pub(super) fn take(
        &mut self,
        packet: Packet,
        time: Option<Time>,
        stretch: u64,
    ) -> Option<Switch> {
        match packet {
            Packet::DataValue { comparator, write, value, .. } if comparator != self.comparator => {
                if write {
                    self.states.write(comparator, value, time);
                }
                None
            }
            Packet::DataValue { size: Size::Word, value, .. } => self.pointer_is(value, time),
            Packet::Instrumentation { size: Size::Word, value, .. } if self.port.is_some() => {
                self.pointer_is(value, time)
            }
            Packet::Instrumentation { port, size, value } => {
                let hook = self.hooks.as_mut()?.take(port, size, value)?;
                self.hook(hook, time, stretch)
            }
            _ => None,
        }
    }

    fn pointer_is(&mut self, address: u32, time: Option<Time>) -> Option<Switch> {
        self.values.add(address);
        // No PendSV need follow the value that a kernel starts with.
        let is_first = self.known.is_empty();
        let thread = self.find(address).map(|known| known.thread);
        if let Some(next) = &mut self.next {
            next.first = next.first.or(thread);
            next.latest = thread;
            if next.has_exceptions && !next.is_in_pend_sv && !is_first {
                return None;
            }
        }
        self.switch_to(thread, time)
    }

    fn hook(&mut self, hook: Hook, time: Option<Time>, stretch: u64) -> Option<Switch> {
        match hook {
            Hook::Created(address, name) => {
                self.find(address)?;
                self.names.learn(address, &name);
                None
            }
            Hook::Readied(address) => {
                let running = self.running;
                let known = self.find(address).filter(|known| running != Some(known.thread))?;
                let waits_already = known.ready.filter(|&(then, _)| then == stretch);
                known.ready = waits_already.or(time.map(|now| (stretch, now)));
                None
            }
            Hook::SwitchedIn(address) => {
                let known = self.find(address);
                let thread = known.as_ref().map(|known| known.thread);
                let ready = known.and_then(|known| known.ready.take());
                let ready_at = ready.filter(|&(then, _)| then == stretch).map(|(_, time)| time);
                let waited = ready_at.zip(time).map(|(since, now)| since.until(now).seen);
                self.switch_to(thread, time).map(|switch| Switch { waited, ready_at, ..switch })
            }
        }
    }

    /// Takes a sound exception packet. This matters only if the pointer names the next thread.
    #[inline(never)]
    pub(super) fn exception(
        &mut self,
        number: ExceptionNumber,
        action: Action,
        time: Option<Time>,
    ) -> [Option<Switch>; 2] {
        let Some(mut next) = self.next else { return [None, None] };
        // The writes so far were taken at once. They were only decisions, as is now known.
        let mut correction = None;
        if !next.has_exceptions && self.running.is_some() {
            let back = self.switch_to(next.first, time);
            correction = back.map(|switch| Switch { undoes_earlier: true, ..switch });
        }
        next.has_exceptions = true;
        if number == PEND_SV {
            next.is_in_pend_sv = action != Action::Exit;
        }
        self.next = Some(next);
        let switch = if number == PEND_SV { self.switch_to(next.latest, time) } else { None };
        [correction, switch]
    }

    /// The same as [`Scheduler::forget`], for an overflow at the time `now`.
    pub(super) fn overflow(&mut self, now: u64) -> Option<Switch> {
        let is_in_burst =
            self.next.is_none() && self.written_at.is_some_and(|then| now <= then + BURST);
        // Firmware waits for its port, so an overflow most likely costs other packets.
        let held = self.running.or(self.held).filter(|_| is_in_burst || self.port.is_some());
        let (written_at, switch) = (self.written_at, self.forget());
        (self.held, self.written_at) = (held, written_at);
        if held.is_some() { Some(Switch { held, ..Switch::default() }) } else { switch }
    }

    /// What is missing or in doubt may have been a switch.
    pub(super) fn forget(&mut self) -> Option<Switch> {
        self.written_at = None;
        if let Some(hooks) = &mut self.hooks {
            hooks.drop_open_event();
        }
        self.watch.iter_mut().for_each(PointerWatch::gap);
        if let Some(next) = &mut self.next {
            *next = NextThread { has_exceptions: next.has_exceptions, ..NextThread::default() };
        }
        let was_known = self.running.take().or(self.held.take()).is_some();
        self.states.forget();
        was_known.then(Switch::default)
    }

    fn switch_to(&mut self, to: Option<Thread>, time: Option<Time>) -> Option<Switch> {
        let from = std::mem::replace(&mut self.running, to);
        self.held = None;
        if from == to {
            return None;
        }
        let has_blocked = from.and_then(|thread| self.states.leave(thread.address));
        let Arrival { ready_at, is_contradicted } =
            to.map(|thread| self.states.arrive(thread.address)).unwrap_or_default();
        let waited = ready_at.zip(time).map(|(since, now)| since.until(now).seen);
        Some(Switch {
            to,
            time,
            waited,
            has_blocked,
            ready_at,
            is_contradicted,
            ..Switch::default()
        })
    }

    /// `None` for a new thread once there are too many.
    fn find(&mut self, address: u32) -> Option<&mut Known> {
        if !self.known.contains_key(&address) {
            let count = self.known.len();
            let ordinal = NonZeroU16::new(count as u16 + 1).filter(|_| count < MOST_THREADS);
            self.values.are_too_many |= ordinal.is_none();
            let thread = Thread { address, ordinal: ordinal? };
            self.known.insert(address, Known { thread, ready: None });
            self.names.has_appeared(address);
        }
        self.known.get_mut(&address)
    }
}
