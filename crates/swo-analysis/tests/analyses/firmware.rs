//! A simulated firmware with threads, nested handlers, tags and calls, which knows its own figures.

use std::collections::BTreeMap;
use std::ops::Range;

use fastrand::Rng;
use swo::{Action, ExceptionNumber, Packet, Size};

const PEND_SV: u16 = 14;
const THREADS: usize = 3;

/// A figure's row and field.
pub type Figures = BTreeMap<(String, &'static str), f64>;

/// What runs from one happening to the next.
#[derive(Clone, Default)]
struct State {
    handlers: Vec<u16>,
    thread: usize,
    /// By thread: each open tag, and the one that was current in any thread when it was entered.
    tags: [Vec<(u8, u8)>; THREADS],
    current_tag: u8,
    calls: [Vec<u32>; THREADS],
}

pub struct Happening {
    pub time: u64,
    pub packets: Vec<Packet>,
    /// From here on.
    state: State,
}

pub struct Firmware {
    rng: Rng,
    now: u64,
    state: State,
    pub story: Vec<Happening>,
}

fn thread_address(thread: usize) -> u32 {
    0x2000_0100 + 0x100 * thread as u32
}

fn address_name(address: u32) -> String {
    format!("{address:#010x}")
}

impl Firmware {
    pub fn run(seed: u64) -> Self {
        let mut firmware =
            Self { rng: Rng::with_seed(seed), now: 0, state: State::default(), story: Vec::new() };
        firmware.happen(|_| Vec::new());
        while firmware.story.len() < 400 {
            match firmware.rng.u8(..10) {
                0..3 => firmware.interrupt(),
                3 => firmware.switch(),
                4..7 => firmware.change_tag(),
                _ => firmware.call_or_return(),
            }
        }
        firmware
    }

    /// Lets some time pass, now and then very much. `packets` is given the time.
    fn happen(&mut self, packets: impl FnOnce(u64) -> Vec<Packet>) {
        let longest = if self.rng.u8(..60) == 0 { 50_000 } else { 500 };
        self.now += if self.story.is_empty() { 0 } else { self.rng.u64(20..longest) };
        self.story.push(Happening {
            time: self.now,
            packets: packets(self.now),
            state: self.state.clone(),
        });
    }

    fn exception(&mut self, number: u16, action: Action) {
        match action {
            Action::Enter => self.state.handlers.push(number),
            Action::Exit => _ = self.state.handlers.pop(),
            _ => {}
        }
        self.happen(|_| vec![Packet::Exception { number: ExceptionNumber(number), action }]);
    }

    fn interrupt(&mut self) {
        let outer = self.state.handlers.last().copied();
        let number = outer.map_or(15, |outer| outer + 1) + self.rng.u16(..2);
        self.exception(number, Action::Enter);
        while number < 18 && self.rng.u8(..3) == 0 {
            self.interrupt();
        }
        self.exception(number, Action::Exit);
        self.exception(outer.unwrap_or(0), Action::Return);
    }

    fn switch(&mut self) {
        self.exception(PEND_SV, Action::Enter);
        self.state.thread = (self.state.thread + self.rng.usize(1..THREADS)) % THREADS;
        let value = thread_address(self.state.thread);
        self.happen(|_| {
            vec![Packet::DataValue { comparator: 0, write: true, size: Size::Word, value }]
        });
        self.exception(PEND_SV, Action::Exit);
        self.exception(0, Action::Return);
    }

    fn change_tag(&mut self) {
        let State { tags, thread, current_tag, .. } = &mut self.state;
        let tags = &mut tags[*thread];
        let outer = tags.last().map_or(0, |&(tag, _)| tag);
        let byte = if outer == 0 || outer < 4 && self.rng.u8(..3) == 0 {
            tags.push((outer + self.rng.u8(1..3), *current_tag));
            tags[tags.len() - 1].0
        } else {
            0x80 | tags.pop().unwrap().1
        };
        *current_tag = byte & 0x7f;
        self.happen(|_| {
            vec![Packet::Instrumentation { port: 24, size: Size::Byte, value: byte.into() }]
        });
    }

    fn call_or_return(&mut self) {
        let calls = &mut self.state.calls[self.state.thread];
        let is_call = calls.is_empty() || calls.len() < 3 && self.rng.u8(..3) == 0;
        if is_call {
            calls.push(0x1000 * (calls.len() as u32 + 1) + 0x100 * self.rng.u32(..2));
        }
        let function = calls[calls.len() - 1];
        let return_address = calls.len().checked_sub(2).map_or(0x800, |outer| calls[outer]);
        if !is_call {
            calls.pop();
        }
        let kind = if is_call { 0x4000_0000 } else { 0x5000_0000 };
        let word = |value| Packet::Instrumentation { port: 30, size: Size::Word, value };
        self.happen(|now| {
            [kind | now as u32 & 0x3ff_ffff, return_address, function].map(word).into()
        });
    }
}

/// The true figures of a `window` of some happenings. The first only says what was running at the
/// start.
pub struct Truth<'a> {
    pub story: &'a [Happening],
    pub window: Range<u64>,
}

