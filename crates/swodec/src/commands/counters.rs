//! `swodec counters`: what the DWT's counters add up to.

use anyhow::Result;
use serde_json::{Map, Value, json};
use swo_analysis::counters::Counters;

use crate::args::{TableArgs, TableFormat};
use crate::output::{json_line, note, print, table, units};
use crate::session::{Pace, Session};

pub fn run(args: TableArgs) -> Result<()> {
    let session = Session::new(&args.trace_args)?;
    let mut run =
        session.start(Counters::new(session.settings), Pace::Summary, session.inputs(None))?;
    run.read_all()?;

    let counters = &run.pipeline.consumer;
    let (rows, whole) = (counters.rows(session.interval), counters.timing().cycles());
    let pmu = (0..).zip(counters.pmu()).filter(|&(_, overflows)| overflows > 0);
    let pmu =
        pmu.map(|(number, overflows)| (format!("pmu{number}"), overflows, None, "PMU counter"));
    let all: Vec<_> =
        rows.iter().map(|r| (r.name.into(), r.wraps, r.cycles, r.meaning)).chain(pmu).collect();
    print(|out| match args.format {
        TableFormat::Json => {
            let mut document: Map<_, _> =
                rows.iter().map(|r| (r.name.into(), r.wraps.into())).collect();
            document
                .insert("cycles".into(), rows.iter().map(|row| (row.name, row.cycles)).collect());
            document.insert("total_cycles".into(), whole.into());
            document.insert("pmu".into(), counters.pmu().into());
            json_line(out, &Value::from(document))
        }
        TableFormat::Csv => {
            let rows = all.iter().map(|(name, wraps, cycles, _)| json!({ "name": name, "wraps": wraps, "cycles": cycles }));
            table::csv(out, &["name", "wraps", "cycles"], rows)
        }
        TableFormat::Text => {
            let cells = all.iter().map(|(name, wraps, cycles, meaning)| {
                let shown = cycles.map_or(units::UNKNOWN.into(), |cycles| cycles.to_string());
                let share = units::percent(units::share(*cycles, whole));
                vec![wraps.to_string(), shown, share, format!("{name:5}  {meaning}")]
            });
            table::text(out, &["wraps", "cycles", "share", "counter"], cells)
        }
    })?;
    if all.iter().all(|(_, wraps, ..)| *wraps == 0) {
        note("no counter events; enable them in DWT_CTRL, as --trace counters does");
    } else if rows.iter().any(|row| row.wraps > 0 && row.cycles.is_none()) {
        note("--interval gives the cycles that a `cyc` event stands for");
    }
    run.conclude()
}
