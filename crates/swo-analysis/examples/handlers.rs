//! Prints each exception's longest run, from a capture in any form:
//! `cargo run --example handlers testdata/demo.bin`

use swo_analysis::exceptions::Exceptions;
use swo_analysis::{Engine, Labels, Settings};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: handlers FILE")?;
    let mut engine = Engine::new(Exceptions::new(), Settings::default());
    engine.read_file(path)?;
    for row in engine.analysis.report(&engine.span(), &Labels::default()).rows {
        println!("{}: entered {} times, at most {:?} cycles", row.name, row.count, row.max);
    }
    Ok(())
}
