//! What a target does that its trace does not announce: it is reset, or changes its trace set-up.

use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;

use super::settings::Settings;
use crate::ground::{Caveat, Code, count, point};

/// No more upsets of one sign than this are told of.
const MOST_TOLD: usize = 3;
/// A loss that leaves no sign of damage can look like a reset, and about one in twenty does. So with
/// this many damaged places for each, it is not known which it was.
const PLACES_PER_UNSEEN_LOSS: u64 = 3;

/// What shows an upset.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) enum Sign {
    /// This handler was running, and no longer is.
    HandlerVanished(ExceptionNumber),
    CounterRestarted,
    ProbeSawReset,
    /// The core's clock in Hz, as it was taken to be and as a probe has found it.
    ClockChanged(u32, u32),
    TimestampsStopped,
    TimestampsPaused,
    /// PendSV has run so often with no write to the thread pointer.
    WatchStopped(u64),
    /// The same, but the pointer was written again. Some kernels use PendSV for other work too.
    WatchWasQuiet(u64),
    /// The cycles between PC samples, before and after.
    IntervalChanged(u32, u32),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub(crate) struct Upset {
    pub(crate) sign: Sign,
    /// The last time before it, and the time at which it was over, in cycles.
    pub(crate) from: u64,
    pub(crate) to: u64,
}

/// The first upsets of a stream or of its window, and how many resets it had.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct Upsets {
    told: Vec<Upset>,
    untold_resets: u64,
}

impl Sign {
    fn code(self) -> Code {
        match self {
            Self::HandlerVanished(_) | Self::CounterRestarted | Self::ProbeSawReset => Code::Reset,
            Self::WatchWasQuiet(_) => Code::Gaps,
            _ => Code::SetupChanged,
        }
    }
}

impl Upset {
    /// `is_timed` if the stream has timestamps.
    pub(crate) fn caveat(self, settings: &Settings, is_timed: bool) -> Caveat {
        let when = |word| {
            if is_timed {
                format!(" {word} {}", point(self.from, settings.clock))
            } else {
                String::new()
            }
        };
        let changed = "The firmware has most likely changed the trace set-up";
        let message = match self.sign {
            Sign::HandlerVanished(handler) => format!(
                "The target was reset{}, in the handler of {handler}, which never ended. That counts \
                 as a gap. A loss of packets that leaves no sign of damage looks the same.",
                when("after")
            ),
            Sign::CounterRestarted => format!(
                "The target was reset{}, as CYCCNT starts again. That counts as a gap.",
                when("at about")
            ),
            Sign::ProbeSawReset => {
                format!("The probe saw a reset of the target{}. That counts as a gap.", when("by"))
            }
            Sign::ClockChanged(old, new) => {
                let [old, new] = [old, new].map(|hertz| f64::from(hertz) / 1e6);
                let message = format!(
                    "The core's clock was found to be {new} MHz, not {old} MHz. Until then, trace may \
                     be garbled or its times wrong. Later timestamps give the right seconds, but \
                     samples and the firmware's own counts are no measure of time."
                );
                return Caveat::new(Code::SetupChanged, message);
            }
            Sign::TimestampsStopped | Sign::TimestampsPaused => format!(
                "Timestamps stop{}{}, though other trace goes on, so later times are not known. \
                 {changed}, as Zephyr's SWO log backend does.",
                when("at"),
                if self.sign == Sign::TimestampsPaused { " for a while" } else { "" }
            ),
            Sign::WatchStopped(runs) => format!(
                "The watch of the thread pointer stops{}: PendSV runs {} with no write, so it is not \
                 known which thread runs. {changed}, as Zephyr's null-pointer check does with \
                 comparator 0; use another comparator.",
                when("at"),
                count(runs, "time")
            ),
            Sign::WatchWasQuiet(runs) => format!(
                "PendSV runs {} with no write to the thread pointer{}, so that time counts as unknown.",
                count(runs, "time"),
                when("from")
            ),
            Sign::IntervalChanged(old, new) => format!(
                "The sampling interval changes from {old} to {new} cycles{}, so samples are no measure \
                 of time. {changed}.",
                when("at")
            ),
        };
        Caveat { time: is_timed.then_some(self.from), ..Caveat::new(self.sign.code(), message) }
    }

    fn bears_on(self, settings: &Settings) -> bool {
        settings.window.is_none_or(|window| self.from < window.to && self.to >= window.from)
    }
}

impl Upsets {
    pub(crate) fn add(&mut self, upset: Upset, settings: &Settings) {
        let code = upset.sign.code();
        if !upset.bears_on(settings) {
            return;
        }
        if self.told.iter().filter(|told| told.sign.code() == code).count() < MOST_TOLD {
            self.told.push(upset);
        } else {
            self.untold_resets += u64::from(code == Code::Reset);
        }
    }

    /// For a stream that has so many `damaged_places`.
    pub(crate) fn caveats(
        &self,
        settings: &Settings,
        is_timed: bool,
        damaged_places: u64,
    ) -> Vec<Caveat> {
        let told = self.told.iter().map(|upset| upset.caveat(settings, is_timed));
        let (mut resets, others): (Vec<_>, Vec<_>) = told.partition(|it| it.code == Code::Reset);
        let all = resets.len() as u64 + self.untold_resets;
        if all > 0 && damaged_places >= PLACES_PER_UNSEEN_LOSS * all {
            let places = count(all, "more place");
            let message = format!(
                "in {places}, packets were lost with no sign of damage, or the target was reset"
            );
            resets = vec![Caveat { time: resets[0].time, ..Caveat::new(Code::Gaps, message) }];
        } else if self.untold_resets > 0 {
            let more = format!("The target was reset {}.", count(self.untold_resets, "more time"));
            resets.push(Caveat::new(Code::Reset, more));
        }
        [resets, others].concat()
    }
}
