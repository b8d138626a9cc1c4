//! Counts instructions by address.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use swo::ExceptionNumber;
use swo_etm::Step;

use super::program::Program;
use super::report::{ExceptionCount, Report, Row, Totals};
use super::tracer::Observer;
use crate::labels::Labels;
use crate::profile::By;
use crate::profile::rows::{Interner, Name, group_of};
use crate::symbols::Symbols;

/// How often each instruction was executed and skipped. Its memory follows the size of the code.
#[derive(Clone, Debug)]
pub struct Counts<'a> {
    pub(super) symbols: &'a Symbols,
    program: Program<'a>,
    /// For each halfword of the program: executed, and skipped.
    counts: Vec<[u64; 2]>,
    exceptions: BTreeMap<u16, u64>,
}

impl<'a> Counts<'a> {
    /// No instruction seen yet.
    pub fn new(symbols: &'a Symbols) -> Self {
        let program = Program::new(symbols);
        Self {
            symbols,
            counts: vec![[0; 2]; program.halfwords],
            program,
            exceptions: BTreeMap::new(),
        }
    }

    /// Each address that has had a turn, with how often it was executed and skipped.
    pub(super) fn by_address(&self) -> impl Iterator<Item = (u32, [u64; 2])> {
        self.program
            .addresses()
            .zip(self.counts.iter().copied())
            .filter(|&(_, counts)| counts != [0; 2])
    }

    /// The table so far. `totals` are the tracer's.
    pub fn report(&self, totals: Totals, labels: &Labels<'_>, by: By) -> Report {
        let mut names = Interner::default();
        let mut groups = BTreeMap::<(Name, u64), [u64; 2]>::new();
        for (address, [executed, skipped]) in self.by_address() {
            let group = group_of(address.into(), by, self.symbols, &mut names);
            let sums =
                groups.entry(group.unwrap_or((Name::Address(address.into()), 0))).or_default();
            sums[0] += executed;
            sums[1] += skipped;
        }
        let rows = groups.into_iter().map(|((name, _), [executed, skipped])| {
            let share = (executed + skipped) as f64 / totals.instructions.max(1) as f64;
            Row { name: name.to_string(), executed, skipped, share }
        });
        let mut rows: Vec<Row> = rows.collect();
        rows.sort_by_key(|row| Reverse(row.executed + row.skipped));
        let exceptions = self.exceptions.iter().map(|(&number, &count)| ExceptionCount {
            number,
            name: labels.exception(ExceptionNumber(number)),
            count,
        });
        Report {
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
                    self.counts[index][usize::from(!ran.is_executed)] += 1;
                }
            }
            Step::Enter { number, .. } => *self.exceptions.entry(number).or_default() += 1,
            _ => {}
        }
    }
}
