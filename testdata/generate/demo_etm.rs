//! Writes `testdata/etm.bin`: instruction trace of a made-up run through `testdata/demo.elf`.
//! No processor is emulated. Each condition is decided by chance, and interrupts come at random.
//! It prints how many instructions ran. With `--v4` it writes the same run as ETMv4, for `testdata/etm4.bin`.
//! Run it from the repository's root: `cargo run --example demo_etm -- [--v4] [OUT [INSTRUCTIONS]]`

mod etm4;

use std::error::Error;
use std::fs;

use fastrand::Rng;
use swo_analysis::instructions::Program;
use swo_analysis::symbols::Symbols;
use swo_etm::{Atoms, Code, Encoder, Exception, Flow, Packet, Reason};

const SOURCE_ID: u8 = 2;
const SYNC_PERIOD: usize = 1024;
const MEAN_QUIET: u32 = 600;
const HANDLERS: [(u16, &str); 3] =
    [(15, "SysTick_Handler"), (34, "ADC_IRQHandler"), (53, "USART1_IRQHandler")];
/// The only function that the firmware calls through a pointer.
const IN_RAM: &str = "fir_filter";

#[derive(Default)]
struct Trace {
    encoder: Encoder,
    atoms: Atoms,
    bytes: Vec<u8>,
    v4: etm4::Trace,
}

impl Trace {
    fn flush(&mut self) {
        let atoms = std::mem::take(&mut self.atoms);
        if atoms != Atoms::default() {
            self.send(Packet::Atoms(atoms));
        }
    }

    fn send(&mut self, packet: Packet) {
        self.flush();
        self.bytes.extend_from_slice(&self.encoder.encode(packet).expect("every address is even"));
    }

    fn atom(&mut self, is_executed: bool) {
        if self.atoms.and(is_executed).is_none() {
            self.flush();
        }
        self.atoms = self.atoms.and(is_executed).expect("there is room now");
    }

    fn branch(&mut self, to: u32, exception: Option<Exception>) -> u32 {
        self.send(Packet::Branch { address: Some(to), exception });
        self.v4.address(to);
        to
    }

    fn sync(&mut self, address: u32, reason: Reason) {
        self.send(Packet::ASync);
        self.send(Packet::ISync { address, reason });
    }
}

/// Where a return leads.
enum Back {
    Caller(u32),
    Interrupted(u32),
}

fn run(symbols: &Symbols, instructions: u64) -> Option<Trace> {
    let address = |name| symbols.functions(name).first().map(|function| function.address as u32);
    let mut program = Program::new(symbols);
    let mut rng = Rng::with_seed(1);
    let mut trace = Trace::default();
    let mut stack = Vec::new();
    let mut pc = address("main")?;
    let mut conditional: u8 = 0;
    let mut next_sync = SYNC_PERIOD;
    trace.sync(pc, Reason::Enabled);
    trace.v4.begin(pc);
    for _ in 0..instructions {
        if trace.bytes.len() >= next_sync {
            trace.sync(pc, Reason::Periodic);
            next_sync += SYNC_PERIOD;
        }
        let is_in_handler = stack.iter().any(|back| matches!(back, Back::Interrupted(_)));
        if !is_in_handler && conditional == 0 && rng.u32(..MEAN_QUIET) == 0 {
            let (number, handler) = rng.choice(HANDLERS)?;
            let cancels = program.instruction(pc)?.flow == Flow::Next && rng.u8(..4) == 0;
            if cancels {
                trace.atom(true);
            }
            stack.push(Back::Interrupted(pc));
            trace.v4.exception(number, pc);
            pc = trace.branch(address(handler)?, Some(Exception { number, cancels }));
        }
        let instruction = program.instruction(pc)?;
        let behind = pc + u32::from(instruction.length);
        let is_executed = match instruction.flow {
            // A branch backwards is mostly a loop.
            Flow::ConditionalJump(to) => rng.u8(..10) < if to < pc { 8 } else { 3 },
            _ => conditional == 0 || rng.bool(),
        };
        conditional = conditional.saturating_sub(1);
        trace.atom(is_executed);
        if instruction.flow.is_waypoint() {
            trace.v4.atom(is_executed);
        }
        pc = match instruction.flow {
            _ if !is_executed => behind,
            Flow::IfThen(count) => {
                conditional = count;
                behind
            }
            Flow::Jump(to) | Flow::ConditionalJump(to) => to,
            Flow::Call(to) => {
                stack.push(Back::Caller(behind));
                to
            }
            Flow::IndirectCall => {
                stack.push(Back::Caller(behind));
                trace.branch(address(IN_RAM)?, None)
            }
            Flow::Return => match stack.pop()? {
                Back::Caller(to) => trace.branch(to, None),
                Back::Interrupted(to) => {
                    trace.send(Packet::ExceptionExit);
                    trace.v4.exception_return();
                    trace.branch(to, None)
                }
            },
            _ => behind,
        };
        if instruction.flow.is_waypoint() {
            trace.v4.sync_if_due(pc);
        }
    }
    trace.flush();
    trace.v4.halt(pc);
    Some(trace)
}

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1).peekable();
    let is_v4 = arguments.next_if_eq("--v4").is_some();
    let out = arguments
        .next()
        .unwrap_or(if is_v4 { "testdata/etm4.bin" } else { "testdata/etm.bin" }.into());
    let instructions = arguments.next().map_or(Ok(50_000), |count| count.parse())?;
    let symbols = Symbols::open("testdata/demo.elf")?;
    let trace = run(&symbols, instructions).ok_or("the run has left the firmware's code")?;
    fs::write(
        out,
        workloads::framed(SOURCE_ID, if is_v4 { &trace.v4.bytes } else { &trace.bytes }),
    )?;
    println!("{instructions}");
    Ok(())
}
