//! Looks for a text that may straddle packets.

use std::collections::BTreeMap;

use super::Console;
use super::fragment::Fragment;
use crate::firmware::{Labels, defmt};
use crate::ground::Code;
use crate::report::About;
use crate::report::bounds::Reason;
use crate::report::budget::{Outcome, Verdict};

/// Watches each port's text for one string.
#[derive(Clone, Debug)]
pub(crate) struct Until {
    wanted: Vec<u8>,
    /// For each port, as much of its past text as a match could begin in.
    tails: BTreeMap<u8, Vec<u8>>,
}

impl Until {
    pub(crate) fn new(wanted: &str) -> Self {
        Self { wanted: wanted.into(), tails: BTreeMap::new() }
    }

    /// Whether some port's text ends in the start of the string.
    fn has_begun(&self) -> bool {
        let begins =
            |tail: &Vec<u8>| (0..tail.len()).any(|start| self.wanted.starts_with(&tail[start..]));
        self.tails.values().filter(|tail| !tail.ends_with(b"\n")).any(begins)
    }

    /// Where in `fragment` the string ends.
    pub(crate) fn last_byte(&mut self, fragment: Fragment<'_>) -> Option<usize> {
        let text = self.tails.entry(fragment.port).or_default();
        let length = self.wanted.len().max(1);
        let past = text.len();
        text.extend_from_slice(fragment.bytes);
        let found = text.windows(length).position(|window| window.starts_with(&self.wanted));
        text.drain(..text.len().saturating_sub(length - 1));
        Some(found? + length - 1 - past)
    }
}

/// Ends a test at the first of the texts that fail it, or at the one that passes it.
#[derive(Clone, Debug)]
pub struct Endings {
    /// Take gaps to hide no text of a failure.
    pub allows_gaps: bool,
    /// Let text that is older than the run pass it.
    pub allows_old: bool,
    is_old: bool,
    has_old_pass: bool,
    /// The text that passes comes last, so a failure that ends at the same byte wins.
    watched: Vec<Until>,
    failures: usize,
    found: Option<usize>,
    /// Up to the ending: whether any text has come, and whether packets were lost.
    has_text: bool,
    has_loss: bool,
}

impl Endings {
    /// Waits for `until`, if there is such a text, and for each of `fail_on`.
    pub fn new(until: Option<&str>, fail_on: &[String]) -> Self {
        let watched = fail_on.iter().map(String::as_str).chain(until).map(Until::new).collect();
        Self {
            allows_gaps: false,
            allows_old: false,
            is_old: false,
            has_old_pass: false,
            watched,
            failures: fail_on.len(),
            found: None,
            has_text: false,
            has_loss: false,
        }
    }

