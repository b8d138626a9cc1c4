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

#[derive(Debug)]
pub(super) struct Timers {
    pub(super) limits: Vec<Limit>,
    /// By exception number: whether any limit is on it.
    is_timed: Vec<bool>,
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
        let is_timed =
            |number| limits.iter().any(|it| it.subjects.contains(&Subject::Handler(number)));
        Self {
            is_timed: (0..512).map(ExceptionNumber).map(is_timed).collect(),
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

    /// Ends a period and begins the next. Returns the run that begins.
    fn enter(&mut self, subject: Subject, time: Option<Time>) -> Option<Happening> {
        if self.limits.iter().any(|limit| limit.field == Field::Period) {
            self.end_wait(subject, Field::Period, time);
            self.begin_wait(subject, Field::Period, time);
        }
        self.begin(subject, Field::Total, time)
    }

    #[inline(always)]
    pub(super) fn exception(&mut self, number: ExceptionNumber, action: Action, event: &Event) {
        let Some(transition) = event.transition else { return self.gap() };
        let kept = usize::from(transition.kept);
        let is_timed = self.is_timed.get(usize::from(number.0)) == Some(&true);
        if is_timed && action == Action::Exit {
            match transition.finished {
                Some(_) => {
                    self.ended.extend(self.handlers.get(kept).copied().flatten().zip(event.time))
                }
                // Its entry may have been lost.
                None => self.end_wait(Subject::Handler(number), Field::Period, None),
            }
        }
        self.handlers.truncate(kept);
        if is_timed && action == Action::Enter {
            let run = self.enter(Subject::Handler(number), event.time);
            self.handlers.push(run);
        } else if transition.depth > transition.kept {
            self.handlers.push(None);
        }
    }

    pub(super) fn tag(&mut self, byte: u8, event: &Event) {
        let (tag, is_entered) = split_tag(byte);
        let run = is_entered.then(|| self.enter(Subject::Tag(tag), event.time)).flatten();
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
