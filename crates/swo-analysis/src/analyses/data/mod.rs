//! Accesses to watched variables.

mod access;
mod curves;
mod habits;
mod ranges;
mod record;
mod tally;
mod variables;
mod writers;

use std::collections::VecDeque;

use serde::{Deserialize, Serialize};
use swo::Packet;

pub use self::access::{Access, Part};
pub use self::curves::{Column, Curves};
use self::habits::Habits;
pub use self::ranges::{VariableReport, VariableRow};
pub use self::record::Record;
pub use self::tally::Tally;
pub use self::writers::{WriterReport, WriterRow};
use crate::firmware::Labels;
pub use crate::firmware::{Meaning, Variable, Variables};
use crate::ground::{Caveat, Code, Remedy, count};
use crate::report::{About, has_about};
use crate::stream::{Analysis, Event, Gap, News, Outside, Span, Time};

/// A PC or address stops waiting for its value once this many later accesses have come.
const PATIENCE: usize = 64;

/// What has been reported, and what has not.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// Accesses reported.
    pub accesses: u64,
    /// Those with no time.
    pub untimed: u64,
    /// Those whose timestamp was delayed.
    pub delayed: u64,
    /// Packets dropped because they may be wrong.
    pub dropped: u64,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
}
has_about!(Report);

#[derive(Clone, Copy, Debug)]
struct Slot {
    access: Access,
    stretch: u64,
    /// Its value may still come.
    open: bool,
    /// It was already here a second ago.
    old: bool,
    /// It began before or after the window.
    is_outside: bool,
}

/// Pairs each PC or address with the value of the same comparator.
#[derive(Debug, Default)]
pub struct Data {
    /// In stream order, so that a lone PC keeps its place.
    slots: VecDeque<Slot>,
    ready: Vec<Access>,
    habits: Habits,
    counts: Report,
    /// If set, it is given every access.
    pub curves: Option<Curves>,
}

impl Data {
    /// No access seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the accesses that are complete.
    pub fn drain(&mut self) -> impl Iterator<Item = Access> + '_ {
        self.ready.drain(..)
    }

    /// The counts so far.
    pub fn report(&self, span: &Span) -> Report {
        let records = ("this list", self.counts.accesses);
        Report { about: About::of(records, span, &Labels::default(), [self.lack()]), ..self.counts }
    }

    fn counts(&self) -> &Report {
        &self.counts
    }

    fn lack(&self) -> Option<Caveat> {
        let Report { accesses, untimed, delayed, dropped, .. } = self.counts;
        if accesses + dropped == 0 {
            let message = "no watched access; set a DWT comparator up";
            Some(Caveat::new(Code::Empty, message).mended_by(Remedy::Watch))
        } else {
            let message = format!(
                "accesses: {accesses} in all, {untimed} with no time, {delayed} on delayed timestamps; \
                 {} left out as suspect",
                count(dropped, "packet")
            );
            (untimed + delayed + dropped > 0).then(|| Caveat::new(Code::Untimed, message))
        }
    }

    /// Takes the first of them.
    pub(crate) fn take_next(&mut self) -> Option<Access> {
        (!self.ready.is_empty()).then(|| self.ready.remove(0))
    }

    /// The time of the oldest access that has not been released.
    pub(crate) fn waiting_since(&self) -> Option<Time> {
        self.slots.front()?.access.time
    }

    /// A probe may hold the second half back for a while, so a pause is no reason to give up on it.
    pub(crate) fn second_passed(&mut self) {
        self.close_where(true, |slot| slot.old);
        self.slots.iter_mut().for_each(|slot| slot.old = true);
    }

    pub(crate) fn take(&mut self, event: Event, is_inside: bool) {
        let Some(mut access) = half(event.packet, event.time) else { return };
        let earlier = self.open_slot(access.comparator);
        let mut believed = !event.suspect;
        let mut is_outside = !is_inside;
        if access.value.is_none() {
            // What is in doubt may be the earlier half's own value, misread.
            self.habits.has_damage |= event.suspect;
            if let Some(index) = earlier {
                self.close(index, false);
            }
        } else if let Some(first) = earlier.and_then(|index| self.slots.remove(index)) {
            is_outside = first.is_outside;
            access.pc = first.access.pc;
            access.address = first.access.address;
            access.time = access.time.or(first.access.time);
            if believed {
                self.habits.add_pair(&access);
            }
        } else {
            believed = believed && self.habits.believes_alone(&access);
        }
        if believed {
            let open = access.value.is_none();
            self.slots.push_back(Slot {
                access,
                stretch: event.stretch,
                open,
                old: false,
                is_outside,
            });
        } else {
            self.counts.dropped += u64::from(!is_outside);
        }
        self.release();
    }

    fn open_slot(&self, comparator: u8) -> Option<usize> {
        self.slots.iter().position(|slot| slot.open && slot.access.comparator == comparator)
    }

    /// Gives up waiting for the value of the slot at `index`. With an `excuse`, the value's absence
    /// is no reason to doubt the rest.
    fn close(&mut self, index: usize, excuse: bool) {
        self.slots[index].open = false;
        if !excuse && !self.habits.believes_alone(&self.slots[index].access) {
            self.counts.dropped += u64::from(!self.slots[index].is_outside);
            self.slots.remove(index);
        }
    }

    fn close_where(&mut self, excuse: bool, is_due: impl Fn(&Slot) -> bool) {
        while let Some(index) = self.slots.iter().position(|slot| slot.open && is_due(slot)) {
            self.close(index, excuse);
        }
        self.release();
    }

    fn release(&mut self) {
        while let Some(&Slot { access, stretch, open, is_outside, .. }) = self.slots.front() {
            if open && self.slots.len() <= PATIENCE {
                break;
            } else if open {
                self.close(0, false);
                continue;
            }
            self.slots.pop_front();
            if is_outside {
                continue;
            }
            self.counts.accesses += 1;
            self.counts.untimed += u64::from(access.time.is_none());
            self.counts.delayed += u64::from(access.time.is_some_and(|time| time.delayed));
            self.curves.iter_mut().for_each(|curves| curves.add(&access, stretch));
            self.ready.push(access);
        }
    }
}

/// What one packet says of an access.
#[inline(always)]
fn half(packet: Packet, time: Option<Time>) -> Option<Access> {
    let bare =
        |comparator| Access { time, comparator, write: None, value: None, pc: None, address: None };
    Some(match packet {
        Packet::DataMatch { comparator } => bare(comparator),
        Packet::DataPc { comparator, size, value } => {
            Access { pc: Some(Part { value, size }), ..bare(comparator) }
        }
        Packet::DataAddress { comparator, size, value } => {
            Access { address: Some(Part { value, size }), ..bare(comparator) }
        }
        Packet::DataValue { comparator, write, size, value } => {
            Access { write: Some(write), value: Some(Part { value, size }), ..bare(comparator) }
        }
        _ => return None,
    })
}

impl Analysis for Data {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        half(*packet, None).is_some()
    }

    fn event(&mut self, event: Event) {
        self.take(event, true);
    }

    fn gap(&mut self, gap: Gap) {
        self.habits.add_gap(gap);
        self.close_where(gap.overflow, |_| true);
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.take(event, false),
            Outside::Gap(gap) => self.gap(gap),
            _ => {}
        }
    }

    fn awaits_more(&self) -> bool {
        self.slots.iter().any(|slot| !slot.is_outside)
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        if let News::Second = news {
            self.second_passed();
        }
    }

    fn finish(&mut self, _: u64) {
        self.close_where(true, |_| true);
    }
}
