//! Times the happenings that a limit is on, and notices one that has gone on too long.

use rustc_hash::FxHashMap;
use swo::{Action, ExceptionNumber};

use super::condition::Field;
use super::limit::{Limit, Subject};
use crate::stream::{Event, Switch, TagLanes, Time, split_tag};

/// Something that has begun.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct Happening {
    pub(super) subject: Subject,
    pub(super) field: Field,
    pub(super) start: Time,
}

/// What the limits on one handler come to. Handlers run so often that this is worked out in advance.
#[derive(Clone, Copy, Debug)]
struct HandlerLimits {
    /// No run of fewer cycles than this can meet one, or seem to.
    shortest_run: u64,
    /// A run can meet one before its end, once it has had so many cycles.
    overdue_after: u64,
    has_period: bool,
}

impl HandlerLimits {
    fn of(number: ExceptionNumber, limits: &[Limit]) -> Option<Self> {
        let on = |field| limits.iter().filter(move |it| it.covers(Subject::Handler(number), field));
        let least = |limit: &Limit| limit.check.is_lower_limit().then_some(limit.value as u64);
        let shortest_run = on(Field::Total).map(|limit| least(limit).unwrap_or(0)).min();
        let has_period = on(Field::Period).next().is_some();
        (has_period || shortest_run.is_some()).then(|| Self {
            shortest_run: shortest_run.unwrap_or(u64::MAX),
            overdue_after: on(Field::Total).filter_map(least).min().unwrap_or(u64::MAX),
            has_period,
        })
    }
}

#[derive(Debug)]
pub(super) struct Timers {
    pub(super) limits: Vec<Limit>,
    /// By exception number, if any limit is on it.
    handler_limits: Vec<Option<HandlerLimits>>,
    /// The periods and the absences that have begun.
    waits: FxHashMap<(Subject, Field), Time>,
    /// The runs that are open, of those that are timed.
    handlers: Vec<Option<Happening>>,
    pub(super) tags: TagLanes<Option<Happening>>,
    thread: Option<u32>,
    /// Nothing that is open can pass its limit before this time.
    pub(super) deadline: u64,
    /// What has ended and when, for whoever drains it.
    pub(super) ended: Vec<(Happening, Time)>,
}

impl Timers {
    pub(super) fn new(limits: Vec<Limit>) -> Self {
        let on_handler = |number| HandlerLimits::of(ExceptionNumber(number), &limits);
        Self {
            handler_limits: (0..512).map(on_handler).collect(),
            limits,
            waits: FxHashMap::default(),
            handlers: Vec::new(),
            tags: TagLanes::new(false),
            thread: None,
            deadline: u64::MAX,
            ended: Vec::new(),
        }
    }

    /// When `happening` will have passed a limit, if it goes on.
    fn deadline_of(&self, Happening { subject, field, start }: Happening) -> Option<u64> {
        let limits =
            self.limits.iter().filter(|it| it.covers(subject, field) && it.check.is_lower_limit());
        limits.map(|limit| start.cycles.saturating_add(limit.value as u64)).min()
    }

    /// `None` if no limit is on it, or if it has no time.
    fn begin(&mut self, subject: Subject, field: Field, time: Option<Time>) -> Option<Happening> {
        let start = time.filter(|_| self.limits.iter().any(|it| it.covers(subject, field)))?;
        let happening = Happening { subject, field, start };
        self.deadline = self.deadline.min(self.deadline_of(happening).unwrap_or(u64::MAX));
        Some(happening)
    }

    fn begin_wait(&mut self, subject: Subject, field: Field, time: Option<Time>) {
        if let Some(happening) = self.begin(subject, field, time) {
            self.waits.insert((subject, field), happening.start);
        }
    }

    fn end_wait(&mut self, subject: Subject, field: Field, time: Option<Time>) {
        if self.waits.is_empty() {
            return;
        }
        let start = self.waits.remove(&(subject, field));
        self.ended.extend(start.map(|start| Happening { subject, field, start }).zip(time));
    }

