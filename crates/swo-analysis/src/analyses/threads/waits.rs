//! How long each thread was without the processor, who ran meanwhile, and why it had lost that.

use super::report::{Row, Runner};
use crate::firmware::Labels;
use crate::ground::Length;
use crate::report::{Doubts, Reason};
use crate::stream::{Switch, Thread, Time};

/// Of those that ran during an absence, only so many are kept.
pub(super) const MOST_RUNNERS: usize = 16;

/// Only for so many threads, as each needs a number for every other.
const MOST_EXPLAINED: usize = 128;

/// A thread has stopped running once it has been away this many times as long as ever before.
const STOPPED: u64 = 10;

/// The longest of some times.
#[derive(Clone, Copy, Debug, Default)]
struct Longest {
    length: Length,
    at: Option<u64>,
    /// How long one has been that had not ended.
    open: u64,
    /// One that had begun before the stream did may have been this long in it.
    unbegun: u64,
}

impl Longest {
    /// Returns whether it is the longest so far.
    fn add(&mut self, start: Time, end: Time) -> bool {
        let length = start.until(end);
        let is_longest = self.at.is_none() || length.seen > self.length.seen;
        self.at = if is_longest { Some(start.cycles) } else { self.at };
        self.length = self.length.max(length);
        is_longest
    }

    fn add_open(&mut self, start: Option<Time>, end: Time) {
        self.open = self.open.max(start.map_or(0, |start| start.until(end).least));
    }

    /// Its length and its start. Its bounds are added as those of `key`.
    fn figures(self, key: &'static str, bounds: &mut Doubts) -> (Option<u64>, Option<u64>) {
        let seen = self.at.map(|_| self.length.seen);
        bounds.add(key, self.length.into(), Reason::Timing);
        if seen.is_some() {
            bounds.add(key, self.length.max(Length::up_to(self.unbegun)).into(), Reason::Unplaced);
        }
        bounds.open_up(key, seen.filter(|&seen| self.open > seen), Reason::Unfinished);
        (seen, self.at)
    }
}

#[derive(Clone, Debug, Default)]
struct ThreadWaits {
    address: u32,
    has_run: bool,
    /// The sum of its runs, each from switch to switch.
    ran: u64,
    /// When it lost the processor, and for how long each thread had run by then.
    left_at: Option<Time>,
    others_ran: Vec<u64>,
    /// When it became ready, unless it has blocked since.
    woke_at: Option<Time>,
    away: Longest,
    absences: u64,
    all_away: u64,
    /// Who ran in the longest absence, the longest first, and who ran last.
    runners: Vec<(u32, u64)>,
    last_runner: u32,
    latency: Longest,
    response: Longest,
    blocked: u64,
    preempted: u64,
    /// How often it has run although its state said that it could not.
    contradictions: u64,
}

/// What only the hunt for a cause needs to know of a thread's longest absence.
#[derive(Clone, Copy, Debug)]
pub(super) struct Absence {
    /// How many times as long as the average of the others it was.
    pub(super) factor: f64,
    pub(super) last_runner: u32,
}

/// A wait counts if it ends in the window.
#[derive(Clone, Debug, Default)]
pub(super) struct Waits {
    /// By the threads' indexes.
    threads: Vec<ThreadWaits>,
    running: Option<(Thread, Option<Time>)>,
    /// The end of the window, once that has come.
    closed_at: Option<Time>,
}

impl Waits {
    /// Returns for how long the new thread was away, if that is known.
    pub(super) fn switch(&mut self, switch: Switch, is_counted: bool) -> Option<u64> {
        let Some(to) = switch.to.filter(|_| !switch.undoes_earlier) else {
            self.forget(switch);
            return None;
        };
        to.entry(&mut self.threads).address = to.address;
        if let Some(end) = self.closed_at {
            to.entry(&mut self.threads).latency.add_open(switch.ready_at, end);
            return None;
        }
        let last_runner = self.leave(switch, is_counted);
        self.running = Some((to, switch.time));

        let own = to.entry(&mut self.threads);
        own.woke_at = switch.ready_at.or(own.woke_at);
        own.contradictions += u64::from(switch.is_contradicted && is_counted);
        let is_first_run = !std::mem::replace(&mut own.has_run, true);
        let (left_at, now) = (own.left_at.take(), switch.time.filter(|_| is_counted)?);
        if is_first_run {
            own.away.unbegun = now.cycles;
        }
        switch.ready_at.into_iter().for_each(|since| _ = own.latency.add(since, now));
        let cycles = left_at?.until(now).seen;
        own.absences += 1;
        own.all_away = own.all_away.saturating_add(cycles);
        if own.away.add(left_at?, now) && to.index() < MOST_EXPLAINED {
            self.note_runners(to, last_runner);
        }
        Some(cycles)
    }

