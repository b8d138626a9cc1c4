//! `swodec counters`: what the DWT's counters add up to.

use anyhow::Result;
use serde::Serialize;
use swo_analysis::counters::{Report, Wraps};

use crate::args::{TableArgs, TableFormat};
use crate::output::{json_line, note, note_unreliable, print, table, units};
use crate::session::{Pace, Session};

/// A counter of the DWT or of the PMU.
#[derive(Serialize)]
struct Line {
    name: String,
    meaning: &'static str,
    wraps: u64,
    cycles: Option<u64>,
    share: Option<f64>,
}

fn lines(report: &Report) -> Vec<Line> {
    let dwt = report.rows().map(|row| Line {
        name: row.name.into(),
        meaning: row.meaning,
        wraps: row.wraps,
        cycles: row.cycles,
        share: row.share,
    });
    let pmu = (0..).zip(report.pmu).filter(|&(_, wraps)| wraps > 0).map(|(number, wraps)| Line {
        name: format!("pmu{number}"),
        meaning: "PMU counter",
        wraps,
        cycles: None,
        share: None,
    });
    dwt.into_iter().chain(pmu).collect()
}

pub fn run(args: TableArgs) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let mut run = session.start(Wraps::new(), Pace::Summary, session.inputs(None))?;
    run.read_all()?;

    let span = run.engine.span();
    let report = run.engine.analysis.report(&span);
    let lines = lines(&report);
    print(|out| match args.format {
        TableFormat::Json => json_line(out, &report),
        TableFormat::Csv => {
            let csv = table::Csv::new(&["name", "wraps", "cycles"]);
            csv.with_seconds("cycles", &session.settings).write(out, lines.iter())
        }
        TableFormat::Text => {
            let cells = lines.iter().map(|Line { name, meaning, wraps, cycles, share }| {
                let cycles = cycles.map_or(units::UNKNOWN.into(), |cycles| cycles.to_string());
                vec![
                    wraps.to_string(),
                    cycles,
                    units::percent(*share),
                    format!("{name:5}  {meaning}"),
                ]
            });
            table::text(out, &["wraps", "cycles", "share", "counter"], cells)
        }
    })?;
    if lines.iter().all(|line| line.wraps == 0) {
        note("no counter events; enable them in DWT_CTRL, as --trace counters does");
    } else {
        note_unreliable(report.reliable, "this table", &span);
    }
    if report.wraps.cyc > 0 && report.cycles.cyc.is_none() {
        note("--interval gives the cycles that a `cyc` event stands for");
    }
    run.conclude()
}
