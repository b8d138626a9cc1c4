//! The baud rates that a probe can take, and the one that suits it and the target best.

use std::io;

use super::info::{Info, Model};
use super::jlink;
use super::route::{Driver, Route};
use crate::error::Error;
use crate::hint::Hint;
use crate::setup::Setup;
use crate::setup::rates::is_too_far;

/// No faster rate is chosen. A probe's usual 4 KiB last 5 ms at this one, and loose wires bear it.
pub(super) const FASTEST_CHOICE: u32 = 8_000_000;
/// A chosen rate is this near on both sides, which leaves the rest of a UART's 3 % to the clocks.
const NEAR_PERCENT: u32 = 1;
/// So many of the target's dividers are tried.
const MOST_TRIES: usize = 100;
/// Every probe with a UART input takes this.
const MODEST_BAUD: u32 = 115_200;

/// The highest rate of an ST-Link, and one that its rates are divided from.
const STLINK_V2: (u32, u32) = (2_250_000, 18_000_000);
const STLINK_V3: (u32, u32) = (24_000_000, 24_000_000);

fn is_near(actual: u32, wanted: u32) -> bool {
    actual.abs_diff(wanted) <= wanted / 100 * NEAR_PERCENT
}

impl Driver<'_> {
    /// Its highest rate, and one that its rates are divided from. `None` if it has no SWO input, or
    /// must be asked for each rate.
    fn range(&self, model: Model) -> io::Result<Option<(u32, u32)>> {
        Ok(match self {
            Self::CmsisDap(_) => None,
            Self::JLink(probe) => {
                jlink::highest_baud(probe).map_err(io::Error::other)?.map(|top| (top, top))
            }
            Self::StLink(_) if model == Model::StLinkV2 => Some(STLINK_V2),
            Self::StLink(_) => Some(STLINK_V3),
        })
    }

    fn objection(
        self,
        model: Model,
        baud: u32,
        manchester: bool,
    ) -> io::Result<Option<(String, Option<Hint>)>> {
        let range = self.range(model)?;
        Ok(match (self, range) {
            (Self::CmsisDap(probe), _) if probe.has_swo() => {
                match probe.prepare_swo(baud, manchester)? {
                    Some(rate) if !is_too_far(rate.into(), baud.into()) => None,
                    Some(rate) => {
                        let what = format!("offers {rate} baud instead of {baud}; use that rate");
                        Some((what, Some(Hint::Baud)))
                    }
                    None => {
                        let what =
                            "cannot capture SWO in this mode at this rate; change one of them";
                        Some((what.into(), None))
                    }
                }
            }
            (_, None) => Some(("has no SWO input; use a UART adapter".into(), Some(Hint::Uart))),
            _ if manchester => Some(("cannot capture Manchester; use UART mode".into(), None)),
            (_, Some((limit, _))) => (baud > limit).then(|| {
                let what = format!("captures at most {limit} baud, not {baud}; lower the rate");
                (what, Some(Hint::Baud))
            }),
        })
    }

    /// The fastest rate up to `ceiling` that it can keep up with.
    fn sustained(&self, range: Option<(u32, u32)>, ceiling: u32) -> u32 {
        match self {
            Self::CmsisDap(probe) => probe.sustained_baud().min(ceiling),
            _ => range.map_or(0, |(highest, _)| highest).min(ceiling),
        }
    }

    /// The rate that it would really have if it were asked for `wanted`.
    fn offer(
        &mut self,
        range: Option<(u32, u32)>,
        wanted: u32,
        manchester: bool,
    ) -> io::Result<Option<u32>> {
        match self {
            Self::CmsisDap(probe) => probe.prepare_swo(wanted, manchester),
            _ => Ok(range.map(|(_, base)| {
                let divider = (f64::from(base) / f64::from(wanted.max(1))).round().max(1.0);
                base / divider as u32
            })),
        }
    }
}

/// Makes the probe ready for this rate. It would capture garbage at one that it lacks, without a word.
pub(super) fn prepare(
    route: &mut Route,
    info: &Info,
    baud: u32,
    manchester: bool,
) -> Result<(), Error> {
    let driver = route.driver(info.model);
    let objection = driver.and_then(|driver| driver.objection(info.model, baud, manchester));
    let objection = objection.map_err(|error| info.failed(error))?;
    objection.map_or(Ok(()), |(what, hint)| Err(info.refusal(what, hint)))
}

/// The fastest rate up to `ceiling` that the target's divider gives and the probe holds well.
///
/// The probe must not be capturing.
pub(super) fn choose(
    route: &mut Route,
    info: &Info,
    setup: &Setup,
    ceiling: u32,
) -> Result<u32, Error> {
    let failed = |error| info.failed(error);
    let mut driver = route.driver(info.model).map_err(failed)?;
    let range = driver.range(info.model).map_err(failed)?;
    let ceiling = driver.sustained(range, ceiling);
    let mut second_best = None;
    for wanted in setup.bauds_up_to(ceiling)?.take(MOST_TRIES) {
        let offer = driver.offer(range, wanted, setup.manchester).map_err(failed)?;
        let Some(offered) = offer else { continue };
        let Ok(actual) = Setup { baud: offered, ..setup.clone() }.actual_baud() else { continue };
        if actual <= ceiling && is_near(actual, offered) {
            return Ok(actual);
        } else if range.is_none_or(|(highest, _)| actual <= highest) {
            second_best.get_or_insert(actual);
        }
    }
    if let Some(baud) = second_best {
        return Ok(baud);
    }
    prepare(route, info, MODEST_BAUD, setup.manchester)?;
    Err(info.refusal("has no rate in common with the target; name one", Some(Hint::Baud)))
}
