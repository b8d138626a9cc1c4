//! Sample counts by exception and address.

use rustc_hash::FxHashMap;

/// The most distinct addresses that are counted: about as many as 2 MiB of code has instructions.
pub const MOST_ADDRESSES: usize = 900_000;

/// One for each halfword of 128 KiB of code.
const SLOTS: usize = 1 << 16;

/// The active exception and the PC, or a kind of sample that has no address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(super) struct Key(u64);

impl Key {
    const NO_ADDRESS: u64 = 1 << 48;
    pub(super) const SLEEP: Self = Self(Self::NO_ADDRESS | 0xfff8);
    pub(super) const PROHIBITED: Self = Self(Self::NO_ADDRESS | 0xfffa);
    pub(super) const UNLISTED: Self = Self(Self::NO_ADDRESS | 0xfffc);
    pub(super) const SUSPECT: Self = Self(Self::NO_ADDRESS | 0xfffe);

    #[inline(always)]
    pub(super) fn new(exception: u16, pc: u32) -> Self {
        Self(u64::from(exception) << 32 | u64::from(pc))
    }

    pub(super) fn exception(self) -> u16 {
        (self.0 >> 32) as u16
    }

    pub(super) fn pc(self) -> u32 {
        self.0 as u32
    }

    fn is_address(self) -> bool {
        self.0 < Self::NO_ADDRESS
    }

    #[inline(always)]
    fn slot(self) -> usize {
        (self.0 >> 1) as usize % SLOTS
    }
}

/// A hash table alone scatters a hot loop over the processor's cache. So the first key to ask for a
/// slot, which is chosen by its address, keeps it for good; only later ones go to the table.
#[derive(Clone, Debug)]
pub(super) struct Counts {
    /// The key's bits plus one, or 0 while free; and its count.
    slots: Box<[[u64; 2]]>,
    others: FxHashMap<Key, u64>,
    addresses: usize,
}

impl Counts {
    pub(super) fn new() -> Self {
        Self { slots: vec![[0; 2]; SLOTS].into(), others: FxHashMap::default(), addresses: 0 }
    }

    /// Counts one sample, and returns the key that it was counted under.
    #[inline(always)]
    pub(super) fn add(&mut self, key: Key) -> Key {
        match &mut self.slots[key.slot()] {
            [owner, count] if *owner == key.0 + 1 => {
                *count += 1;
                key
            }
            _ => self.add_elsewhere(key),
        }
    }

    #[inline(never)]
    fn add_elsewhere(&mut self, key: Key) -> Key {
        if let Some(count) = self.others.get_mut(&key) {
            *count += 1;
            return key;
        }
        if key.is_address() && self.addresses == MOST_ADDRESSES {
            return self.add(Key::UNLISTED);
        }
        self.addresses += usize::from(key.is_address());
        match &mut self.slots[key.slot()] {
            free @ [0, _] => *free = [key.0 + 1, 1],
            _ => _ = self.others.insert(key, 1),
        }
        key
    }

    /// Takes back a sample that [`Counts::add`] counted under `key`.
    pub(super) fn take_back(&mut self, key: Key) {
        match &mut self.slots[key.slot()] {
            [owner, count] if *owner == key.0 + 1 => *count -= 1,
            _ => _ = self.others.entry(key).and_modify(|count| *count -= 1),
        }
    }

    pub(super) fn get(&self, key: Key) -> u64 {
        match self.slots[key.slot()] {
            [owner, count] if owner == key.0 + 1 => count,
            _ => self.others.get(&key).copied().unwrap_or(0),
        }
    }

    /// An upper bound on the length of [`Counts::by_address`].
    pub(super) fn addresses(&self) -> usize {
        self.addresses
    }

    /// The counts that have an address, in no order.
    pub(super) fn by_address(&self) -> impl Iterator<Item = (Key, u64)> + '_ {
        let slots = self.slots.iter().map(|&[owner, count]| (Key(owner.wrapping_sub(1)), count));
        let all = slots.chain(self.others.iter().map(|(&key, &count)| (key, count)));
        all.filter(|&(key, count)| count > 0 && key.is_address())
    }
}
