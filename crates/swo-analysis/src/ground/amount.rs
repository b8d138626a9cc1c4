//! A number as people type it, with or without a unit.

use std::str::FromStr;

/// A plain number, a time such as `250us`, or a percentage.
#[derive(Clone, Copy, Debug, PartialEq)]
#[non_exhaustive]
pub enum Amount {
    /// As it stands. A time is then in cycles.
    Plain(f64),
    /// A time, in nanoseconds.
    Nanoseconds(f64),
    /// A share, from 0 to 1.
    Share(f64),
}

impl Amount {
    /// In the units of a report: cycles, or a share. `None` for a time without a `clock`.
    pub fn resolve(self, clock: Option<u64>) -> Option<f64> {
        match self {
            Self::Plain(number) | Self::Share(number) => Some(number),
            Self::Nanoseconds(nanoseconds) => Some(nanoseconds * clock? as f64 / 1e9),
        }
    }
}

impl FromStr for Amount {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        let text = text.replace(['_', ' '], "").replace(['µ', 'μ'], "u").to_lowercase();
        let (digits, unit) = text.split_at(text.trim_end_matches(['n', 'u', 'm', 's', '%']).len());
        // An exponent keeps `1.1ms` exact, where a multiplication would not.
        let scaled = |exponent: i32| {
            let exact = format!("{digits}e{exponent}").parse::<f64>();
            let number = exact.or_else(|_| digits.parse().map(|n: f64| n * 10f64.powi(exponent)));
            number.ok().filter(|number| number.is_finite())
        };
        let amount = match unit {
            "" => scaled(0).map(Self::Plain),
            "%" => scaled(-2).map(Self::Share),
            "ns" => scaled(0).map(Self::Nanoseconds),
            "us" => scaled(3).map(Self::Nanoseconds),
            "ms" => scaled(6).map(Self::Nanoseconds),
            "s" => scaled(9).map(Self::Nanoseconds),
            _ => None,
        };
        amount.ok_or("expected a number, a time such as 250us, 1.5ms or 2s, or a percentage")
    }
}
