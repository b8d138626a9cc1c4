//! A decoder joined to a consumer of bare packets.

use swo::{Decoder, Item};

use crate::context::Context;
use crate::context::integrity::Integrity;
use crate::settings::Settings;

/// Something that a [`Pipeline`] feeds with packets. A pair of consumers is a consumer.
///
/// New programs implement [`Analysis`](crate::Analysis) instead.
pub trait Consumer {
    /// The next item. This is compiled into the decoder's loop, so keep it short.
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

/// A decoder joined to a [`Consumer`].
///
/// New programs use an [`Engine`](crate::Engine), whose analyses share one context.
#[derive(Debug)]
pub struct Pipeline<C> {
    /// What is being fed.
    pub consumer: C,
    decoder: Decoder,
    /// Only counts damage.
    context: Context,
}

impl<C: Consumer> Pipeline<C> {
    /// A pipeline at the start of a stream.
    pub fn new(consumer: C, settings: Settings) -> Self {
        let decoder = Decoder::new().port_pages(settings.port_pages);
        Self { consumer, decoder, context: Context::new(settings) }
    }

    /// Decodes the next bytes of the ITM stream.
    #[inline(never)]
    pub fn feed(&mut self, chunk: &[u8]) {
        let Self { consumer, decoder, context } = self;
        decoder.feed(chunk).for_each(
            #[inline(always)]
            |item| {
                context.count(item);
                consumer.item(item);
            },
        );
        context.count_bytes(chunk.len());
        consumer.chunk_done(chunk);
    }

    /// Marks a place where the source lost bytes. The next byte is taken as a header.
    pub fn gap(&mut self) {
        self.cut();
        self.context.count_gap();
        self.consumer.gap();
    }

    /// Ends the stream.
    pub fn finish(&mut self) {
        self.cut();
        self.consumer.finish();
    }

    /// How sound the stream has been so far.
    pub fn integrity(&self) -> &Integrity {
        self.context.integrity()
    }

    fn cut(&mut self) {
        if let Some(item) = self.decoder.finish() {
            self.context.count(item);
            self.consumer.item(item);
        }
    }
}
