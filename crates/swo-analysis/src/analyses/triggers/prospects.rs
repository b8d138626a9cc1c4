//! Which conditions the stream so far gives no hope for.

use super::Triggers;
use super::condition::{Condition, Field};
use super::limit::Subject;
use crate::ground::{Caveat, Code, Remedy};

/// The kinds of trace that have come.
#[derive(Clone, Debug, Default)]
pub(super) struct Seen {
    pub(super) exceptions: bool,
    pub(super) tags: bool,
    pub(super) text: bool,
    pub(super) ready_times: bool,
    pub(super) values: Vec<Subject>,
    pub(super) threads: Vec<u32>,
}

impl Triggers<'_> {
    /// Whether every condition needs time, which the stream has not shown.
    pub fn is_hopeless(&self) -> bool {
        self.now.is_none() && self.conditions.iter().all(Condition::needs_time)
    }

    /// A warning for each condition that needs a kind of trace which has not come so far. A probe
    /// `sees_resets` itself.
    pub fn prospects(&self, sees_resets: bool) -> Vec<Caveat> {
        let warn = |condition: &Condition| {
            let (lack, remedy) = self.lack(condition, sees_resets)?;
            let message = format!("'{condition}' cannot be met unless the stream changes: {lack}");
            Some(Caveat { remedy, ..Caveat::new(Code::Empty, message) })
        };
        self.conditions.iter().filter_map(warn).collect()
    }

    fn lack(&self, condition: &Condition, sees_resets: bool) -> Option<(String, Option<Remedy>)> {
        let seen = &self.seen;
        let mut limits = self.timers.limits.iter();
        let limit = limits
            .find(|it| matches!(condition, Condition::Figure(check, _) if *check == it.check));
        let subjects = || limit.into_iter().flat_map(|limit| &limit.subjects);
        let is_traced = |subject: &Subject| match subject {
            Subject::Handler(_) => seen.exceptions,
            Subject::Tag(_) => seen.tags,
            Subject::Thread(_) => true,
            Subject::Variable(_) | Subject::Port(_) => seen.values.contains(subject),
        };
        let no_exceptions = (
            "it has no exceptions; enable EXCTRCENA in DWT_CTRL",
            Some(Remedy::Trace("exc".into())),
        );
        let (lack, remedy) = match (condition, condition.field(), subjects().next()) {
            _ if condition.needs_time() && self.now.is_none() => (
                "it has no timestamps; enable them with TSENA in ITM_TCR",
                Some(Remedy::Timestamps),
            ),
            (Condition::Fault, ..) if !seen.exceptions => no_exceptions,
            (Condition::Reset, ..) if !(seen.exceptions || seen.tags || sees_resets) => {
                no_exceptions
            }
            (Condition::Text(_), ..) if !seen.text => ("the chosen ports have had no text", None),
            (_, Some(Field::Latency | Field::Response), _) if !seen.ready_times => {
                ("it does not say when a thread becomes ready", None)
            }
            (_, None, _) => return None,
            _ if subjects().any(is_traced) => return None,
            (.., Some(Subject::Handler(_))) => no_exceptions,
            (.., Some(Subject::Tag(_))) => ("it has no tags", Some(Remedy::TagPort)),
            (.., Some(_)) => ("no such value has come", None),
            _ if seen.threads.is_empty() => {
                ("no thread pointer was written; set its watch up", Some(Remedy::WatchThreads))
            }
            _ => {
                let names: Vec<_> =
                    seen.threads.iter().take(12).map(|&it| self.labels.thread(it)).collect();
                return Some((format!("the threads that have run are {}", names.join(", ")), None));
            }
        };
        Some((lack.into(), remedy))
    }
}
