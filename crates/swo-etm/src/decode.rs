//! Cuts a stream of chunks into items, and finds the next A-sync after damage (IHI 0014, section 7.7).

use crate::parse::{self, BranchAddress, Latest};
use crate::wire::{a_sync, header};
use crate::{Atoms, Damage, Item, Packet};

/// No packet of either version is longer. A trace info of ETMv4 comes nearest.
const LONGEST: usize = 24;

/// A version's packets, with what those depend on of earlier ones.
pub trait Protocol: Sized {
    /// Its packet.
    type Packet: Copy;
    /// The packet after which a header comes.
    const A_SYNC: Self::Packet;
    /// That has at least so many zeros.
    const SYNC_ZEROS: u64;

    /// The packet for bytes that are skipped.
    fn unknown(reason: Damage) -> Self::Packet;

    /// Takes the packet that begins `bytes`, and gives its length. `None` if they end inside it.
    fn parse(&mut self, bytes: &[u8]) -> Option<(Result<Self::Packet, Damage>, usize)>;

    /// Bytes have been lost.
    fn forget(&mut self);

    /// Takes the commonest packets from the front of `rest`, if there is a faster way for those.
    #[inline(always)]
    fn hurry(
        _: &mut Decoder<Self>,
        _rest: &mut &[u8],
        _visit: &mut impl FnMut(Item<Self::Packet>),
    ) {
    }
}

/// ETMv3, with what its later packets depend on.
#[derive(Clone, Debug, Default)]
pub struct V3(Latest);

impl Protocol for V3 {
    type Packet = Packet;
    const A_SYNC: Packet = Packet::ASync;
    const SYNC_ZEROS: u64 = a_sync::ZEROS;

    fn unknown(reason: Damage) -> Packet {
        Packet::Unknown { reason }
    }

    #[inline(always)]
    fn parse(&mut self, bytes: &[u8]) -> Option<(Result<Packet, Damage>, usize)> {
        let (packet, length) = parse::packet(bytes, &self.0)?;
        if let Packet::Unknown { reason } = packet {
            return Some((Err(reason), length));
        }
        self.0.remember(&packet);
        Some((Ok(packet), length))
    }

    fn forget(&mut self) {
        *self = Self::default();
    }

    /// `visit` is inlined once for atoms and once for plain branches, so that its own `match` folds away.
    #[inline(always)]
    fn hurry(decoder: &mut Decoder, rest: &mut &[u8], visit: &mut impl FnMut(Item)) {
        while let Some(&first) = rest.first() {
            if let Some(atoms) = Atoms::parse(first) {
                visit(decoder.item(Packet::Atoms(atoms), 1));
                *rest = &rest[1..];
            } else if first & header::BRANCH != 0
                && let Some(BranchAddress { address, length, has_exception: false, is_thumb: true }) =
                    parse::branch_address(rest, decoder.protocol.0.address)
            {
                let packet = Packet::Branch { address, exception: None };
                decoder.protocol.0.remember(&packet);
                visit(decoder.item(packet, length as u64));
                *rest = &rest[length..];
            } else {
                break;
            }
        }
    }
}

/// Decodes a whole stream of ETMv3 that is in one slice.
pub fn decode(bytes: &[u8]) -> impl Iterator<Item = Item> + '_ {
    Decoder::new().all_of(bytes)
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
pub struct Decoder<P = V3> {
    /// Where the next item begins.
    offset: u64,
    protocol: P,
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
    /// A decoder at the start of a stream of ETMv3.
    pub fn new() -> Self {
        Self::with(V3::default())
    }
}

impl<P: Protocol> Decoder<P> {
    pub(crate) fn all_of(mut self, mut bytes: &[u8]) -> impl Iterator<Item = Item<P::Packet>> {
        core::iter::from_fn(move || self.next(&mut bytes).or_else(|| self.finish()))
    }

    pub(crate) fn with(protocol: P) -> Self {
        Self { offset: 0, protocol, carry: [0; LONGEST], carried: 0, search: FROM_THE_START }
    }

    /// The items that end in `chunk`. `for_each` is the fastest way through them.
    #[inline]
    pub fn feed<'a>(&'a mut self, chunk: &'a [u8]) -> Items<'a, P> {
        Items { decoder: self, rest: chunk }
    }

