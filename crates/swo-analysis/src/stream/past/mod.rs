//! What of a stream's past bears on a later window.
//!
//! That is a few of its events: those that opened what is still open, and the last of each kind. An
//! analysis is told only these when the window opens. So it cannot matter to a result whether the
//! past was read, or was taken from a checkpoint.

mod calls;
mod messages;
mod note;
mod tags;

use serde::{Deserialize, Serialize};
use swo::{Action, Packet, Size};

use self::calls::Calls;
use self::messages::Messages;
use self::note::{Latest, Note, What};
use self::tags::Tags;
use super::analysis::{Analysis, Outside};
use super::cyccnt::CounterPorts;
use super::event::{Cause, Event, Gap, Switch, Time, Transition};
use super::span::Span;
#[cfg(feature = "capture")]
use crate::firmware::defmt::{Beginning, Defmt};

/// With more notes than this for open tags and calls, their exits must have been lost.
const MOST_OPEN: usize = 8192;
const MARKS_PER_COUNT: u64 = 1024;

/// Enough for what the doctor tells of the time before a fault, and for a defmt message.
pub(super) const SAMPLES: usize = 64;
const CONSOLE_WRITES: usize = 256;
/// Enough to show whether a comparator sends pairs.
const DATA_PACKETS: usize = 18;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Past {
    ports: CounterPorts,
    order: u64,
    /// By exception number: the last packet of each action.
    exceptions: Vec<[Option<Note>; 4]>,
    /// The packets that opened the handlers that are open.
    handlers: Vec<Note>,
    doubted_exception: Option<Note>,
    /// The last gap that is no overflow, and the last that is.
    gaps: [Option<Note>; 2],
    switch: Option<Note>,
    /// By thread: the last switch to it, and the last away from it.
    threads: Vec<[Option<Note>; 2]>,
    /// How many writes the ports of tags and of calls have had.
    marks: u64,
    tags: Tags,
    calls: Calls,
    /// By port: the last write, which shows whether a line has begun.
    writes: Vec<Option<Note>>,
    console: Latest<CONSOLE_WRITES>,
    /// Takes the console's writes, for as long as they are defmt messages with no frames.
    messages: Option<Box<Messages>>,
    samples: Latest<SAMPLES>,
    data: [Latest<DATA_PACKETS>; 4],
    /// The low and the high part.
    global_time: [Option<Note>; 2],
}

#[inline(always)]
fn slot<T: Default>(table: &mut Vec<T>, index: usize) -> &mut T {
    if table.len() <= index {
        table.resize_with(index + 1, T::default);
    }
    &mut table[index]
}

impl Past {
    /// For a stream that begins as `start`.
    pub(super) fn new(start: &Span) -> Self {
        let messages = |defmt| Messages::new(defmt, &start.defmt_beginning);
        Self {
            ports: start.counter_ports,
            order: 0,
            exceptions: Vec::new(),
            handlers: Vec::new(),
            doubted_exception: None,
            gaps: [None; 2],
            switch: None,
            threads: Vec::new(),
            marks: 0,
            tags: Tags::new(start.threads_of_past().is_some()),
            calls: Calls::default(),
            writes: Vec::new(),
            console: Latest::default(),
            messages: start.defmt.as_ref().and_then(messages).map(Box::new),
            samples: Latest::default(),
            data: Default::default(),
            global_time: [None; 2],
        }
    }

    #[inline(always)]
    fn note(&mut self, what: What) -> Note {
        self.order = self.order.wrapping_add(1);
        Note { order: self.order, what }
    }

    #[inline(always)]
    pub(super) fn event(&mut self, event: Event) {
        self.order = self.order.wrapping_add(1);
        let order = self.order;
        // Made where it is stored: a copy of fields that have just been written stalls the processor.
        let note = move || Note { order, what: What::of(&event) };
        match event.packet {
            Packet::Exception { number, action } => {
                let Some(Transition { kept, depth, .. }) = event.transition else {
                    self.handlers.clear();
                    return self.doubted_exception = Some(note());
                };
                let last = &mut slot(&mut self.exceptions, number.0.into())[action as usize % 4];
                *last = Some(note());
                self.handlers.truncate(kept.into());
                if depth > kept {
                    self.handlers.push(note());
                }
            }
            Packet::Instrumentation { port, size, value } => {
                if port == self.ports.tags || port == self.ports.calls {
                    self.mark(note(), port, size, value, &{ event });
                } else if port == 0 && self.messages.is_some() {
                    self.add_to_messages(size, value, &{ event });
                } else if port == 0 {
                    self.console.push(note);
                } else if value != 0 {
                    let last = slot(&mut self.writes, port.into());
                    *last = Some(note());
                }
            }
            Packet::PcSample(_) => self.samples.push(note),
            Packet::DataMatch { comparator }
            | Packet::DataPc { comparator, .. }
            | Packet::DataAddress { comparator, .. }
            | Packet::DataValue { comparator, .. } => {
                self.data[usize::from(comparator & 3)].push(note)
            }
            Packet::GlobalTimestampLow { .. } => self.global_time[0] = Some(note()),
            Packet::GlobalTimestampHigh { .. } => self.global_time[1] = Some(note()),
            _ => {}
        }
    }

    /// A write may end one message and begin the next, so it is kept as single bytes.
    #[inline(never)]
    fn add_to_messages(&mut self, size: Size, value: u32, event: &Event) {
        for byte in value.to_le_bytes().into_iter().take(size.bytes()) {
            let packet = Packet::Instrumentation { port: 0, size: Size::Byte, value: byte.into() };
            let note = self.note(What::of(&Event { packet, ..*event }));
            if !self.messages.as_mut().is_some_and(|it| it.add(note, byte, event.suspect)) {
                self.console.push(|| note);
            }
        }
    }

