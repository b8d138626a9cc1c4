//! Cuts a stream of chunks into items.
//!
//! Synchronization and port pages span packets, so they are handled here. Appendix D4 of the
//! ARMv7-M Architecture Reference Manual defines them, and chapter F1 of the Armv8-M one.

use crate::wire::{header, source, sync};
use crate::{Damage, ExtensionSource, Item, Packet, parse};

pub(crate) const WORD: usize = 8;

/// Decodes a whole stream of raw ITM that is in one slice.
///
/// TPIU frames, OFLOW and captures saved as text give wrong packets here, and no error. For a
/// capture in any of those forms, use `swo_capture::packets` from the `swo-capture` crate.
pub fn decode(bytes: &[u8]) -> impl Iterator<Item = Item> + '_ {
    Whole { decoder: Decoder::new(), rest: bytes }
}

struct Whole<'a> {
    decoder: Decoder,
    rest: &'a [u8],
}

impl Iterator for Whole<'_> {
    type Item = Item;

    #[inline(always)]
    fn next(&mut self) -> Option<Item> {
        self.decoder.next(&mut self.rest).or_else(|| self.decoder.finish())
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Item) -> B>(mut self, start: B, mut add: F) -> B {
        let sum = self.decoder.feed(self.rest).fold(start, &mut add);
        self.decoder.finish().into_iter().fold(sum, add)
    }
}

/// Decodes raw ITM that arrives in chunks. Where the chunks are cut never changes the result.
///
/// ```
/// let mut decoder = swo::Decoder::new();
/// assert_eq!(decoder.feed(&[0x17, 0x34, 0x12]).count(), 0);
/// assert_eq!(decoder.feed(&[0x00, 0x08, 0x01]).count(), 1);
/// let cut = decoder.finish().unwrap();
/// assert_eq!((cut.offset, cut.length), (5, 1));
/// ```
#[derive(Clone, Debug, Default)]
pub struct Decoder {
    /// Where the next item begins.
    pub(crate) offset: u64,
    /// The start of a packet that the last chunk cut, first byte lowest.
    carry: u64,
    carried: usize,
    /// The length so far of a run of zeros.
    zeros: u64,
    port_pages: bool,
    pub(crate) first_port: u8,
}

/// Where a [`Decoder`] stands, so that another can go on from there.
///
/// ```
/// let mut decoder = swo::Decoder::new();
/// assert_eq!(decoder.feed(&[0x70, 0x01]).count(), 1);
/// let mut later = swo::Decoder::new().resume(decoder.bookmark());
/// assert_eq!(later.feed(b"A").next().unwrap().offset, 1);
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[cfg_attr(feature = "serde", derive(serde::Serialize, serde::Deserialize))]
pub struct Bookmark {
    /// Where the next item begins.
    pub offset: u64,
    carry: [u8; WORD],
    carried: usize,
    zeros: u64,
    first_port: u8,
}

impl Decoder {
    /// A decoder at the start of a stream.
    pub fn new() -> Self {
        Self::default()
    }

    /// Lets one-byte ITM extension packets select a page of 32 ports, until the next sync.
    ///
    /// This is off by default because junk often looks like such a packet, and a stream without
    /// syncs would then lose its console for good.
    #[must_use]
    pub fn port_pages(mut self, enabled: bool) -> Self {
        self.port_pages = enabled;
        self
    }

    /// Its place in the stream.
    pub fn bookmark(&self) -> Bookmark {
        let Self { offset, carry, carried, zeros, first_port, .. } = *self;
        Bookmark { offset, carry: carry.to_le_bytes(), carried, zeros, first_port }
    }

    /// Goes on from the place that another decoder had reached.
    #[must_use]
    pub fn resume(self, bookmark: Bookmark) -> Self {
        let Bookmark { offset, carry, carried, zeros, first_port } = bookmark;
        let first_port = if self.port_pages { first_port >> source::PAGE_SHIFT } else { 0 };
        let first_port = first_port << source::PAGE_SHIFT;
        let mut decoder = Self { offset, zeros, first_port, carry: 0, carried: 0, ..self };
        // A stored bookmark may be wrong, and bytes that are decoded again cannot be.
        decoder.feed(&carry[..carried.min(WORD)]).for_each(drop);
        decoder
    }

