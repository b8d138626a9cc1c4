//! The part of the stream to look at.

use anyhow::Result;
use swo_analysis::{Amount, Window};

use crate::failure::usage;

#[derive(clap::Args)]
#[command(next_help_heading = "Window")]
pub struct WindowArgs {
    /// Leave out what began before this time: 250us, 1.5ms or 2s with --clock, cycles, or any
    /// time as it was printed
    #[arg(long, value_name = "TIME", value_parser = Time::parse)]
    from: Option<Time>,
    /// Leave out what began at this time or later, and stop reading
    #[arg(long, value_name = "TIME", value_parser = Time::parse)]
    to: Option<Time>,
}

/// The decimals of a time of the stream that is printed in seconds.
const PRINTED_DECIMALS: usize = 6;

#[derive(Clone, Copy)]
pub struct Time {
    amount: Amount,
    /// It was copied from the output, which has rounded it to a microsecond.
    is_rounded: bool,
}

impl Time {
    /// Any time as it is typed, or as a command prints it: `[  0.012345]`, `≥1.50 ms` or `cycle 720`.
    pub fn parse(text: &str) -> Result<Time, &'static str> {
        let text = text.trim_matches(|c: char| c.is_whitespace() || "[]()≥≤~+".contains(c));
        let text =
            text.trim_start_matches("cycle").trim_end_matches("cycles").trim_end_matches("cycle");
        let decimals =
            text.trim_end_matches([' ', 's']).split_once('.').map(|(_, decimals)| decimals);
        let is_rounded = decimals.is_some_and(|it| {
            it.len() == PRINTED_DECIMALS && it.bytes().all(|it| it.is_ascii_digit())
        });
        let has_point = decimals.is_some_and(|it| !it.contains(['e', 'E']));
        let amount = match text.parse() {
            // Cycles are whole, so these are seconds.
            Ok(Amount::Plain(number)) if is_rounded || number.fract() != 0.0 => {
                format!("{text}s").parse()
            }
            Ok(Amount::Plain(number)) if has_point && number != 0.0 => {
                return Err("this could be seconds or cycles; add s, or drop the point");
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

    pub fn cycles(self, clock: Option<u64>) -> Result<u64> {
        let cycles = self.amount.resolve(clock).map(|cycles| cycles.round() as u64);
        cycles.ok_or_else(|| {
            usage("a time in seconds needs --clock; or give a whole number of cycles")
        })
    }

    /// The earliest time that it may stand for, so that `--from` shows the line that it was copied from.
    fn earliest(self) -> Self {
        match self.amount {
            Amount::Nanoseconds(time) if self.is_rounded => {
                Self { amount: Amount::Nanoseconds((time - 500.0).max(0.0)), ..self }
            }
            _ => self,
        }
    }
}

impl WindowArgs {
    pub fn is_given(&self) -> bool {
        self.from.is_some() || self.to.is_some()
    }

    pub fn window(&self, clock: Option<u64>) -> Result<Option<Window>> {
        let from = self.from.map_or(Ok(0), |time| time.earliest().cycles(clock))?;
        let window = Window { from, to: self.to.map_or(Ok(u64::MAX), |time| time.cycles(clock))? };
        if window.from >= window.to {
            return Err(usage("--to must be later than --from"));
        }
        Ok(self.is_given().then_some(window))
    }
}
