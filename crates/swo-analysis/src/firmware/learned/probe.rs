//! Reads threads from the running target.
//!
//! A chip that sleeps may answer with zeros or junk, so whatever a probe reads is believed only once
//! two reads agree.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

use swo_capture::TargetMemory;

use super::Learned;
use crate::firmware::kernels::{Layout, NameField};
use crate::firmware::vitals::{Inspection, Vitals};

/// Enough for a chip that is awake for a hundredth of the time.
const MOST_READS: usize = 1000;
const REMEMBERED: usize = 64;
/// A stack is looked at this often.
const INSPECTING: Duration = Duration::from_secs(1);

#[derive(Clone, Debug)]
pub(super) struct Reader {
    memory: TargetMemory,
    name: Option<NameField>,
    layout: Option<Layout>,
}

/// The latest answers to one question.
struct Answers<T> {
    count: usize,
    seen: VecDeque<T>,
}

impl<T: PartialEq> Answers<T> {
    fn new() -> Self {
        Self { count: 0, seen: VecDeque::new() }
    }

    fn confirm(&mut self, answer: Option<T>) -> Option<T> {
        self.count += 1;
        let answer = answer?;
        if self.seen.contains(&answer) {
            return Some(answer);
        }
        self.seen.push_front(answer);
        self.seen.truncate(REMEMBERED);
        None
    }

    fn is_spent(&self) -> bool {
        self.count >= MOST_READS
    }
}

impl Learned {
    /// Also reads each thread from the running target's `memory`, once the thread has appeared.
    pub(crate) fn reading(
        memory: Option<TargetMemory>,
        name: Option<NameField>,
        layout: Option<Layout>,
    ) -> Self {
        Self { probe: memory.map(|memory| Reader { memory, name, layout }), ..Self::default() }
    }

    pub(crate) fn has_appeared(&self, thread: u32) {
        let Some(Reader { memory, name, layout }) = self.probe.clone().filter(|_| thread != 0)
        else {
            return;
        };
        // The memory owns the queue of reads, so a read must not own the memory.
        let unlinked = || Self { known: self.known.clone(), probe: None };
        name.into_iter().for_each(|field| unlinked().read_name(thread, field, &memory));
        layout.into_iter().for_each(|layout| unlinked().inspect(thread, layout, &memory));
    }

    fn read_name(self, thread: u32, field: NameField, memory: &TargetMemory) {
        let is_junk = |c: char| c.is_control() || c == char::REPLACEMENT_CHARACTER;
        let mut answers = Answers::new();
        memory.until_done(move |read| {
            let name = answers.confirm(field.read(thread, read).filter(|it| !it.contains(is_junk)));
            name.inspect(|name| self.learn(thread, name.as_bytes())).is_some() || answers.is_spent()
        });
    }

    /// Goes on for as long as the run does, as a stack is used further with time.
    fn inspect(self, thread: u32, layout: Layout, memory: &TargetMemory) {
        let mut inspection = Inspection::new(thread, layout);
        let (mut answers, mut due) = (Answers::new(), Instant::now());
        memory.until_done(move |read| {
            let Some(vitals) = (Instant::now() >= due).then(|| inspection.step(read)).flatten()
            else {
                return false;
            };
            inspection = Inspection::new(thread, layout);
            if let Some(vitals) =
                answers.confirm(Some(vitals).filter(|it| *it != Vitals::default()))
            {
                self.known().vitals.insert(thread, vitals);
                (answers, due) = (Answers::new(), Instant::now() + INSPECTING);
            }
            answers.is_spent()
        });
    }
}

/// Has the word at `address` read, and passed to `tell` if it can be a thread's address.
pub(crate) fn read_pointer(
    memory: &TargetMemory,
    address: u32,
    tell: impl Fn(u32) + Send + 'static,
) {
    const TRIES: usize = 3;
    let mut answers = Answers::new();
    memory.when_free(move |read| {
        let mut word = || Some(u32::from_le_bytes(read(address, 4)?.try_into().ok()?));
        let thread = (0..TRIES).find_map(|_| answers.confirm(word()));
        thread.into_iter().filter(|&it| it != 0 && it % 4 == 0).for_each(tell);
    });
}
