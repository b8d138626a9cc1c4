//! The table of calls.

use serde::{Deserialize, Serialize};

use crate::analyses::profile::Call;

/// With more of the time than this spent waiting for the link, times say little about the code.
const MOSTLY: f64 = 0.5;

/// What the cost of a call is measured in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Unit {
    /// The core's cycles.
    Cycles,
    /// Instructions.
    Instructions,
}

/// One function. Costs are in the report's unit, and `None` if nothing could be timed.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Row {
    /// Its name, or else its address.
    pub name: String,
    /// How often it was entered. A caller that has no hooks, as `main` may, has 0.
    pub count: u64,
    /// Its cost without the functions that it called, and without handlers and other threads.
    #[serde(rename = "self")]
    pub own: Option<u64>,
    /// Its cost with the functions that it called. Recursion is counted once.
    pub total: Option<u64>,
    /// Its own cost as a share of the report's `cost`, from 0 to 1.
    pub share: Option<f64>,
}

/// The table of calls. The rows' own costs and `outside` add up to `cost`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// What costs are measured in.
    pub unit: Unit,
    /// All that was measured. `None` if nothing could be timed.
    pub cost: Option<u64>,
    /// The cost in no function that is followed, as in a handler with no hooks.
    pub outside: Option<u64>,
    /// Times that the target dropped packets.
    pub overflows: u64,
    /// Places where bytes were lost or changed on the way.
    pub losses: u64,
    /// Places where entries or exits were seen to be missing.
    pub lost: u64,
    /// So few are missing that the counts hold.
    pub reliable: bool,
    /// About what share of the time the hooks waited for the link, if that can be told.
    pub link_share: Option<f64>,
    /// How often a stack met [its limit](crate::DEEPEST_NESTING).
    pub too_deep: u64,
    /// Calls whose path was cut to the last caller, beyond [`MOST_PATHS`](super::MOST_PATHS).
    /// Their cost is missing from the totals of earlier callers.
    pub cut_calls: u64,
    /// The greatest own cost first.
    pub rows: Vec<Row>,
    /// Who called whom, the busiest first.
    pub arcs: Vec<Call>,
}

impl Report {
    /// Whether the times mostly measure the link, and not the code. Counts still hold.
    pub fn measures_the_link(&self) -> bool {
        self.link_share.is_some_and(|share| share > MOSTLY)
    }

    /// Whether any call may be missing.
    pub fn has_gaps(&self) -> bool {
        self.overflows > 0 || self.losses > 0 || self.lost > 0
    }
}

/// One line of the tree: a thread, or a function on one path of calls.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Branch {
    /// How many branches it is inside.
    pub depth: usize,
    /// What it is called.
    pub name: String,
    /// How often it was entered on this path.
    pub count: u64,
    /// Its own cost there.
    pub own: u64,
    /// The same with the branches inside it.
    pub total: u64,
}