    /// Goes on after having been stored, with the table of the present job.
    #[cfg(feature = "capture")]
    pub(super) fn resume(&mut self, defmt: Option<&Defmt>) {
        let misfit = self.messages.take_if(|it| !defmt.is_some_and(|defmt| it.resume(defmt)));
        if let Some(messages) = misfit.filter(|_| self.console.notes.is_empty()) {
            messages.notes().for_each(|&note| self.console.push(|| note));
        }
    }

    #[cfg(feature = "capture")]
    pub(super) fn has_whole_messages(&self) -> bool {
        self.messages.as_ref().is_some_and(|messages| messages.begins_whole)
    }

    /// How a reader of defmt messages would begin at the next write, if they have been followed.
    #[cfg(feature = "capture")]
    pub(super) fn defmt_beginning(&self) -> Option<Beginning> {
        self.messages.as_ref()?.beginning()
    }

    /// Takes a write to the port of tags or to that of calls.
    #[inline(never)]
    fn mark(&mut self, note: Note, port: u8, size: Size, value: u32, event: &Event) {
        if port == self.ports.calls && size == Size::Word {
            self.calls.add(note, value, event, self.switch);
        } else if port == self.ports.tags && !event.suspect {
            self.tags.add(note, size, value, event.thread, self.switch);
        }
        self.marks = self.marks.wrapping_add(1);
        let open = self.tags.notes().chain(self.calls.notes());
        if self.marks.is_multiple_of(MARKS_PER_COUNT) && open.count() > MOST_OPEN {
            let Time { cycles, unsure, .. } = event.time.unwrap_or(Time::at(1));
            let (cause, exception) = (Cause::Damage, None);
            self.gap(Gap { overflow: false, cause, cycles, exception, unsure, is_at_start: false });
        }
    }

    pub(super) fn gap(&mut self, gap: Gap) {
        self.gaps[usize::from(gap.overflow)] = Some(self.note(What::Gap(gap)));
        self.handlers.clear();
        self.tags.clear();
        self.messages.iter_mut().for_each(|messages| messages.gap());
        // The hooks wait for the port, so an overflow need not have cost one.
        if !gap.overflow {
            self.calls = Calls::default();
        }
    }

    pub(super) fn switch(&mut self, switch: Switch) {
        let note = self.note(What::Switch(switch));
        if let Some(What::Switch(Switch { to: Some(from), .. })) = self.switch.map(|it| it.what) {
            from.entry(&mut self.threads)[1] = Some(note);
        }
        match switch.to {
            Some(to) => to.entry(&mut self.threads)[0] = Some(note),
            None => self.tags.clear(),
        }
        self.switch = Some(note);
    }

    /// Takes out the last sound packets of `comparator`, of those that have come since the last gap.
    #[cfg(feature = "capture")]
    pub(super) fn take_accesses(&mut self, comparator: u8) -> Vec<Event> {
        let last_gap = self.gaps.iter().flatten().map(|gap| gap.order).max().unwrap_or(0);
        let mut notes = std::mem::take(&mut self.data[usize::from(comparator & 3)]).notes;
        notes.retain(|note| note.order > last_gap);
        notes.sort_by_key(|note| note.order);
        let sound = |note: Note| match note.what.retell() {
            Outside::Event(event) if !event.suspect => Some(event),
            _ => None,
        };
        notes.into_iter().filter_map(sound).collect()
    }

    fn notes(&self) -> Vec<Note> {
        let single = [self.doubted_exception, self.switch];
        let slots = self.exceptions.iter().flatten().chain(self.threads.iter().flatten());
        let slots =
            slots.chain(&single).chain(&self.gaps).chain(&self.writes).chain(&self.global_time);
        let lists = [&self.handlers, &self.console.notes, &self.samples.notes];
        let lists = lists.into_iter().chain(self.data.iter().map(|it| &it.notes)).flatten();
        let lists = lists.chain(self.messages.iter().flat_map(|messages| messages.notes()));
        let marks = self.tags.notes().chain(self.calls.notes());
        let mut notes: Vec<Note> = slots.flatten().chain(lists).chain(marks).copied().collect();
        notes.sort_by_key(|note| note.order);
        notes.dedup_by_key(|note| note.order);
        notes
    }

    /// Tells `analysis` all of it, in order. It hears of threads only if it `has_threads`.
    pub(super) fn retell(&self, has_threads: bool, analysis: &mut impl Analysis) {
        let mut open: u16 = 0;
        for note in self.notes() {
            match note.what.retell() {
                Outside::Event(mut event) if analysis.wants(&event.packet) => {
                    event.thread = event.thread.filter(|_| has_threads);
                    event.transition = self.transition(note, &event, &mut open);
                    analysis.outside(Outside::Event(event));
                }
                Outside::Event(_) => {}
                Outside::Switch(_) if !has_threads => {}
                news => analysis.outside(news),
            }
        }
    }

    /// The handlers that were round an exception packet are forgotten, unless they are still open. So it
    /// is told as if only those had been. `open` counts the ones that have been told of.
    fn transition(&self, note: Note, event: &Event, open: &mut u16) -> Option<Transition> {
        let Packet::Exception { action, .. } = event.packet else { return None };
        if event.suspect || action == Action::Reserved {
            return None;
        }
        let kept = *open;
        let stays_open = self.handlers.iter().any(|it| it.order == note.order);
        *open = kept.saturating_add(stays_open.into());
        let depth = kept.saturating_add((stays_open || action == Action::Enter).into());
        Some(Transition { kept, depth, ..Transition::default() })
    }
}
