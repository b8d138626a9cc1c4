//! The profile as stacks, for a flame graph.

use swo::ExceptionNumber;

use super::counts::Key;
use super::profiler::Profiler;
use super::report::OTHER_NAMES;
use super::rows::{Group, Interner, Name, regroup};
use crate::firmware::Labels;

/// Joins a stack's frames while they are a group's name. No symbol holds it.
const FRAME_END: &str = "\0";

/// A group's owner is an exception's number, or a thread's address with this bit.
const THREAD_OWNER: u64 = 1 << 32;
const UNKNOWN_OWNER: u64 = u64::MAX;

/// One line of a folded profile. PC samples carry no call stack, so theirs have no callers.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// The active exception or thread if those are traced, then the function, then what is inlined.
    pub frames: Vec<String>,
    /// How many samples.
    pub samples: u64,
}

impl Profiler {
    /// Every sample in a stack, largest first, and then `[sleep]`, `[outside]` and `[suspect]`.
    pub fn stacks<'a>(&self, labels: &Labels<'a>) -> impl Iterator<Item = Stack> + use<'a> {
        let labels = self.labels(labels);
        let groups = self.groups_by_stack(&labels);
        let in_stacks: u64 = groups.iter().map(|group| group.samples).sum();
        let sleep = self.counts.get(Key::SLEEP);
        let suspect = self.counts.get(Key::SUSPECT);
        let outside = self.samples() - sleep - suspect - in_stacks;

        let has_threads = self.threads.is_some();
        let roots = (!self.seen.is_empty() || has_threads).then_some(labels);
        let stacks = groups.into_iter().map(move |Group { name, samples, owner }| {
            let root = roots.as_ref().map(|labels| match owner {
                UNKNOWN_OWNER => "[unknown exception]".into(),
                THREAD_OWNER.. => labels.thread(owner as u32),
                0 if has_threads => "[unknown thread]".into(),
                number => labels.exception(ExceptionNumber(number as u16)),
            });
            let joined = name.to_string();
            let frames = root.into_iter().chain(joined.split(FRAME_END).map(String::from));
            Stack { frames: frames.collect(), samples }
        });
        let others = OTHER_NAMES.into_iter().zip([sleep, outside, suspect]);
        let others = others.filter(|&(_, samples)| samples > 0);
        stacks.chain(others.map(|(name, samples)| Stack { frames: vec![name.into()], samples }))
    }

    fn groups_by_stack(&self, labels: &Labels<'_>) -> Vec<Group> {
        let mut groups = Vec::with_capacity(self.counts.addresses());
        groups.extend(self.listed().map(|(key, samples)| Group {
            name: Name::Address(key.pc().into()),
            samples,
            owner: match self.thread(key) {
                Some(address) => THREAD_OWNER | u64::from(address),
                None => key.exception().map_or(UNKNOWN_OWNER, |number| number.0.into()),
            },
        }));
        let mut names = Interner::default();
        regroup(&mut groups, |address| {
            let Some(symbols) = labels.symbols else { return Some((Name::Address(address), 0)) };
            let frames: Vec<_> = symbols.frames(address).into_iter().map(|f| f.function).collect();
            (!frames.is_empty()).then(|| (names.name(&frames.join(FRAME_END)), 0))
        });
        groups
    }
}