    /// The items that end in `chunk`. To stop before the last, see [`Items::remainder`].
    ///
    /// `for_each`, `fold` and the adapters that end in them are faster than a `for` loop here.
    #[inline]
    pub fn feed<'a>(&'a mut self, chunk: &'a [u8]) -> Items<'a> {
        Items { decoder: self, rest: chunk }
    }

    /// Where the next item begins, which is the end of the last whole one.
    pub fn offset(&self) -> u64 {
        self.offset
    }

    /// Ends the stream, or marks a place where bytes were lost, and returns the packet cut there.
    ///
    /// Feeding may go on afterwards: the next byte is a header, and offsets keep counting.
    pub fn finish(&mut self) -> Option<Item> {
        let packet = Packet::Unknown { reason: Damage::Truncated };
        if self.zeros > 0 {
            return Some(self.end_zeros(0, packet));
        }
        (self.carried > 0).then(|| self.end_carry(self.carry, self.carried, packet))
    }

    /// Takes one item from the front of `rest`, or all of `rest` if no item ends in it.
    #[inline(always)]
    pub(crate) fn next(&mut self, rest: &mut &[u8]) -> Option<Item> {
        if self.is_between_packets()
            && let Some(&bytes) = rest.first_chunk()
        {
            let (word, offset) = (u64::from_le_bytes(bytes), self.offset);
            let advance = |length: usize| {
                self.offset = offset.wrapping_add(length as u64);
                *rest = &rest[length..];
            };
            if let Some(item) = stateless_item(word, offset, self.first_port, advance) {
                return Some(item);
            }
        }
        self.next_slowly(rest)
    }

    #[inline(always)]
    pub(crate) fn is_between_packets(&self) -> bool {
        self.carried == 0 && self.zeros == 0
    }

    /// Handles chunk edges, zeros and page selects.
    #[inline(never)]
    fn next_slowly(&mut self, rest: &mut &[u8]) -> Option<Item> {
        let first = *rest.first()?;
        if self.zeros > 0 || (self.carried == 0 && first == 0) {
            return self.next_in_zeros(rest);
        }
        let taken = rest.len().min(WORD - self.carried);
        let mut bytes = self.carry.to_le_bytes();
        bytes[self.carried..][..taken].copy_from_slice(&rest[..taken]);
        let word = u64::from_le_bytes(bytes);
        // Missing bytes read as zero, so a cut packet always claims more than there is.
        let (packet, length) = parse::packet(word, self.first_port, |p, n| (p, n));
        if length > self.carried + taken {
            self.carry = word;
            self.carried += taken;
            *rest = &[];
            return None;
        }
        *rest = &rest[length - self.carried..];
        if let Packet::Extension { source: ExtensionSource::Itm, value } = packet
            && self.port_pages
            && length == 1
        {
            self.first_port = (value as u8) << source::PAGE_SHIFT;
        }
        Some(self.end_carry(word, length, packet))
    }

    fn next_in_zeros(&mut self, rest: &mut &[u8]) -> Option<Item> {
        let run = rest.iter().position(|&byte| byte != 0).unwrap_or(rest.len());
        self.zeros += run as u64;
        *rest = &rest[run..];
        if *rest.first()? == sync::END && self.zeros >= sync::ZEROS {
            *rest = &rest[1..];
            self.first_port = 0;
            Some(self.end_zeros(1, Packet::Sync))
        } else {
            Some(self.end_zeros(0, Packet::Unknown { reason: Damage::StrayZeros }))
        }
    }

    fn end_zeros(&mut self, trailer: u64, packet: Packet) -> Item {
        let item = Item::zeros(self.offset, core::mem::take(&mut self.zeros) + trailer, packet);
        self.offset = item.end();
        item
    }

    fn end_carry(&mut self, word: u64, length: usize, packet: Packet) -> Item {
        let item = Item::new(self.offset, length, packet, word);
        self.offset = item.end();
        self.carry = 0;
        self.carried = 0;
        item
    }
}

