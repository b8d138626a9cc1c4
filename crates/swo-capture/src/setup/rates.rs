//! The baud rate divider and the sampling interval.

use swo::Sample;

use super::error::Error;
use super::request::Setup;

const LARGEST_DIVIDER: u64 = 0x2000;
const TOLERANCE_PERCENT: u64 = 3;
pub(crate) const SLOWEST_INTERVAL: u32 = 16 * 1024;
const USUAL_TICK_HZ: u64 = 1000;
const TIMESTAMP_BYTES: u64 = 3;

/// Whether a UART at `actual` baud is too far from `asked` for the two to understand each other.
pub(crate) fn is_too_far(actual: u64, asked: u64) -> bool {
    actual.abs_diff(asked) * 100 > asked * TOLERANCE_PERCENT
}

impl Setup {
    /// The clock that the SWO rate is divided from.
    pub(crate) fn swo_clock(&self) -> Result<u32, Error> {
        let of_chip = || self.chip.map_or(Ok(self.clock), |chip| chip.trace_clock(self.clock));
        self.trace_clock.map_or_else(of_chip, Ok)
    }

    /// Data bits a second with no divider. Manchester spends two clocks on each.
    fn top_rate(&self) -> Result<u64, Error> {
        Ok(u64::from(self.swo_clock()?) >> u8::from(self.manchester))
    }

    /// The rates that the divider can give, from the fastest that is not above `ceiling`.
    #[cfg(feature = "usb")]
    pub(crate) fn bauds_up_to(&self, ceiling: u32) -> Result<impl Iterator<Item = u32>, Error> {
        let top = self.top_rate()?;
        let first = top.div_ceil(ceiling.max(1).into()).max(1);
        Ok((first..=LARGEST_DIVIDER).map(move |divider| (top / divider) as u32))
    }

    pub(super) fn divider(&self) -> Result<u32, Error> {
        let (top, baud) = (self.top_rate()?, u64::from(self.baud.max(1)));
        let around = [top / baud + 1, top / baud].map(|divider| divider.clamp(1, LARGEST_DIVIDER));
        let miss = |divider: u64| (top / divider).abs_diff(baud);
        let best = if miss(around[0]) < miss(around[1]) { around[0] } else { around[1] };
        if is_too_far(top / best, baud) {
            let mut nearest = around.map(|divider| (top / divider) as u32).to_vec();
            nearest.dedup();
            return Err(Error::Baud { baud: self.baud, clock: self.swo_clock()?, nearest });
        }
        Ok(best as u32)
    }

    /// The rate that the pin will really have, which the receiver should use.
    ///
    /// # Errors
    /// If that is more than 3 % from [`Setup::baud`].
    pub fn actual_baud(&self) -> Result<u32, Error> {
        Ok((self.top_rate()? / u64::from(self.divider()?)) as u32)
    }

    /// The baud rate that PC samples alone fill at `interval`.
    pub fn sampling_baud(&self, interval: u32) -> u64 {
        let bytes = 5 + TIMESTAMP_BYTES * u64::from(self.timestamps);
        (10 * bytes * u64::from(self.clock)).div_ceil(interval.max(1).into())
    }

    /// The lowest baud rate that carries it, with the slowest sampling and a kernel's usual tick.
    pub fn least_baud(&self) -> u64 {
        let per_tick = |bytes: u64, stamps: u64| {
            10 * USUAL_TICK_HZ * (bytes + stamps * TIMESTAMP_BYTES * u64::from(self.timestamps))
        };
        let samples = self.sampling_baud(self.interval.unwrap_or(SLOWEST_INTERVAL));
        // A handler's run is three packets of three bytes, and a watched word is one of five.
        u64::from(self.pc) * samples
            + u64::from(self.exceptions) * per_tick(9, 3)
            + self.watches.len() as u64 * per_tick(5, 1)
    }

    /// The cycles between PC samples, or `None` if there are to be none.
    ///
    /// # Errors
    /// If the DWT has no such interval, or none was given and even the slowest overfills the link.
    pub fn sampling_interval(&self) -> Result<Option<u32>, Error> {
        let baud = u64::from(self.actual_baud()?);
        match self.interval {
            _ if !self.pc => Ok(None),
            Some(interval) if Sample::intervals().any(|valid| valid == interval) => {
                Ok(Some(interval))
            }
            Some(interval) => {
                let below = Sample::intervals().rfind(|&valid| valid < interval);
                let above = Sample::intervals().find(|&valid| valid > interval);
                Err(Error::Interval { interval, nearest: below.into_iter().chain(above).collect() })
            }
            None if self.sampling_baud(SLOWEST_INTERVAL) > baud => {
                Err(Error::LinkTooSlow { needed: self.sampling_baud(SLOWEST_INTERVAL) })
            }
            None => {
                let roomy =
                    Sample::intervals().find(|&interval| 2 * self.sampling_baud(interval) <= baud);
                Ok(roomy.and_then(Sample::interval_from).or(Some(SLOWEST_INTERVAL)))
            }
        }
    }
}
