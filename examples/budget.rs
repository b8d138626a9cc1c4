//! Checks a firmware's handlers against a budget, and says what the trace leaves in doubt:
//! `cargo run --example budget testdata/demo.elf testdata/demo.bin 'ADC_IRQHandler.max < 2000'`

use std::error::Error;
use std::process::ExitCode;

use swo_analysis::budget::{Budget, Verdict};
use swo_analysis::exceptions::{Exceptions, Row};
use swo_analysis::job::Job;
use swo_analysis::table::Tabular;

fn main() -> Result<ExitCode, Box<dyn Error>> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [elf, capture, check] = &arguments[..] else {
        return Err("usage: budget ELF CAPTURE CHECK".into());
    };
    let mut job = Job::default();
    job.elf = Some(elf.into());
    let target = job.resolve()?;
    let budget = Budget::new(&[check.parse()?], Row::COLUMNS, target.settings.clock)?;

    let mut engine = target.engine(Exceptions::new());
    engine.read_file(capture)?;
    let report = engine.analysis.report(&engine.span(), &target.labels());
    report.about.caveats.iter().for_each(|caveat| eprintln!("{caveat}"));
    let outcome = &budget.judge(&report)[0];
    println!("{outcome}");
    Ok(if outcome.verdict == Verdict::Pass { ExitCode::SUCCESS } else { ExitCode::FAILURE })
}
