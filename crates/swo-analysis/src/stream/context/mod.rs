//! The one owner of time, damage and what is running.
//!
//! An item passes three steps. `signs` says whether it shows damage. It then waits in the `queue`
//! until no later sign can put it in doubt, and for its timestamp. Last, it changes the `state`,
//! and leaves as an event. Whatever is added to the context belongs in that last step, where
//! packets come in order, with their time and their verdict.

mod clock;
mod handlers;
pub(crate) mod integrity;
pub(crate) mod orbcode;
mod pointer_watch;
mod queue;
mod reach;
mod release;
mod restarts;
#[cfg(feature = "capture")]
mod resume;
mod samples;
mod scheduler;
mod signs;
mod slips;
mod stamps;
mod state;
mod states;

use serde::{Deserialize, Serialize};
use swo::framing::Framing;
use swo::{Item, Packet};

use self::integrity::Integrity;
use self::queue::{Omen, Queue, Trust};
use self::restarts::Restarts;
use self::samples::Samples;
use self::signs::Signs;
use self::stamps::Stamps;
use self::state::State;
use crate::ground::{Caveat, Code, count};
use crate::stream::analysis::{Analysis, News};
use crate::stream::settings::Settings;
use crate::stream::span::{Ending, Span};
use crate::stream::upset::{Sign, Upset};

/// Events are passed on after this many bytes, so that their queue stays in the processor's cache.
pub(super) const SLICE: usize = 4096;

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Context {
    signs: Signs,
    restarts: Restarts,
    stamps: Stamps,
    queue: Queue,
    #[serde(default)]
    samples: Samples,
    /// Of the samples that are passed on together, only so many of the last are of any use.
    #[serde(skip)]
    pub(super) samples_wanted: Option<usize>,
    state: State,
    /// What was running at the last timestamp, once the stream has ended.
    #[serde(skip)]
    ending: Option<Ending>,
    /// How many of the queue's entries have happened, and how many have been looked at. Those
    /// between the two are events that wait for a timestamp.
    happened: usize,
    looked_at: usize,
    /// The end of the last whole item at the last tick.
    position_at_tick: u64,
}

impl Context {
    pub(crate) fn new(start: &Span) -> Self {
        Self {
            signs: Signs::new(start.settings.port_pages),
            restarts: Restarts::new(start.counter_ports),
            stamps: Stamps::default(),
            queue: Queue::default(),
            samples: Samples::default(),
            samples_wanted: None,
            state: State::new(start),
            ending: None,
            happened: 0,
            looked_at: 0,
            position_at_tick: 0,
        }
    }

    /// Says which thread was running when the stream began.
    pub(crate) fn begin_in(&mut self, thread: u32, analysis: &mut impl Analysis) {
        if let Some(switch) = self.state.scheduler.begin_in(thread) {
            analysis.news(News::Switch(switch));
        }
    }

    /// Follows its threads only up to the time `cycles`.
    pub(crate) fn follow_until(&mut self, cycles: u64) {
        self.state.follows_until = cycles;
    }

    pub(crate) fn integrity(&self) -> &Integrity {
        &self.signs.integrity
    }

    /// The time that the stream has reached. `None` without timestamps.
    pub(crate) fn now(&self) -> Option<u64> {
        (self.state.clock.timestamps > 0).then_some(self.state.clock.now().cycles)
    }

    /// Applies the prescaler and the bias of `settings` from here on.
    pub(crate) fn set_pace(&mut self, settings: &Settings) {
        self.state.clock.set_pace(settings);
    }

    fn as_ending(&self) -> Ending {
        Ending { open: self.state.handlers.open_runs(self.state.clock.now()), untimed: Vec::new() }
    }

    /// The stream so far, which began as `start`.
    pub(crate) fn span(&self, start: &Span) -> Span {
        let integrity = self.integrity();
        let end = self.state.clock.now();
        let State { upset_gaps, lost_switches, .. } = self.state;
        let mut span = Span {
            timestamps: self.state.clock.timestamps,
            cycles: end.cycles,
            unsure: end.unsure,
            ending: self.ending.clone().unwrap_or_else(|| self.as_ending()),
            overflows: integrity.overflows,
            losses: integrity.damaged_places + integrity.gaps + upset_gaps + lost_switches,
            upset_gaps,
            is_noise: integrity.is_noise(),
            caveats: start.caveats.iter().cloned().chain(self.caveats(&start.settings)).collect(),
            thread_doubt: self.state.scheduler.values.doubt(),
            end,
            thread: self.state.scheduler.running,
            waiting: self.state.scheduler.states.waiting().collect(),
            ..start.clone()
        };
        // A sampling interval is in the core's own cycles.
        if self.state.clock.has_changed() {
            (span.settings.interval, span.measured_interval) = (None, None);
        }
        span
    }

    /// What the stream has shown to be missing, though its bytes are sound.
    fn caveats(&self, settings: &Settings) -> Vec<Caveat> {
        let State { clock, scheduler, upsets, lost_switches, .. } = &self.state;
        // Noise decodes as anything.
        if self.integrity().is_noise() {
            return Vec::new();
        }
        let stop = Upset { sign: Sign::TimestampsStopped, from: clock.cycles, to: u64::MAX };
        let stop = self.stamps.have_stopped(self.integrity().bytes).then_some(stop);
        let mut upsets = upsets.clone();
        for upset in stop.into_iter().chain(scheduler.watch.and_then(|watch| watch.stop())) {
            upsets.add(upset, settings);
        }
        let mut caveats =
            upsets.caveats(settings, clock.timestamps > 0, self.integrity().damaged_places);
        if *lost_switches > 0 && settings.window.is_none() {
            let writes = count(*lost_switches, "write");
            let message = format!("{writes} to the thread pointer came without the value");
            caveats.push(Caveat::new(Code::Gaps, message));
        }
        caveats
    }

