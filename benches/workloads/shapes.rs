//! Sound streams of many shapes, to try the recognition of forms and framings on.

use fastrand::Rng;
use swo::{Action, ExceptionNumber, Packet, Relation, Sample, Size};

/// Something that a firmware sends again and again.
enum Sender {
    /// A reading that wanders about a level.
    Sensor {
        port: u8,
        size: Size,
        level: u32,
        noise: u32,
    },
    Counter {
        port: u8,
        size: Size,
        next: u32,
    },
    Floats {
        port: u8,
        level: f32,
    },
    Console {
        port: u8,
        size: Size,
        style: u8,
    },
    Samples {
        code: u32,
        span: u32,
        awake_percent: u8,
    },
    Interrupt(u16),
    Watch {
        pc: u32,
        next: u32,
    },
}

fn write(port: u8, size: Size, value: u32) -> Packet {
    Packet::Instrumentation { port, size, value: value & u32::MAX >> (32 - 8 * size.bytes()) }
}

fn line(style: u8, rng: &mut Rng) -> String {
    match style {
        0 => "tick\n".into(),
        1 => "Hello, world!\r\n".into(),
        2 => format!("{}\n", rng.u32(100..1000)),
        3 => format!("temp={}\n", rng.u32(500..900)),
        4 => format!("{:02x} {:02x} {:02x}\n", rng.u8(..), rng.u8(..), rng.u8(..)),
        5 => format!("{:08X}\r\n", rng.u32(..)),
        6 => format!("{},{:.2}\n", rng.u16(..), rng.f32()),
        _ => format!("[{:6}] motor: speed {} rpm\n", rng.u32(..99_999), rng.u16(..3000)),
    }
}

impl Sender {
    fn random(rng: &mut Rng) -> Self {
        let port = if rng.u8(..4) == 0 { 0 } else { rng.u8(..32) };
        let size = [Size::Byte, Size::Half, Size::Word][rng.usize(..3)];
        let level = rng.u32(..) >> [31, 28, 24, 22, 20, 16, 0][rng.usize(..7)];
        match rng.u8(..12) {
            0..3 => Self::Sensor { port, size, level, noise: [0, 2, 16, 4096][rng.usize(..4)] },
            3 => Self::Counter { port, size, next: level },
            4 => Self::Floats { port, level: rng.f32() * 100.0 - 20.0 },
            5..9 => Self::Console { port, size, style: rng.u8(..8) },
            9 => Self::Samples {
                code: [0, 0x0800_0000, 0x1000_0000, 0x2000_0000, 0x6000_0000][rng.usize(..5)],
                span: 1 << rng.u8(1..16),
                awake_percent: [5, 50, 100][rng.usize(..3)],
            },
            10 => Self::Interrupt(rng.u16(11..100)),
            _ => Self::Watch { pc: 0x0800_0000 + 2 * rng.u32(..0x8000), next: level },
        }
    }

    fn send(&mut self, rng: &mut Rng) -> Vec<Packet> {
        match self {
            Self::Sensor { port, size, level, noise } => {
                vec![write(*port, *size, level.wrapping_add(rng.u32(..=*noise)))]
            }
            Self::Counter { port, size, next } => {
                *next = next.wrapping_add(1);
                vec![write(*port, *size, *next)]
            }
            Self::Floats { port, level } => {
                vec![write(*port, Size::Word, (*level + rng.f32()).to_bits())]
            }
            Self::Console { port, size, style } => {
                let value = |part: &[u8]| part.iter().rev().fold(0, |n, &b| n << 8 | u32::from(b));
                let line = line(*style, rng);
                line.as_bytes()
                    .chunks(size.bytes())
                    .map(|p| write(*port, *size, value(p)))
                    .collect()
            }
            Self::Samples { code, span, awake_percent } => {
                let pc = Sample::Pc(*code + 0x200 + 2 * rng.u32(..*span));
                let is_awake = rng.u8(..100) < *awake_percent;
                vec![Packet::PcSample(if is_awake { pc } else { Sample::Sleep })]
            }
            Self::Interrupt(number) => {
                let event =
                    |number, action| Packet::Exception { number: ExceptionNumber(number), action };
                vec![
                    event(*number, Action::Enter),
                    event(*number, Action::Exit),
                    event(0, Action::Return),
                ]
            }
            Self::Watch { pc, next } => {
                *next = next.wrapping_add(1);
                let size = Size::Word;
                let value = Packet::DataValue { comparator: 0, write: true, size, value: *next };
                vec![Packet::DataPc { comparator: 0, size, value: *pc }, value]
            }
        }
    }
}

/// `length` bytes of sound raw ITM from up to three senders, with or without timestamps. It begins
/// and ends anywhere, in mid-packet too.
pub fn sound_stream(rng: &mut Rng, length: usize) -> Vec<u8> {
    let senders = [1, 1, 2, 3][rng.usize(..4)];
    let mut senders: Vec<_> = (0..senders).map(|_| Sender::random(rng)).collect();
    let period = rng.bool().then(|| rng.u32(1..1 << 20) >> rng.u8(..18));
    let jitter = [0, 3, 500][rng.usize(..3)];
    let cut = rng.usize(..64);
    let mut bytes = Vec::new();
    while bytes.len() < cut + length {
        let sender = rng.usize(..senders.len());
        for packet in senders[sender].send(rng) {
            let delta = period.map(|period| 1 + period + rng.u32(..=jitter));
            let relation = Relation::Synchronous;
            let stamp = delta.map(|delta| Packet::LocalTimestamp { delta, relation });
            for packet in [packet].into_iter().chain(stamp) {
                bytes.extend_from_slice(&packet.encode().expect("generated fields are in range"));
            }
        }
    }
    bytes[cut..cut + length].to_vec()
}