    /// Ends the run of the thread before `switch`, and returns its address.
    fn leave(&mut self, switch: Switch, is_counted: bool) -> u32 {
        let Some((thread, since)) = self.running else { return 0 };
        let own = thread.entry(&mut self.threads);
        own.ran += since.zip(switch.time).map_or(0, |(since, now)| since.until(now).seen);
        own.left_at = switch.time;
        own.blocked += u64::from(is_counted && switch.has_blocked == Some(true));
        own.preempted += u64::from(is_counted && switch.has_blocked == Some(false));
        let woke_at = own.woke_at.take_if(|_| switch.has_blocked != Some(false));
        if let Some((since, now)) =
            woke_at.zip(switch.time).filter(|_| is_counted && switch.has_blocked.is_some())
        {
            own.response.add(since, now);
        }
        if thread.index() >= MOST_EXPLAINED {
            return thread.address;
        }
        let mut others_ran = std::mem::take(&mut own.others_ran);
        others_ran.clear();
        others_ran.extend(self.threads.iter().map(|other| other.ran));
        thread.entry(&mut self.threads).others_ran = others_ran;
        thread.address
    }

    #[cold]
    fn note_runners(&mut self, thread: Thread, last_runner: u32) {
        let before = self.threads[thread.index()].others_ran.iter().chain(std::iter::repeat(&0));
        let since =
            self.threads.iter().zip(before).map(|(other, then)| (other.address, other.ran - then));
        let mut runners: Vec<_> = since.filter(|&(_, cycles)| cycles > 0).collect();
        runners.sort_by_key(|&(address, cycles)| (std::cmp::Reverse(cycles), address));
        let own = thread.entry(&mut self.threads);
        (own.runners, own.last_runner) =
            (runners.into_iter().take(MOST_RUNNERS).collect(), last_runner);
    }

    /// Nothing is timed across a gap, or across switches that did not happen.
    fn forget(&mut self, switch: Switch) {
        if switch.undoes_earlier {
            self.threads.clear();
        }
        self.threads.iter_mut().for_each(|waits| (waits.left_at, waits.woke_at) = (None, None));
        self.running = switch.to.map(|thread| (thread, None));
        switch.to.into_iter().for_each(|it| it.entry(&mut self.threads).address = it.address);
    }

    /// Only who runs from `now` on counts as having run meanwhile.
    pub(super) fn open(&mut self, now: Time) {
        self.threads.iter_mut().for_each(|waits| (waits.ran, waits.others_ran) = (0, Vec::new()));
        self.running = self.running.map(|(thread, _)| (thread, Some(now)));
    }

    /// Notes the waits that have not ended by `end`, unless it has been closed before.
    pub(super) fn close(&mut self, end: Time) {
        for waits in self.threads.iter_mut().filter(|_| self.closed_at.is_none()) {
            waits.away.add_open(waits.left_at, end);
            waits
                .response
                .add_open(waits.woke_at.filter(|_| waits.blocked + waits.preempted > 0), end);
        }
        self.closed_at.get_or_insert(end);
    }

    /// The same for the threads that are ready and `waiting`.
    pub(super) fn add_waiting(&mut self, waiting: &[(u32, Time)], end: Time) {
        for waits in &mut self.threads {
            let since = waiting
                .iter()
                .find(|(address, _)| *address == waits.address)
                .map(|&(_, time)| time);
            waits.latency.add_open(since, end);
            waits.response.add_open(since, end);
        }
    }

    /// The address of each thread that has stopped running, and how long it has been away.
    pub(super) fn stopped(&self) -> impl Iterator<Item = (u32, u64)> {
        let has_stopped = |waits: &&ThreadWaits| {
            waits.absences > 1 && waits.away.open > waits.away.length.seen.saturating_mul(STOPPED)
        };
        self.threads.iter().filter(has_stopped).map(|waits| (waits.address, waits.away.open))
    }

    /// Whether the comparator that is said to have the state of `thread` has something else.
    pub(super) fn is_contradicted(&self, thread: Thread) -> bool {
        self.threads.get(thread.index()).is_some_and(|waits| waits.contradictions > 0)
    }

    pub(super) fn fill_in(
        &self,
        thread: Thread,
        row: &mut Row,
        labels: &Labels<'_>,
    ) -> Option<Absence> {
        let waits = self.threads.get(thread.index())?;
        (row.away_max, row.away_max_at) = waits.away.figures("away_max", &mut row.bounds);
        let runner = |&(address, cycles): &(u32, u64)| Runner {
            name: labels.thread(address),
            address,
            cycles,
        };
        row.away_max_behind = row
            .away_max
            .filter(|_| thread.index() < MOST_EXPLAINED)
            .map(|_| waits.runners.iter().map(runner).collect());
        if waits.contradictions == 0 {
            (row.latency_max, row.latency_max_at) =
                waits.latency.figures("latency_max", &mut row.bounds);
            (row.response_max, row.response_max_at) =
                waits.response.figures("response_max", &mut row.bounds);
            // A comparator that never sends would make every switch look like a preemption.
            row.blocked = Some(waits.blocked).filter(|&count| count > 0);
            row.preempted = row.blocked.map(|_| waits.preempted);
        }
        let usual = (waits.all_away - row.away_max?) as f64 / (waits.absences - 1) as f64;
        let factor = Some(row.away_max? as f64 / usual).filter(|factor| factor.is_finite());
        Some(Absence { factor: factor.unwrap_or(1.0), last_runner: waits.last_runner })
    }
}
