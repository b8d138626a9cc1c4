//! How handlers' durations and periods are spread, in the terminal or in SVG.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Result, bail};
use swo::ExceptionNumber;
use swo_analysis::exceptions::{Distribution, Report, Row, RunRecord};

use crate::output::{OutputFile, hints, plot, safe, units};

const TEXT_BINS: usize = 16;
const LONGEST_BAR: u64 = 44;
const PLOT_BINS: usize = 60;
/// Without a name, so many handlers are plotted.
const MOST_PLOTTED: usize = 8;
const TITLES: [&str; 2] = ["duration", "period"];

/// The durations and the periods, by exception number.
#[derive(Default)]
pub(super) struct Histograms(BTreeMap<u16, [Distribution; 2]>);

/// The row that the user calls `name`: by its handler, its exception or its number.
pub(super) fn find<'a>(report: &'a Report, name: &str) -> Result<&'a Row> {
    let names = |row: &Row| {
        [row.name.clone(), ExceptionNumber(row.number).to_string(), row.number.to_string()]
    };
    let is_it = |row: &&Row| names(row).iter().any(|known| known.eq_ignore_ascii_case(name.trim()));
    let Some(row) = report.rows.iter().find(is_it) else {
        let known: Vec<_> =
            report.gravest_first().iter().take(12).map(|row| &row.name[..]).collect();
        bail!("no handler called {name:?} ran; those that did: {}", known.join(", "));
    };
    Ok(row)
}

impl Histograms {
    pub(super) fn add(&mut self, run: &RunRecord) {
        let distributions = self.0.entry(run.number).or_default();
        for (distribution, cycles) in distributions.iter_mut().zip([run.total, run.period]) {
            if let Some(cycles) = cycles {
                distribution.add(cycles);
            }
        }
    }

    fn of(&self, row: &Row) -> impl Iterator<Item = (&str, &Distribution)> {
        TITLES.into_iter().zip(self.0.get(&row.number).into_iter().flatten())
    }

    pub(super) fn write(
        &self,
        out: &mut dyn Write,
        row: &Row,
        clock: Option<u64>,
    ) -> io::Result<()> {
        for (title, distribution) in self.of(row) {
            let bins = distribution.bins(TEXT_BINS);
            let Some(most) = bins.iter().map(|bin| bin.count).max() else {
                writeln!(out, "\nNo {title} of {} was timed.", safe::printable(&row.name))?;
                continue;
            };
            writeln!(
                out,
                "\n{}: {title}\n{:>14}  {:>8}",
                safe::printable(&row.name),
                "from",
                "runs"
            )?;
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

    pub(super) fn plot(
        &self,
        file: OutputFile,
        mut rows: Vec<&Row>,
        clock: Option<u64>,
    ) -> Result<()> {
        rows.retain(|row| row.max.is_some() || row.period.is_some());
        rows.truncate(MOST_PLOTTED);
        if rows.is_empty() {
            bail!(hints::needs_time("there is no timed run to plot;"));
        }
        plot::write(file, (rows.len(), TITLES.len()), |panels| {
            for (panels, row) in panels.chunks(TITLES.len()).zip(rows) {
                for (panel, (title, distribution)) in panels.iter().zip(self.of(row)) {
                    let title = format!("{}: {title}", row.name);
                    plot::histogram(panel, &title, &distribution.bins(PLOT_BINS), clock)?;
                }
            }
            Ok(())
        })
    }
}
