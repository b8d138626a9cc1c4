//! Generated ITM streams for benchmarks and measurements. None of this came from hardware.

mod shapes;

use fastrand::Rng;
use swo::{Action, Counters, ExceptionNumber, Packet, Relation, Sample, Size, tpiu};

pub use self::shapes::sound_stream;

/// Where code begins on an STM32.
pub const FLASH: u32 = 0x0800_0000;

/// A kind of traffic.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Workload {
    /// PC samples, one in sixteen asleep.
    Pc,
    /// Log lines on port 0, a byte a packet.
    Text,
    /// PC samples, timestamped interrupts, watched data and some text.
    Rtos,
    /// Every common packet in random order, which defeats branch prediction.
    Mixed,
}

impl Workload {
    /// All four.
    pub const ALL: [Self; 4] = [Self::Pc, Self::Text, Self::Rtos, Self::Mixed];

    /// Its name in lower case.
    pub fn name(self) -> String {
        format!("{self:?}").to_lowercase()
    }

    /// At least `length` bytes, ending on a packet boundary. The same on every call.
    pub fn generate(self, length: usize) -> Vec<u8> {
        self.generate_at(FLASH, length)
    }

    /// The same, for a chip whose code begins at the address `code`.
    pub fn generate_at(self, code: u32, length: usize) -> Vec<u8> {
        let mut stream = Stream { rng: Rng::with_seed(7), code, bytes: Vec::new() };
        while stream.bytes.len() < length {
            match (self, stream.rng.u32(..1000)) {
                (Self::Pc, _) | (Self::Rtos, ..760) => stream.sample(),
                (Self::Rtos, 760..920) => stream.interrupt(),
                (Self::Rtos, 920..980) => stream.access(),
                (Self::Text | Self::Rtos, _) => stream.line(),
                (Self::Mixed, roll) => stream.anything(roll),
            }
        }
        stream.bytes
    }
}

/// Wraps `bytes` in TPIU frames from `source`, without sync words.
pub fn framed(source: u8, mut bytes: &[u8]) -> Vec<u8> {
    let mut frames = Vec::new();
    while !bytes.is_empty() {
        let (frame, rest) = tpiu::Frame::pack(source, bytes);
        frames.extend(frame.0);
        bytes = rest;
    }
    frames
}

/// Mixes every field of `packet` into one number, so that no part of parsing can be optimised out.
#[inline(always)]
pub fn digest(packet: Packet) -> u64 {
    let mix = |small: u8, other: u8, value: u32| {
        u64::from(small) << 32 | u64::from(other) << 40 | u64::from(value)
    };
    let fields = match packet {
        Packet::LocalTimestamp { delta, relation } => mix(relation as u8, 0, delta),
        Packet::GlobalTimestampLow { value, bits, wrap, clock_change } => {
            mix(bits, u8::from(wrap) << 1 | u8::from(clock_change), value)
        }
        Packet::GlobalTimestampHigh { value } => value,
        Packet::Extension { source, value } => mix(source as u8, 0, value),
        Packet::Instrumentation { port: id, size, value }
        | Packet::DataPc { comparator: id, size, value }
        | Packet::DataAddress { comparator: id, size, value }
        | Packet::Hardware { source: id, size, value } => mix(id, size as u8, value),
        Packet::DataValue { comparator, write, size, value } => {
            mix(comparator << 1 | u8::from(write), size as u8, value)
        }
        Packet::EventCounter { counters: Counters(byte) }
        | Packet::PmuOverflow { counters: byte }
        | Packet::DataMatch { comparator: byte } => byte.into(),
        Packet::Exception { number, action } => mix(action as u8, 0, number.0.into()),
        Packet::PcSample(Sample::Pc(pc)) => pc.into(),
        Packet::PcSample(state) => mix(1, u8::from(state == Sample::Sleep), 0),
        Packet::Unknown { reason } => reason as u64,
        _ => 0,
    };
    fields ^ (packet.kind() as u64) << 56
}

struct Stream {
    rng: Rng,
    code: u32,
    bytes: Vec<u8>,
}

impl Stream {
    fn put(&mut self, packet: Packet) {
        self.bytes.extend_from_slice(&packet.encode().expect("generated fields are in range"));
    }

    /// An address with a long tail: a few hot loops, and much lukewarm code.
    fn code_address(&mut self) -> u32 {
        let rank = 64.0 * (1.0 - self.rng.f64()).powf(-1.0 / 0.6);
        self.code + 2 * (rank % 32768.0) as u32
    }

    fn payload(&mut self) -> (Size, u32) {
        let size = [Size::Byte, Size::Half, Size::Word][self.rng.usize(..3)];
        (size, self.rng.u32(..) >> (32 - 8 * size.bytes()))
    }

    fn timestamp(&mut self, range: std::ops::Range<u32>) {
        let delta = self.rng.u32(range);
        self.put(Packet::LocalTimestamp { delta, relation: Relation::Synchronous });
    }

    fn sample(&mut self) {
        let asleep = self.rng.u8(..16) == 0;
        let sample = if asleep { Sample::Sleep } else { Sample::Pc(self.code_address()) };
        self.put(Packet::PcSample(sample));
    }

    fn line(&mut self) {
        const WORDS: [&str; 12] = [
            "init", "ok", "dma", "gyro", "valve", "pwm", "volt", "error", "sync", "on", "flow",
            "timer",
        ];
        let [first, second] = [(); 2].map(|()| WORDS[self.rng.usize(..WORDS.len())]);
        for byte in format!("{first} {second}={}\n", self.rng.u32(..100_000)).bytes() {
            self.put(Packet::Instrumentation { port: 0, size: Size::Byte, value: byte.into() });
        }
    }

    fn interrupt(&mut self) {
        let number = [15, 15, 14, 44, 53, 83][self.rng.usize(..6)];
        for (number, action, delay) in [
            (number, Action::Enter, 50..40_000),
            (number, Action::Exit, 20..900),
            (0, Action::Return, 1..12),
        ] {
            self.put(Packet::Exception { number: ExceptionNumber(number), action });
            self.timestamp(delay);
        }
    }

    fn access(&mut self) {
        let comparator = self.rng.u8(..4);
        let place = if self.rng.bool() {
            Packet::DataPc { comparator, size: Size::Word, value: self.code_address() }
        } else {
            Packet::DataAddress { comparator, size: Size::Half, value: self.rng.u16(..).into() }
        };
        let (write, (size, value)) = (self.rng.bool(), self.payload());
        self.put(place);
        self.put(Packet::DataValue { comparator, write, size, value });
    }

    fn anything(&mut self, roll: u32) {
        let packet = match roll {
            ..300 => return self.sample(),
            300..380 => return self.access(),
            380..540 => {
                let bits = [2, 7, 14, 21][self.rng.usize(..4)];
                return self.timestamp(1..1 + (1 << bits));
            }
            540..780 => {
                let (size, value) = self.payload();
                Packet::Instrumentation { port: self.rng.u8(..32), size, value }
            }
            780..940 => Packet::Exception {
                number: ExceptionNumber(self.rng.u16(..128)),
                action: [Action::Enter, Action::Exit, Action::Return][self.rng.usize(..3)],
            },
            940..980 => Packet::EventCounter { counters: Counters(self.rng.u8(1..64)) },
            980..990 => {
                let value = self.rng.u32(..1 << 14);
                Packet::GlobalTimestampLow { value, bits: 14, wrap: false, clock_change: false }
            }
            990..998 => Packet::Overflow,
            _ => Packet::Sync,
        };
        self.put(packet);
    }
}
