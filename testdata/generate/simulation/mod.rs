//! What the generators of the demo captures share.

use std::collections::HashMap;
use std::ops::Range;

use swo::{Packet, Relation};
use swo_analysis::symbols::Symbols;

/// In cycles of the 72 MHz clock.
pub const MILLISECOND: u64 = 72_000;
/// Cycles to stack or unstack an exception frame.
pub const OVERHEAD: u64 = 12;
pub const SYSTICK: u16 = 15;
pub const USART: u16 = 53;

const FLASH: Range<u32> = 0x0800_0000..0x0801_0000;
const RAM: Range<u32> = 0x2000_0000..0x2000_4000;

/// Each function's halfword addresses, by its name.
pub type Code = HashMap<String, Vec<u32>>;

pub fn code_of(symbols: &Symbols) -> Code {
    let mut code = Code::new();
    for address in FLASH.chain(RAM).step_by(2) {
        if let Some(function) = symbols.function(address.into()) {
            code.entry(function.name().into()).or_default().push(address);
        }
    }
    code
}

/// What has been sent on the pin. It begins with a sync packet.
pub struct Trace {
    pub bytes: Vec<u8>,
    /// The cycle of the last timestamp.
    pub last_stamp: u64,
}

impl Default for Trace {
    fn default() -> Self {
        Self { bytes: Packet::Sync.encode().expect("it has no fields").to_vec(), last_stamp: 0 }
    }
}

impl Trace {
    /// Sends packets that happen in the cycle `now`, and their timestamp.
    pub fn send(&mut self, packets: &[Packet], now: u64) {
        let delta = (now - self.last_stamp) as u32;
        let stamp = Packet::LocalTimestamp { delta, relation: Relation::Synchronous };
        for packet in packets.iter().chain([&stamp]) {
            self.bytes.extend_from_slice(&packet.encode().expect("fields are in range"));
        }
        self.last_stamp = now;
    }
}
