//! Reads a thread's priority and its unused stack from memory.

use serde::{Deserialize, Serialize};

use super::kernels::{Fill, Layout, Number};

/// A probe reads no more than this at once.
const CHUNK: u32 = 256;
/// A greater size is no stack's, and a greater priority no kernel's.
const LARGEST_STACK: u32 = 1 << 20;
const HIGHEST_PRIORITY: i64 = 1024;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
pub(crate) struct Vitals {
    pub(crate) priority: Option<i64>,
    /// The same, where a greater number is more urgent in every kernel.
    pub(crate) urgency: Option<i64>,
    /// `None` if the stack was not filled, which cannot be told from its being used up.
    pub(crate) stack_free: Option<u32>,
    pub(crate) stack_size: Option<u32>,
}

/// One look at a thread. It goes a read at a time, so that a probe can read trace in between.
#[derive(Clone, Copy, Debug)]
pub(super) struct Inspection {
    thread: u32,
    layout: Layout,
    vitals: Vitals,
    /// Once the control block has been read: where the stack begins, and how much of it was unused.
    stack: Option<(u32, u32)>,
}

impl Inspection {
    pub(super) fn new(thread: u32, layout: Layout) -> Self {
        Self { thread, layout, vitals: Vitals::default(), stack: None }
    }

    /// Makes one read, and returns the result after the last. `read` gives up to so many bytes from an
    /// address.
    pub(super) fn step(
        &mut self,
        read: impl FnOnce(u32, usize) -> Option<Vec<u8>>,
    ) -> Option<Vitals> {
        let Some((start, unused)) = self.stack else {
            // A chip that sleeps may answer with zeros.
            let block = read(self.thread, self.block_length())
                .filter(|it| it.iter().any(|&byte| byte != 0));
            self.take_block(&block.unwrap_or_default());
            return self.stack.is_none().then_some(self.vitals);
        };
        let address = start.wrapping_add(unused);
        let room = self.vitals.stack_size.unwrap_or(LARGEST_STACK) - unused;
        let Some(bytes) = read(address, room.min(CHUNK) as usize) else { return Some(self.vitals) };
        let words =
            (0..).zip(bytes.as_chunks().0).map(|(index, &word)| (index, u32::from_le_bytes(word)));
        let is_fill = |&(index, word): &(u32, u32)| match self.layout.fill {
            Fill::Word(fill) => word == fill,
            Fill::OwnAddress => word == address.wrapping_add(4 * index),
        };
        let more = 4 * words.take_while(is_fill).count() as u32;
        self.stack = Some((start, unused + more));
        let stack_free = Some(unused + more).filter(|&bytes| bytes > 0);
        (more < CHUNK || more == room).then_some(Vitals { stack_free, ..self.vitals })
    }

    fn block_length(&self) -> usize {
        let Layout { priority, stack_start, stack_size, stack_last, .. } = self.layout;
        let members = [priority, stack_start, stack_size, stack_last].into_iter().flatten();
        members.map(|it| it.offset as usize + usize::from(it.size)).max().unwrap_or(1)
    }

    fn take_block(&mut self, block: &[u8]) {
        let layout = self.layout;
        let word = |member: Option<Number>| member?.read(block).map(|number| number as u32);
        let priority =
            layout.priority.and_then(|it| it.read(block)).filter(|it| it.abs() <= HIGHEST_PRIORITY);
        let start = word(layout.stack_start).filter(|&start| start != 0);
        let up_to_last = || word(layout.stack_last)?.checked_sub(start?)?.checked_add(4);
        self.vitals = Vitals {
            priority,
            urgency: priority.map(|number| if layout.is_high_urgent { number } else { -number }),
            stack_free: None,
            stack_size: word(layout.stack_size)
                .or_else(up_to_last)
                .filter(|it| (1..=LARGEST_STACK).contains(it)),
        };
        self.stack = start.map(|start| (start, 0));
    }
}