    /// Ends a period and begins the next.
    fn next_period(&mut self, subject: Subject, time: Option<Time>) {
        self.end_wait(subject, Field::Period, time);
        self.begin_wait(subject, Field::Period, time);
    }

    #[inline(always)]
    pub(super) fn exception(&mut self, number: ExceptionNumber, action: Action, event: &Event) {
        let Some(transition) = event.transition else { return self.gap() };
        let kept = usize::from(transition.kept);
        let subject = Subject::Handler(number);
        let limits = self.handler_limits.get(usize::from(number.0)).copied().flatten();
        if let Some(limits) = limits.filter(|_| action == Action::Exit) {
            match transition.finished {
                Some(run) if run.total < limits.shortest_run => {}
                Some(_) => {
                    self.ended.extend(self.handlers.get(kept).copied().flatten().zip(event.time))
                }
                // Its entry may have been lost.
                None => self.end_wait(subject, Field::Period, None),
            }
        }
        self.handlers.truncate(kept);
        if let Some(limits) = limits.filter(|_| action == Action::Enter) {
            if limits.has_period {
                self.next_period(subject, event.time);
            }
            let due = event.time.map(|start| start.cycles.saturating_add(limits.overdue_after));
            self.deadline = self.deadline.min(due.unwrap_or(u64::MAX));
            let run = event.time.map(|start| Happening { subject, field: Field::Total, start });
            self.handlers.push(run);
        } else if transition.depth > transition.kept {
            self.handlers.push(None);
        }
    }

    pub(super) fn tag(&mut self, byte: u8, event: &Event) {
        let (tag, is_entered) = split_tag(byte);
        let mut run = None;
        if is_entered {
            self.next_period(Subject::Tag(tag), event.time);
            run = self.begin(Subject::Tag(tag), Field::Total, event.time);
        }
        let ended = self.tags.change(byte, event.thread, run);
        self.ended.extend(ended.into_iter().filter_map(|(_, run)| run.zip(event.time)));
    }

    pub(super) fn switch(&mut self, switch: Switch) {
        if !self.limits.iter().any(|limit| limit.field.is_of_threads()) {
            return;
        }
        let Some(to) = switch.to.map(|thread| thread.address) else {
            self.waits.retain(|(_, field), _| !field.is_of_threads());
            return self.thread = None;
        };
        self.end_wait(Subject::Thread(to), Field::Away, switch.time);
        let wait = self.begin(Subject::Thread(to), Field::Latency, switch.ready_at);
        self.ended.extend(wait.zip(switch.time));
        self.begin_wait(Subject::Thread(to), Field::Response, switch.ready_at);
        if let Some(from) = self.thread.replace(to) {
            if switch.has_blocked != Some(false) {
                self.end_wait(
                    Subject::Thread(from),
                    Field::Response,
                    switch.has_blocked.and(switch.time),
                );
            }
            self.begin_wait(Subject::Thread(from), Field::Away, switch.time);
        }
    }

    /// Nothing is timed across a gap.
    pub(super) fn gap(&mut self) {
        self.waits.clear();
        self.handlers.clear();
        self.tags.clear();
    }

    /// What has not ended, though its deadline has come by `now`.
    pub(super) fn overdue(&mut self, now: Time) -> Vec<Happening> {
        let waits = self.waits.iter().map(|(&(subject, field), &start)| Happening {
            subject,
            field,
            start,
        });
        let runs =
            self.handlers.iter().chain(self.tags.open().map(|(_, run)| run)).flatten().copied();
        let mut open: Vec<_> =
            waits.chain(runs).filter_map(|it| Some((self.deadline_of(it)?, it))).collect();
        open.sort_by_key(|&(deadline, _)| deadline);
        self.deadline = open.first().map_or(u64::MAX, |&(deadline, _)| deadline);
        open.into_iter().filter(|&(deadline, _)| deadline <= now.cycles).map(|(_, it)| it).collect()
    }
}