/// False for what may change the decoder's state: a page select, or the first zero of a run.
#[inline(always)]
fn is_stateless(packet: &Packet) -> bool {
    !matches!(packet, Packet::Extension { .. } | Packet::Unknown { .. })
}

/// The item at the start of `word`, unless it needs the decoder's state.
///
/// `advance` gets its length in each branch of the parser. If the branches had work left to share,
/// they would meet again before the caller's `match`, and a packet would cost a second dispatch.
#[inline(always)]
pub(crate) fn stateless_item(
    word: u64,
    offset: u64,
    first_port: u8,
    advance: impl FnOnce(usize),
) -> Option<Item> {
    parse::packet(
        word,
        first_port,
        #[inline(always)]
        |packet, length| {
            if !is_stateless(&packet) {
                return None;
            }
            advance(length);
            Some(Item::new(offset, length, packet, word))
        },
    )
}

/// The tuned path's place in a chunk. It lives in registers.
struct Cursor<'a> {
    rest: &'a [u8],
    /// The stream offset of the chunk's end.
    end: u64,
    /// The first byte of `rest`, so that the branch on it need not wait for memory.
    header: u8,
    first_port: u8,
}

impl Cursor<'_> {
    #[inline(always)]
    fn offset(&self) -> u64 {
        self.end - self.rest.len() as u64
    }

    /// Visits the next packet, if it is stateless and a whole word is left.
    #[inline(always)]
    fn take(&mut self, visit: &mut impl FnMut(Item)) -> bool {
        let Some(word) = self.rest.first_chunk().map(|&bytes| u64::from_le_bytes(bytes)) else {
            return false;
        };
        parse::packet(
            word & !0xff | u64::from(self.header),
            self.first_port,
            #[inline(always)]
            |packet, length| {
                if is_stateless(&packet) {
                    visit(Item::new(self.offset(), length, packet, word));
                    self.rest = &self.rest[length..];
                    self.header = (word >> (8 * length)) as u8;
                }
                is_stateless(&packet)
            },
        )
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
    /// The end of the chunk that the decoder has not consumed. It is empty once the items run out.
    ///
    /// Dropping the iterator forgets these bytes, so feed them again to lose nothing.
    ///
    /// ```
    /// let chunk = [0x70, 0x01, b'A']; // an overflow, then a letter on port 0
    /// let mut decoder = swo::Decoder::new();
    /// let mut items = decoder.feed(&chunk);
    /// assert_eq!(items.next().unwrap().packet, swo::Packet::Overflow);
    /// // The remainder borrows the decoder too, so keep its position instead.
    /// let consumed = chunk.len() - items.remainder().len();
    ///
    /// let letter = decoder.feed(&chunk[consumed..]).next().unwrap();
    /// assert_eq!((letter.offset, letter.length), (1, 2));
    /// ```
    #[inline]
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

    #[inline(always)]
    fn fold<B, F: FnMut(B, Item) -> B>(self, start: B, mut add: F) -> B {
        let mut sum = Some(start);
        self.for_each(
            #[inline(always)]
            |item| sum = sum.take().map(|sum| add(sum, item)),
        );
        sum.expect("each turn puts it back")
    }

    /// The tuned path: the position stays in registers, and `visit` is inlined into the grammar.
    #[inline(always)]
    fn for_each<F: FnMut(Item)>(self, mut visit: F) {
        let Self { decoder, mut rest } = self;
        while let Some(item) = decoder.next_slowly(&mut rest) {
            visit(item);
            let end = decoder.offset + rest.len() as u64;
            let header = rest.first().copied().unwrap_or(0);
            let mut cursor = Cursor { rest, end, header, first_port: decoder.first_port };
            while cursor.take(&mut visit) {
                // Samples and text come in runs, which go fastest in loops of their own.
                while cursor.header == header::PC_SAMPLE && cursor.take(&mut visit) {}
                while cursor.header == header::PORT_0_BYTE && cursor.take(&mut visit) {}
            }
            decoder.offset = cursor.offset();
            rest = cursor.rest;
        }
    }
}
