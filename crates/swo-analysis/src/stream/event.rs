//! What an analysis is told: packets with their context, and the gaps between them.

use serde::{Deserialize, Serialize};
use swo::{ExceptionNumber, Packet};

use super::thread::Thread;
use crate::ground::Length;

/// When something happened.
#[derive(Clone, Copy, Debug, Default, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Time {
    /// The sum of all believed local timestamps so far, in cycles. A gap may have swallowed some,
    /// so only the times of one [stretch](Event::stretch) can be compared.
    pub cycles: u64,
    /// The target marked the timestamp as delayed: the event was somewhat earlier.
    pub delayed: bool,
    /// How much earlier it may have been.
    pub(crate) early: u32,
    /// The cycles that the timestamps so far may have lost.
    pub(crate) unsure: u64,
}

impl PartialEq for Time {
    fn eq(&self, other: &Self) -> bool {
        (self.cycles, self.delayed) == (other.cycles, other.delayed)
    }
}

impl Time {
    /// An exact time.
    pub const fn at(cycles: u64) -> Self {
        Self { cycles, delayed: false, early: 0, unsure: 0 }
    }

    /// The length from here to `later`, with no gap between.
    #[inline(always)]
    pub(crate) fn until(self, later: Self) -> Length {
        let seen = later.cycles.saturating_sub(self.cycles);
        let lost = later.unsure.saturating_sub(self.unsure);
        let least = seen.saturating_sub(later.early.into());
        Length { seen, least, most: seen.saturating_add(lost + u64::from(self.early)) }
    }
}

/// A packet with its context.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Event {
    /// What happened.
    pub packet: Packet,
    /// `None` if no timestamp followed before a gap, if the packet or its timestamp is in doubt,
    /// or if no analysis [needs](crate::Analysis::needs) time.
    pub time: Option<Time>,
    /// Damage is so near that the packet may be wrong.
    pub suspect: bool,
    /// The packet is not just suspect, but stands inside junk. Most likely it was never sent.
    pub junk: bool,
    /// Goes up wherever packets are missing.
    pub stretch: u64,
    /// What runs once this packet has happened. It is thread mode until an exception packet says
    /// otherwise, and `None` after a gap that may have hidden a handler's exit.
    pub exception: Option<ExceptionNumber>,
    /// The kernel's current thread, which a handler may have interrupted. It is `None` without
    /// [`Settings::threads`](crate::Settings::threads), and from a gap until the next switch.
    pub thread: Option<Thread>,
    /// For an exception packet that is not suspect, what it did to the open handlers.
    pub transition: Option<Transition>,
}

impl Event {
    /// A sound packet in thread mode, for testing an analysis. Set its other fields as needed.
    ///
    /// ```
    /// use swo_analysis::{Event, Time};
    ///
    /// let mut event = Event::new(swo::Packet::PcSample(swo::Sample::Sleep), Some(Time::at(72)));
    /// event.suspect = true;
    /// ```
    pub const fn new(packet: Packet, time: Option<Time>) -> Self {
        Self {
            packet,
            time,
            suspect: false,
            junk: false,
            stretch: 0,
            exception: Some(ExceptionNumber::THREAD),
            thread: None,
            transition: None,
        }
    }
}

/// What an exception packet did to the stack of open handlers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transition {
    /// How many of the handlers that were open still are, counted from the outermost.
    pub kept: u16,
    /// How many are open now: one more than `kept` if a handler has begun.
    pub depth: u16,
    /// The run that this exit completes, if all of it was seen and timed.
    pub finished: Option<Run>,
    /// Nesting met [its limit](crate::DEEPEST_NESTING), so the open handlers were given up.
    pub too_deep: bool,
}

/// One whole run of a handler, from enter to exit. Times are in cycles.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct Run {
    /// When it was entered.
    pub start: u64,
    /// How long it took.
    pub total: u64,
    /// The same, less the handlers that interrupted it.
    pub own: u64,
    /// It begins or ends on a delayed timestamp.
    pub delayed: bool,
    /// How much less and how much more `total` may truly be, and the same for `own`. It is kept
    /// small, as every event has room for a run.
    margins: [[u32; 2]; 2],
}

impl Run {
    #[inline(always)]
    pub(crate) fn new(start: Time, end: Time, nested: Length) -> Self {
        let total = start.until(end);
        let own = total.less(nested);
        let narrow = |cycles: u64| cycles.min(u32::MAX.into()) as u32;
        let margins =
            [total, own].map(|it| [narrow(it.seen - it.least), narrow(it.most - it.seen)]);
        let delayed = start.delayed || end.delayed;
        Self { start: start.cycles, total: total.seen, own: own.seen, delayed, margins }
    }

    /// `total` and `own` with their bounds.
    #[inline(always)]
    pub(crate) fn lengths(&self) -> [Length; 2] {
        let length = |seen: u64, [less, more]: [u32; 2]| Length {
            seen,
            least: seen.saturating_sub(less.into()),
            most: seen.saturating_add(more.into()),
        };
        [length(self.total, self.margins[0]), length(self.own, self.margins[1])]
    }
}

/// Why there is a [`Gap`].
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::IntoStaticStr, Serialize, Deserialize)]
#[strum(serialize_all = "kebab-case")]
#[non_exhaustive]
pub enum Cause {
    /// The target dropped whole packets.
    Overflow,
    /// Bytes were lost or changed on the way.
    Damage,
    /// The target was reset, here or since the last exception packet.
    Reset,
    /// Some kind of trace has been off.
    SetupChanged,
}

impl Cause {
    /// A name that scripts can rely on.
    pub fn name(self) -> &'static str {
        self.into()
    }
}

/// A place where packets are missing.
#[derive(Clone, Copy, Debug, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Gap {
    /// The target dropped whole packets.
    pub overflow: bool,
    /// Why they are missing.
    pub cause: Cause,
    /// The sum of the timestamps before it.
    pub cycles: u64,
    /// What runs after it, as in [`Event::exception`].
    pub exception: Option<ExceptionNumber>,
    pub(crate) unsure: u64,
    /// It is only the junk that a capture may begin with.
    pub(crate) is_at_start: bool,
}

/// Two signs of one damaged place are equal.
impl PartialEq for Gap {
    fn eq(&self, other: &Self) -> bool {
        let key = |gap: &Self| (gap.cause, gap.cycles, gap.exception, gap.unsure);
        key(self) == key(other)
    }
}

impl Gap {
    pub(crate) fn time(&self) -> Time {
        Time { unsure: self.unsure, ..Time::at(self.cycles) }
    }
}

/// A change of the current thread.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Switch {
    /// The thread that now runs. `None` where a switch may have been lost.
    pub to: Option<Thread>,
    /// When, if that is known.
    pub time: Option<Time>,
    /// The cycles since it became ready to run, if Orbcode's hooks or a watch of its state tell that.
    pub waited: Option<u64>,
    /// The earlier switches did not happen: `to` has been running all along. A
    /// [`Source::NextPointer`](crate::threads::Source::NextPointer) shows this at the first
    /// exception.
    pub undoes_earlier: bool,
    /// Whether the thread before it has blocked, and was not preempted. It takes a watch of its state.
    pub has_blocked: Option<bool>,
    /// If `to` is `None`: the thread that most likely still runs, as an overflow has spared its switch.
    pub held: Option<Thread>,
    pub(crate) ready_at: Option<Time>,
    /// The watch of its state says that `to` cannot run.
    pub(crate) is_contradicted: bool,
    /// It is no switch: a probe has found `to` running at the start.
    pub(crate) is_found: bool,
}
