//! What came before each entry: the same handler's last one, and the handler that it waited for.

use swo::{Action, ExceptionNumber};

use crate::stream::Event;

pub(super) const EXCEPTIONS: usize = 512;

/// A pending handler follows an exit in a dozen cycles or so. This allows for slow memory, and
/// for timestamps with a prescaler.
const TAIL_CHAIN: u64 = 256;
/// The same if a return is traced between the two. Any later entry has only just become pending.
const AFTER_RETURN: u64 = 32;

/// An entry's time, with its stretch.
#[derive(Clone, Copy, Debug)]
struct Moment {
    stretch: u64,
    cycles: u64,
}

/// Stands for an entry that has not happened. No real time has this stretch, so nothing is measured from it.
const NEVER: Moment = Moment { stretch: u64::MAX, cycles: 0 };

/// What is known of an entry.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub(crate) time: Option<u64>,
    /// The cycles since the same handler's last entry, with no gap between.
    pub(crate) period: Option<u64>,
    /// The handler that ran right up to it.
    pub(crate) behind: Option<ExceptionNumber>,
}

#[derive(Clone, Debug)]
pub(crate) struct Entries {
    last: Box<[Moment; EXCEPTIONS]>,
    /// The last exit, if it was timed and no entry has followed.
    exit: (ExceptionNumber, Moment),
    /// How soon after it an entry must come, to have waited for it.
    reach: u64,
}

impl Default for Entries {
    fn default() -> Self {
        Self {
            last: Box::new([NEVER; EXCEPTIONS]),
            exit: (ExceptionNumber::THREAD, NEVER),
            reach: 0,
        }
    }
}

impl Entries {
    /// Takes every exception event, and describes those that are sound entries.
    #[inline(always)]
    pub(crate) fn add(
        &mut self,
        number: ExceptionNumber,
        action: Action,
        event: &Event,
    ) -> Option<Entry> {
        let time = event.time.map(|time| time.cycles);
        let now = time.map_or(NEVER, |cycles| Moment { stretch: event.stretch, cycles });
        match action {
            Action::Enter if !event.suspect => {}
            Action::Exit => {
                self.exit = (number, now);
                self.reach = TAIL_CHAIN;
                return None;
            }
            _ => {
                self.reach = AFTER_RETURN;
                return None;
            }
        }
        let (exited, exit) = self.exit;
        self.exit.1 = NEVER;
        let last = std::mem::replace(&mut self.last[usize::from(number.0) % EXCEPTIONS], now);
        let since = |then: Moment| {
            time.filter(|_| then.stretch == event.stretch).map(|now| now.wrapping_sub(then.cycles))
        };
        let behind = since(exit).filter(|&cycles| cycles <= self.reach).map(|_| exited);
        Some(Entry { time, period: since(last), behind })
    }
}
