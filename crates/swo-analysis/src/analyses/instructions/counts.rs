//! Counts instructions by address.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use swo::ExceptionNumber;
use swo_etm::Step;

use super::program::Program;
use super::report::{ExceptionCount, Followed, Report, Row};
use super::tracer::Observer;
use crate::analyses::profile::By;
use crate::analyses::profile::rows::{Interner, Name, group_of};
use crate::firmware::{Labels, Symbols};
use crate::report::Doubts;

/// How often an instruction has had its turn, with each outcome.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Turns {
    pub(super) executed: u64,
    pub(super) skipped: u64,
}

impl Turns {
    pub(super) fn all(self) -> u64 {
        self.executed + self.skipped
    }
}

/// How often each instruction was executed and skipped. Its memory follows the size of the code.
#[derive(Clone, Debug)]
pub struct Counts<'a> {
    pub(super) symbols: &'a Symbols,
    program: Program<'a>,
    /// For each halfword of the program.
    turns: Vec<Turns>,
    exceptions: BTreeMap<u16, u64>,
}

impl<'a> Counts<'a> {
    /// No instruction seen yet.
    pub fn new(symbols: &'a Symbols) -> Self {
        let program = Program::new(symbols);
        Self {
            symbols,
            turns: vec![Turns::default(); program.halfwords],
            program,
            exceptions: BTreeMap::new(),
        }
    }

    /// Each address that has had a turn.
    pub(super) fn by_address(&self) -> impl Iterator<Item = (u32, Turns)> {
        let all = self.program.addresses().zip(self.turns.iter().copied());
        all.filter(|(_, turns)| turns.all() > 0)
    }

    /// The table so far, with the tracer's [totals](super::Tracer::totals).
    pub fn report(&self, followed: Followed, labels: &Labels<'_>, by: By) -> Report {
        let totals = followed.totals;
        let labels = &followed.labels(labels);
        let is_unnamed = labels.misfit().is_some() && labels.symbols.is_none();
        let by = if is_unnamed { By::Address } else { by };
        let mut names = Interner::default();
        let mut groups = BTreeMap::<(Name, u64), Turns>::new();
        for (address, turns) in self.by_address() {
            let group = group_of(address.into(), by, self.symbols, &mut names);
            let sums =
                groups.entry(group.unwrap_or((Name::Address(address.into()), 0))).or_default();
            sums.executed += turns.executed;
            sums.skipped += turns.skipped;
        }
        let rows = groups.into_iter().map(|((name, _), Turns { executed, skipped })| {
            let share = (executed + skipped) as f64 / totals.instructions.max(1) as f64;
            let bounds = Doubts::partial_if(totals.has_gaps());
            Row { name: name.to_string(), executed, skipped, share, bounds }
        });
        let mut rows: Vec<Row> = rows.collect();
        rows.sort_by_key(|row| Reverse(row.executed + row.skipped));
        let exceptions = self.exceptions.iter().map(|(&number, &count)| ExceptionCount {
            number,
            name: labels.exception(ExceptionNumber(number)),
            count,
        });
        Report {
            about: followed.about(labels),
            totals,
            elf_mismatch: totals.is_elf_mismatch(),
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
                    let Turns { executed, skipped } = &mut self.turns[index];
                    let count = if ran.is_executed { executed } else { skipped };
                    *count += 1;
                }
            }
            Step::Enter { number, .. } => *self.exceptions.entry(number).or_default() += 1,
            _ => {}
        }
    }
}