    /// Ends the stream, or marks a place where bytes were lost, and returns the bytes that were
    /// left over. Feeding may go on afterwards, and decoding does so at the next A-sync.
    pub fn finish(&mut self) -> Option<Item<P::Packet>> {
        let (reason, length) = match self.search {
            Some(Search { reason: Damage::StrayZeros, length, zeros }) if zeros == length => {
                (Damage::Truncated, length)
            }
            Some(Search { reason, length, .. }) => (reason, length),
            None => (Damage::Truncated, self.carried as u64),
        };
        let item = self.item(P::unknown(reason), length);
        self.protocol.forget();
        (self.carried, self.search) = (0, FROM_THE_START);
        (length > 0).then_some(item)
    }

    #[inline(always)]
    fn item(&mut self, packet: P::Packet, length: u64) -> Item<P::Packet> {
        let item = Item { offset: self.offset, length, packet };
        self.offset += length;
        item
    }

    #[inline(always)]
    fn is_between_packets(&self) -> bool {
        self.search.is_none() && self.carried == 0
    }

    /// Takes one item from the front of `rest`, or all of `rest` if no item ends in it.
    #[inline(always)]
    fn next(&mut self, rest: &mut &[u8]) -> Option<Item<P::Packet>> {
        if self.is_between_packets()
            && let Some((Ok(packet), length)) = self.protocol.parse(rest)
        {
            *rest = &rest[length..];
            return Some(self.item(packet, length as u64));
        }
        self.next_slowly(rest)
    }

    /// Handles chunk edges, A-syncs and damage, a byte at a time.
    #[inline(never)]
    fn next_slowly(&mut self, rest: &mut &[u8]) -> Option<Item<P::Packet>> {
        while self.search.is_none() {
            self.carry[self.carried] = *rest.split_off_first()?;
            self.carried += 1;
            let Some((packet, length)) = self.protocol.parse(&self.carry[..self.carried]) else {
                continue;
            };
            self.carried = 0;
            let length = length as u64;
            let reason = match packet {
                Ok(packet) => return Some(self.item(packet, length)),
                Err(reason) => reason,
            };
            // The bytes that were refused may end in the start of an A-sync.
            let zeros =
                self.carry[..length as usize].iter().rev().take_while(|&&byte| byte == 0).count();
            self.search = Some(Search { reason, length, zeros: zeros as u64 });
        }
        self.find_a_sync(rest)
    }

    fn find_a_sync(&mut self, rest: &mut &[u8]) -> Option<Item<P::Packet>> {
        let search = self.search.as_mut()?;
        while *rest.first()? != a_sync::END || search.zeros < P::SYNC_ZEROS {
            search.zeros = if *rest.split_off_first()? == 0 { search.zeros + 1 } else { 0 };
            search.length += 1;
        }
        let Search { reason, length, zeros } = *search;
        if length > zeros {
            // The A-sync's last byte is left for the next call.
            search.length = zeros;
            self.protocol.forget();
            return Some(self.item(P::unknown(reason), length - zeros));
        }
        *rest = &rest[1..];
        self.search = None;
        Some(self.item(P::A_SYNC, zeros + 1))
    }
}

/// The items of one chunk; see [`Decoder::feed`].
#[derive(Debug)]
#[must_use = "the chunk is decoded only as the iterator is run"]
pub struct Items<'a, P = V3> {
    decoder: &'a mut Decoder<P>,
    rest: &'a [u8],
}

impl<'a, P> Items<'a, P> {
    /// The end of the chunk that the decoder has not consumed. Dropping the iterator forgets these
    /// bytes, so feed them again to lose nothing.
    pub fn remainder(&self) -> &'a [u8] {
        self.rest
    }
}

impl<P: Protocol> Iterator for Items<'_, P> {
    type Item = Item<P::Packet>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        self.decoder.next(&mut self.rest)
    }

    #[inline(always)]
    fn for_each<F: FnMut(Self::Item)>(self, mut visit: F) {
        let Self { decoder, mut rest } = self;
        while let Some(item) = decoder.next(&mut rest) {
            visit(item);
            if decoder.is_between_packets() {
                P::hurry(decoder, &mut rest, &mut visit);
            }
        }
    }
}
