//! How the times of runs are spread, in the terminal or in SVG.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Result, bail};
use swo_analysis::exceptions::Distribution;

use super::{OutputFile, hints, plot, safe, units};

const TEXT_BINS: usize = 16;
const LONGEST_BAR: u64 = 44;
const PLOT_BINS: usize = 60;
/// Without a name, so many rows are plotted.
const MOST_PLOTTED: usize = 8;

/// The number and the name of a handler, a thread or a tag.
pub type Subject = (u32, String);

/// Two kinds of time for each subject.
pub struct Histograms {
    titles: [&'static str; 2],
    by_number: BTreeMap<u32, [Distribution; 2]>,
}

impl Histograms {
    pub fn new(titles: [&'static str; 2]) -> Self {
        Self { titles, by_number: BTreeMap::new() }
    }

    pub fn add(&mut self, number: u32, times: [Option<u64>; 2]) {
        for (distribution, cycles) in
            self.by_number.entry(number).or_default().iter_mut().zip(times)
        {
            cycles.into_iter().for_each(|cycles| distribution.add(cycles));
        }
    }

    fn of(&self, number: u32) -> impl Iterator<Item = (&str, &Distribution)> {
        self.titles.into_iter().zip(self.by_number.get(&number).into_iter().flatten())
    }

    pub fn write(
        &self,
        out: &mut dyn Write,
        (number, name): &Subject,
        clock: Option<u64>,
    ) -> io::Result<()> {
        for (title, distribution) in self.of(*number) {
            let bins = distribution.bins(TEXT_BINS);
            let Some(most) = bins.iter().map(|bin| bin.count).max() else {
                writeln!(out, "\nNo {title} of {} was timed.", safe::printable(name))?;
                continue;
            };
            writeln!(out, "\n{}: {title}\n{:>14}  {:>8}", safe::printable(name), "from", "runs")?;
            for bin in bins {
                // In microseconds throughout, so that close bins do not look the same.
                let from = clock.map(|hz| format!("{:.3} us", bin.from as f64 / hz as f64 * 1e6));
                let from = from.unwrap_or_else(|| units::count(bin.from, "cycle"));
                let bar = "#".repeat(bin.count.saturating_mul(LONGEST_BAR).div_ceil(most) as usize);
                writeln!(out, "{}", format!("{from:>14}  {:>8}  {bar}", bin.count).trim_end())?;
            }
        }
        Ok(())
    }

    pub fn plot(&self, file: OutputFile, mut rows: Vec<Subject>, clock: Option<u64>) -> Result<()> {
        rows.retain(|(number, _)| self.of(*number).any(|(_, times)| !times.bins(1).is_empty()));
        rows.truncate(MOST_PLOTTED);
        if rows.is_empty() {
            bail!(hints::needs_time("there is no timed run to plot;"));
        }
        plot::write(file, (rows.len(), self.titles.len()), |panels| {
            for (panels, (number, name)) in panels.chunks(self.titles.len()).zip(rows) {
                for (panel, (title, distribution)) in panels.iter().zip(self.of(number)) {
                    let title = format!("{name}: {title}");
                    plot::histogram(panel, &title, &distribution.bins(PLOT_BINS), clock)?;
                }
            }
            Ok(())
        })
    }
}