    /// The part of `fragment` that belongs to the test, which ends with the line of its ending.
    #[inline]
    pub fn push<'a>(&mut self, fragment: Fragment<'a>) -> Option<Fragment<'a>> {
        if self.watched.is_empty() { Some(fragment) } else { self.watch(fragment) }
    }

    fn watch<'a>(&mut self, fragment: Fragment<'a>) -> Option<Fragment<'a>> {
        if self.has_ended() {
            return None;
        }
        self.has_text |= !fragment.bytes.is_empty() && !self.is_old;
        self.has_loss |= fragment.is_cut || fragment.follows_loss;
        // No test passes on a text with a hole in it. A failure's text is taken seriously even
        // then.
        let first_broken = if fragment.is_cut { 0 } else { self.failures };
        if fragment.is_cut || fragment.follows_loss {
            self.watched[first_broken..].iter_mut().for_each(|until| until.tails.clear());
        }
        let ends = self.watched.iter_mut().map(|until| until.last_byte(fragment));
        let mut ends: Vec<_> =
            ends.enumerate().filter_map(|(at, last)| Some((last?, at))).collect();
        if self.is_old {
            self.has_old_pass |= ends.pop_if(|(_, index)| *index == self.failures).is_some();
        }
        let first = ends.into_iter().min();
        self.found = first.map(|(_, index)| index);
        Some(first.map_or(fragment, |(last, _)| up_to_end_of_line(fragment, last)))
    }

    /// Learns how old the text is that `console` gives next. Call it after each drain.
    pub fn follow(&mut self, console: &Console) {
        let is_old = console.is_old && !self.allows_old;
        if std::mem::replace(&mut self.is_old, is_old) != is_old {
            self.watched[self.failures..].iter_mut().for_each(|until| until.tails.clear());
        }
    }

    /// Whether the text that passes was in a followed file before the run, and so did not count.
    pub fn has_old_pass(&self) -> bool {
        self.has_old_pass
    }

    /// Whether it waits for no text at all.
    pub(crate) fn is_empty(&self) -> bool {
        self.watched.is_empty()
    }

    /// Whether one of the texts has come.
    pub fn has_ended(&self) -> bool {
        self.found.is_some()
    }

    /// Each text as a check, such as `until PASS`.
    pub fn checks(&self) -> impl Iterator<Item = String> {
        self.watched.iter().enumerate().map(|(index, watched)| {
            let kind = if index < self.failures { "fail-on" } else { "until" };
            format!("{kind} {}", String::from_utf8_lossy(&watched.wanted))
        })
    }

    /// One outcome for each text, with those that fail the test first. `about` is the report of
    /// `console`.
    pub fn outcomes(&self, console: &Console, about: &About, labels: &Labels<'_>) -> Vec<Outcome> {
        let outcome = |(index, (watched, check)): (usize, (&Until, String))| {
            let text = String::from_utf8_lossy(&watched.wanted);
            let is_failure = index < self.failures;

            if self.found == Some(index) {
                let verdict = if is_failure { Verdict::Fail } else { Verdict::Pass };
                return Outcome::new(check, verdict, format!("the target printed {text:?}"));
            } else if !is_failure {
                let verdict = if self.has_gaps(console, about, labels) {
                    Verdict::Unproven
                } else {
                    Verdict::Fail
                };
                return Outcome::new(
                    check,
                    verdict,
                    format!("the run ended without the text {text:?}"),
                );
            }
            match self.doubt(watched, console, about, labels) {
                Some((reason, doubt)) => {
                    Outcome { doubt, ..Outcome::new(check, Verdict::Unproven, reason) }
                }
                None => {
                    let when = if self.has_ended() { " before the test's end" } else { "" };
                    Outcome::new(
                        check,
                        Verdict::Pass,
                        format!("the target did not print {text:?}{when}"),
                    )
                }
            }
        };
        self.watched.iter().zip(self.checks()).enumerate().map(outcome).collect()
    }

    /// What was read after the ending is no part of the test.
    fn has_gaps(&self, console: &Console, about: &About, labels: &Labels<'_>) -> bool {
        let has_unread = labels
            .defmt
            .as_ref()
            .is_some_and(|it| it.dropped() > 0 || it.has_given_up() || it.is_distrusted());
        let is_in_test = !self.has_ended() || console.has_early_damage || about.has(Code::Source);
        self.has_loss || has_unread || is_in_test && about.is_partial()
    }

    /// Why the text of a `failure` may have been printed, although it was not seen.
    fn doubt(
        &self,
        failure: &Until,
        console: &Console,
        about: &About,
        labels: &Labels<'_>,
    ) -> Option<(&'static str, Option<Reason>)> {
        let has_run_out = !self.has_ended();
        let reason = if self.found.is_some_and(|index| index < self.failures) {
            "another failure ended the run"
        } else if about.has(Code::Noise) {
            "the stream is not ITM"
        } else if has_run_out && about.has(Code::CutShort) {
            "the run was cut short"
        } else if has_run_out && (failure.has_begun() || console.is_in_message(defmt::PORT)) {
            "the stream ends in the middle of a message that may hold the text"
        } else if !self.has_text {
            "no text came at all"
        } else if self.has_gaps(console, about, labels) && !self.allows_gaps {
            return Some((
                "a gap, or a message that could not be read, may have held the text",
                Some(Reason::Gap),
            ));
        } else {
            return None;
        };
        Some((reason, None))
    }
}

fn up_to_end_of_line(fragment: Fragment<'_>, from: usize) -> Fragment<'_> {
    let newline = fragment.bytes[from..].iter().position(|&byte| byte == b'\n');
    let newline = newline.filter(|_| fragment.message.is_none());
    let end = newline.map_or(fragment.bytes.len(), |newline| from + newline + 1);
    Fragment { bytes: &fragment.bytes[..end], ..fragment }
}
