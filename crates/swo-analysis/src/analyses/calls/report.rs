//! The table of calls.

use serde::{Deserialize, Serialize};

use super::tree::MOST_PATHS;
use crate::analyses::profile::Call;
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, Remedy, count, share};
use crate::report::{About, Column, Doubts, Table, Unsaved, has_about, row, too_deep};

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

row! {
    /// One function. Costs are in the report's unit, and `None` if nothing could be timed.
    #[derive(Clone, Debug, Deserialize)]
    pub struct Row {
        /// The function.
        name: String => Text.text(4);
        /// How often the function was entered.
        count: u64 => Number, Sum.text(1).heading("calls");
        /// The time in the function itself; from instruction trace, its instructions.
        own as "self": Option<u64> => Time, Sum.text(2);
        /// The same with the functions that it called, and recursion counted once.
        total: Option<u64> => Time, Sum.text(3);
        /// Self, as a share of all that was measured.
        share: Option<f64> => Share, Part.text(0);
    } + bounds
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
    /// Places where entries or exits were seen to be missing.
    pub lost: u64,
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
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
    /// The functions that were only seen to end.
    #[serde(skip)]
    pub(super) unlisted: Unsaved<Vec<Row>>,
    /// The row of a function that was never called, if any was.
    #[serde(skip)]
    pub(super) blank: Unsaved<Option<Row>>,
}
has_about!(Report);

impl Report {
    /// A branch of its tree as a row, whose share is that of its total.
    pub fn row_of(&self, branch: &Branch) -> Row {
        let [own, total] = [branch.own, branch.total].map(|cost| self.cost.and(Some(cost)));
        let name = branch.name.clone();
        Row {
            name,
            count: branch.count,
            own,
            total,
            share: share(total, self.cost),
            bounds: Doubts::partial_if(self.lost > 0 || self.is_partial()),
        }
    }

    /// What the hooks on `port` leave in doubt.
    pub(super) fn hook_caveats(&self, port: u8) -> Vec<Option<Caveat>> {
        if self.rows.is_empty() {
            let message = format!(
                "no call on port {port}; build with -finstrument-functions and swo_calls.h, and check \
                 that ITM_TER enables the port"
            );
            return vec![Some(Caveat::new(Code::Empty, message).mended_by(Remedy::CallPort))];
        }
        let untimed = self
            .cost
            .is_none()
            .then(|| Caveat::no_timestamps("calls are counted but not timed; start CYCCNT, or"));
        let waiting = self.link_share.filter(|&share| share > MOSTLY).map(|share| {
            let message = format!(
                "the times mostly measure the link: the hooks wait for it about {:.0} % of the \
                 time; counts still hold. Instrument fewer functions, or raise the baud rate",
                100.0 * share
            );
            Caveat::new(Code::Timing, message)
        });
        let missing = (self.lost > 0).then(|| {
            let places = count(self.lost, "place");
            Caveat::new(
                Code::Gaps,
                format!("entries or exits are missing in {places}; stacks there are shorter"),
            )
        });
        vec![untimed, waiting, missing]
    }

    /// The caveats of the limits that it has met.
    pub(crate) fn limits(&self) -> [Option<Caveat>; 2] {
        let calls = count(self.cut_calls, "call");
        let cut =
            format!("the limit of {MOST_PATHS} paths was met; {calls} keep only their own caller");
        [(self.cut_calls > 0).then(|| Caveat::new(Code::Limit, cut)), too_deep(self.too_deep)]
    }
}

impl Table for Report {
    type Row = Row;

    fn all_rows(&self) -> impl Iterator<Item = Row> + Clone {
        self.rows.iter().cloned()
    }

    fn rows_to_match(&self, _: &Column) -> impl Iterator<Item = Row> {
        self.rows.iter().chain(&self.unlisted.0).cloned()
    }

    fn row_for(&self, name: &str, labels: &Labels<'_>) -> Option<Row> {
        let known = labels.function_called(name).map(|(_, name)| name);
        let name = known.as_deref().unwrap_or(name);
        let ran = self.rows.iter().chain(&self.unlisted.0).find(|row| row.name == name);
        ran.cloned().or_else(|| Some(Row { name: known?, ..self.blank.0.clone()? }))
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
