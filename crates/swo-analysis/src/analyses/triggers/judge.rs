//! Judges what the stream shows against the conditions.

use swo::{Action, Packet, Size};

use super::limit::{Limit, Subject};
use super::timers::Happening;
use super::{Condition, Field, Firing, Triggers};
use crate::analyses::data::{Data, Record};
use crate::analyses::exceptions::is_fault;
use crate::ground::{Value, length};
use crate::report::Interval;
use crate::report::budget::Verdict;
use crate::stream::{Analysis, Cause, Event, Gap, Needs, News, Span, Switch, TagLanes, Time};

impl Triggers<'_> {
    /// Returns whether it is the first moment.
    #[cold]
    fn fire(&mut self, condition: impl ToString, reason: String, time: Option<Time>) -> bool {
        let time = time.or(self.now).map(|time| time.cycles);
        let is_first =
            self.firing.is_none() && self.armed.is_none_or(|it| it.contains(time.unwrap_or(0)));
        if is_first {
            let condition = condition.to_string();
            self.firing = Some(Firing { condition, reason, time, since: None, is_open: false });
        }
        is_first
    }

    fn fire_on(&mut self, condition: Condition, reason: String, time: Option<Time>) {
        if self.conditions.contains(&condition) {
            self.fire(condition, reason, time);
        }
    }

    /// Judges a happening that has gone on until `end`, and still does if it `is_open`.
    fn judge(&mut self, happening: Happening, end: Time, is_open: bool) {
        let Happening { subject, field, start } = happening;
        let time = start.until(end);
        let bounds = if is_open { Interval::at_least(time.least as f64) } else { time.into() };
        let limits = || self.timers.limits.iter().filter(|limit| limit.covers(subject, field));
        let Some(limit) = limits().find(|limit| limit.verdict(bounds) == Verdict::Pass) else {
            let seems_met =
                limits().any(|it| it.verdict(Interval::exact(time.seen as f64)) == Verdict::Pass);
            return self.doubtful += u64::from(seems_met && !is_open);
        };
        if !is_open && self.open.take_if(|open| *open == happening).is_some() {
            self.firing = None;
        }
        let (name, time) = (subject.name(&self.labels), length(time.seen, self.clock));
        let reason = match (field, is_open) {
            (Field::Total, false) => format!("{name} ran for {time}"),
            (Field::Total, true) => format!("{name} had been running for {time}"),
            (Field::Period, false) => format!("{name} came {time} after its last entry"),
            (Field::Period, true) => format!("{name} had not come for {time}"),
            (Field::Latency, _) => format!("{name} was ready for {time} before it ran"),
            (Field::Response, false) => {
                format!("{name} took {time} from being ready to blocking again")
            }
            (Field::Response, true) => {
                format!("{name} had not blocked again {time} after being ready")
            }
            (_, false) => format!("{name} was away for {time}"),
            (_, true) => format!("{name} had been away for {time}"),
        };
        if self.fire(limit.check.clone(), reason, Some(end)) {
            self.open = is_open.then_some(happening);
            self.firing =
                self.firing.take().map(|it| Firing { since: Some(start.cycles), is_open, ..it });
        }
    }

    #[inline(always)]
    fn judge_ended(&mut self) {
        while let Some((happening, end)) = self.timers.ended.pop() {
            self.judge(happening, end, false);
        }
    }

    /// A write that leaves the value unknown may have made it anything, and so fires.
    fn judge_value(
        &mut self,
        subject: Subject,
        value: Option<Value>,
        writer: Option<&str>,
        time: Option<Time>,
    ) {
        if !self.seen.values.contains(&subject) {
            self.seen.values.push(subject);
        }
        let is_met = |limit: &&Limit| {
            limit.covers(subject, Field::Value)
                && value
                    .is_none_or(|it| limit.verdict(Interval::exact(it.as_f64())) == Verdict::Pass)
        };
        let Some(limit) = self.timers.limits.iter().find(is_met) else { return };
        let name = subject.name(&self.labels);
        let place = writer.map_or(String::new(), |function| format!(" in {function}"));
        let reason = match value {
            Some(value) => format!("{name} was {value}{place}"),
            None => format!("a part of {name} was written{place}, so it may have any value"),
        };
        self.fire(limit.check.clone(), reason, time);
    }

    #[inline(never)]
    fn access(&mut self, event: Event) {
        self.data.event(event);
        self.judge_accesses();
    }

    fn judge_accesses(&mut self) {
        while let Some(access) = self.data.as_mut().and_then(Data::take_next) {
            let record = Record::new(&access, &self.labels.variables, self.labels.symbols);
            if record.value.is_some() || record.partial && record.write == Some(true) {
                let (value, writer) = (record.value, record.function.map(String::from));
                self.judge_value(
                    Subject::Variable(access.comparator),
                    value,
                    writer.as_deref(),
                    access.time,
                );
            }
        }
    }

    fn judge_text(&mut self) {
        let Some((console, texts)) = &mut self.console else { return };
        let mut found = None;
        console.drain(|fragment| {
            self.seen.text |= !fragment.bytes.is_empty();
            let mut met = texts
                .iter_mut()
                .filter_map(|(wanted, until)| until.last_byte(fragment).and(Some(wanted)));
            found = found.take().or(met.next().map(|wanted| (wanted.clone(), fragment.time)));
        });
        if let Some((wanted, time)) = found {
            self.fire_on(
                Condition::Text(wanted.clone()),
                format!("the target printed {wanted:?}"),
                time,
            );
        }
    }

    #[inline(never)]
    fn write(&mut self, port: u8, size: Size, value: u32, event: &Event) {
        if let Some((console, _)) = &mut self.console {
            console.event(*event);
            self.judge_text();
        }
        if event.suspect {
            return;
        }
        if port == self.labels.tag_port && size == Size::Byte {
            self.seen.tags = true;
            self.timers.tag(value as u8, event);
            self.judge_ended();
        } else if let Some(value_type) =
            self.data.as_ref().and_then(|_| self.labels.port_type(port))
        {
            self.judge_value(
                Subject::Port(port),
                Some(value_type.read(value, size)),
                None,
                event.time,
            );
        }
    }

    fn switch(&mut self, switch: Switch) {
        if let Some(thread) =
            switch.to.filter(|thread| !self.seen.threads.contains(&thread.address))
        {
            self.seen.threads.push(thread.address);
            self.name_threads();
        }
        self.seen.ready_times |= switch.ready_at.is_some();
        self.timers.switch(switch);
        self.judge_ended();
    }

    /// A probe may give a thread's name only after it has run.
    fn name_threads(&mut self) {
        for limit in &mut self.timers.limits {
            self.seen
                .threads
                .iter()
                .for_each(|&address| limit.consider_thread(address, &self.labels));
        }
    }

    #[cold]
    fn judge_overdue(&mut self) {
        if let (Some(now), None) = (self.now, &self.firing) {
            self.timers
                .overdue(now)
                .into_iter()
                .for_each(|happening| self.judge(happening, now, true));
        }
    }
}

