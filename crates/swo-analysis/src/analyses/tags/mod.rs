//! Cycles by the firmware's own activities.
//!
//! Firmware writes one byte to the tag port whenever the current activity changes: bits 6:0 are the
//! tag that becomes current, and bit 7 is set if it is resumed rather than entered. A 4-byte write
//! that follows is CYCCNT, and is used instead of local timestamps.

mod account;
mod cyccnt;
mod lanes;
mod report;
mod runs;

use swo::{Packet, Size};

use self::account::{Account, Moment};
use self::cyccnt::{Cyccnt, Next, Verdict};
use self::lanes::Lanes;
pub use self::report::{Report, Row};
pub use self::runs::RunRecord;
use crate::firmware::Labels;
pub use crate::firmware::TAG_PORT as DEFAULT_PORT;
pub use crate::firmware::tag_names::Names;
pub use crate::ground::name_list::NamesError;
use crate::stream::{Analysis, Event, Gap, Needs, News, Outside, Span, Switch, Time};

/// So many writes and switches after a window may still show a tag that was open all through it.
const READ_AHEAD: u32 = 128;

/// A byte on the tag port.
#[derive(Clone, Copy, Debug)]
struct TagByte {
    byte: u8,
    time: Option<Time>,
}

/// Reads the changes of tag from their port, and accounts for the cycles between them.
#[derive(Debug)]
pub struct Tags {
    port: u8,
    /// A byte whose CYCCNT may still come.
    pending: Option<TagByte>,
    /// A byte and its CYCCNT, which is so unusual that it waits for the next.
    held: Option<(TagByte, u32)>,
    cyccnt: Cyccnt,
    account: Account,
    /// The cycles that the timestamps so far may have lost.
    unsure: u64,
    /// The writes and the switches that have come since the window has closed.
    read_ahead: Option<u32>,
}

impl Tags {
    /// Reads tags from `port`.
    pub fn new(port: u8) -> Self {
        Self {
            port,
            pending: None,
            held: None,
            cyccnt: Cyccnt::new(port),
            account: Account::new(None),
            unsure: 0,
            read_ahead: None,
        }
    }

    /// Also keeps each run, until that is [drained](Tags::drain).
    #[must_use]
    pub fn with_runs(mut self) -> Self {
        self.account.runs.records = Some(Vec::new());
        self
    }

    /// Takes the runs that have ended, or have been given up.
    pub fn drain<'a>(&'a mut self, labels: &'a Labels<'_>) -> impl Iterator<Item = RunRecord> + 'a {
        self.account.runs.records.iter_mut().flat_map(|runs| runs.drain(..)).map(|run| RunRecord {
            name: labels.tag_names.name(run.tag),
            thread: run.address.map(|address| labels.thread(address)),
            ..run
        })
    }

    /// The account so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        self.account.report(self.port, span, labels)
    }

    fn word(&mut self, reading: u32) {
        self.judge_held(Next::Reading(reading));
        match self.pending.take() {
            Some(tag) if self.cyccnt.is_unusual(reading) => self.held = Some((tag, reading)),
            Some(tag) => self.change(tag, Some(reading)),
            // Its byte was lost.
            None => self.account.gap(),
        }
    }

    /// Takes the pending byte, if there is one, as a change that has no CYCCNT.
    fn give_up_on_word(&mut self) {
        if let Some(tag) = self.pending.take() {
            self.judge_held(Next::Gap);
            self.change(tag, None);
        }
    }

    fn judge_held(&mut self, next: Next) {
        let Some((tag, reading)) = self.held.take() else { return };
        match self.cyccnt.judge(reading, next) {
            Verdict::Sound => self.change(tag, Some(reading)),
            Verdict::Spoiled => {
                self.change(tag, None);
                self.account.gap();
            }
            Verdict::Restarted => {
                self.cyccnt.restart();
                self.account.restart();
                self.change(tag, Some(reading));
            }
        }
    }

    fn switch(&mut self, switch: Switch) {
        self.judge_held(Next::End);
        self.give_up_on_word();
        self.account.switch(switch.to, switch.time);
    }

    fn change(&mut self, tag: TagByte, cyccnt: Option<u32>) {
        if let Some(reading) = cyccnt {
            self.cyccnt.believe(reading);
        }
        self.account.change(tag.byte, Moment { local: tag.time, cyccnt });
    }
}

impl Analysis for Tags {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME | Needs::THREADS
    }

    fn join_stream(&mut self, before: &Span) {
        let records = self.account.runs.records.take();
        self.account = Account::new(before.cycles().map(|_| before.end));
        self.account.runs.records = records;
        self.account.window = before.settings.window;
        self.account.lanes = before.settings.threads.map(|_| Lanes::new(before.thread));
    }

    /// The account leaves out what is not in the window.
    fn outside(&mut self, news: Outside) {
        self.read_ahead = self.read_ahead.map(|count| count.saturating_add(1));
        match news {
            Outside::Event(event) => self.event(event),
            Outside::Gap(gap) => self.gap(gap),
            Outside::Switch(switch) => self.switch(switch),
            Outside::WindowCloses(edge) => (self.unsure, self.read_ahead) = (edge.unsure, Some(0)),
            _ => {}
        }
    }

    fn awaits_more(&self) -> bool {
        self.account.open_runs().next().is_some()
            || self.account.may_be_in_unseen_tag() && self.read_ahead < Some(READ_AHEAD)
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Instrumentation { port, .. } if *port == self.port)
    }

    fn event(&mut self, event: Event) {
        let Packet::Instrumentation { size, value, .. } = event.packet else { return };
        if size == Size::Word && !event.suspect {
            return self.word(value);
        }
        self.give_up_on_word();
        if size == Size::Byte && !event.suspect {
            self.pending = Some(TagByte { byte: value as u8, time: event.time });
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.judge_held(Next::Gap);
        self.give_up_on_word();
        self.account.gap();
        if gap.cycles == 0 {
            self.account.excuse_junk();
        }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::ClockMoved(now) => self.unsure = now.unsure,
            News::Switch(switch) => self.switch(switch),
            _ => {}
        }
    }

    fn finish(&mut self, cycles: u64) {
        self.judge_held(Next::End);
        self.give_up_on_word();
        self.account.finish(Time { unsure: self.unsure, ..Time::at(cycles) });
        self.account.give_up_runs();
    }
}
