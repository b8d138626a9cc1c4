//! How handlers' durations and periods are spread, in the terminal or in SVG.

use std::collections::BTreeMap;
use std::io::{self, Write};

use anyhow::{Result, bail};
use swo::ExceptionNumber;
use swo_analysis::Settings;
use swo_analysis::exceptions::{Distribution, Report, Row, RunRecord};

use super::summary::gravest_first;
use crate::output::{OutputFile, plot, safe, units};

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
            gravest_first(report).iter().take(12).map(|row| &row.name[..]).collect();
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
        settings: &Settings,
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
                let from = settings.seconds(bin.from).map(|s| format!("{:.3} us", s * 1e6));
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
        settings: &Settings,
    ) -> Result<()> {
        rows.retain(|row| row.max.is_some() || row.period.is_some());
        rows.truncate(MOST_PLOTTED);
        if rows.is_empty() {
            bail!("there is no timed run to plot; {}", units::ENABLE_TIMESTAMPS);
        }
        plot::write(file, (rows.len(), TITLES.len()), |panels| {
            for (panels, row) in panels.chunks(TITLES.len()).zip(rows) {
                for (panel, (title, distribution)) in panels.iter().zip(self.of(row)) {
                    let title = format!("{}: {title}", row.name);
                    plot::histogram(panel, &title, &distribution.bins(PLOT_BINS), settings)?;
                }
            }
            Ok(())
        })
    }
}
