//! Gives packets their time.
//!
//! A local timestamp follows the packets that it stamps, so they wait for it in a bounded queue.
//! They then wait a few bytes more: a lost byte shows only in what follows the packet it spoiled.

use swo::{Item, Packet, Relation};

use crate::{Consumer, Settings};

/// A timestamp stamps no packet that is more bytes than this before it. That bounds the queue.
const REACH: u64 = 16 << 10;
/// A packet that took its neighbour's header for its own last byte leaves that neighbour's payload,
/// at most four bytes, to be read as packets. So a sign of damage that starts within this many
/// bytes of a packet's end puts the packet in doubt.
const DOUBT: u64 = 3;
/// Releasing in batches keeps the decoder's loop small.
const BATCH: usize = 64;

/// When something happened.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Time {
    /// The sum of all local timestamps so far, in cycles. A gap may have swallowed some, so only
    /// times with no gap between them can be compared.
    pub cycles: u64,
    /// The target marked the timestamp as delayed: the event was somewhat earlier.
    pub delayed: bool,
}

/// A packet with its time.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub packet: Packet,
    /// `None` if no timestamp followed before a gap, or if the timestamp is itself in doubt.
    pub time: Option<Time>,
    /// Damage follows so closely that the packet's payload may be wrong.
    pub suspect: bool,
}

/// A place where packets are missing.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Gap {
    /// The target dropped whole packets; otherwise bytes were lost or damaged on the way.
    pub overflow: bool,
    /// The sum of the timestamps before it.
    pub cycles: u64,
}

/// Something that is fed timed events. Put it in a [`Timed`]. A pair of analyses is an analysis.
pub trait Analysis {
    /// Whether to be given this packet. Mark this `#[inline(always)]`.
    fn wants(&self, packet: &Packet) -> bool;

    /// The next wanted packet.
    fn event(&mut self, event: Event);

    /// Packets are missing here, so no duration across this point is known.
    fn gap(&mut self, gap: Gap);

    /// See [`Consumer::tick`].
    fn tick(&mut self) {}

    /// See [`Consumer::pause`].
    fn pause(&mut self) {}

    /// The stream has ended, at the time `cycles`.
    fn finish(&mut self, _cycles: u64) {}
}

impl<A: Analysis, B: Analysis> Analysis for (A, B) {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.0.wants(packet) || self.1.wants(packet)
    }

    fn event(&mut self, event: Event) {
        if self.0.wants(&event.packet) {
            self.0.event(event);
        }
        if self.1.wants(&event.packet) {
            self.1.event(event);
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.0.gap(gap);
        self.1.gap(gap);
    }

    fn tick(&mut self) {
        self.0.tick();
        self.1.tick();
    }

    fn pause(&mut self) {
        self.0.pause();
        self.1.pause();
    }

    fn finish(&mut self, cycles: u64) {
        self.0.finish(cycles);
        self.1.finish(cycles);
    }
}

/// What the stream's local timestamps add up to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Timing {
    /// How many there were.
    pub timestamps: u64,
    ticks: u64,
    settings: Settings,
}

impl Timing {
    pub(crate) fn new(settings: Settings) -> Self {
        Self { settings, ..Self::default() }
    }

    #[inline(always)]
    pub(crate) fn advance(&mut self, delta: u32) {
        self.timestamps += 1;
        self.ticks = self.ticks.saturating_add(delta.into());
    }

    /// The stream's length in cycles, less whatever gaps swallowed. `None` without timestamps.
    pub fn cycles(&self) -> Option<u64> {
        (self.timestamps > 0).then(|| self.now())
    }

    #[inline(always)]
    pub(crate) fn now(&self) -> u64 {
        self.settings.cycles(self.ticks)
    }
}

#[derive(Debug)]
struct Held {
    what: What,
    /// Where its own bytes end.
    end: u64,
    /// Where the bytes that it rests on end: its timestamp's, once it has one.
    rests_on: u64,
}

#[derive(Debug)]
enum What {
    Event(Event),
    Gap(Gap),
}

/// A [`Consumer`] that feeds an [`Analysis`].
#[derive(Debug)]
pub struct Timed<A> {
    /// What is being fed.
    pub analysis: A,
    timing: Timing,
    queue: Vec<Held>,
    /// The length at which the queue is next looked through.
    limit: usize,
    /// How many events at the queue's end still wait for a timestamp.
    unstamped: usize,
    /// The end of the last item, and where that was at the last tick.
    position: u64,
    position_at_tick: u64,
}

