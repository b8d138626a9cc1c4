//! Global timestamps, which count another clock and never touch local time.

use swo::Packet;

const LOW_BITS: u8 = 26;

/// The global time, put together from its two kinds of packet.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct GlobalClock {
    /// `None` until a packet has given all 26 bits.
    low: Option<u32>,
    /// `None` at first, and from a wrap to the next high packet.
    high: Option<u64>,
}

impl GlobalClock {
    pub(super) fn update(&mut self, packet: Packet) {
        match packet {
            Packet::GlobalTimestampLow { value, bits, wrap, .. } => {
                let kept = if bits >= LOW_BITS {
                    Some(0)
                } else {
                    self.low.map(|low| low >> bits << bits)
                };
                self.low = kept.map(|kept| kept | value);
                if wrap {
                    self.high = None;
                }
            }
            Packet::GlobalTimestampHigh { value } => self.high = Some(value),
            _ => {}
        }
    }

    pub(super) fn now(&self) -> Option<u64> {
        Some(self.high? << LOW_BITS | u64::from(self.low?))
    }
}