impl Truth<'_> {
    fn end(&self) -> u64 {
        self.story[self.story.len() - 1].time
    }

    /// Each state, with its cycles in `part`.
    fn stretches(&self, part: Range<u64>) -> impl Iterator<Item = (&State, f64)> {
        let cycles = move |pair: &[Happening]| {
            pair[1].time.min(part.end).saturating_sub(pair[0].time.max(part.start))
        };
        self.story.windows(2).map(move |pair| (&pair[0].state, cycles(pair) as f64))
    }

    /// Each happening in the window, with its place and the state before it.
    fn changes(&self) -> impl Iterator<Item = (usize, &State, &Happening)> {
        let all = self
            .story
            .windows(2)
            .enumerate()
            .map(|(index, pair)| (index + 1, &pair[0].state, &pair[1]));
        all.filter(|(.., change)| self.window.contains(&change.time))
    }

    /// When `is_over` first holds from the happening at `index` on, or else the end.
    fn until(&self, index: usize, is_over: impl Fn(&State) -> bool) -> u64 {
        self.story[index..].iter().find(|it| is_over(&it.state)).map_or(self.end(), |it| it.time)
    }

    /// `open` gives the rows that a state's time counts for, and whether it is the last one's own.
    fn times(&self, open: impl Fn(&State) -> (Vec<String>, bool)) -> Figures {
        let length: f64 = self.stretches(self.window.clone()).map(|(_, cycles)| cycles).sum();
        let mut figures = Figures::new();
        for (state, cycles) in
            self.stretches(self.window.clone()).filter(|&(_, cycles)| cycles > 0.0)
        {
            let (names, is_own) = open(state);
            names.iter().for_each(|name| add(&mut figures, name, "total", cycles));
            if let Some(name) = names.last().filter(|_| is_own) {
                add(&mut figures, name, "self", cycles);
                add(&mut figures, name, "share", cycles / length);
            }
        }
        figures
    }

    pub fn exceptions(&self) -> Figures {
        let mut figures =
            self.times(|state| (state.handlers.iter().map(u16::to_string).collect(), true));
        // A run counts whole, in the window that it began in.
        figures.retain(|(_, field), _| *field == "share");
        let mut entries = BTreeMap::<u16, Vec<u64>>::new();
        for pair in self
            .story
            .windows(2)
            .filter(|it| it[1].state.handlers.len() > it[0].state.handlers.len())
        {
            entries.entry(*pair[1].state.handlers.last().unwrap()).or_default().push(pair[1].time);
        }
        for (index, before, entry) in self.changes() {
            let Some(&number) = entry.state.handlers.get(before.handlers.len()) else { continue };
            let name = &number.to_string();
            let run = entry.time..self.until(index, |state| !state.handlers.contains(&number));
            let own = self
                .stretches(run.clone())
                .filter(|(state, _)| state.handlers.last() == Some(&number));
            add(&mut figures, name, "count", 1.0);
            add(&mut figures, name, "self", own.map(|(_, cycles)| cycles).sum());
            add(&mut figures, name, "total", (run.end - run.start) as f64);
            raise(&mut figures, name, "max", run.end - run.start);
            let times = &entries[&number];
            let place = times.partition_point(|&time| time < entry.time);
            if place > 0 {
                raise(&mut figures, name, "period_max", entry.time - times[place - 1]);
            }
            let next = times.get(place + 1).copied().unwrap_or(self.end());
            raise(&mut figures, name, "period_max", next.min(self.window.end) - entry.time);
        }
        figures
    }

    pub fn threads(&self) -> Figures {
        let name = |state: &State| address_name(thread_address(state.thread));
        let mut figures = self.times(|state| (vec![name(state)], state.handlers.is_empty()));
        for (index, _, switch) in
            self.changes().filter(|(_, before, it)| before.thread != it.state.thread)
        {
            let end = self.until(index, |state| state.thread != switch.state.thread);
            add(&mut figures, &name(&switch.state), "switches", 1.0);
            raise(&mut figures, &name(&switch.state), "max", end - switch.time);
        }
        figures
    }

    pub fn tags(&self) -> Figures {
        let name = |&(tag, _): &(u8, u8)| format!("tag {tag}");
        // Nothing shows the tags that a thread is in throughout the stream.
        let unseen: [usize; THREADS] = std::array::from_fn(|thread| {
            self.story.iter().map(|it| it.state.tags[thread].len()).min().unwrap()
        });
        // Nor does anything show whose a tag is that outlasts the stream from before its first switch.
        let first = self.story[0].state.thread;
        let later = self.story.iter().skip_while(|it| it.state.thread == first);
        if later.map(|it| it.state.tags[first].len()).min() > Some(unseen[first]) {
            return Figures::new();
        }
        let mut figures = self.times(|State { tags, thread, .. }| {
            ([(0, 0)].iter().chain(&tags[*thread][unseen[*thread]..]).map(name).collect(), true)
        });
        for (_, before, Happening { state, .. }) in self.changes() {
            let entered = state.tags[state.thread].get(before.tags[state.thread].len());
            entered.into_iter().for_each(|tag| add(&mut figures, &name(tag), "count", 1.0));
        }
        figures
    }

    /// None if a call goes on from before the start until after the window, as no hook may tell of
    /// it.
    pub fn calls(&self) -> Figures {
        let is_ever_idle = |thread: usize| {
            self.story
                .iter()
                .any(|it| it.time < self.window.end && it.state.calls[thread].is_empty())
        };
        if !(0..THREADS).all(is_ever_idle) {
            return Figures::new();
        }
        let mut figures = self.times(|state| {
            let running = state.calls[state.thread].iter().filter(|_| state.handlers.is_empty());
            (running.copied().map(address_name).collect(), true)
        });
        // That is a share of the time between hooks, which only the stream knows.
        figures.retain(|(_, field), _| *field != "share");
        for (_, before, change) in self.changes() {
            let thread = change.state.thread;
            let called = change.state.calls[thread].get(before.calls[thread].len());
            called
                .into_iter()
                .for_each(|&function| add(&mut figures, &address_name(function), "count", 1.0));
        }
        figures
    }
}

fn add(figures: &mut Figures, name: &str, field: &'static str, amount: f64) {
    *figures.entry((name.into(), field)).or_default() += amount;
}

fn raise(figures: &mut Figures, name: &str, field: &'static str, cycles: u64) {
    let figure = figures.entry((name.into(), field)).or_default();
    *figure = figure.max(cycles as f64);
}
