//! Writes the few packets of ETMv4 that `demo_etm` needs, as a Cortex-M33 would.

const SYNC_PERIOD: usize = 1024;
const DEBUG_HALT: u16 = 0x18;

#[derive(Default)]
pub struct Trace {
    pub bytes: Vec<u8>,
    /// The atoms that have not been sent, and how many those are.
    atoms: u8,
    count: u8,
    last_address: u32,
    next_sync: usize,
}

impl Trace {
    fn send(&mut self, packet: &[u8]) {
        let header = [None, Some(0xf6), Some(0xd8), Some(0xf8)][usize::from(self.count)];
        self.bytes.extend(header.map(|header| header | self.atoms));
        (self.atoms, self.count) = (0, 0);
        self.bytes.extend_from_slice(packet);
    }

    pub fn atom(&mut self, is_taken: bool) {
        if self.count == 3 {
            self.send(&[]);
        }
        self.atoms |= u8::from(is_taken) << self.count;
        self.count += 1;
    }

    pub fn address(&mut self, address: u32) {
        let [low, middle, high, top] = address.to_le_bytes();
        match address ^ std::mem::replace(&mut self.last_address, address) {
            0..0x100 => self.send(&[0x96, low >> 1]),
            0x100..0x1_0000 => self.send(&[0x96, 0x80 | low >> 1, middle]),
            _ => self.send(&[0x9b, low >> 1, middle, high, top]),
        }
    }

    /// An A-sync and a trace info.
    fn sync(&mut self) {
        self.send(&[0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0x80, 0x01, 0x01, 0x00]);
        (self.last_address, self.next_sync) = (0, self.next_sync + SYNC_PERIOD);
    }

    pub fn begin(&mut self, address: u32) {
        self.sync();
        self.send(&[0x04]);
        self.address(address);
    }

    /// The last waypoint has led to `address`.
    pub fn sync_if_due(&mut self, address: u32) {
        if self.bytes.len() >= self.next_sync {
            self.sync();
            self.address(address);
        }
    }

    fn interrupt(&mut self, kind: u16, resume: u32) {
        self.send(&[0x06, 0x81 | (kind as u8 & 0x1f) << 1, (kind >> 5) as u8]);
        self.address(resume);
    }

    pub fn exception(&mut self, number: u16, resume: u32) {
        self.interrupt(if number < DEBUG_HALT { number } else { number + 0x1f0 }, resume);
    }

    pub fn exception_return(&mut self) {
        self.send(&[0x07]);
    }

    /// Only a halt proves the instructions after the last waypoint.
    pub fn halt(&mut self, address: u32) {
        self.interrupt(DEBUG_HALT, address);
    }
}
