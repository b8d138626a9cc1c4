//! The part of the stream to look at.

use anyhow::Result;
use swo_analysis::{Amount, Window};

use crate::failure::usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Window")]
pub struct WindowArgs {
    /// Leave out what began before this time: 250us, 1.5ms or 2s with --clock, cycles, or any
    /// time as it was printed
    #[arg(long, value_name = "TIME", value_parser = time)]
    from: Option<Time>,
    /// Leave out what began at this time or later, and stop reading
    #[arg(long, value_name = "TIME", value_parser = time)]
    to: Option<Time>,
}

/// The decimals of a time of the stream that is printed in seconds.
const PRINTED_DECIMALS: usize = 6;

#[derive(Clone, Copy)]
struct Time {
    amount: Amount,
    /// It was copied from the output, which has rounded it to a microsecond.
    is_rounded: bool,
}

/// Any time as it is typed, or as a command prints it: `[  0.012345]`, `≥1.50 ms` or `cycle 720`.
fn time(text: &str) -> Result<Time, &'static str> {
    let text = text.trim_matches(|c: char| c.is_whitespace() || "[]()≥≤~+".contains(c));
    let text =
        text.trim_start_matches("cycle").trim_end_matches("cycles").trim_end_matches("cycle");
    let decimals = text.trim_end_matches([' ', 's']).split_once('.').map(|(_, decimals)| decimals);
    let is_rounded = decimals
        .is_some_and(|it| it.len() == PRINTED_DECIMALS && it.bytes().all(|it| it.is_ascii_digit()));
    let amount = match text.parse() {
        // Cycles are whole, so these are seconds.
        Ok(Amount::Plain(number)) if is_rounded || number.fract() != 0.0 => {
            format!("{text}s").parse()
        }
        other => other,
    };
    match amount {
        Ok(amount @ (Amount::Nanoseconds(0.0..) | Amount::Plain(0.0..))) => {
            Ok(Time { amount, is_rounded })
        }
        _ => Err("expected a time such as 250us, 1.5ms or 2s, or a whole number of cycles"),
    }
}

impl Time {
    /// The earliest time that it may stand for, so that `--from` shows the line that it was copied from.
    fn earliest(self) -> Amount {
        match self.amount {
            Amount::Nanoseconds(time) if self.is_rounded => {
                Amount::Nanoseconds((time - 500.0).max(0.0))
            }
            exact => exact,
        }
    }
}

impl WindowArgs {
    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    pub fn window(&self, clock: Option<u64>) -> Result<Option<Window>> {
        let cycles = |time: Option<Amount>, default| match time.map(|time| time.resolve(clock)) {
            Some(Some(cycles)) => Ok(cycles.round() as u64),
            Some(None) => {
                Err(usage("a time in seconds needs --clock; or give a whole number of cycles"))
            }
            None => Ok(default),
        };
        let from = cycles(self.from.map(Time::earliest), 0)?;
        let window = Window { from, to: cycles(self.to.map(|it| it.amount), u64::MAX)? };
        if window.from >= window.to {
            return Err(usage("--to must be later than --from"));
        }
        Ok(self.is_given().then_some(window))
    }
}
