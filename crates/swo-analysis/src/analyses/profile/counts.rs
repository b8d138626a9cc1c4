//! Sample counts by exception and address.

use rustc_hash::FxHashMap;
use swo::ExceptionNumber;

use crate::stream::Thread;

/// The most distinct addresses that are counted: about as many as 2 MiB of code has instructions.
pub const MOST_ADDRESSES: usize = 900_000;

/// One for each halfword of 128 KiB of code.
const SLOTS: usize = 1 << 16;
/// The bits of an address that choose its slot.
const SLOT_BITS: u32 = (SLOTS as u32 - 1) << 1;

/// What was running and the PC, or a kind of sample that has no address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[repr(Rust, packed(2))]
pub(super) struct Key {
    pc: u32,
    /// The exception's number plus one, or one of the values below.
    context: u16,
}

/// A gap may have hidden the exception's exit.
const UNKNOWN_EXCEPTION: u16 = 513;
const NO_ADDRESS: u16 = 514;
/// In thread mode, a known thread's index is added to this.
const FIRST_THREAD: u16 = 515;

/// What runs, as a key holds it.
#[derive(Clone, Copy, Debug)]
pub(super) struct Runner(u16);

impl Runner {
    #[inline(always)]
    pub(super) fn new(exception: Option<ExceptionNumber>, thread: Option<Thread>) -> Self {
        Self(match (exception, thread) {
            (Some(ExceptionNumber::THREAD), Some(thread)) => FIRST_THREAD + thread.index() as u16,
            (Some(number), _) => number.0 % 512 + 1,
            (None, _) => UNKNOWN_EXCEPTION,
        })
    }
}

impl Key {
    // These take the last slots, which most programs leave free.
    pub(super) const SLEEP: Self = Self { pc: 0x1_fff8, context: NO_ADDRESS };
    pub(super) const PROHIBITED: Self = Self { pc: 0x1_fffa, context: NO_ADDRESS };
    pub(super) const UNLISTED: Self = Self { pc: 0x1_fffc, context: NO_ADDRESS };
    pub(super) const SUSPECT: Self = Self { pc: 0x1_fffe, context: NO_ADDRESS };

    #[inline(always)]
    pub(super) fn new(Runner(context): Runner, pc: u32) -> Self {
        Self { pc, context }
    }

    pub(super) fn exception(self) -> Option<ExceptionNumber> {
        match self.context {
            FIRST_THREAD.. => Some(ExceptionNumber::THREAD),
            UNKNOWN_EXCEPTION.. => None,
            context => Some(ExceptionNumber(context - 1)),
        }
    }

    /// The index of the thread, for a sample in thread mode.
    pub(super) fn thread(self) -> Option<usize> {
        self.context.checked_sub(FIRST_THREAD).map(usize::from)
    }

    pub(super) fn pc(self) -> u32 {
        self.pc
    }

    fn is_address(self) -> bool {
        self.context != NO_ADDRESS
    }

    #[inline(always)]
    fn slot(self) -> usize {
        (self.pc & SLOT_BITS) as usize >> 1
    }

    /// The address, with the context in place of the bits that its slot stands for. Never 0.
    #[inline(always)]
    fn tag(self) -> u32 {
        self.pc & !SLOT_BITS | u32::from(self.context) << 1
    }

    fn from_slot(slot: usize, tag: u32) -> Self {
        Self { pc: tag & !SLOT_BITS | (slot as u32) << 1, context: (tag >> 1) as u16 }
    }
}

#[derive(Clone, Copy, Debug, Default)]
struct Slot {
    /// 0 while it is free.
    tag: u32,
    count: u32,
}

/// Packed like its key, so that an entry of the table takes 10 bytes and not 16. The table is in
/// memory together with the report, and both may hold [`MOST_ADDRESSES`].
#[derive(Clone, Copy, Debug)]
#[repr(Rust, packed(2))]
struct TableCount(u32);

