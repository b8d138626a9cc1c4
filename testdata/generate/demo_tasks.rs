//! Writes `testdata/tasks.bin`: a simulated run of `examples/firmware/tasks.c`, at the addresses of
//! `testdata/tasks.elf`. It prints what `swodec threads` and `swodec calls` should find there.
//! Run it from the repository's root: `cargo run --example demo_tasks [OUT]`

mod simulation;

use std::collections::{BTreeMap, VecDeque};
use std::error::Error;
use std::fs;

use swo::{Action, ExceptionNumber, Packet, Sample, Size};
use swo_analysis::symbols::Symbols;

use self::simulation::{Code, MILLISECOND, OVERHEAD, SYSTICK, Trace, USART, code_of};

const LAST_TICK: u64 = 250;
const SAMPLE_INTERVAL: u64 = 16_384;
/// Cycles for a hook to send one word. The link is ideal, so it never waits.
const WORD_CYCLES: u64 = 9;
const CALL_PORT: u8 = 30;
const ENTRY: u32 = 4 << 28;
const EXIT: u32 = 5 << 28;
const CYCCNT_BITS: u32 = (1 << 26) - 1;
const EXC_RETURN: u32 = 0xffff_fffc;
const PEND_SV: u16 = 14;
const USART_HANDLER: &str = "USART1_IRQHandler";
const THREAD_COMPARATOR: u8 = 0;
const SPEED_COMPARATOR: u8 = 1;
const STATE_COMPARATOR: u8 = 2;
/// The values of `enum motor_state`.
const STOPPED: u32 = 0;
const RAMPING: u32 = 1;
const AT_SPEED: u32 = 2;
/// Each thread's variable and function, the most urgent first.
const THREADS: [(&str, &str); 4] = [
    ("control_task", "control_loop"),
    ("comms_task", "comms_loop"),
    ("logger_task", "logger_loop"),
    ("idle_task", "idle_loop"),
];

