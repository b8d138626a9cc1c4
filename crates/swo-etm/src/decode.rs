//! Cuts a stream of chunks into items, and finds the next A-sync after damage (IHI 0014, section 7.7).

use crate::parse::{self, BranchAddress, Latest};
use crate::wire::{LONGEST, a_sync, header};
use crate::{Atoms, Damage, Item, Packet};

/// Decodes a whole stream that is in one slice.
pub fn decode(bytes: &[u8]) -> impl Iterator<Item = Item> + '_ {
    let mut decoder = Decoder::new();
    let mut rest = bytes;
    core::iter::from_fn(move || decoder.next(&mut rest).or_else(|| decoder.finish()))
}

/// Decodes a stream that arrives in chunks. Where the chunks are cut never changes the result.
///
/// Packets cannot be told apart before an A-sync. So the bytes up to the first one, and from damage
/// to the next one, are each one [`Packet::Unknown`].
///
/// ```
/// let mut decoder = swo_etm::Decoder::new();
/// assert_eq!(decoder.feed(&[0x94, 0, 0, 0]).count(), 0);
/// let lengths: Vec<_> = decoder.feed(&[0, 0, 0x80, 0x94]).map(|item| item.length).collect();
/// assert_eq!(lengths, [1, 6, 1]);
/// ```
#[derive(Clone, Debug)]
pub struct Decoder {
    /// Where the next item begins.
    offset: u64,
    latest: Latest,
    /// The start of a packet that the last chunk cut.
    carry: [u8; LONGEST],
    carried: usize,
    search: Option<Search>,
}

/// The bytes since a search for an A-sync began.
#[derive(Clone, Copy, Debug)]
struct Search {
    reason: Damage,
    length: u64,
    /// How many of the last ones are zeros.
    zeros: u64,
}

const FROM_THE_START: Option<Search> =
    Some(Search { reason: Damage::Unsynchronized, length: 0, zeros: 0 });

impl Default for Decoder {
    fn default() -> Self {
        Self::new()
    }
}

impl Decoder {
    /// A decoder at the start of a stream.
    pub fn new() -> Self {
        Self {
            offset: 0,
            latest: Latest::default(),
            carry: [0; LONGEST],
            carried: 0,
            search: FROM_THE_START,
        }
    }

    /// The items that end in `chunk`. `for_each` is the fastest way through them.
    #[inline]
    pub fn feed<'a>(&'a mut self, chunk: &'a [u8]) -> Items<'a> {
        Items { decoder: self, rest: chunk }
    }

    /// Ends the stream, or marks a place where bytes were lost, and returns the bytes that were
    /// left over. Feeding may go on afterwards, and decoding does so at the next A-sync.
    pub fn finish(&mut self) -> Option<Item> {
        let (reason, length) = match self.search {
            Some(Search { reason: Damage::StrayZeros, length, zeros }) if zeros == length => {
                (Damage::Truncated, length)
            }
            Some(Search { reason, length, .. }) => (reason, length),
            None => (Damage::Truncated, self.carried as u64),
        };
        let item = self.item(Packet::Unknown { reason }, length);
        *self = Self { offset: self.offset, ..Self::new() };
        (length > 0).then_some(item)
    }

    #[inline(always)]
    fn item(&mut self, packet: Packet, length: u64) -> Item {
        let item = Item { offset: self.offset, length, packet };
        self.offset += length;
        self.latest.remember(&packet);
        item
    }

    #[inline(always)]
    fn is_between_packets(&self) -> bool {
        self.search.is_none() && self.carried == 0
    }

    /// Takes one item from the front of `rest`, or all of `rest` if no item ends in it.
    fn next(&mut self, rest: &mut &[u8]) -> Option<Item> {
        if self.is_between_packets()
            && let Some((packet, length)) = parse::packet(rest, &self.latest)
            && !matches!(packet, Packet::Unknown { .. })
        {
            *rest = &rest[length..];
            return Some(self.item(packet, length as u64));
        }
        self.next_slowly(rest)
    }

    /// Handles chunk edges, A-syncs and damage, a byte at a time.
    #[inline(never)]
    fn next_slowly(&mut self, rest: &mut &[u8]) -> Option<Item> {
        while self.search.is_none() {
            self.carry[self.carried] = *rest.split_off_first()?;
            self.carried += 1;
            let Some((packet, length)) = parse::packet(&self.carry[..self.carried], &self.latest)
            else {
                continue;
            };
            self.carried = 0;
            let length = length as u64;
            let Packet::Unknown { reason } = packet else { return Some(self.item(packet, length)) };
            // The bytes that were refused may end in the start of an A-sync.
            let zeros =
                self.carry[..length as usize].iter().rev().take_while(|&&byte| byte == 0).count();
            self.search = Some(Search { reason, length, zeros: zeros as u64 });
        }
        self.find_a_sync(rest)
    }

    fn find_a_sync(&mut self, rest: &mut &[u8]) -> Option<Item> {
        let search = self.search.as_mut()?;
        while *rest.first()? != a_sync::END || search.zeros < a_sync::ZEROS {
            search.zeros = if *rest.split_off_first()? == 0 { search.zeros + 1 } else { 0 };
            search.length += 1;
        }
        let Search { reason, length, zeros } = *search;
        if length > zeros {
            // The A-sync's last byte is left for the next call.
            search.length = zeros;
            self.latest = Latest::default();
            return Some(self.item(Packet::Unknown { reason }, length - zeros));
        }
        *rest = &rest[1..];
        self.search = None;
        Some(self.item(Packet::ASync, zeros + 1))
    }
}

/// The items of one chunk; see [`Decoder::feed`].
#[derive(Debug)]
#[must_use = "the chunk is decoded only as the iterator is run"]
pub struct Items<'a> {
    decoder: &'a mut Decoder,
    rest: &'a [u8],
}

impl<'a> Items<'a> {
    /// The end of the chunk that the decoder has not consumed. Dropping the iterator forgets these
    /// bytes, so feed them again to lose nothing.
    pub fn remainder(&self) -> &'a [u8] {
        self.rest
    }
}

impl Iterator for Items<'_> {
    type Item = Item;

    #[inline(always)]
    fn next(&mut self) -> Option<Item> {
        self.decoder.next(&mut self.rest)
    }

    /// The tuned path: `visit` is inlined once for atoms and once for plain branches, so that its
    /// own `match` folds away.
    #[inline(always)]
    fn for_each<F: FnMut(Item)>(self, mut visit: F) {
        let Self { decoder, mut rest } = self;
        while let Some(item) = decoder.next(&mut rest) {
            visit(item);
            while let Some(&first) = rest.first().filter(|_| decoder.is_between_packets()) {
                if let Some(atoms) = Atoms::parse(first) {
                    visit(decoder.item(Packet::Atoms(atoms), 1));
                    rest = &rest[1..];
                } else if first & header::BRANCH != 0
                    && let Some(BranchAddress {
                        address,
                        length,
                        has_exception: false,
                        is_thumb: true,
                    }) = parse::branch_address(rest, decoder.latest.address)
                {
                    visit(decoder.item(Packet::Branch { address, exception: None }, length as u64));
                    rest = &rest[length..];
                } else {
                    break;
                }
            }
        }
    }
}
