//! The profile as stacks, for a flame graph.

use swo::ExceptionNumber;

use super::counts::Key;
use super::profiler::Profiler;
use super::report::OTHER_NAMES;
use super::rows::{Group, Interner, Name, regroup};
use crate::labels::Labels;

/// Joins a stack's frames while they are a group's name. No symbol holds it.
const FRAME_END: &str = "\0";

/// One line of a folded profile. PC samples carry no call stack, so there are no callers in it.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Stack {
    /// The active exception if exceptions are traced, then the function, then what is inlined.
    pub frames: Vec<String>,
    /// How many samples.
    pub samples: u64,
}

impl Profiler {
    /// Every sample in a stack, largest first, and then `[sleep]`, `[outside]` and `[suspect]`.
    pub fn stacks<'a>(&self, labels: &Labels<'a>) -> impl Iterator<Item = Stack> + use<'a> {
        let groups = self.groups_by_stack(labels);
        let in_stacks: u64 = groups.iter().map(|group| group.samples).sum();
        let sleep = self.counts.get(Key::SLEEP);
        let suspect = self.counts.get(Key::SUSPECT);
        let outside = self.samples() - sleep - suspect - in_stacks;

        let roots = self.has_exceptions.then(|| labels.clone());
        let stacks = groups.into_iter().map(move |Group { name, samples, owner }| {
            let root = roots.as_ref().map(|labels| match u16::try_from(owner) {
                Ok(number) => labels.exception(ExceptionNumber(number)),
                Err(_) => "[unknown exception]".into(),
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
            owner: key.exception().map_or(u64::MAX, |number| number.0.into()),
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
