//! From the hooks' words and the context to the steps of a call tree.

use swo::{ExceptionNumber, Packet, Size};

use super::hooks::{Hook, HookReader, Word};
use super::pace::Pace;
use super::stacks::Stacks;
use super::tree::Step;
use crate::firmware::{Labels, Symbols};
use crate::ground::Length;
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
    spent_until: Option<Time>,
    /// How many have been given out since the last hook.
    spent: Length,
    /// Of the time after `spent_until`, this much may belong to what ran before a delayed exception
    /// packet.
    owed: u64,
    /// The time that was nobody's, as a switch had no timestamp.
    pub(super) unplaced: u64,
    /// The time of the first hook.
    pub(super) first: Option<Time>,
    /// The ELF file, even if it does not fit.
    given_symbols: Option<&'a Symbols>,
    /// A switch had no timestamp, so the cycles up to the next hook go to no function.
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
        Self {
            port,
            stacks: Stacks::new(symbols),
            is_lost: true,
            given_symbols: symbols,
            ..Self::default()
        }
    }

    pub(crate) fn set_symbols(&mut self, symbols: Option<&'a Symbols>) {
        (self.given_symbols, self.stacks.symbols) = (symbols, symbols);
    }

    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Step> + '_ {
        self.stacks.steps.drain(..)
    }

    /// Takes an exception packet that changes no call's time, and returns whether `event` is one. Most
    /// streams have no hooks, and so have only these.
    #[inline(always)]
    pub(super) fn skip(&mut self, event: &Event) -> bool {
        let is_idle =
            self.spent_until.is_none() && matches!(event.packet, Packet::Exception { .. });
        if is_idle {
            self.stacks.exception = handler(event.exception);
        }
        is_idle
    }

    fn spend(&mut self, amount: Length) {
        self.spent += amount;
        if self.is_untimed {
            self.unplaced = self.unplaced.saturating_add(amount.most);
        }
        let lane = self.stacks.running_lane().filter(|_| !self.is_untimed);
        self.stacks.steps.push(Step::Spend { lane, amount });
    }

    /// Gives out the cycles up to `now`, at which something else begins to run.
    pub(super) fn spend_until(&mut self, now: Time) {
        let Some(then) = self.spent_until.filter(|then| then.cycles <= now.cycles) else { return };
        self.spent_until = Some(now);
        let owed = Length::up_to(std::mem::take(&mut self.owed));
        self.spend(then.until(now).less(owed));
    }

    /// Something else has begun to run at some time before `latest`. The time since the last known
    /// one counts as its, but may not be.
    fn change_by(&mut self, latest: Time) {
        if let Some(then) = self.spent_until {
            self.owed = then.until(latest).most;
            self.spend(Length::up_to(self.owed));
        }
    }

    fn hook(&mut self, hook: Hook) {
        if let Some(time) = self.pace.interval(hook) {
            // What has been given out by the timestamps is a part of what CYCCNT has measured.
            self.spend(time.less(self.spent));
        }
        (self.spent, self.owed) = (Length::default(), 0);
        self.spent_until = hook.time;
        self.first = self.first.or(hook.time);
        self.time = hook.time;
        self.is_untimed = false;
        self.is_lost = false;
        if hook.is_entry { self.stacks.enter(hook) } else { self.stacks.exit(hook) }
    }

    pub(crate) fn switch(&mut self, switch: Switch) {
        match switch.time.filter(|_| self.spent_until.is_some()) {
            Some(time) => self.spend_until(time),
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
        self.stacks.symbols = before.labels(&Labels::of(self.given_symbols)).symbols;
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
            self.stacks.exception = handler(event.exception);
            return self.word(value, &event);
        }
        match event.time {
            Some(time) if time.delayed => self.change_by(time),
            Some(time) => self.spend_until(time),
            None => {}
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
            Outside::WindowOpens(time) => {
                self.spend_until(time);
                self.pace.begin_window();
                (self.unplaced, self.stacks.lost, self.stacks.too_deep) = (0, 0, 0);
            }
            Outside::WindowCloses(time) => self.spend_until(time),
        }
    }
}
