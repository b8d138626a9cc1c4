//! Items from anything that implements `Read`.

use std::io::{self, Read};
use std::{boxed::Box, vec};

use crate::{Decoder, Item};

const BUFFER_BYTES: usize = 64 << 10;

/// An iterator over the items of a raw ITM stream. It buffers for itself.
///
/// **It reads raw ITM only.** TPIU frames, OFLOW and captures saved as text give wrong packets
/// here, and no error. For a capture in any of those forms, or in one that you do not know, use
/// `swo_capture::packets` from the `swo-capture` crate.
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
    source: R,
    decoder: Decoder,
    buffer: Box<[u8]>,
    start: usize,
    end: usize,
}

impl<R: Read> Reader<R> {
    /// Reads from the first byte of `source`.
    pub fn new(source: R) -> Self {
        Self::with_decoder(source, Decoder::new())
    }

    /// The same, with a decoder that has been configured.
    pub fn with_decoder(source: R, decoder: Decoder) -> Self {
        Self { source, decoder, buffer: vec![0; BUFFER_BYTES].into(), start: 0, end: 0 }
    }

    /// Calls `visit` for every remaining item, on the decoder's fastest path.
    ///
    /// # Errors
    /// The source's first error.
    #[inline(always)]
    #[allow(clippy::redundant_closure, reason = "it carries the attribute that inlines `visit`")]
    pub fn visit(&mut self, mut visit: impl FnMut(Item)) -> io::Result<()> {
        loop {
            self.decoder.feed(&self.buffer[self.start..self.end]).for_each(
                #[inline(always)]
                |item| visit(item),
            );
            if !self.refill()? {
                self.decoder.finish().into_iter().for_each(visit);
                return Ok(());
            }
        }
    }

    #[inline(never)]
    fn refill(&mut self) -> io::Result<bool> {
        self.start = 0;
        self.end = 0;
        loop {
            match self.source.read(&mut self.buffer) {
                Ok(count) => {
                    self.end = count.min(self.buffer.len());
                    return Ok(count > 0);
                }
                Err(error) if error.kind() == io::ErrorKind::Interrupted => {}
                Err(error) => return Err(error),
            }
        }
    }
}

impl<R: Read> Iterator for Reader<R> {
    type Item = io::Result<Item>;

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        loop {
            let mut rest = &self.buffer[self.start..self.end];
            if let Some(item) = self.decoder.next(&mut rest) {
                self.start = self.end - rest.len();
                return Some(Ok(item));
            }
            match self.refill() {
                Ok(true) => {}
                Ok(false) => return self.decoder.finish().map(Ok),
                Err(error) => return Some(Err(error)),
            }
        }
    }
}
