//! From the names of the threads whose states are watched to their addresses.

use swo::Size;
use swo_capture::setup::{Direction, Watch};

use super::error::{Cause, Error, Part};
use super::set_up::{SetUp, addresses, is_address};
use super::{Job, Target};
use crate::firmware::{Readiness, StateWatch};

impl Job {
    /// The thread whose state each comparator has, as it is stated or will be set up.
    fn state_names(&self) -> impl Iterator<Item = (usize, &String)> {
        let stated = self.thread_states.iter().enumerate();
        let stated = stated.filter_map(|(comparator, name)| Some((comparator, name.as_ref()?)));
        self.set_up.iter().flat_map(SetUp::state_comparators).chain(stated)
    }

    pub(super) fn has_states(&self) -> bool {
        self.state_names().next().is_some()
    }
}

impl Target {
    fn find_thread(&self, name: &str) -> Result<Vec<u32>, Cause> {
        let found = match is_address(name) {
            true => addresses(name)?.0.try_into().into_iter().collect(),
            false => self.labels.threads.find(name, self.symbols.as_ref()),
        };
        let advice = "no thread of this name is in the ELF file, the list of names or the dumps; give its address";
        if found.is_empty() { Err(Cause::Name(advice.into())) } else { Ok(found) }
    }

    pub(super) fn add_states(&mut self, job: &Job) -> Result<(), Error> {
        let readiness =
            self.kernel.map_or(Readiness::AsSeen, |it| it.readiness(self.symbols.as_ref()));
        let mut states: [Option<StateWatch>; 4] = Default::default();
        for (comparator, name) in job.state_names() {
            let threads =
                self.find_thread(name).map_err(|cause| Part::ThreadStates.fails_at(name, cause))?;
            if let Some(slot) = states.get_mut(comparator) {
                *slot = Some(StateWatch { threads, readiness: readiness.clone() });
            }
        }
        self.states = states.into();
        Ok(())
    }

    /// The watches that `set_up` needs for its threads' states. They send no PC, as a switch is a burst.
    pub(super) fn state_watches(&self, set_up: &SetUp) -> Result<Vec<Watch>, Error> {
        let watch = |name: &String| {
            let kernel = self.kernel.ok_or(Cause::NeedsKernel)?;
            let unknown = format!(
                "it is not known where a thread of {kernel} has its state; only FreeRTOS and Zephyr have that"
            );
            let state = kernel.layout(self.symbols.as_ref()).state.ok_or(Cause::Name(unknown))?;
            let [thread] = self.find_thread(name)?[..] else {
                return Err(Cause::Name(
                    "several threads may have this name; give its address".into(),
                ));
            };
            let size = Size::try_from(state.size).unwrap_or(Size::Word);
            let mut watch = Watch::new(thread.wrapping_add(state.offset), size, Direction::Write);
            watch.value_only = true;
            Ok(watch)
        };
        let placed = |name| watch(name).map_err(|cause| Part::ThreadStates.fails_at(name, cause));
        set_up.thread_states.iter().map(placed).collect()
    }
}
