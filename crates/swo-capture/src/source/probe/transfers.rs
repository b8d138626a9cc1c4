//! A bulk endpoint that streams trace, with transfers always queued on it.

use std::io;
use std::time::Duration;

use nusb::MaybeFuture;
use nusb::transfer::{Bulk, In, TransferError};

use crate::piece::Gap;
use crate::source::connection::Received;

const QUEUED: usize = 32;
/// A host that finds so many transfers complete at once is falling behind.
const BACKLOG: usize = QUEUED / 4;
/// A host takes up to a millisecond to submit a transfer, so this is enough for 80 Mbaud.
const LONG_TRANSFER: usize = 8 << 10;
const CANCEL_TIMEOUT: Duration = Duration::from_millis(200);

/// A transfer ends only when it is full or at a short packet, so a long one can hold bytes back.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Lengths {
    /// For a probe that never sends a short packet.
    OnePacket,
    /// Long only from when the host falls behind until the pin is idle.
    Adaptive,
    /// For a probe that always ends a burst with a short packet.
    Long,
}

pub(super) struct Transfers {
    endpoint: nusb::Endpoint<Bulk, In>,
    lengths: Lengths,
    is_behind: bool,
    /// What ended the stream. The bytes before it are passed on first.
    failure: Option<TransferError>,
}

impl Transfers {
    pub(super) fn start(
        interface: &nusb::Interface,
        address: u8,
        lengths: Lengths,
    ) -> io::Result<Self> {
        let endpoint = interface.endpoint(address)?;
        if endpoint.max_packet_size() == 0 {
            return Err(io::Error::other("its trace endpoint takes no bytes"));
        }
        let mut transfers = Self { endpoint, lengths, is_behind: false, failure: None };
        transfers.refill();
        Ok(transfers)
    }

    fn refill(&mut self) {
        let is_long = match self.lengths {
            Lengths::OnePacket => false,
            Lengths::Adaptive => self.is_behind,
            Lengths::Long => true,
        };
        let least = if is_long { LONG_TRANSFER } else { 1 };
        let length = least.next_multiple_of(self.endpoint.max_packet_size());
        while self.endpoint.pending() < QUEUED {
            self.endpoint.submit(self.endpoint.allocate(length));
        }
    }

    /// What has come within `timeout`. The transfers that are still open stay queued.
    pub(super) fn read(&mut self, mut timeout: Duration) -> io::Result<Vec<Received>> {
        self.failure.map_or(Ok(()), Err)?;
        let mut bytes = Vec::new();
        while self.failure.is_none()
            && self.endpoint.pending() > 0
            && let Some(done) = self.endpoint.wait_next_complete(std::mem::take(&mut timeout))
        {
            bytes.extend_from_slice(&done.buffer);
            self.failure = done.status.err();
        }
        let complete = QUEUED - self.endpoint.pending();
        self.is_behind = complete >= BACKLOG || self.is_behind && complete > 0;
        // A Black Magic Probe with firmware v1.10 stalls the endpoint when it has to drop bytes.
        let has_stalled = self.failure.take_if(|it| *it == TransferError::Stall).is_some();
        let mut received = vec![Received::bytes(&bytes)];
        if has_stalled {
            received.extend([self.rest(), Received::Gap(Gap::ProbeOverrun)]);
            self.endpoint.clear_halt().wait()?;
        }
        if self.failure.is_none() {
            self.refill();
        }
        Ok(received)
    }

    /// Ends the open transfers, and returns the bytes that they hold.
    pub(super) fn rest(&mut self) -> Received {
        self.endpoint.cancel_all();
        let mut bytes = Vec::new();
        while self.endpoint.pending() > 0
            && let Some(done) = self.endpoint.wait_next_complete(CANCEL_TIMEOUT)
        {
            bytes.extend_from_slice(&done.buffer);
        }
        Received::bytes(&bytes)
    }
}