impl<A: Analysis> Timed<A> {
    /// Starts the clock at 0.
    pub fn new(analysis: A, settings: Settings) -> Self {
        let (timing, queue) = (Timing::new(settings), Vec::new());
        Self {
            analysis,
            timing,
            queue,
            limit: BATCH,
            unstamped: 0,
            position: 0,
            position_at_tick: 0,
        }
    }

    /// The timestamps so far.
    pub fn timing(&self) -> Timing {
        self.timing
    }

    #[inline(always)]
    fn stamp(&mut self, item: &Item, time: Time) {
        for held in self.queue.iter_mut().rev().take(std::mem::take(&mut self.unstamped)) {
            if let What::Event(event) = &mut held.what
                && item.offset <= held.end + REACH
            {
                (event.time, held.rests_on) = (Some(time), item.end());
            }
        }
    }

    #[inline(always)]
    fn hold(&mut self, what: What) {
        if self.queue.len() >= self.limit {
            self.release_settled();
        }
        self.queue.push(Held { what, end: self.position, rests_on: self.position });
    }

    #[cold]
    fn hold_gap(&mut self, overflow: bool) {
        // The timestamp that they wait for may be among what was lost.
        self.unstamped = 0;
        let gap = Gap { overflow, cycles: self.timing.now() };
        match self.queue.last() {
            Some(Held { what: What::Gap(last), .. }) if *last == gap => {}
            _ => self.hold(What::Gap(gap)),
        }
    }

    #[cold]
    fn damage(&mut self, offset: u64) {
        for held in self.queue.iter_mut().rev().take_while(|held| offset <= held.rests_on + DOUBT) {
            if let What::Event(event) = &mut held.what {
                event.time = None;
                event.suspect |= offset <= held.end + DOUBT;
            }
        }
        self.hold_gap(false);
    }

    /// Releases what no later byte can change.
    #[inline(never)]
    fn release_settled(&mut self) {
        let position = self.position;
        self.release_while(|held, waiting| {
            position > held.rests_on + if waiting { REACH } else { DOUBT }
        });
    }

    #[inline(always)]
    fn release_while(&mut self, is_due: impl Fn(&Held, bool) -> bool) {
        let (first_waiting, mut released) = (self.queue.len() - self.unstamped, 0);
        while let Some(held) = self.queue.get(released)
            && is_due(held, released >= first_waiting)
        {
            match held.what {
                What::Event(event) => self.analysis.event(event),
                What::Gap(gap) => self.analysis.gap(gap),
            }
            released += 1;
        }
        self.queue.drain(..released);
        self.unstamped = self.unstamped.min(self.queue.len());
        self.limit = 2 * self.queue.len() + BATCH;
    }
}

impl<A: Analysis> Consumer for Timed<A> {
    #[inline(always)]
    fn item(&mut self, item: Item) {
        // A cut packet is followed by a gap or the end, and must not carry others out of doubt.
        if matches!(item.packet, Packet::Unknown { reason: swo::Damage::Truncated }) {
            return;
        }
        self.position = item.end();
        match item.packet {
            Packet::LocalTimestamp { delta, relation } => {
                self.timing.advance(delta);
                let delayed = relation != Relation::Synchronous;
                self.stamp(&item, Time { cycles: self.timing.now(), delayed });
            }
            Packet::Overflow => self.hold_gap(true),
            _ if self.timing.settings.shows_damage(&item) => self.damage(item.offset),
            packet if self.analysis.wants(&packet) => {
                self.hold(What::Event(Event { packet, time: None, suspect: false }));
                self.unstamped += 1;
            }
            _ => {}
        }
    }

    fn chunk_done(&mut self, _: &[u8]) {
        self.release_settled();
    }

    fn gap(&mut self) {
        // The source knows where the loss is, so what came before it is in no doubt.
        self.hold_gap(false);
    }

    fn tick(&mut self) {
        let old = std::mem::replace(&mut self.position_at_tick, self.position);
        // A timestamp is given up on only in a stream that has never had one, and that has gone on.
        let (expects_stamp, position) = (self.timing.timestamps > 0, self.position);
        self.release_while(|held, waiting| {
            held.rests_on <= old && !(waiting && (expects_stamp || held.end == position))
        });
        self.analysis.tick();
    }

    fn pause(&mut self) {
        self.release_while(|_, _| true);
        self.analysis.pause();
    }

    fn finish(&mut self) {
        self.release_while(|_, _| true);
        self.analysis.finish(self.timing.now());
    }
}
