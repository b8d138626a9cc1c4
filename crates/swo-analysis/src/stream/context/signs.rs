//! Decides which items are signs of damage. Every command pays for this, so it is kept small.

use serde::{Deserialize, Serialize};
use swo::{Damage, ExtensionSource, Item, Packet, Sample};

use super::integrity::Integrity;
use super::slips::Slips;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(super) struct Signs {
    port_pages: bool,
    pub(super) slips: Slips,
    pub(super) integrity: Integrity,
}

impl Signs {
    pub(super) fn new(port_pages: bool) -> Self {
        Self { port_pages, slips: Slips::new(), integrity: Integrity::default() }
    }

    /// Counts what `item` says of the stream's integrity, and returns whether it is a sign.
    #[inline(always)]
    pub(super) fn observe(&mut self, item: Item) -> bool {
        let is_sign = match item.packet {
            Packet::PcSample(Sample::Pc(pc)) => self.slips.is_spliced(&item, pc),
            Packet::Overflow if self.slips.is_slipped_text(item.offset) => {
                self.integrity.map.cut_packet = Some(item.offset);
                true
            }
            Packet::Overflow => {
                self.integrity.overflows += 1;
                false
            }
            Packet::Unknown { reason: Damage::Truncated } => {
                self.integrity.add_cut(&item);
                false
            }
            Packet::Sync => false,
            Packet::Extension { source: ExtensionSource::Itm, .. } if item.length == 1 => {
                !self.port_pages
            }
            packet => packet.shows_damage() || self.slips.shows_slip(&item),
        };
        if is_sign && self.integrity.add_sign(&item) {
            self.slips.damage();
        }
        is_sign
    }
}
