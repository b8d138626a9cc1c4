//! Items from anything that implements `Read`.

use std::io::{self, Read};
use std::{boxed::Box, vec};

use crate::decode::{WORD, stateless_item};
use crate::raw_only::RawOnly;
use crate::{Decoder, Item};

const BUFFER_BYTES: usize = 64 << 10;

/// An iterator over the items of a raw ITM stream. It buffers for itself.
///
/// **It reads raw ITM only.** On TPIU frames or OFLOW it gives one error of the kind
/// [`InvalidData`](io::ErrorKind::InvalidData), and ends. For those, for captures saved as text,
/// and for a form that you do not know, use `swo_capture::packets` from the `swo-capture` crate.
///
/// ```
/// let file: &[u8] = &[0x01, b'A', 0x70];
/// for item in swo::Reader::new(file) {
///     println!("{}", item?);
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
///
/// Damage is an [`Item`], not an error. After an I/O error such as a timeout, iteration may go on
/// and loses nothing.
#[derive(Debug)]
pub struct Reader<R> {
    /// It is kept apart from the rest, so that a loop can hold it in registers.
    place: Place,
    buffer: Box<[u8; BUFFER_BYTES + WORD]>,
    state: Box<State<R>>,
}

/// How far the buffer has been decoded.
#[derive(Clone, Copy, Debug, Default)]
struct Place {
    start: usize,
    /// A packet that begins before this index needs nothing but its own bytes.
    plain_end: usize,
    /// The word that the last packet came from, and the bit in it where the next one begins.
    last_word: u64,
    next_bit: u32,
    first_port: u8,
}

/// What a loop seldom touches.
#[derive(Debug)]
struct State<R> {
    source: RawOnly<R>,
    decoder: Decoder,
    /// The stream offset of the buffer's first byte.
    base: u64,
    end: usize,
}

impl<R: Read> Reader<R> {
    /// Reads from the first byte of `source`.
    pub fn new(source: R) -> Self {
        Self::with_decoder(source, Decoder::new())
    }

    /// The same, with a decoder that has been configured.
    pub fn with_decoder(source: R, decoder: Decoder) -> Self {
        let buffer = vec![0; BUFFER_BYTES + WORD].try_into().expect("it has that length");
        let state = State { source: RawOnly::new(source), decoder, base: 0, end: 0 };
        Self { place: Place::default(), buffer, state: Box::new(state) }
    }

    /// Takes the bytes for raw ITM, whatever they look like. Call it before the first item is read.
    #[must_use]
    pub fn assume_raw(mut self) -> Self {
        self.state.source.is_raw = true;
        self
    }

    /// Calls `visit` for every remaining item.
    ///
    /// This is faster than a `for` loop on long runs of samples or text, and else about as fast.
    ///
    /// # Errors
    /// The source's first error.
    #[inline(always)]
    pub fn visit(&mut self, mut visit: impl FnMut(Item)) -> io::Result<()> {
        let Place { mut start, plain_end, .. } = std::mem::take(&mut self.place);
        let state = &mut *self.state;
        state.catch_up(start, plain_end);
        loop {
            #[expect(
                clippy::redundant_closure,
                reason = "`&mut visit` would not be forced inline"
            )]
            state.decoder.feed(&self.buffer[start..state.end]).for_each(
                #[inline(always)]
                |item| visit(item),
            );
            start = 0;
            if !state.refill(&mut self.buffer[..BUFFER_BYTES])? {
                state.decoder.finish().into_iter().for_each(visit);
                return Ok(());
            }
        }
    }
}

impl<R: Read> State<R> {
    /// Tells the decoder of the packets that were taken without it.
    fn catch_up(&mut self, start: usize, plain_end: usize) {
        if plain_end > 0 {
            self.decoder.offset = self.base.wrapping_add(start as u64);
        }
    }

    #[inline(never)]
    fn refill(&mut self, buffer: &mut [u8]) -> io::Result<bool> {
        self.end = 0;
        loop {
            match self.source.read(buffer) {
                Ok(count) => {
                    self.end = count.min(buffer.len());
                    return Ok(count > 0);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }

    /// Handles the ends of the buffer, and the packets that need the decoder's state.
    #[cold]
    fn next_slowly(
        &mut self,
        buffer: &mut [u8],
        mut start: usize,
        plain_end: usize,
    ) -> (Option<io::Result<Item>>, Place) {
        self.catch_up(start, plain_end);
        let item = loop {
            let mut rest = &buffer[start..self.end];
            if let Some(item) = self.decoder.next(&mut rest) {
                start = self.end - rest.len();
                break item;
            }
            start = 0;
            match self.refill(buffer) {
                Ok(true) => {}
                Ok(false) => return (self.decoder.finish().map(Ok), Place::default()),
                Err(error) => return (Some(Err(error)), Place::default()),
            }
        };
        self.base = self.decoder.offset.wrapping_sub(start as u64);
        let is_plain = self.decoder.is_between_packets();
        let place = Place {
            start,
            plain_end: if is_plain { self.end.saturating_sub(WORD - 1) } else { 0 },
            last_word: buffer.get(start).map_or(0, |&header| header.into()),
            next_bit: 0,
            first_port: self.decoder.first_port,
        };
        (Some(Ok(item)), place)
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = io::Result<Item>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        let Place { start, plain_end, last_word, next_bit, first_port } = self.place;
        if start < plain_end
            && let Some(&bytes) = self.buffer[start % BUFFER_BYTES..].first_chunk()
        {
            self.place.last_word = u64::from_le_bytes(bytes);
            // The header is taken from a register, so that the branch on it need not wait for memory.
            let word = self.place.last_word & !0xff | last_word.wrapping_shr(next_bit) & 0xff;
            let offset = self.state.base.wrapping_add(start as u64);
            let advance = |length: usize| {
                self.place.start += length;
                self.place.next_bit = 8 * length as u32;
            };
            if let Some(item) = stateless_item(word, offset, first_port, advance) {
                return Some(Ok(item));
            }
        }
        let buffer = &mut self.buffer[..BUFFER_BYTES];
        let (item, place) = self.state.next_slowly(buffer, start, plain_end);
        self.place = place;
        item
    }
}