#[derive(Clone, Copy)]
enum Step {
    Call(&'static str),
    Return(&'static str),
    Work(u64),
    WaitTicks(u64),
    Measure,
    Print,
    Put(u8),
}

/// What each function of the firmware does. For a thread's loop, that is one round.
fn body(function: &str) -> Vec<Step> {
    use Step::*;
    match function {
        "control_loop" => vec![Call("control_step"), Work(40), WaitTicks(2)],
        "control_step" => {
            vec![Call("read_currents"), Call("measure_speed"), Call("pid_step"), Work(1500)]
        }
        "read_currents" => [Work(1800), Call("low_pass")].repeat(3),
        "measure_speed" => vec![Work(2500), Call("low_pass"), Measure],
        "low_pass" => vec![Work(1900)],
        "pid_step" => vec![Work(9000)],
        "comms_loop" => vec![Call("serve_request"), Work(40), WaitTicks(5)],
        "serve_request" => vec![Call("check_request"), Call("send_reply"), Work(800)],
        "check_request" => vec![Call("crc16"), Work(3000)],
        "send_reply" => vec![Work(22_000), Call("crc16")],
        "crc16" => vec![Work(26_000)],
        "logger_loop" => vec![Call("write_log"), Work(40), WaitTicks(25)],
        "write_log" => vec![Call("pack_record"), Work(600), Call("print")],
        "pack_record" => vec![Work(150_000), Call("crc16")],
        "print" => vec![Print],
        "idle_loop" => vec![Work(MILLISECOND)],
        USART_HANDLER => vec![Work(200), Call("store_byte")],
        "store_byte" => vec![Work(350)],
        _ => unreachable!("{function} is not simulated"),
    }
}

/// The steps still to take, each with the function that takes it.
type Plan = VecDeque<(&'static str, Step)>;

/// The steps of `function` and of all that it calls.
fn plan(function: &'static str) -> Plan {
    let mut steps = Plan::new();
    for step in body(function) {
        steps.push_back((function, step));
        if let Step::Call(callee) = step {
            steps.extend(plan(callee));
            steps.push_back((function, Step::Return(callee)));
        }
    }
    steps
}

#[derive(Default)]
struct Thread {
    name: &'static str,
    function: &'static str,
    address: u32,
    plan: Plan,
    wake_tick: u64,
    switches: u64,
    cycles: u64,
}

#[derive(Default)]
struct Chip {
    code: Code,
    rng: fastrand::Rng,
    trace: Trace,
    now: u64,
    next_sample: u64,
    next_byte: u64,
    ticks: u64,
    threads: Vec<Thread>,
    running: Option<usize>,
    is_in_handler: bool,
    handler_cycles: u64,
    calls: BTreeMap<&'static str, u64>,
    speed: f32,
    state: u32,
}

impl Chip {
    /// All time passes here, so that each cycle is in the books once.
    fn pass(&mut self, cycles: u64) {
        self.now += cycles;
        if self.is_in_handler {
            self.handler_cycles += cycles;
        } else if let Some(index) = self.running {
            self.threads[index].cycles += cycles;
        }
    }

    /// Sends a packet and its timestamp. It takes a cycle, since a timestamp cannot be 0.
    fn send(&mut self, packet: Packet) {
        self.pass(1);
        self.trace.send(&[packet], self.now);
    }

    fn write_watched(&mut self, comparator: u8, size: Size, value: u32) {
        self.send(Packet::DataValue { comparator, write: true, size, value });
    }

    fn exception(&mut self, number: u16, action: Action) {
        self.send(Packet::Exception { number: ExceptionNumber(number), action });
        self.is_in_handler = action == Action::Enter;
    }

    /// The middle of the caller stands for the real return address.
    fn hook(&mut self, kind: u32, caller: Option<&str>, function: &'static str) {
        let caller = caller.map(|name| &self.code[name]);
        let return_address = caller.map_or(EXC_RETURN, |code| code[code.len() / 2]);
        let first = kind | (self.now as u32 & CYCCNT_BITS);
        for value in [first, return_address, self.code[function][0]] {
            self.send(Packet::Instrumentation { port: CALL_PORT, size: Size::Word, value });
            self.pass(WORD_CYCLES);
        }
        *self.calls.entry(function).or_default() += u64::from(kind == ENTRY);
    }

    /// Spends `cycles` in `function`, taking samples meanwhile.
    fn work(&mut self, function: &str, cycles: u64) {
        let end = self.now + cycles;
        while self.next_sample < end {
            self.pass(self.next_sample.saturating_sub(self.now));
            self.next_sample += SAMPLE_INTERVAL;
            let pc = self.rng.choice(&self.code[function]).filter(|_| function != "idle_loop");
            self.send(Packet::PcSample(pc.copied().map_or(Sample::Sleep, Sample::Pc)));
        }
        self.pass(end.saturating_sub(self.now));
    }

    fn interrupt(&mut self, number: u16, handler: impl FnOnce(&mut Self)) {
        self.pass(OVERHEAD);
        self.exception(number, Action::Enter);
        handler(self);
        self.exception(number, Action::Exit);
        self.pass(OVERHEAD);
        self.exception(0, Action::Return);
    }

    /// Runs PendSV, if another thread is now the most urgent of those that are ready.
    fn reschedule(&mut self) {
        let next = self.threads.iter().position(|thread| thread.wake_tick <= self.ticks);
        let Some(next) = next.filter(|_| next != self.running) else { return };
        self.interrupt(PEND_SV, |chip| {
            chip.work("switch_stacks", 70);
            chip.write_watched(THREAD_COMPARATOR, Size::Word, chip.threads[next].address);
            chip.running = Some(next);
            chip.threads[next].switches += 1;
            chip.work("PendSV_Handler", 30);
        });
    }

    fn receive_byte(&mut self) {
        self.hook(ENTRY, None, USART_HANDLER);
        plan(USART_HANDLER).into_iter().for_each(|(function, step)| self.take(function, step));
        self.hook(EXIT, None, USART_HANDLER);
        self.next_byte += self.rng.u64(MILLISECOND / 2..3 * MILLISECOND);
    }

    fn measure(&mut self) {
        self.speed += (1500.0 - self.speed) / 22.0 + 8.0 * (self.rng.f32() - 0.5);
        self.write_watched(SPEED_COMPARATOR, Size::Word, self.speed.to_bits());
        let state = if self.speed > 1450.0 { AT_SPEED } else { RAMPING };
        if state != self.state {
            self.state = state;
            self.write_watched(STATE_COMPARATOR, Size::Byte, state);
        }
    }

    fn thread(&mut self) -> &mut Thread {
        &mut self.threads[self.running.expect("the threads have started")]
    }

    fn take(&mut self, function: &'static str, step: Step) {
        match step {
            Step::Call(callee) => self.hook(ENTRY, Some(function), callee),
            Step::Return(callee) => self.hook(EXIT, Some(function), callee),
            Step::Work(cycles) => self.work(function, cycles),
            Step::WaitTicks(period) => self.thread().wake_tick += period,
            Step::Measure => self.measure(),
            Step::Print => {
                let state = if self.state == AT_SPEED { "at speed" } else { "ramping" };
                for byte in format!("motor: {state}\n").bytes().rev() {
                    self.thread().plan.push_front((function, Step::Put(byte)));
                    self.thread().plan.push_front((function, Step::Work(1500)));
                }
            }
            Step::Put(byte) => {
                self.send(Packet::Instrumentation { port: 0, size: Size::Byte, value: byte.into() })
            }
        }
    }

    /// Takes the running thread's next step. Work stops short where an interrupt is due.
    fn run_thread(&mut self, cycles_to_interrupt: u64) {
        let thread = self.thread();
        if thread.plan.is_empty() {
            thread.plan = plan(thread.function);
        }
        let (function, mut step) = thread.plan.pop_front().expect("no body is empty");
        if let Step::Work(cycles) = step
            && cycles > cycles_to_interrupt
        {
            thread.plan.push_front((function, Step::Work(cycles - cycles_to_interrupt)));
            step = Step::Work(cycles_to_interrupt);
        }
        self.take(function, step);
    }

    fn run(&mut self) {
        self.work("main", 400);
        self.write_watched(STATE_COMPARATOR, Size::Byte, STOPPED);
        while self.ticks < LAST_TICK {
            self.reschedule();
            let next_tick = (self.ticks + 1) * MILLISECOND;
            if self.now >= next_tick {
                self.interrupt(SYSTICK, |chip| chip.work("SysTick_Handler", 60));
                self.ticks += 1;
            } else if self.now >= self.next_byte {
                self.interrupt(USART, Self::receive_byte);
            } else {
                self.run_thread(next_tick.min(self.next_byte) - self.now);
            }
        }
    }

    fn print_books(&self) {
        for Thread { name, switches, cycles, .. } in &self.threads {
            println!("{name}: {switches} switches, {cycles} cycles");
        }
        println!("handlers: {} cycles", self.handler_cycles);
        for (function, count) in &self.calls {
            println!("{function}: {count} calls");
        }
    }
}

fn main() -> Result<(), Box<dyn Error>> {
    let symbols = Symbols::parse(&fs::read("testdata/tasks.elf")?)?;
    let mut chip = Chip {
        rng: fastrand::Rng::with_seed(1),
        code: code_of(&symbols),
        next_sample: SAMPLE_INTERVAL,
        next_byte: 100_000,
        ..Chip::default()
    };
    for (name, function) in THREADS {
        let address = symbols.locate(name)?.address.try_into()?;
        let plan = [("run_thread", Step::Call(function))].into();
        chip.threads.push(Thread { name, function, address, plan, ..Thread::default() });
    }
    chip.run();
    chip.print_books();
    let path = std::env::args_os().nth(1).unwrap_or("testdata/tasks.bin".into());
    Ok(fs::write(path, chip.trace.bytes)?)
}
