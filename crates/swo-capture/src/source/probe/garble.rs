//! A hint that the pin has changed its rate, which has the target looked at more closely.

use swo::{Decoder, Kind};

use crate::piece::Gap;
use crate::source::connection::Received;

/// The stream is garbled once its last bytes have so many damaged items, and one for every few bytes.
const FEWEST_DAMAGED: usize = 8;
const BYTES_PER_DAMAGED: usize = 8;
const RECENT_BYTES: usize = 512;

/// Says whether the last bytes are far from being ITM.
#[derive(Default)]
pub(super) struct Garble {
    decoder: Decoder,
    bytes: usize,
    damaged: usize,
}

impl Garble {
    pub(super) fn take(&mut self, received: &Received) {
        match received {
            Received::Bytes(bytes) => {
                self.bytes += bytes.len();
                let items = self.decoder.feed(bytes);
                self.damaged += items.filter(|item| item.packet.kind() == Kind::Unknown).count();
            }
            Received::Gap(Gap::LineError) => self.damaged += 1,
            Received::Gap(Gap::SetUpAgain | Gap::TargetReset | Gap::ClockChanged { .. }) => {
                *self = Self::default()
            }
            _ => {}
        }
        while self.bytes > RECENT_BYTES {
            self.bytes /= 2;
            self.damaged /= 2;
        }
    }

    pub(super) fn is_seen(&self) -> bool {
        self.damaged >= FEWEST_DAMAGED && BYTES_PER_DAMAGED * self.damaged >= self.bytes
    }
}
