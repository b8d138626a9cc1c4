//! The part of the stream to look at.

use anyhow::Result;
use swo_analysis::{Amount, Window};

use crate::failure::usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Window")]
pub struct WindowArgs {
    /// Leave out what began before this time: 250us, 1.5ms or 2s with --clock, or cycles
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Amount>,
    /// Leave out what began at this time or later, and stop reading
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Amount>,
}

fn time(text: &str) -> Result<Amount, &'static str> {
    match text.parse() {
        Ok(time @ Amount::Nanoseconds(0.0..)) => Ok(time),
        Ok(time @ Amount::Plain(cycles @ 0.0..)) if cycles.fract() == 0.0 => Ok(time),
        _ => Err("expected a time such as 250us, 1.5ms or 2s, or a whole number of cycles"),
    }
}

impl WindowArgs {
    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    pub fn window(&self, clock: Option<u64>) -> Result<Option<Window>> {
        let cycles = |time: Option<Amount>, default| match time.map(|time| time.resolve(clock)) {
            Some(Some(cycles)) => Ok(cycles.round() as u64),
            Some(None) => Err(usage("a time in seconds needs --clock; or give cycles")),
            None => Ok(default),
        };
        let window = Window { from: cycles(self.from, 0)?, to: cycles(self.to, u64::MAX)? };
        if window.from >= window.to {
            return Err(usage("--to must be later than --from"));
        }
        Ok(self.is_given().then_some(window))
    }
}
