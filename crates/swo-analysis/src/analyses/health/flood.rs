//! Finds which source of packets makes the target overflow.
//!
//! Its share of the stream does not tell: the packets that flood the link are also the ones that
//! are dropped. So each overflow is laid at the door of the last few packets before it, which are
//! the ones that filled the target's FIFO.

use swo::Packet;

/// What a target can be told to send less of.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Sender {
    Samples,
    Stimulus,
    Exceptions,
    Data,
    Counters,
}

const SENDERS: [Sender; 5] =
    [Sender::Samples, Sender::Stimulus, Sender::Exceptions, Sender::Data, Sender::Counters];

impl Sender {
    #[inline(always)]
    fn of(packet: &Packet) -> Option<Self> {
        match packet {
            Packet::PcSample(_) => Some(Self::Samples),
            Packet::Instrumentation { .. } => Some(Self::Stimulus),
            Packet::Exception { .. } => Some(Self::Exceptions),
            Packet::DataMatch { .. }
            | Packet::DataPc { .. }
            | Packet::DataAddress { .. }
            | Packet::DataValue { .. } => Some(Self::Data),
            Packet::EventCounter { .. } | Packet::PmuOverflow { .. } => Some(Self::Counters),
            _ => None,
        }
    }
}

#[derive(Clone, Debug, Default)]
pub(super) struct Flood {
    /// The last four packets, a byte each: the sender in the high half, the length in the low.
    recent: u32,
    /// For each sender, the bytes that it had in the FIFO, summed over all overflows.
    blame: [u64; SENDERS.len()],
}

impl Flood {
    #[inline(always)]
    pub(super) fn add(&mut self, packet: Packet, length: u64) {
        if let Some(sender) = Sender::of(&packet) {
            self.recent = self.recent << 8 | (sender as u32) << 4 | length as u32;
        } else if matches!(packet, Packet::Overflow) {
            for packet in self.recent.to_le_bytes() {
                self.blame[usize::from(packet >> 4)] += u64::from(packet & 15);
            }
        }
    }

    /// The sender that is most to blame, and its share of the blame.
    pub(super) fn culprit(&self) -> Option<(Sender, f64)> {
        let all: u64 = self.blame.iter().sum();
        let (sender, blame) =
            SENDERS.into_iter().zip(self.blame).max_by_key(|&(_, blame)| blame)?;
        (all > 0).then(|| (sender, blame as f64 / all as f64))
    }
}
