//! Whether a thread is ready or blocked, from a watch of its state.

use serde::{Deserialize, Serialize};

use crate::firmware::Readiness;
use crate::stream::event::Time;
use crate::stream::span::StateWatches;

/// A kernel has no more lists of ready threads than this.
const MOST_READY_VALUES: usize = 256;

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
enum Phase {
    #[default]
    Unknown,
    /// It runs, or has been preempted.
    Active,
    Blocked,
    /// It has been blocked, and became ready at this time.
    Woken(Option<Time>),
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
struct State {
    phase: Phase,
    /// The last value since the thread began or ceased to run, if that does not say ready, and its time.
    unready: Option<(u32, Option<Time>)>,
    ready_values: Vec<u32>,
    thread: u32,
}

/// What is known of a thread as it begins to run.
#[derive(Clone, Copy, Default)]
pub(super) struct Arrival {
    pub(super) ready_at: Option<Time>,
    /// Its state says that it cannot.
    pub(super) is_contradicted: bool,
}

#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(super) struct States {
    #[serde(skip)]
    watches: StateWatches,
    /// A bit for each comparator that has a watch.
    #[serde(skip)]
    pub(super) comparators: u8,
    states: [State; 4],
}

impl States {
    pub(super) fn new(watches: StateWatches) -> Self {
        let comparators =
            watches.iter().rev().fold(0, |bits, it| bits << 1 | u8::from(it.is_some()));
        Self { watches, comparators, ..Self::default() }
    }

    /// Takes the watches of `other`, and keeps what it knows if that is of the same threads.
    #[cfg(feature = "capture")]
    pub(super) fn watch_as(&mut self, other: &Self) {
        (self.watches, self.comparators) = (other.watches.clone(), other.comparators);
        for (state, watch) in self.states.iter_mut().zip(&*self.watches) {
            if !watch.as_ref().is_some_and(|watch| watch.threads.contains(&state.thread)) {
                *state = State::default();
            }
        }
    }

    fn of(&mut self, thread: u32) -> Option<(&mut State, &Readiness)> {
        let watched = self.states.iter_mut().zip(&*self.watches);
        let mut watched = watched.filter_map(|(state, watch)| Some((state, watch.as_ref()?)));
        watched
            .find(|(_, watch)| watch.threads.contains(&thread))
            .map(|(state, it)| (state, &it.readiness))
    }

    pub(super) fn write(&mut self, comparator: u8, value: u32, time: Option<Time>) {
        let index = usize::from(comparator & 3);
        let (state, Some(watch)) = (&mut self.states[index], &self.watches[index]) else { return };
        let is_ready = match &watch.readiness {
            Readiness::HasBit(bit) => value & bit != 0,
            _ if value == 0 => return,
            Readiness::IsInside(lists) => lists.contains(&value),
            Readiness::AsSeen => state.ready_values.contains(&value),
        };
        state.unready = (!is_ready).then_some((value, time));
        if is_ready && state.phase == Phase::Blocked {
            state.phase = Phase::Woken(time);
        }
    }

    /// The thread loses the processor. Returns whether it has blocked, if its state is watched.
    pub(super) fn leave(&mut self, thread: u32) -> Option<bool> {
        let (state, _) = self.of(thread)?;
        let is_blocked = state.unready.take().is_some();
        state.phase = if is_blocked { Phase::Blocked } else { Phase::Active };
        Some(is_blocked)
    }

    pub(super) fn arrive(&mut self, thread: u32) -> Arrival {
        let Some((state, readiness)) = self.of(thread) else { return Arrival::default() };
        let mut unready = state.unready.take();
        let mut phase = std::mem::replace(&mut state.phase, Phase::Active);
        if let Some((value, time)) = unready.take_if(|_| *readiness == Readiness::AsSeen) {
            state.ready_values.truncate(MOST_READY_VALUES - 1);
            state.ready_values.push(value);
            phase = if phase == Phase::Blocked { Phase::Woken(time) } else { phase };
        }
        state.thread = thread;
        let ready_at = if let Phase::Woken(time) = phase { time } else { None };
        Arrival { ready_at, is_contradicted: unready.is_some() || phase == Phase::Blocked }
    }

    /// The threads that have become ready and not run yet, each with the time of that.
    pub(super) fn waiting(&self) -> impl Iterator<Item = (u32, Time)> {
        self.states.iter().filter_map(|state| match state.phase {
            Phase::Woken(time) => Some((state.thread, time?)),
            _ => None,
        })
    }

    /// What is missing may have been a write.
    pub(super) fn forget(&mut self) {
        self.states
            .iter_mut()
            .for_each(|state| (state.phase, state.unready) = (Phase::Unknown, None));
    }
}