/// A hash table alone scatters a hot loop over the processor's cache. So the first key to ask for a
/// slot, which is chosen by its address, keeps it for good. Later keys go to the table.
#[derive(Clone, Debug)]
pub(super) struct Counts {
    slots: Box<[Slot; SLOTS]>,
    table: FxHashMap<Key, TableCount>,
    /// What a slot or the table had counted each time that it was full and began again.
    carried: FxHashMap<Key, u64>,
    addresses: usize,
    pub(super) most_addresses: usize,
}

impl Default for Counts {
    fn default() -> Self {
        // By way of a vector, as the array might not fit on the stack.
        let slots = vec![Slot::default(); SLOTS].try_into().expect("it has that length");
        Self {
            slots,
            table: FxHashMap::default(),
            carried: FxHashMap::default(),
            addresses: 0,
            most_addresses: MOST_ADDRESSES,
        }
    }
}

impl Counts {
    #[inline(always)]
    pub(super) fn add(&mut self, key: Key) {
        let slot = &mut self.slots[key.slot()];
        match slot.count.checked_add(1) {
            Some(count) if slot.tag == key.tag() => slot.count = count,
            _ => self.add_slowly(key),
        }
    }

    #[cold]
    fn add_slowly(&mut self, key: Key) {
        let mut one_more = |count: u32| {
            count.checked_add(1).unwrap_or_else(|| {
                *self.carried.entry(key).or_default() += u64::from(count);
                1
            })
        };
        let slot = &mut self.slots[key.slot()];
        if slot.tag == key.tag() {
            slot.count = one_more(slot.count);
        } else if let Some(count) = self.table.get_mut(&key) {
            count.0 = one_more(count.0);
        } else {
            self.add_first(key);
        }
    }

    fn add_first(&mut self, key: Key) {
        if key.is_address() {
            if self.addresses == self.most_addresses {
                return self.add(Key::UNLISTED);
            }
            self.addresses += 1;
        }
        let slot = &mut self.slots[key.slot()];
        if slot.tag == 0 {
            *slot = Slot { tag: key.tag(), count: 1 };
        } else {
            self.table.insert(key, TableCount(1));
        }
    }

    pub(super) fn get(&self, key: Key) -> u64 {
        let slot = self.slots[key.slot()];
        let in_table = || self.table.get(&key).map_or(0, |count| count.0);
        let count = if slot.tag == key.tag() { slot.count } else { in_table() };
        u64::from(count) + self.carried.get(&key).copied().unwrap_or(0)
    }

    /// About the length of [`Counts::by_address`].
    pub(super) fn addresses(&self) -> usize {
        self.addresses
    }

    /// The counts that have an address, in no order. A key may come twice.
    pub(super) fn by_address(&self) -> impl Iterator<Item = (Key, u64)> + '_ {
        let slots = self.slots.iter().enumerate();
        let slots = slots.map(|(at, slot)| (Key::from_slot(at, slot.tag), slot.count.into()));
        let table = self.table.iter().map(|(&key, count)| (key, count.0.into()));
        let carried = self.carried.iter().map(|(&key, &count)| (key, count));
        let all = slots.chain(table).chain(carried);
        all.filter(|&(key, count)| count > 0 && key.is_address())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_count_goes_on_past_32_bits_in_a_slot_and_in_the_table() {
        // Both ask for one slot.
        let keys = [0xffff_fff1, 0x0001_fff0].map(|pc| Key::new(Runner::new(None, None), pc));
        let [in_slot, in_table] = keys;
        let mut counts = Counts::default();
        counts.add(in_slot);
        counts.add(in_table);
        counts.slots[in_slot.slot()].count = u32::MAX;
        counts.table.get_mut(&in_table).unwrap().0 = u32::MAX;
        for key in keys {
            counts.add(key);
            counts.add(key);
            let listed = counts.by_address().filter(|&(listed, _)| listed == key);
            assert_eq!(listed.map(|(_, count)| count).sum::<u64>(), (1 << 32) + 1);
            assert_eq!(counts.get(key), (1 << 32) + 1);
        }
        assert_eq!(counts.addresses(), 2);
    }
}