    pub(crate) fn set_framing(&mut self, framing: Framing) {
        let is_tpiu = framing == Framing::Tpiu;
        self.queue.frame_reach = if is_tpiu { reach::TPIU_FRAME } else { 0 };
        self.signs.slips.in_tpiu_frames = is_tpiu;
    }

    pub(crate) fn count_bytes(&mut self, count: usize) {
        self.signs.integrity.bytes += count as u64;
    }

    /// Takes the next item, for an analysis that needs no events.
    #[inline(always)]
    pub(crate) fn count(&mut self, item: Item) {
        self.signs.observe(item);
    }

    /// Takes the next item, and queues it if the context or `analysis` has a use for it.
    #[inline(always)]
    pub(crate) fn take(&mut self, item: Item, analysis: &impl Analysis) {
        if self.signs.observe(item) {
            return self.sign(item.offset, item.end());
        }
        match item.packet {
            Packet::LocalTimestamp { delta, relation } => {
                if let Some(boot) = self.restarts.timestamp(delta, self.state.clock.cycles_per_tick)
                {
                    self.foretell(Omen::CounterRestarts, boot, item.offset);
                }
                if self.stamps.timestamp(&item, relation) {
                    self.foretell(Omen::TimestampsResume, item.offset, item.offset);
                }
                self.queue.push_timestamp(item);
            }
            Packet::Exception { number, action } => {
                if let Some(boot) = self.restarts.exception(number, action, item.offset) {
                    self.foretell(Omen::HandlersVanish, boot, item.offset);
                }
                self.queue.push(item);
            }
            Packet::Overflow => {
                self.lose_track(item.offset, item.end());
                self.queue.push(item);
            }
            Packet::PcSample(sample) => {
                if analysis.wants(&item.packet) {
                    self.samples.push(sample, item.end());
                }
            }
            // A cut packet is followed by a gap or by the end.
            Packet::Unknown { .. } => {}
            packet => {
                if matches!(packet, Packet::Sync) {
                    self.queue.sync();
                }
                if let Packet::Sync
                | Packet::GlobalTimestampLow { .. }
                | Packet::GlobalTimestampHigh { .. } = packet
                {
                    self.stamps.skip(item.length);
                }
                if let Some(boot) = self.restarts.packet(&item) {
                    self.foretell(Omen::CounterRestarts, boot, item.offset);
                }
                if analysis.wants(&packet) || self.state.scheduler.wants(&packet) {
                    self.queue.push(item);
                }
            }
        }
    }

    /// Moves the waiting samples into the queue, where they can be put in doubt.
    fn queue_samples(&mut self) {
        let entries = &mut self.queue.entries;
        let last_looked_at = entries[self.happened..self.looked_at].last().map(|entry| entry.end);
        let mut merged: Vec<_> = self.samples.take_entries().collect();
        let Some(first) = merged.first().map(|sample| sample.end) else { return };
        self.looked_at += merged.partition_point(|sample| Some(sample.end) <= last_looked_at);
        let later = entries.partition_point(|entry| entry.end < first).max(self.happened);
        merged.extend(entries.drain(later..));
        merged.sort_by_key(|entry| entry.end);
        entries.extend(merged);
    }

    /// Queues a gap before the packet at `offset`. From `position`, it reaches only as far back as
    /// packets always wait, so that the result does not depend on how the bytes came.
    #[cold]
    fn foretell(&mut self, omen: Omen, offset: u64, position: u64) {
        self.queue_samples();
        let is_in_reach = offset + reach::FURTHEST >= position;
        self.queue.insert(omen, if is_in_reach { offset } else { position }, self.looked_at);
    }

    #[cold]
    fn lose_track(&mut self, offset: u64, end: u64) {
        self.restarts.gap();
        self.stamps.gap(offset, end);
    }

    #[cold]
    fn sign(&mut self, offset: u64, end: u64) {
        self.lose_track(offset, end);
        self.queue_samples();
        if let Some(place) = self.signs.integrity.map.last_place {
            self.queue.sign(offset, place);
        }
    }

    /// Puts the last frames before `position` in doubt, if they are TPIU frames.
    pub(crate) fn doubt_last_frames(&mut self, position: u64) {
        if self.queue.frame_reach > 0 {
            self.queue_samples();
            self.queue.doubt_from(position.saturating_sub(reach::MISALIGNED), Trust::Suspect);
        }
    }

    /// Marks a loss that the source knows of. What follows it casts no doubt on what came before.
    pub(crate) fn gap(&mut self, position: u64, analysis: &mut impl Analysis) {
        self.signs.integrity.gaps += 1;
        self.lose_track(position, position);
        self.queue.push_loss(position);
        self.release_all(analysis);
    }

    /// Marks a gap that the target has made, and that the source has seen.
    pub(crate) fn upset(&mut self, sign: Sign, position: u64, analysis: &mut impl Analysis) {
        self.lose_track(position, position);
        self.release_all(analysis);
        self.state.upset(sign, analysis);
    }
}
