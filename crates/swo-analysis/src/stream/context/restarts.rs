//! Notices that the target has been reset, which sends no packet of its own.
//!
//! Each sign comes a little after the first packets of the new boot. So this reads packets before
//! they are queued, while a gap can still be put in front of those.

use serde::{Deserialize, Serialize};
use swo::{Action, ExceptionNumber, Item, Packet, Size};

use crate::stream::cyccnt::{CounterPorts, begins_hook};

/// No step of CYCCNT up to this is unusual.
const ALWAYS_USUAL: u32 = 1 << 16;
/// It takes this many small steps to show that a port carries CYCCNT.
const TELLING_STEPS: u8 = 3;
/// After a reset the counter is small, while a wrap falls anywhere in its step. So the reading must
/// be within this part of the step.
const RESET_PART: u32 = 16;
/// With no timestamps to ask, it must be within this part, and the step this many times the longest.
const UNTIMED_PART: u32 = 64;
/// Firmware may start CYCCNT this many cycles before the timestamps.
const SET_UP_CYCLES: u32 = 1 << 12;
/// The bits of CYCCNT that every hook sends.
const HOOK_BITS: u32 = (1 << 24) - 1;

#[derive(Clone, Copy, Debug, Default, Serialize, Deserialize)]
struct Counter {
    last: Option<u32>,
    /// The ticks before the last reading. `None` if a gap has come since.
    ticks_then: Option<u64>,
    small_steps: u8,
    longest_step: u32,
}

/// A reading that is from a new boot, unless the next timestamp shows that it took so long.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
struct Jump {
    counter: usize,
    offset: u64,
    value: u32,
    step: u32,
    ticks_then: u64,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct Restarts {
    pub(super) ports: CounterPorts,
    /// At least so many handlers are open.
    depth: u64,
    /// Where each of the last entries into a handler begins, by the depth before it.
    entries: [u64; 4],
    ticks: u64,
    /// That of tags, and that of calls.
    counters: [Counter; 2],
    /// Where the tag begins whose CYCCNT may be next.
    tag: Option<u64>,
    words_since_hook: u8,
    jump: Option<Jump>,
}

impl Restarts {
    pub(super) fn new(ports: CounterPorts) -> Self {
        Self { ports, ..Self::default() }
    }

    /// A handler that seems to interrupt another, but returns to thread mode, is the first of a new
    /// boot. Returns where it was entered.
    #[inline(always)]
    pub(super) fn exception(
        &mut self,
        number: ExceptionNumber,
        action: Action,
        offset: u64,
    ) -> Option<u64> {
        match action {
            Action::Enter => {
                self.entries[self.depth as usize % 4] = offset;
                self.depth += 1;
            }
            Action::Exit => self.depth = self.depth.saturating_sub(1),
            _ if number != ExceptionNumber::THREAD => {
                self.depth = self.depth.max(1);
                self.entries[self.depth as usize % 4] = 0;
            }
            _ if self.depth == 0 => {}
            _ => return self.first_of_new_boot(),
        }
        None
    }

    #[cold]
    fn first_of_new_boot(&mut self) -> Option<u64> {
        let depth = std::mem::take(&mut self.depth);
        let [vanished, next] = [depth - 1, depth].map(|depth| self.entries[depth as usize % 4]);
        // With no entry after it, a handler has only lost its exit.
        (next > vanished).then_some(next)
    }

    /// Takes any other packet. Returns where the new boot begins, if it shows one.
    #[inline(always)]
    pub(super) fn packet(&mut self, item: &Item) -> Option<u64> {
        match item.packet {
            Packet::Instrumentation { port, size, value }
                if port == self.ports.tags || port == self.ports.calls =>
            {
                self.write(port, size, value, item.offset)
            }
            _ => None,
        }
    }

    #[inline(never)]
    fn write(&mut self, port: u8, size: Size, value: u32, offset: u64) -> Option<u64> {
        if port == self.ports.tags {
            let tag = std::mem::replace(&mut self.tag, (size == Size::Byte).then_some(offset));
            return self.reading(0, value, u32::MAX, tag.filter(|_| size == Size::Word)?);
        }
        let is_hook = size == Size::Word && begins_hook(value);
        let words = self.words_since_hook;
        self.words_since_hook = if is_hook { 0 } else { words.saturating_add(1) };
        // Two addresses follow each hook's first word, which sets those apart from other numbers.
        if is_hook && words == 2 {
            self.reading(1, value & HOOK_BITS, HOOK_BITS, offset)
        } else {
            None
        }
    }

    fn reading(&mut self, index: usize, value: u32, bits: u32, offset: u64) -> Option<u64> {
        let counter = &mut self.counters[index];
        let ticks_then = counter.ticks_then.replace(self.ticks).filter(|_| self.ticks > 0);
        let step = value.wrapping_sub(counter.last.replace(value)?) & bits;
        let is_jump = step > ALWAYS_USUAL && value < step / RESET_PART;
        if !is_jump || counter.small_steps < TELLING_STEPS {
            let is_small = (1..bits / RESET_PART).contains(&step);
            counter.small_steps = counter.small_steps.saturating_add(is_small.into());
            counter.longest_step = counter.longest_step.max(if is_small { step } else { 0 });
            return None;
        }
        self.jump =
            ticks_then.map(|ticks_then| Jump { counter: index, offset, value, step, ticks_then });
        // The hooks' few bits wrap too often to be judged alone.
        let is_clear = bits == u32::MAX && value.max(counter.longest_step) < step / UNTIMED_PART;
        (self.jump.is_none() && is_clear).then(|| self.begin_boot(index, offset))
    }

    /// The other counter will jump too, for the same reset.
    fn begin_boot(&mut self, index: usize, offset: u64) -> u64 {
        self.counters[usize::from(index == 0)].last = None;
        self.depth = 0;
        offset
    }

    /// The same for a timestamp.
    #[inline(always)]
    pub(super) fn timestamp(&mut self, ticks: u32, cycles_per_tick: u64) -> Option<u64> {
        self.ticks = self.ticks.wrapping_add(ticks.into());
        if self.jump.is_some() { self.judge_jump(cycles_per_tick) } else { None }
    }

    #[cold]
    fn judge_jump(&mut self, cycles_per_tick: u64) -> Option<u64> {
        let Jump { counter, offset, value, step, ticks_then } = self.jump.take()?;
        let cycles = self.ticks.wrapping_sub(ticks_then).saturating_mul(cycles_per_tick);
        let is_too_far = u64::from(step - ALWAYS_USUAL) / 2 > cycles;
        // A counter that has started since the last reading is small. One with a wrong bit seldom is.
        let is_young = u64::from(value.saturating_sub(SET_UP_CYCLES)) / 2 <= cycles;
        (is_too_far && is_young).then(|| self.begin_boot(counter, offset))
    }

    /// What is missing may have been an exit or a timestamp.
    pub(super) fn gap(&mut self) {
        self.counters.iter_mut().for_each(|counter| counter.ticks_then = None);
        (self.depth, self.tag, self.jump) = (0, None, None);
    }
}
