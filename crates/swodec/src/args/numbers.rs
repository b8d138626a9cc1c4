//! Numbers as people type them.

use std::ops::Range;
use std::time::Duration;

use swo_analysis::words::{parse_address, parse_number};

/// `72000000`, `72e6`, `72M`, `72MHz`, `2.25M`, `115k`.
pub fn rate(text: &str) -> Result<f64, String> {
    let plain = text.to_lowercase().replace(['_', ' '], "");
    let plain = ["hz", "baud", "bps"].iter().find_map(|u| plain.strip_suffix(u)).unwrap_or(&plain);
    // An exponent keeps `2.3M` exact, where a multiplication would not.
    let scaled = [("k", "e3"), ("m", "e6"), ("g", "e9")].iter().find_map(|(prefix, exponent)| {
        plain.strip_suffix(prefix).map(|number| format!("{number}{exponent}"))
    });
    let number = scaled.as_deref().unwrap_or(plain).parse::<f64>().ok();
    let number = number.filter(|number| number.is_finite() && *number > 0.0);
    number.ok_or("expected a rate above 0, such as 72000000, 72e6, 72M, 2.25MHz or 115k".into())
}

/// A clock or baud rate.
pub fn whole_rate(text: &str) -> Result<u32, String> {
    let rate = rate(text)?.round();
    let fits = (1.0..=f64::from(u32::MAX)).contains(&rate);
    fits.then_some(rate as u32).ok_or("expected a rate from 1 to 4.29G".into())
}

/// `5s`, `200ms`, `1m 30s`, or bare seconds.
pub fn duration(text: &str) -> Result<Duration, String> {
    let seconds = text.parse().ok().and_then(|seconds| Duration::try_from_secs_f64(seconds).ok());
    let duration = seconds.or_else(|| humantime::parse_duration(text).ok());
    duration.ok_or("expected a time such as 5s, 200ms or 2m".into())
}

/// `START:END`, without END itself. Either may be left out.
pub fn range(text: &str) -> Result<Range<u64>, String> {
    let (start, end) =
        text.split_once(':').ok_or("expected START:END, such as 0x08000000:0x08010000")?;
    let bound =
        |text: &str, default| if text.is_empty() { Ok(default) } else { parse_address(text) };
    let range = bound(start, 0)?..bound(end, u64::MAX)?;
    if range.is_empty() { Err("END must be above START".into()) } else { Ok(range) }
}

/// Decimal, or hex with `0x`.
pub fn byte(text: &str) -> Result<u8, String> {
    let number = parse_number(text).and_then(|number| number.try_into().ok());
    number.ok_or(format!("{text:?} is not a number from 0 to 255"))
}

pub fn prescaler(text: &str) -> Result<u8, String> {
    text.parse().ok().filter(|n| [1, 4, 16, 64].contains(n)).ok_or("expected 1, 4, 16 or 64".into())
}

/// A place in a file: in decimal, or in hex after `0x`.
pub fn offset(text: &str) -> Result<u64, String> {
    parse_number(text).ok_or("expected a number such as 4096 or 0x1000".into())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn rates_as_people_type_them() {
        for text in ["72000000", "72e6", "72M", "72MHz", "72 mhz", "72_000k", "0.072G"] {
            assert_eq!(whole_rate(text), Ok(72_000_000), "{text}");
        }
        assert_eq!((whole_rate("2.25Mbaud"), rate("0.5")), (Ok(2_250_000), Ok(0.5)));
        for text in ["", "0", "-1", "M", "nan", "inf", "2,25M", "5G", "1e999"] {
            assert!(whole_rate(text).is_err(), "{text}");
        }
    }

    #[test]
    fn times_and_ranges() {
        for text in ["1.5", "1.5s", "1500ms"] {
            assert_eq!(duration(text), Ok(Duration::from_millis(1500)), "{text}");
        }
        assert_eq!((range("0x10:0X2_0"), range(":0x8")), (Ok(16..32), Ok(0..8)));
        assert!(range("0x20:0x10").is_err() && range("100:200").is_err());
    }
}
