//! `swodec counters`: what the DWT's counters add up to.

use anyhow::Result;
use swo_analysis::counters::{Row, Wraps};
use swo_analysis::job::Trace;
use swo_analysis::table::Tabular;

use crate::args::{TableArgs, TableFormat};
use crate::output::{json_line, print, table};
use crate::source::prepare;

pub fn run(args: TableArgs) -> Result<()> {
    let (_, source) =
        prepare(&args.trace_args, &args.trace_args.job(&[Trace::Counters, Trace::Timestamps])?)?;
    let run = source.read(Wraps::new)?;
    let report = run.engine.analysis.report(&run.engine.span());
    let rows = report.rows().into_iter();
    print(|out| match args.format {
        TableFormat::Json => json_line(out, &report),
        TableFormat::Csv => {
            table::Csv::of::<Row>().with_seconds("cycles", report.about.clock).write(out, rows)
        }
        TableFormat::Text => {
            table::write_first(out, Row::COLUMNS, (rows, args.limit.rows()), |row, column| {
                match column.key {
                    "name" => format!("{:5}  {}", row.name, row.meaning),
                    _ => table::figure(row, column, None),
                }
            })
        }
    })?;
    run.conclude(&report.about)
}
