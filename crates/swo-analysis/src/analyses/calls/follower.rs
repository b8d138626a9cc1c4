//! From the hooks' words and the context to the steps of a call tree.

use swo::{ExceptionNumber, Packet, Size};

use super::hooks::{Hook, HookReader, Word};
use super::pace::Pace;
use super::stacks::Stacks;
use super::tree::Step;
use crate::firmware::Symbols;
use crate::stream::{Analysis, Event, Gap, Outside, Span, Switch, Time};

#[derive(Debug, Default)]
pub(crate) struct Follower<'a> {
    pub(super) port: u8,
    has_threads: bool,
    reader: HookReader,
    pub(super) pace: Pace,
    pub(super) stacks: Stacks<'a>,
    /// Hooks are missing, and no whole one has come since.
    is_lost: bool,
    /// The time up to which cycles have been given out, if it is known.
    spent_until: Option<u64>,
    /// How many have been given out since the last hook.
    spent: u64,
    /// The thread has changed at a time that is not known, so the rest are nobody's.
    is_untimed: bool,
    /// The time of the last hook.
    pub(crate) time: Option<Time>,
}

fn handler(exception: Option<ExceptionNumber>) -> Option<ExceptionNumber> {
    exception.filter(|&number| number != ExceptionNumber::THREAD)
}

impl<'a> Follower<'a> {
    pub(crate) fn new(port: u8, symbols: Option<&'a Symbols>) -> Self {
        // A capture may begin in the middle of a hook.
        Self { port, stacks: Stacks::new(symbols), is_lost: true, ..Self::default() }
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Step> + '_ {
        self.stacks.steps.drain(..)
    }

    fn spend(&mut self, amount: u64) {
        self.spent = self.spent.saturating_add(amount);
        let lane = self.stacks.running_lane().filter(|_| !self.is_untimed);
        self.stacks.steps.push(Step::Spend { lane, amount });
    }

    /// Gives out the cycles up to `now`, at which something else begins to run.
    fn spend_until(&mut self, now: u64) {
        if let Some(then) = self.spent_until {
            self.spent_until = Some(now.max(then));
            self.spend(now.saturating_sub(then));
        }
    }

    fn hook(&mut self, hook: Hook) {
        if let Some(cycles) = self.pace.interval(hook) {
            self.spend(cycles.saturating_sub(self.spent));
        }
        self.spent = 0;
        self.spent_until = hook.time.map(|time| time.cycles);
        self.time = hook.time;
        self.is_untimed = false;
        self.is_lost = false;
        if hook.is_entry { self.stacks.enter(hook) } else { self.stacks.exit(hook) }
    }

    pub(crate) fn switch(&mut self, switch: Switch) {
        match switch.time.filter(|_| self.spent_until.is_some()) {
            Some(time) => self.spend_until(time.cycles),
            None => self.is_untimed = true,
        }
        self.stacks.switch_to(switch.to);
    }

    fn lose_hooks(&mut self) {
        if !std::mem::replace(&mut self.is_lost, true) {
            self.stacks.lost += 1;
            self.stacks.forget_active();
        }
        self.pace.lose_track();
        self.spent_until = None;
    }

    fn word(&mut self, word: u32, event: &Event) {
        if event.suspect {
            self.reader.drop_open_hook();
            return self.lose_hooks();
        }
        // The hooks of an unknown thread leave the stack of some known one out of date.
        if self.has_threads && event.thread.is_none() && self.stacks.has_known_threads {
            self.stacks.forget_threads();
        }
        match self.reader.take(word, event.time) {
            Word::Part => {}
            Word::Last(hook) => self.hook(hook),
            Word::OutOfTurn => self.lose_hooks(),
        }
    }
}

impl Analysis for Follower<'_> {
    fn join_stream(&mut self, before: &Span) {
        self.has_threads = before.settings.threads.is_some();
        self.stacks.thread = before.thread;
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        match *packet {
            Packet::Instrumentation { port, size: Size::Word, .. } => port == self.port,
            packet => matches!(packet, Packet::Exception { .. }),
        }
    }

    fn event(&mut self, event: Event) {
        if let Packet::Instrumentation { value, .. } = event.packet {
            return self.word(value, &event);
        }
        if let Some(time) = event.time.filter(|time| !time.delayed) {
            self.spend_until(time.cycles);
        }
        self.stacks.exception = handler(event.exception);
    }

    /// The hooks wait for the port, so an overflow need not have cost one. The stacks show if it has.
    fn gap(&mut self, gap: Gap) {
        self.stacks.exception = handler(gap.exception);
        if !gap.overflow {
            self.reader.drop_open_hook();
            self.lose_hooks();
            self.stacks.forget_threads();
        }
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.event(event),
            Outside::Gap(gap) => self.gap(gap),
            Outside::Switch(switch) => self.switch(switch),
            Outside::WindowOpens(cycles) | Outside::WindowCloses(cycles) => {
                self.spend_until(cycles);
            }
        }
    }
}
