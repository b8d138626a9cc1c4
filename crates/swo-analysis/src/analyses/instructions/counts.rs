//! Counts instructions by address.

use std::cmp::Reverse;
use std::collections::{BTreeMap, BinaryHeap};

use swo::ExceptionNumber;
use swo_etm::Step;

use super::fault::Faults;
use super::program::Program;
use super::report::{ExceptionCount, Followed, Report, Row};
use super::tracer::Observer;
use crate::analyses::profile::By;
use crate::analyses::profile::rows::{Interner, Name, group_of};
use crate::firmware::{Labels, Symbols};
use crate::ground::{Caveat, Code};
use crate::report::{Doubts, Interval, Reason};

/// A table lists so many addresses, which keeps it within a few megabytes. The rest share one row.
const MOST_ADDRESSES: usize = 100_000;
const OTHER_ADDRESSES: &str = "[other addresses]";

/// How often an instruction has had its turn, with each outcome.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Turns {
    pub(super) executed: u64,
    pub(super) skipped: u64,
    /// Of `executed`: those that may have been skipped.
    uncertain: u64,
}

impl Turns {
    pub(super) fn all(self) -> u64 {
        self.executed + self.skipped
    }

    fn add(&mut self, more: Self) {
        self.executed += more.executed;
        self.skipped += more.skipped;
        self.uncertain += more.uncertain;
    }

    fn doubts(self, has_gaps: bool) -> Doubts {
        let mut doubts = Doubts::partial_if(has_gaps);
        let Self { executed, skipped, uncertain } = self;
        for (key, least) in [("executed", executed - uncertain), ("skipped", skipped)] {
            doubts.add(
                key,
                Interval::new(least as f64, (least + uncertain) as f64),
                Reason::Unplaced,
            );
        }
        doubts
    }
}

/// How often each instruction was executed and skipped. Its memory follows the size of the code.
#[derive(Clone, Debug)]
pub struct Counts<'a> {
    pub(super) symbols: &'a Symbols,
    program: Program<'a>,
    /// For each halfword of the program: executed and skipped, modulo 2^32.
    turns: Vec<[u32; 2]>,
    /// What those counters have lost by wrapping round.
    carries: BTreeMap<usize, [u64; 2]>,
    /// For each halfword: whether the trace hides if its instruction is executed.
    is_uncertain: Vec<bool>,
    exceptions: BTreeMap<u16, u64>,
    faults: Faults<'a>,
}

impl<'a> Counts<'a> {
    /// No instruction seen yet.
    pub fn new(symbols: &'a Symbols) -> Self {
        let program = Program::new(symbols);
        Self {
            symbols,
            turns: vec![[0; 2]; program.halfwords],
            carries: BTreeMap::new(),
            is_uncertain: vec![false; program.halfwords],
            faults: Faults::new(symbols),
            program,
            exceptions: BTreeMap::new(),
        }
    }

    fn at(&self, index: usize) -> Turns {
        let carried = self.carries.get(&index).unwrap_or(&[0; 2]);
        let [executed, skipped] =
            [0, 1].map(|way| carried[way] + u64::from(self.turns[index][way]));
        Turns { executed, skipped, uncertain: if self.is_uncertain[index] { executed } else { 0 } }
    }

    #[cold]
    fn carry(&mut self, index: usize, way: usize) {
        self.carries.entry(index).or_default()[way] += 1 << u32::BITS;
    }

    /// Each address that has had a turn.
    pub(super) fn by_address(&self) -> impl Iterator<Item = (u32, Turns)> {
        let all = self.program.addresses().zip((0..self.turns.len()).map(|index| self.at(index)));
        all.filter(|(_, turns)| turns.all() > 0)
    }

    /// Looks up the turns of an address.
    pub(super) fn turns(&self) -> impl FnMut(u32) -> Turns {
        let mut program = self.program.clone();
        move |address| program.index(address).map_or(Turns::default(), |index| self.at(index))
    }

