//! Which absences are worth a look, and which are likely to be priority inversions.

use serde::{Deserialize, Serialize};

use super::report::{Row, Runner};
use super::waits::{Absence, MOST_RUNNERS};
use crate::firmware::Labels;
use crate::ground::{length, point};
use crate::report::Highlight;
use crate::stream::Window;

/// An absence stands out if it is this many times as long as the thread's others.
const UNUSUAL: f64 = 2.0;
const MOST_TOLD: usize = 3;
const RUNNERS_TOLD: usize = 3;

/// A thread that has most likely waited for a less urgent one, which a third kept from running.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Inversion {
    /// The thread that waited.
    pub name: String,
    /// The least urgent, which seems to have held what it waited for.
    pub holder: String,
    /// The one between them that ran instead.
    pub blocker: String,
}

/// A thread's row, with more on its longest absence.
pub(super) type Absent<'a> = (&'a Row, Absence);

/// The absence is unusually long. It ends as a less urgent thread runs, which is not the idle one. A thread
/// between the two has run for most of it, and none below them at all.
pub(super) fn inversion(
    (row, absence): Absent<'_>,
    all: &[Row],
    labels: &Labels<'_>,
) -> Option<Inversion> {
    let urgency = |address: u32| labels.threads.vitals(address).urgency;
    let runners = row.away_max_behind.as_ref().filter(|it| it.len() < MOST_RUNNERS)?;
    let blocker = runners.first().filter(|it| Some(2 * it.cycles) > row.away_max)?;
    let holder = runners.iter().find(|runner| runner.address == absence.last_runner)?;
    let [high, middle, low] = [row.address?, blocker.address, holder.address].map(urgency);
    let idle = all.iter().filter_map(|row| urgency(row.address?)).min()?;
    let is_inverted = high? > middle? && middle? > low? && low? > idle;
    let is_busy = runners.iter().all(|runner| urgency(runner.address) >= low);
    let [name, holder, blocker] = [&row.name, &holder.name, &blocker.name].map(String::clone);
    (absence.factor >= UNUSUAL && is_inverted && is_busy).then_some(Inversion {
        name,
        holder,
        blocker,
    })
}

/// The threads whose longest absence is worth telling of: inversions, and then the most urgent of those
/// that stand out.
pub(super) fn notable(
    mut absent: Vec<Absent<'_>>,
    inversions: &[Inversion],
    labels: &Labels<'_>,
) -> Vec<u32> {
    let urgency = |row: &Row| labels.threads.vitals(row.address?).urgency;
    // An idle thread is away whenever there is work.
    let idle = absent.iter().filter_map(|(row, _)| urgency(row)).min();
    let is_idle = |row: &Row| {
        row.name.to_lowercase().contains("idle") || idle.is_some() && urgency(row) == idle
    };
    absent.retain(|(row, _)| row.address != Some(0) && !is_idle(row));
    absent.sort_by_key(|&(row, absence)| {
        let is_inverted = inversions.iter().any(|it| it.name == row.name);
        std::cmp::Reverse((is_inverted, absence.factor >= UNUSUAL, urgency(row), row.switches))
    });
    let others = absent.iter().skip(1).filter(|(_, absence)| absence.factor >= UNUSUAL);
    absent
        .first()
        .into_iter()
        .chain(others)
        .take(MOST_TOLD)
        .filter_map(|(row, _)| row.address)
        .collect()
}

pub(super) fn tell(
    row: &Row,
    inversion: Option<&Inversion>,
    clock: Option<u64>,
) -> Option<Highlight> {
    let (away, from) = row.away_max.zip(row.away_max_at)?;
    let mut message =
        format!("{} was away for {} at {}", row.name, length(away, clock), point(from, clock));
    let runners = row.away_max_behind.as_deref().unwrap_or_default();
    let told = &runners[..runners.len().min(RUNNERS_TOLD)];
    for (index, Runner { name, cycles, .. }) in told.iter().enumerate() {
        let time = length(*cycles, clock);
        message += &match index {
            0 => format!("; {name} ran for {time} of it"),
            _ if index + 1 == told.len() => format!(", and {name} for {time}"),
            _ => format!(", {name} for {time}"),
        };
    }
    message.push('.');
    message.extend(inversion.map(|Inversion { name, holder, blocker }| {
        format!(" That is likely a priority inversion: {name} waited for {holder}, which {blocker} kept from running.")
    }));
    Some(Highlight {
        message,
        window: Window { from, to: from.saturating_add(away).saturating_add(1) },
    })
}
