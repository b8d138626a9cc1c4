//! From ITM bytes to whatever consumes their packets.

use swo::{Decoder, Item};

use crate::{Integrity, Settings};

/// Something that is fed packets in stream order. A pair of consumers is a consumer.
pub trait Consumer {
    /// The next item. Mark this `#[inline(always)]`: it is compiled into the decoder's loop.
    fn item(&mut self, item: Item);

    /// Every item that ends in `chunk` has been fed.
    fn chunk_done(&mut self, _chunk: &[u8]) {}

    /// The source says that bytes are missing here.
    fn gap(&mut self) {}

    /// A live stream is busy, and some tens of milliseconds have passed: let go of whatever was
    /// already held at the tick before.
    fn tick(&mut self) {}

    /// A live stream has paused: let go of everything.
    fn pause(&mut self) {}

    /// The stream has ended.
    fn finish(&mut self) {}
}

impl<A: Consumer, B: Consumer> Consumer for (A, B) {
    #[inline(always)]
    fn item(&mut self, item: Item) {
        self.0.item(item);
        self.1.item(item);
    }

    fn chunk_done(&mut self, chunk: &[u8]) {
        self.0.chunk_done(chunk);
        self.1.chunk_done(chunk);
    }

    fn gap(&mut self) {
        self.0.gap();
        self.1.gap();
    }

    fn tick(&mut self) {
        self.0.tick();
        self.1.tick();
    }

    fn pause(&mut self) {
        self.0.pause();
        self.1.pause();
    }

    fn finish(&mut self) {
        self.0.finish();
        self.1.finish();
    }
}

/// A decoder joined to a consumer, with a tally of what was damaged.
#[derive(Debug)]
pub struct Pipeline<C> {
    /// What is being fed.
    pub consumer: C,
    decoder: Decoder,
    settings: Settings,
    integrity: Integrity,
}

impl<C: Consumer> Pipeline<C> {
    /// A pipeline at the start of a stream.
    pub fn new(consumer: C, settings: Settings) -> Self {
        let decoder = Decoder::new().port_pages(settings.port_pages);
        Self { consumer, decoder, settings, integrity: Integrity::default() }
    }

    /// Decodes the next bytes of the ITM stream.
    #[inline(never)]
    pub fn feed(&mut self, chunk: &[u8]) {
        let Self { consumer, decoder, settings, integrity } = self;
        decoder.feed(chunk).for_each(
            #[inline(always)]
            |item| {
                integrity.observe(&item, settings);
                consumer.item(item);
            },
        );
        integrity.bytes += chunk.len() as u64;
        consumer.chunk_done(chunk);
    }

    /// Marks a place where the source lost bytes. The next byte is taken as a header.
    pub fn gap(&mut self) {
        self.cut();
        self.integrity.gaps += 1;
        self.consumer.gap();
    }

    /// Ends the stream.
    pub fn finish(&mut self) {
        self.cut();
        self.consumer.finish();
    }

    /// How sound the stream has been so far.
    pub fn integrity(&self) -> &Integrity {
        &self.integrity
    }

    fn cut(&mut self) {
        if let Some(item) = self.decoder.finish() {
            self.integrity.observe(&item, &self.settings);
            self.consumer.item(item);
        }
    }
}
