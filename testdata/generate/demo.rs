//! Writes `testdata/demo.bin`: a simulated run of `examples/firmware`, at the addresses of
//! `testdata/demo.elf`. Run it from the repository's root: `cargo run --example demo [OUT]`

mod simulation;

use std::error::Error;
use std::fs;

use swo::{Action, Counters, ExceptionNumber, Packet, Sample, Size};
use swo_analysis::symbols::Symbols;

use self::simulation::{Code, MILLISECOND, OVERHEAD, SYSTICK, Trace, USART, code_of};

const SAMPLE_INTERVAL: u64 = 8192;
const TAG_PORT: u8 = 24;
const ADC: u16 = 34;

struct Chip {
    code: Code,
    rng: fastrand::Rng,
    trace: Trace,
    now: u64,
    next_sample: u64,
    /// Exception number and next request, most urgent first.
    requests: [(u16, u64); 3],
    /// Indexes into `requests`.
    active: Vec<usize>,
    overhead: u64,
    tag: u8,
    speed: f32,
}

impl Chip {
    /// Sends packets that happen in one cycle, and their timestamp.
    fn send(&mut self, packets: &[Packet]) {
        self.now = self.now.max(self.trace.last_stamp + 1);
        self.trace.send(packets, self.now);
    }

    /// Spends about `cycles` in `function`, or asleep, taking samples and interrupts meanwhile.
    fn spend(&mut self, function: Option<&str>, cycles: u64) {
        let mut left = cycles + self.rng.u64(..=cycles / 10);
        while left > 0 {
            let urgent = &self.requests[..self.active.last().copied().unwrap_or(3)];
            let due = urgent.iter().enumerate().min_by_key(|(_, request)| request.1);
            let (index, due) = due.map_or((0, u64::MAX), |(index, request)| (index, request.1));
            let step = left.min(due.min(self.next_sample).saturating_sub(self.now));
            self.now += step;
            left -= step;
            if self.now >= self.next_sample {
                self.next_sample += SAMPLE_INTERVAL;
                let pc = function.and_then(|name| self.rng.choice(&self.code[name]).copied());
                self.send(&[Packet::PcSample(pc.map_or(Sample::Sleep, Sample::Pc))]);
            } else if self.now >= due {
                self.interrupt(index);
                left = if function.is_some() { left } else { 0 };
            }
        }
    }

    fn exception(&mut self, number: u16, action: Action) {
        self.send(&[Packet::Exception { number: ExceptionNumber(number), action }]);
    }

    fn interrupt(&mut self, index: usize) {
        let number = self.requests[index].0;
        self.requests[index].1 += match number {
            ADC => MILLISECOND * 4 / 5,
            SYSTICK => MILLISECOND,
            _ => self.rng.u64(MILLISECOND..6 * MILLISECOND),
        };
        self.now += OVERHEAD;
        self.active.push(index);
        self.exception(number, Action::Enter);
        match number {
            ADC => self.tagged(1, Self::control),
            SYSTICK => self.spend(Some("SysTick_Handler"), 40),
            _ => self.spend(Some("USART1_IRQHandler"), 900),
        }
        self.exception(number, Action::Exit);
        self.active.pop();
        self.now += OVERHEAD;
        self.exception(
            self.active.last().map_or(0, |&outer| self.requests[outer].0),
            Action::Return,
        );
        self.overhead += 2 * OVERHEAD;
        if self.overhead >= 256 {
            self.overhead -= 256;
            self.send(&[Packet::EventCounter { counters: Counters::EXC }]);
        }
    }

    fn control(&mut self) {
        self.spend(Some("fir_filter"), 7000);
        self.speed += (1500.0 - self.speed) / 55.0 + 12.0 * (self.rng.f32() - 0.5);
        let (comparator, size, code) = (0, Size::Word, &self.code["ADC_IRQHandler"]);
        self.send(&[
            Packet::DataPc { comparator, size, value: code[code.len() / 2] },
            Packet::DataValue { comparator, write: true, size, value: self.speed.to_bits() },
        ]);
        self.spend(Some("pid_step"), 3200);
        self.spend(Some("ADC_IRQHandler"), 700);
    }

    fn write(&mut self, port: u8, byte: u8) {
        self.send(&[Packet::Instrumentation { port, size: Size::Byte, value: byte.into() }]);
    }

    fn tagged(&mut self, tag: u8, work: impl FnOnce(&mut Self)) {
        let previous = std::mem::replace(&mut self.tag, tag);
        self.write(TAG_PORT, tag);
        work(self);
        self.tag = previous;
        self.write(TAG_PORT, previous | 0x80);
    }

    fn print(&mut self, text: &str) {
        for byte in text.bytes() {
            self.write(0, byte);
            self.spend(Some("print"), 1500);
        }
    }

    fn main(&mut self) {
        self.print("motor: boot\n");
        for round in 1..=62 {
            self.tagged(2, |chip| {
                chip.spend(Some("send_telemetry"), 18_000);
                chip.spend(Some("crc32"), 70_000);
            });
            self.spend(Some("main"), 1500);
            if round % 10 == 0 {
                self.print(if self.speed > 1450.0 {
                    "motor: at speed\n"
                } else {
                    "motor: ramping\n"
                });
            }
            self.tagged(3, |chip| {
                while chip.now < 4 * round * MILLISECOND {
                    chip.spend(None, MILLISECOND);
                }
            });
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let symbols = Symbols::parse(&fs::read("testdata/demo.elf")?)?;
    let mut chip = Chip {
        code: code_of(&symbols),
        rng: fastrand::Rng::with_seed(1),
        trace: Trace::default(),
        now: 0,
        next_sample: SAMPLE_INTERVAL,
        requests: [(ADC, 9000), (USART, 100_000), (SYSTICK, MILLISECOND)],
        active: Vec::new(),
        overhead: 0,
        tag: 0,
        speed: 0.0,
    };
    chip.main();
    let path = std::env::args_os().nth(1).unwrap_or("testdata/demo.bin".into());
    Ok(fs::write(path, chip.trace.bytes)?)
}
