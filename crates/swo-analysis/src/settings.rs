//! Facts about the target that the stream does not state.

use swo::{Action, Damage, ExtensionSource, Item, Packet};

/// How the target was set up. Start from `Settings::default()` and set fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Settings {
    /// The core's clock in Hz. Without it, times stay in cycles.
    pub clock: Option<u64>,
    /// Cycles in a timestamp tick: 1, 4, 16 or 64.
    pub prescaler: u8,
    /// Whether the firmware selects pages of stimulus ports.
    pub port_pages: bool,
}

impl Default for Settings {
    fn default() -> Self {
        Self { clock: None, prescaler: 1, port_pages: false }
    }
}

impl Settings {
    /// `cycles` in seconds, if the clock is known.
    pub fn seconds(&self, cycles: u64) -> Option<f64> {
        self.clock.filter(|&clock| clock > 0).map(|clock| cycles as f64 / clock as f64)
    }

    #[inline(always)]
    pub(crate) fn cycles(&self, ticks: u64) -> u64 {
        ticks.saturating_mul(self.prescaler.into())
    }

    /// Whether `item` is something that no Cortex-M sends, and so a sign of lost or changed bytes.
    ///
    /// That covers extension packets unless they select port pages: `08` ends every flash address.
    /// A cut end is no such sign.
    #[inline(always)]
    pub(crate) fn shows_damage(&self, item: &Item) -> bool {
        match item.packet {
            Packet::Unknown { reason } => reason != Damage::Truncated,
            Packet::Hardware { .. } => true,
            Packet::Exception { action, .. } => action == Action::Reserved,
            Packet::Extension { source, .. } => {
                !(self.port_pages && source == ExtensionSource::Itm && item.length == 1)
            }
            _ => false,
        }
    }
}