    /// The turns of each function, line, file or address, and the sum of those left unlisted.
    fn groups(&self, by: By) -> (impl Iterator<Item = (Name, Turns)>, Turns) {
        let mut names = Interner::default();
        let mut named = BTreeMap::<(Name, u64), Turns>::new();
        let mut busiest = BinaryHeap::new();
        let mut unlisted = Turns::default();
        let mut turns_at = self.turns();
        for (address, turns) in self.by_address() {
            match group_of(address.into(), by, self.symbols, &mut names) {
                Some(group @ (Name::Text(_), _)) => named.entry(group).or_default().add(turns),
                _ => busiest.push((Reverse(turns.all()), address)),
            }
            if busiest.len() > MOST_ADDRESSES
                && let Some((_, idlest)) = busiest.pop()
            {
                unlisted.add(turns_at(idlest));
            }
        }
        let addresses = busiest.into_sorted_vec().into_iter();
        let addresses = addresses.map(move |(_, at)| (Name::Address(at.into()), turns_at(at)));
        (addresses.chain(named.into_iter().map(|((name, _), turns)| (name, turns))), unlisted)
    }

    /// Whether an instruction counts as executed that was only seen to be reached.
    pub fn has_uncertain_ones(&self) -> bool {
        self.is_uncertain.contains(&true)
    }

    /// The table so far, with the tracer's [totals](super::Tracer::totals).
    pub fn report(&self, followed: Followed, labels: &Labels<'_>, by: By) -> Report {
        let totals = followed.totals;
        let labels = &followed.labels(labels);
        let is_unnamed = labels.misfit().is_some() && labels.symbols.is_none();
        let by = if is_unnamed { By::Address } else { by };
        let row = |(name, turns): (Name, Turns)| Row {
            name: name.to_string(),
            executed: turns.executed,
            skipped: turns.skipped,
            share: turns.all() as f64 / totals.instructions.max(1) as f64,
            bounds: turns.doubts(totals.has_gaps()),
        };
        let (groups, unlisted) = self.groups(by);
        let mut rows = Vec::with_capacity(groups.size_hint().0 + 1);
        rows.extend(groups.map(row));
        rows.sort_by_cached_key(|row| Reverse(row.executed + row.skipped));
        let mut about = followed.about(labels);
        if unlisted.all() > 0 {
            rows.push(row((OTHER_ADDRESSES.into(), unlisted)));
            let message = format!(
                "only the {MOST_ADDRESSES} busiest addresses have a row; the rest are summed as \
                 {OTHER_ADDRESSES}"
            );
            about.caveats.push(Caveat::new(Code::Limit, message));
        }
        let exceptions = self.exceptions.iter().map(|(&number, &count)| ExceptionCount {
            number,
            name: labels.exception(ExceptionNumber(number)),
            count,
        });
        Report {
            about,
            totals,
            elf_mismatch: totals.is_elf_mismatch(),
            protocol: followed.version.map(|version| version.to_string()),
            fault: self.faults.report(labels),
            exceptions: exceptions.collect(),
            rows,
        }
    }
}

impl Observer for Counts<'_> {
    #[inline(always)]
    fn step(&mut self, step: Step) {
        match step {
            Step::Ran(ran) => {
                if let Some(index) = self.program.index(ran.address) {
                    let way = usize::from(!ran.is_executed);
                    let count = &mut self.turns[index][way];
                    *count = count.wrapping_add(1);
                    if *count == 0 {
                        self.carry(index, way);
                    }
                    if ran.is_uncertain {
                        self.is_uncertain[index] = true;
                    }
                }
                self.faults.last = Some(ran.address);
                if self.faults.heeds(&ran) && ran.is_executed {
                    let leaves = ran.next.is_some_and(|to| self.program.index(to).is_none());
                    self.faults.branch(ran, leaves);
                }
            }
            Step::Enter { number, .. } => {
                *self.exceptions.entry(number).or_default() += 1;
                self.faults.step(step);
            }
            _ => self.faults.step(step),
        }
    }
}
