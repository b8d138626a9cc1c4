//! Items from anything that implements `Read`.

use std::io::{self, Read};
use std::{boxed::Box, vec};

use crate::decode::{WORD, stateless_item};
use crate::raw_only::RawOnly;
use crate::wire::header;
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
    /// The stream offset of the buffer's first byte.
    base: u64,
    first_port: u8,
}

/// What only the slow path touches.
#[derive(Debug)]
struct State<R> {
    source: RawOnly<R>,
    decoder: Decoder,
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
        let state = State { source: RawOnly::new(source), decoder, end: 0 };
        Self { place: Place::default(), buffer, state: Box::new(state) }
    }

    /// Takes the bytes for raw ITM, whatever they look like. Call it before the first item is read.
    #[must_use]
    pub fn assume_raw(mut self) -> Self {
        self.state.source.is_raw = true;
        self
    }

    /// Calls `visit` for every remaining item, on the decoder's fastest path.
    ///
    /// # Errors
    /// The source's first error.
    #[inline(always)]
    pub fn visit(&mut self, mut visit: impl FnMut(Item)) -> io::Result<()> {
        self.fold_until_error(
            (),
            #[inline(always)]
            |(), item| visit(item),
        )
        .1
    }

    /// The next packet, if its header is `wanted` and it needs nothing but its own bytes.
    #[inline(always)]
    fn take_plain(&mut self, wanted: impl Fn(u8) -> bool) -> Option<Item> {
        let Place { start, plain_end, base, first_port } = self.place;
        let word = u64::from_le_bytes(*self.buffer[start % BUFFER_BYTES..].first_chunk()?);
        if start >= plain_end || !wanted(word as u8) {
            return None;
        }
        let item = stateless_item(word, base.wrapping_add(start as u64), first_port)?;
        self.place.start += item.length as usize;
        Some(item)
    }

    #[inline(always)]
    #[expect(clippy::redundant_closure, reason = "a call through `&mut add` is not forced inline")]
    fn fold_until_error<B>(
        &mut self,
        mut sum: B,
        mut add: impl FnMut(B, Item) -> B,
    ) -> (B, io::Result<()>) {
        let state = &mut *self.state;
        state.catch_up(self.place);
        let mut start = std::mem::take(&mut self.place).start;
        loop {
            sum = state.decoder.feed(&self.buffer[start..state.end]).fold(
                sum,
                #[inline(always)]
                |sum, item| add(sum, item),
            );
            start = 0;
            match state.refill(&mut self.buffer[..BUFFER_BYTES]) {
                Ok(true) => {}
                Ok(false) => return (state.decoder.finish().into_iter().fold(sum, add), Ok(())),
                Err(error) => return (sum, Err(error)),
            }
        }
    }
}

impl<R: Read> State<R> {
    /// Tells the decoder of the packets that were taken without it.
    fn catch_up(&mut self, place: Place) {
        if place.plain_end > 0 {
            self.decoder.offset = place.base.wrapping_add(place.start as u64);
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
        place: Place,
    ) -> (Option<io::Result<Item>>, Place) {
        self.catch_up(place);
        let mut start = place.start;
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
        let is_plain = self.decoder.is_between_packets();
        let plain_end = if is_plain { self.end.saturating_sub(WORD - 1) } else { 0 };
        let base = self.decoder.offset.wrapping_sub(start as u64);
        (Some(Ok(item)), Place { start, plain_end, base, first_port: self.decoder.first_port })
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = io::Result<Item>;

    #[inline(always)]
    fn next(&mut self) -> Option<Self::Item> {
        // With returns of their own, the commonest packets go straight to the caller's `match` arm.
        if let Some(item) = self.take_plain(|header| header == header::PORT_0_BYTE) {
            return Some(Ok(item));
        }
        if let Some(item) = self.take_plain(|header| header == header::PC_SAMPLE) {
            return Some(Ok(item));
        }
        if let Some(item) = self.take_plain(|_| true) {
            return Some(Ok(item));
        }
        let (item, place) = self.state.next_slowly(&mut self.buffer[..BUFFER_BYTES], self.place);
        self.place = place;
        item
    }

    #[inline(always)]
    fn fold<B, F: FnMut(B, Self::Item) -> B>(mut self, mut sum: B, mut add: F) -> B {
        loop {
            let ending;
            (sum, ending) = self.fold_until_error(
                sum,
                #[inline(always)]
                |sum, item| add(sum, Ok(item)),
            );
            let Err(error) = ending else { return sum };
            sum = add(sum, Err(error));
        }
    }
}
