//! Which functions, lines and branches have run, in the format of lcov's tracefiles.

use std::collections::{BTreeMap, BTreeSet};
use std::io::{self, Write};

use super::counts::{Counts, Turns};
use super::listing::{Listed, listing};
use crate::firmware::symbols::Symbol;

/// The coverage of every function that has line information, whether or not it ran.
#[derive(Clone, Debug, Default)]
pub struct Coverage(BTreeMap<String, File>);

#[derive(Clone, Debug, Default)]
struct File {
    /// Each one's first line, and how often it was entered.
    functions: BTreeMap<String, (u32, u64)>,
    lines: BTreeMap<u32, u64>,
    /// By line. A branch that is executed is taken.
    branches: BTreeMap<u32, Vec<Turns>>,
}

impl Counts<'_> {
    /// The coverage so far.
    pub fn coverage(&self) -> Coverage {
        let symbols = self.symbols;
        let mut turns_at = self.turns();
        let inlined =
            self.by_address().flat_map(|(at, _)| symbols.frames(at.into()).into_iter().skip(1));
        // Static functions of different files may share a name.
        let ran_inlined: BTreeSet<_> =
            inlined.filter_map(|it| Some((it.line?.0, it.function))).collect();
        let mut coverage = Coverage::default();
        let mut functions: Vec<_> = symbols.functions_in(0..u64::MAX).collect();
        functions.sort_by_key(|function| function.address);
        for function in functions {
            let instructions = || listing(symbols, function);
            for listed in instructions() {
                let Some((path, line @ 1..)) = symbols.line(listed.address.into()) else {
                    continue;
                };
                let turns = turns_at(listed.address);
                let file = coverage.file(path);
                // A skipped instruction did nothing, but a branch that is not taken has decided.
                let runs = if listed.is_choice { turns.all() } else { turns.executed };
                let most = file.lines.entry(line).or_default();
                *most = runs.max(*most);
                if listed.is_choice {
                    file.branches.entry(line).or_default().push(turns);
                }
            }
            // Its first instruction need not be of its first line, and lcov wants none before that.
            let own_line = |at: Listed| symbols.frames(at.address.into()).into_iter().next()?.line;
            let mut lines = instructions().filter_map(own_line);
            let Some((path, first)) = lines.next() else { continue };
            let in_file = lines.filter(|(other, _)| *other == path);
            let lowest = in_file.map(|(_, line)| line).fold(first, u32::min);
            let has_run = instructions().any(|listed| turns_at(listed.address).all() > 0)
                || ran_inlined.contains(&(path.clone(), function.plain_name().into()));
            let entries = turns_at(function.address as u32).all().max(has_run.into());
            coverage.file(&path).add_function(function, lowest, entries);
        }
        coverage
    }
}

/// A record is one line.
fn on_one_line(text: &str) -> String {
    text.replace(char::is_control, "?")
}

impl Coverage {
    fn file(&mut self, path: &str) -> &mut File {
        self.0.entry(path.into()).or_default()
    }

    /// How many lines have run, and how many have code.
    pub fn lines(&self) -> (usize, usize) {
        let all = self.0.values().flat_map(|file| file.lines.values());
        (all.clone().filter(|&&runs| runs > 0).count(), all.count())
    }

    /// Writes a tracefile for `genhtml`.
    ///
    /// # Errors
    /// If `out` fails.
    pub fn write_lcov(&self, out: &mut dyn Write) -> io::Result<()> {
        for (path, file) in &self.0 {
            writeln!(out, "TN:\nSF:{}", on_one_line(path))?;
            file.write_functions(out)?;
            file.write_branches(out)?;
            file.lines.iter().try_for_each(|(line, runs)| writeln!(out, "DA:{line},{runs}"))?;
            write_sums(out, "L", file.lines.values().copied())?;
            writeln!(out, "end_of_record")?;
        }
        Ok(())
    }
}

/// How many things of a `kind` were found, and how many were hit.
fn write_sums(
    out: &mut dyn Write,
    kind: &str,
    counts: impl Iterator<Item = u64> + Clone,
) -> io::Result<()> {
    let hit = counts.clone().filter(|&count| count > 0).count();
    writeln!(out, "{kind}F:{}\n{kind}H:{hit}", counts.count())
}

impl File {
    /// The copies that each unit makes of a header's function count as one.
    fn add_function(&mut self, function: &Symbol, line: u32, entries: u64) {
        // lcov 1 cuts a name at its first comma.
        let [plain, unique] =
            [function.plain_name(), function.name()].map(|it| it.replace(',', ";"));
        let is_taken = self.functions.get(&plain).is_some_and(|&(other, _)| other != line);
        let name = if is_taken { unique } else { plain };
        self.functions.entry(name).or_insert((line, 0)).1 += entries;
        self.lines.entry(line).or_insert(entries);
    }

    fn write_functions(&self, out: &mut dyn Write) -> io::Result<()> {
        for (name, (line, _)) in &self.functions {
            writeln!(out, "FN:{line},{}", on_one_line(name))?;
        }
        for (name, (_, entries)) in &self.functions {
            writeln!(out, "FNDA:{entries},{}", on_one_line(name))?;
        }
        write_sums(out, "FN", self.functions.values().map(|&(_, entries)| entries))
    }

    fn write_branches(&self, out: &mut dyn Write) -> io::Result<()> {
        let ways = |turns: &Turns| [turns.executed, turns.skipped];
        for (line, branches) in &self.branches {
            for (block, turns) in branches.iter().enumerate() {
                for (way, count) in ways(turns).iter().enumerate() {
                    // A dash says that the branch was never reached.
                    let count = if turns.all() == 0 { "-".into() } else { count.to_string() };
                    writeln!(out, "BRDA:{line},{block},{way},{count}")?;
                }
            }
        }
        write_sums(out, "BR", self.branches.values().flatten().flat_map(ways))
    }
}
