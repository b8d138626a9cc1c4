//! Lets queued packets happen, once their time is known and nothing can put them in doubt.

use swo::Packet;

use super::integrity::START_JUNK;
use super::queue::{Entry, Trust};
use super::samples::Waiting;
use super::state::State;
use super::{Context, reach};
use crate::stream::analysis::{Analysis, Needs, News};
use crate::stream::event::Cause;
use crate::stream::span::Ending;

/// One timestamp stamps no more exception packets than this. With more, the timestamps have
/// stopped.
const MOST_IN_A_BURST: usize = 4;

/// How long the events that have no timestamp yet go on waiting for one.
#[derive(Clone, Copy)]
enum Wait {
    /// Until none could reach back to them.
    WithinReach,
    /// Only those that end at this offset or later.
    From(u64),
}

impl Context {
    /// Ends the stream. It may have been cut between some packets and their timestamp, which is no
    /// loss.
    pub(crate) fn finish(&mut self, analysis: &mut impl Analysis) {
        self.release(u64::MAX, Wait::From(0), analysis);
        let exception = |entry: &Entry| match entry.packet {
            Packet::Exception { number, action } => Some((number, action)),
            _ => None,
        };
        let untimed: Vec<_> =
            self.queue.entries[self.happened..].iter().filter_map(exception).collect();
        self.ending =
            (untimed.len() <= MOST_IN_A_BURST).then(|| Ending { untimed, ..self.as_ending() });
        self.release_all(analysis);
    }

    /// Whether the stream has had a believed timestamp, or has one that is still queued.
    fn has_timestamps(&self) -> bool {
        let is_believed_timestamp =
            |entry: &Entry| entry.is_timestamp() && entry.trust == Trust::Sound;
        self.state.clock.timestamps > 0 || self.queue.entries.iter().any(is_believed_timestamp)
    }

    /// Passes on what no byte after `position`, the end of the last whole item, can change.
    pub(crate) fn release_settled(&mut self, position: u64, analysis: &mut impl Analysis) {
        self.release(self.queue.settled(position), Wait::WithinReach, analysis);
    }

    /// Passes on what was already here at the last tick.
    pub(crate) fn tick(&mut self, position: u64, analysis: &mut impl Analysis) {
        let old = std::mem::replace(&mut self.position_at_tick, position);
        // A timestamp is given up on only in a stream that has never had one, and that has gone on.
        let wait = if self.has_timestamps() { Wait::WithinReach } else { Wait::From(position) };
        self.release(old + 1, wait, analysis);
    }

    /// Stops waiting, both for a timestamp and for signs of damage.
    pub(crate) fn release_all(&mut self, analysis: &mut impl Analysis) {
        self.release(u64::MAX, Wait::From(u64::MAX), analysis);
    }

    /// Lets the entries that end before `settled` happen, but for those that are to `wait`.
    #[inline(never)]
    fn release(&mut self, settled: u64, wait: Wait, analysis: &mut impl Analysis) {
        let samples = &mut self.samples.waiting();
        let entries = &self.queue.entries;
        let count = entries.partition_point(|entry| entry.end < settled).max(self.looked_at);
        let entries = &entries[..count];
        if let Some(count) = self.samples_wanted
            && let Some(last) = entries[self.looked_at..].iter().rfind(|it| it.is_timestamp())
        {
            samples.thin(last.end, count);
        }

        let has_source_gaps = self.signs.integrity.gaps > 0;
        let state = &mut self.state;
        let needs_time = analysis.needs().contains(Needs::TIME);
        let mut first_waiting = self.happened;
        for (index, entry) in entries.iter().enumerate().skip(self.looked_at) {
            let waiting = || &entries[first_waiting..index];
            if !needs_time {
                samples.leave_untimed(entry.end, state, analysis);
            }
            match entry.packet {
                Packet::LocalTimestamp { delta, relation } if entry.trust == Trust::Sound => {
                    state.clock.advance(delta, relation);
                    if needs_time {
                        if state.clock.cycles >= state.follows_until {
                            state.stop_following();
                        }
                        stamp(waiting(), entry, samples, state, analysis);
                    }
                    analysis.news(News::ClockMoved(state.clock.stamp()));
                }
                Packet::LocalTimestamp { .. } => {
                    leave_untimed(waiting(), entry.end, samples, state, analysis)
                }
                Packet::Overflow | Packet::Unknown { .. } => {
                    // The timestamp that they wait for may be among what was lost.
                    leave_untimed(waiting(), entry.end, samples, state, analysis);
                    let is_overflow =
                        entry.packet == Packet::Overflow && entry.trust != Trust::Junk;
                    match entry.omen {
                        Some(omen) if entry.trust == Trust::Sound => state.heed(omen, analysis),
                        None if is_overflow => state.gap(Cause::Overflow, analysis),
                        _ => state.gap_or_junk(
                            Cause::Damage,
                            entry.end < START_JUNK && !has_source_gaps,
                            analysis,
                        ),
                    }
                }
                _ if needs_time => continue,
                _ => state.happen(entry, false, analysis),
            }
            first_waiting = index + 1;
        }

        let wait_from = match wait {
            _ if !needs_time => u64::MAX,
            Wait::WithinReach => settled.saturating_sub(reach::TIMESTAMP),
            Wait::From(offset) => offset,
        };
        let waiting = &entries[first_waiting..];
        let given_up = waiting.partition_point(|entry| entry.end < wait_from);
        let last_sample = wait_from.min(settled).saturating_sub(1);
        leave_untimed(&waiting[..given_up], last_sample, samples, state, analysis);
        let samples_left = samples.len();
        self.samples.keep_last(samples_left);
        self.happened = first_waiting + given_up;
        self.looked_at = count;
        self.drop_what_has_happened();
    }

    /// Entries are dropped only once they fill half of the queue, so that each is moved about once.
    fn drop_what_has_happened(&mut self) {
        if 2 * self.happened >= self.queue.entries.len() {
            self.queue.entries.drain(..self.happened);
            self.looked_at -= self.happened;
            self.happened = 0;
        }
    }
}

/// Lets `waiting` happen at the time of `timestamp`, each after the samples that came before it.
#[inline(always)]
fn stamp(
    waiting: &[Entry],
    timestamp: &Entry,
    samples: &mut Waiting<'_>,
    state: &mut State,
    analysis: &mut impl Analysis,
) {
    for entry in waiting {
        samples.stamp(entry.end, timestamp.end, state, analysis);
        // With a branch for the rare case, the time of all others stays in registers.
        if entry.trust == Trust::Sound && timestamp.end <= entry.end + reach::TIMESTAMP {
            state.happen(entry, true, analysis);
        } else {
            happen_untimed(entry, state, analysis);
        }
    }
    samples.stamp(timestamp.end, timestamp.end, state, analysis);
}

/// Lets `waiting` happen with no time, and so the samples up to `offset`.
#[inline(always)]
fn leave_untimed(
    waiting: &[Entry],
    offset: u64,
    samples: &mut Waiting<'_>,
    state: &mut State,
    analysis: &mut impl Analysis,
) {
    for entry in waiting {
        samples.leave_untimed(entry.end, state, analysis);
        happen_untimed(entry, state, analysis);
    }
    samples.leave_untimed(offset, state, analysis);
}

#[inline(never)]
fn happen_untimed(entry: &Entry, state: &mut State, analysis: &mut impl Analysis) {
    state.happen(entry, false, analysis);
}