impl Analysis for Triggers<'_> {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME | Needs::THREADS
    }

    fn join_stream(&mut self, before: &Span) {
        self.armed = before.settings.window;
        self.labels = self.labels.with(&before.learned);
        self.timers.tags = TagLanes::new(before.settings.threads.is_some());
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        match *packet {
            Packet::Exception { .. } => true,
            Packet::Instrumentation { port, .. } => {
                port == self.labels.tag_port || self.console.is_some() || self.data.is_some()
            }
            _ => self.data.wants(packet),
        }
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        match event.packet {
            Packet::Exception { number, action } => {
                self.seen.exceptions |= !event.suspect;
                if is_fault(number) && action == Action::Enter && !event.suspect {
                    self.fire_on(Condition::Fault, format!("the core took a {number}"), event.time);
                }
                self.timers.exception(number, action, &event);
                self.judge_ended();
            }
            Packet::Instrumentation { port, size, value } => {
                self.write(port, size, value, &{ event })
            }
            _ => self.access(event),
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.timers.gap();
        self.console.iter_mut().for_each(|(console, _)| console.gap(gap));
        self.data.gap(gap);
        self.judge_accesses();
        if gap.cause == Cause::Reset {
            self.fire_on(Condition::Reset, "the target was reset".into(), None);
        }
        // A capture may begin with junk, which is no loss.
        if gap.overflow || !gap.is_at_start {
            self.fire_on(
                Condition::Gap,
                format!("packets are missing ({})", gap.cause.name()),
                None,
            );
        }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::ClockMoved(now) => {
                self.now = Some(now);
                if now.cycles >= self.timers.deadline {
                    self.judge_overdue();
                }
            }
            News::Switch(switch) => self.switch(switch),
            News::Second => {
                self.console.iter_mut().for_each(|(console, _)| console.news(News::Second));
                self.data.news(News::Second);
                self.name_threads();
                self.judge_text();
                self.judge_accesses();
            }
            _ => {}
        }
    }

    fn finish(&mut self, cycles: u64) {
        self.console.iter_mut().for_each(|(console, _)| console.finish(cycles));
        self.data.finish(cycles);
        self.judge_text();
        self.judge_accesses();
    }
}
