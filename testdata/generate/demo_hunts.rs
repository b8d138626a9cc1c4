//! Writes `testdata/hunts.bin`: a simulated run of `examples/firmware/hunts.c`, at the addresses of
//! `testdata/hunts.elf`. Run it from the repository's root: `cargo run --example demo_hunts [OUT]`

#[expect(dead_code, reason = "this program has no USART")]
mod simulation;

use std::error::Error;
use std::fs;

use swo::{Action, ExceptionNumber, Packet, Size};
use swo_analysis::symbols::Symbols;

use self::simulation::{MILLISECOND, OVERHEAD, SYSTICK, Trace, code_of};

const LAST_TICK: u64 = 150;
const PEND_SV: u16 = 14;
const LIMIT_COMPARATOR: u8 = 0;
const THREAD_COMPARATOR: u8 = 1;
const COMMS: usize = 1;
/// The request whose label is two bytes too long.
const LONG_REQUEST: u32 = 3;

struct Thread {
    address: u32,
    /// In ticks.
    period: u64,
    /// The cycles that one round takes.
    work: u64,
    needs_lock: bool,
    /// What is left of this round.
    left: u64,
    is_waiting_for_lock: bool,
}

struct Chip {
    trace: Trace,
    now: u64,
    /// The most urgent first.
    threads: Vec<Thread>,
    running: Option<usize>,
    lock_owner: Option<usize>,
    requests: u32,
    /// Where `set_limit` and `set_label` store.
    stores: [u32; 2],
}

impl Chip {
    fn send(&mut self, cycles_later: u64, packets: &[Packet]) {
        self.now += cycles_later;
        self.trace.send(packets, self.now);
    }

    fn interrupt(&mut self, number: u16, packets: &[Packet]) {
        let step = |number, action| [Packet::Exception { number: ExceptionNumber(number), action }];
        self.send(OVERHEAD, &step(number, Action::Enter));
        if !packets.is_empty() {
            self.send(40, packets);
        }
        self.send(40, &step(number, Action::Exit));
        self.send(OVERHEAD, &step(0, Action::Return));
    }

    fn write_limit(&mut self, pc: u32, size: Size, value: u32) {
        let comparator = LIMIT_COMPARATOR;
        let writer = Packet::DataPc { comparator, size: Size::Word, value: pc };
        self.send(6, &[writer, Packet::DataValue { comparator, write: true, size, value }]);
    }

    fn serve_request(&mut self) {
        let [in_set_limit, in_set_label] = self.stores;
        self.requests += 1;
        if self.requests == LONG_REQUEST {
            for letter in *b"ft" {
                self.write_limit(in_set_label, Size::Byte, letter.into());
            }
        } else {
            self.write_limit(in_set_limit, Size::Word, 1000 + 50 * self.requests);
        }
    }

    /// Switches to the most urgent thread that can run, and returns it.
    fn schedule(&mut self) -> usize {
        let can_run = |thread: &Thread| thread.left > 0 && !thread.is_waiting_for_lock;
        let next = self.threads.iter().position(can_run).expect("the idle thread is always ready");
        if self.running.replace(next) != Some(next) {
            let (comparator, value) = (THREAD_COMPARATOR, self.threads[next].address);
            let write = Packet::DataValue { comparator, write: true, size: Size::Word, value };
            self.interrupt(PEND_SV, &[write]);
        }
        next
    }

    /// Runs one thread until it blocks, or until `end`.
    fn run_thread(&mut self, end: u64) {
        let index = self.schedule();
        let thread = &mut self.threads[index];
        if thread.needs_lock && *self.lock_owner.get_or_insert(index) != index {
            thread.is_waiting_for_lock = true;
            self.now += 200;
            return;
        }
        let cycles = thread.left.min(end.saturating_sub(self.now));
        thread.left -= cycles;
        self.now += cycles;
        if thread.left > 0 {
            return;
        }
        if thread.needs_lock {
            self.lock_owner = None;
            self.threads.iter_mut().for_each(|thread| thread.is_waiting_for_lock = false);
        }
        if index == COMMS {
            self.serve_request();
        }
    }

    fn run(&mut self) {
        for tick in 1..=LAST_TICK {
            while self.now < tick * MILLISECOND {
                self.run_thread(tick * MILLISECOND);
            }
            self.interrupt(SYSTICK, &[]);
            let is_due = |thread: &&mut Thread| tick % thread.period == 0 && thread.left == 0;
            self.threads.iter_mut().filter(is_due).for_each(|thread| thread.left = thread.work);
        }
    }
}

/// The last address in `function` of the line that holds `statement`.
fn address_of(symbols: &Symbols, function: &str, statement: &str) -> Option<u32> {
    let source = include_str!("../../examples/firmware/hunts.c");
    let line = source.lines().position(|line| line.contains(statement))? as u32 + 1;
    let is_on_line = |&address: &u32| symbols.line(address.into()).is_some_and(|at| at.1 == line);
    code_of(symbols).remove(function)?.into_iter().rfind(is_on_line)
}

fn main() -> Result<(), Box<dyn Error>> {
    let symbols = Symbols::parse(&fs::read("testdata/hunts.elf")?)?;
    // control, comms, logger and idle: the period, the work, and whether it takes the lock.
    let kinds = [(2, 9_000, true), (23, 400_000, false), (7, 86_000, true), (1, u64::MAX, false)];
    let mut threads = Vec::new();
    for (index, (period, work, needs_lock)) in kinds.into_iter().enumerate() {
        let address = symbols.locate(&format!("threads[{index}]"))?.address.try_into()?;
        let left = if work == u64::MAX { work } else { 0 };
        threads.push(Thread {
            address,
            period,
            work,
            needs_lock,
            left,
            is_waiting_for_lock: false,
        });
    }
    let in_set_limit = address_of(&symbols, "set_limit", "settings.limit = limit");
    let in_set_label = address_of(&symbols, "set_label", "= text[i]");
    let stores =
        in_set_limit.zip(in_set_label).ok_or("hunts.elf is not built from hunts.c")?.into();
    let trace = Trace::default();
    let mut chip =
        Chip { trace, now: 0, threads, running: None, lock_owner: None, requests: 0, stores };
    chip.run();
    let path = std::env::args_os().nth(1).unwrap_or("testdata/hunts.bin".into());
    Ok(fs::write(path, chip.trace.bytes)?)
}
