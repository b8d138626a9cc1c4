//! Prints each exception's longest run: `cargo run --example handlers testdata/demo.bin`

use swo_analysis::exceptions::Exceptions;
use swo_analysis::{Pipeline, Settings, Timed};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let capture = std::fs::read(std::env::args_os().nth(1).ok_or("usage: handlers FILE")?)?;
    let settings = Settings::default();
    let mut pipeline = Pipeline::new(Timed::new(Exceptions::new(), settings), settings);
    pipeline.feed(&capture);
    pipeline.finish();
    for row in pipeline.consumer.analysis.rows(None) {
        println!("{}: entered {} times, at most {:?} cycles", row.name, row.count, row.max);
    }
    Ok(())
}
