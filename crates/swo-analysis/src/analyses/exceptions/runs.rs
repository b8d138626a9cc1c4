//! Every run of every handler, as a stream.

use serde::{Deserialize, Serialize};
use swo::{ExceptionNumber, Packet};

use super::entries::{Entries, Entry};
use crate::firmware::Labels;
use crate::report::row;
use crate::stream::{Analysis, Event, Gap, Outside, Run};

row! {
    /// One run of a handler. Times are in cycles, and `None` if they are not known.
    #[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
    pub struct RunRecord {
        /// The exception number.
        number: u16 => Number;
        /// The handler's name.
        name: String => Text;
        /// When it was entered.
        time: Option<u64> => Moment;
        /// The time from enter to exit.
        total: Option<u64> => Time;
        /// The same, less the handlers that interrupted it.
        own as "self": Option<u64> => Time;
        /// The time since the same handler's last entry.
        period: Option<u64> => Time;
        /// The handler that ran right up to this entry, and kept it waiting.
        behind: Option<String> => Text;
    }
}

/// Hands out each run as it ends, so an inner one comes before the one that it interrupted.
#[derive(Debug, Default)]
pub struct Runs {
    entries: Entries,
    /// For each open handler, its entry if that was seen in the window.
    open: Vec<Option<(ExceptionNumber, Entry)>>,
    ended: Vec<(ExceptionNumber, Entry, Option<Run>)>,
}

impl Runs {
    /// No run seen yet.
    pub fn new() -> Self {
        Self::default()
    }

    /// Takes the runs that have ended, or have been given up.
    pub fn drain<'a>(&'a mut self, labels: &'a Labels<'_>) -> impl Iterator<Item = RunRecord> + 'a {
        self.ended.drain(..).map(|(number, entry, run)| RunRecord {
            number: number.0,
            name: labels.exception(number),
            time: entry.time,
            total: run.map(|run| run.total),
            own: run.map(|run| run.own),
            period: entry.period,
            behind: entry.behind.map(|number| labels.exception(number)),
        })
    }

    /// Ends all but the first `keep`. `finished` is the outermost of those that end.
    fn end(&mut self, keep: usize, finished: Option<Run>) {
        while self.open.len() > keep {
            let run = finished.filter(|_| self.open.len() == keep + 1);
            let entry = self.open.pop().flatten();
            self.ended.extend(entry.map(|(number, entry)| (number, entry, run)));
        }
    }

    fn take(&mut self, event: &Event, is_inside: bool) {
        let Packet::Exception { number, action } = event.packet else { return };
        let entry = self.entries.add(number, action, event).filter(|_| is_inside);
        let transition = event.transition.unwrap_or_default();
        self.end(transition.kept.into(), transition.finished);
        if transition.depth > transition.kept {
            self.open.push(entry.map(|entry| (number, entry)));
        }
    }
}

impl Analysis for Runs {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        matches!(packet, Packet::Exception { .. })
    }

    fn event(&mut self, event: Event) {
        self.take(&event, true);
    }

    fn gap(&mut self, _: Gap) {
        self.end(0, None);
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.take(&event, false),
            Outside::Gap(gap) => self.gap(gap),
            _ => {}
        }
    }

    fn awaits_more(&self) -> bool {
        self.open.iter().any(Option::is_some)
    }

    fn finish(&mut self, _: u64) {
        self.end(0, None);
    }
}
