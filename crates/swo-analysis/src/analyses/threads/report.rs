//! The table of threads.

use serde::{Deserialize, Serialize};

use super::causes::{Inversion, tell};
use crate::firmware::{Labels, Source};
use crate::ground::{Caveat, Code, Remedy, length, point, share};
use crate::report::{About, Doubts, Highlight, Table, Unsaved, has_about, row};
use crate::stream::{Span, Window};

/// What the time in handlers is called, and the time in which no thread is known.
pub(crate) const HANDLERS: &str = "[handlers]";
pub(crate) const UNKNOWN: &str = "[unknown]";
const IDLE: &str = "[idle in PendSV]";

row! {
    /// One thread. Times are in cycles, and `None` without timestamps.
    #[derive(Clone, Debug, Default, Deserialize)]
    pub struct Row {
        /// Where its control block lies.
        address: Option<u32> => Address.text(20);
        /// The thread.
        name: String => Text.text(21);
        /// How often it took over from another thread.
        switches: Option<u64> => Number, Sum.text(2).live(2);
        /// How long it ran, without the handlers that interrupted it.
        own as "self": Option<u64> => Time, Sum.text(1);
        /// How long it ran, with the handlers that interrupted it.
        total: Option<u64> => Time, Sum;
        /// The thread's self time, as a share of the whole stream.
        share: Option<f64> => Share, Part.text(0).live(0);
        /// Its longest stretch from one switch to the next, with handlers.
        max: Option<u64> => Time, Greatest.text(3).live(1);
        /// When its longest stretch began.
        max_at: Option<u64> => Moment, Either;
        /// Its longest wait from ready to running; with a watch of its state, or Orbcode's hooks.
        latency_max: Option<u64> => Time, Greatest.text(5).heading("max wait").optional().live(4);
        /// When its longest wait began.
        latency_max_at: Option<u64> => Moment, Either;
        /// Its longest time from losing the processor to having it again.
        away_max: Option<u64> => Time, Greatest.text(4).heading("max away").optional().live(3);
        /// When its longest time away began.
        away_max_at: Option<u64> => Moment, Either;
        /// Who ran meanwhile, the longest first.
        away_max_behind: Option<Vec<Runner>> => Text.json_only();
        /// Its longest time from becoming ready until it blocked again.
        response_max: Option<u64> => Time, Greatest.text(6).heading("max response").optional().live(5);
        /// When its longest response began.
        response_max_at: Option<u64> => Moment, Either;
        /// How often it gave the processor up to wait; with a watch of its state.
        blocked: Option<u64> => Number, Sum.text(7).optional().live(8);
        /// How often it lost the processor although it could have gone on.
        preempted: Option<u64> => Number, Sum.text(8).optional().live(9);
        /// Its priority, as the kernel numbers it; from a probe or a dump of memory.
        priority: Option<i64> => Number.text(9).optional().live(7);
        /// The bytes of its stack that have never been used.
        stack_free: Option<u32> => Number.text(10).heading("stack free").optional().live(6);
        /// The bytes of its whole stack.
        stack_size: Option<u32> => Number;
    } + bounds
}

/// A thread that ran while another was away.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Runner {
    /// The thread.
    pub name: String,
    /// Where its control block lies.
    pub address: u32,
    /// For how long, with the handlers that interrupted it.
    pub cycles: u64,
}

/// The table of threads. The rows' own times, `handlers` and `unknown` add up to `cycles`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Report {
    /// The length of the stream. `None` without timestamps, like the other times.
    pub cycles: Option<u64>,
    /// The time in handlers, from enter to exit.
    pub handlers: Option<u64>,
    /// Of `handlers`: in PendSV with no thread to run, which is where ThreadX idles.
    pub idle: Option<u64>,
    /// The time before the first switch, and from a gap to the next switch.
    pub unknown: Option<u64>,
    /// Whether exceptions are traced. If not, the handlers' time is in that of the threads.
    pub has_exceptions: bool,
    /// The stream holds Orbcode's hooks.
    pub has_hooks: bool,
    /// PendSV runs, but the pointer never changes in it. So it may be a
    /// [`NextPointer`](super::Source::NextPointer).
    pub changes_before_pend_sv: bool,
    /// The busiest first.
    pub rows: Vec<Row>,
    /// The longest absences that are likely to be priority inversions.
    #[serde(default)]
    pub inversions: Vec<Inversion>,
    /// What it rests on, and its caveats.
    #[serde(flatten)]
    pub about: About,
    /// The doubts of the [other rows](Report::other_rows), and those of a thread that never ran.
    #[serde(skip)]
    pub(super) other_doubts: Unsaved<Option<[Doubts; 3]>>,
    #[serde(skip)]
    pub(super) blank_doubts: Unsaved<Option<Doubts>>,
    /// The threads whose longest absence is worth a look.
    #[serde(skip)]
    pub(super) notable: Unsaved<Vec<u32>>,
}
has_about!(Report);

impl Report {
    /// The time that is no thread's, as rows: handlers, idling in PendSV, and the unknown.
    pub fn other_rows(&self) -> [Row; 3] {
        let busy = self.handlers.zip(self.idle).map(|(all, idle)| all.saturating_sub(idle));
        let busy = busy.filter(|_| self.has_exceptions);
        let mut rows =
            [(HANDLERS, busy), (IDLE, self.idle), (UNKNOWN, self.unknown)].map(|(name, own)| Row {
                name: name.into(),
                own,
                share: share(own, self.cycles),
                bounds: Doubts::partial_if(self.is_partial()),
                ..Row::default()
            });
        for (row, doubts) in rows.iter_mut().zip(self.other_doubts.0.iter().flatten()) {
            row.bounds = doubts.clone();
        }
        rows
    }

    /// The absences that stand out, each with who ran meanwhile, and then the [longest wait](Report::longest_wait).
    pub fn worst_moments(&self) -> impl Iterator<Item = Highlight> {
        self.absences().chain(self.longest_wait())
    }

    /// The likely inversions come first.
    pub(crate) fn absences(&self) -> impl Iterator<Item = Highlight> {
        self.notable.0.iter().filter_map(|&address| {
            let row = self.rows.iter().find(|row| row.address == Some(address))?;
            tell(row, self.inversions.iter().find(|it| it.name == row.name), self.about.clock)
        })
    }

    /// The longest wait of any thread from ready to running, if the stream tells of such waits.
    pub fn longest_wait(&self) -> Option<Highlight> {
        let row = self.rows.iter().max_by_key(|row| row.latency_max)?;
        let (wait, from) = row.latency_max.zip(row.latency_max_at)?;
        let (length, start) = (length(wait, self.about.clock), point(from, self.about.clock));
        let message = format!("The longest wait: {}, for {length} from {start}.", row.name);
        Some(Highlight {
            message,
            window: Window { from, to: from.saturating_add(wait).saturating_add(1) },
        })
    }

    pub(super) fn caveats(&self, span: &Span, labels: &Labels<'_>) -> Vec<Option<Caveat>> {
        if self.rows.is_empty() {
            return vec![Some(self.why_empty(span))];
        }
        let mixed = "exceptions are not traced, so each thread's time includes the handlers in it";
        let timing = match self.cycles {
            None => Some(Caveat::no_timestamps("switches are counted but not timed;")),
            _ => (!self.has_exceptions).then(|| Caveat::new(Code::Timing, mixed)),
        };
        let undumped = Caveat::new(Code::Names, "no thread lies in the memory that was dumped");
        let dumps_miss = labels.threads.dumps_miss(self.rows.iter().filter_map(|row| row.address));
        vec![timing, dumps_miss.then(|| undumped.mended_by(Remedy::Dumps))]
    }

    fn why_empty(&self, span: &Span) -> Caveat {
        let empty = |message| Caveat::new(Code::Empty, message);
        match span.settings.threads {
            Some(Source::Orbcode) => empty("no switch from Orbcode's hooks on ports 2 and 3"),
            Some(Source::Port(port)) => Caveat::new(
                Code::Empty,
                format!("no word came on port {port}; check that ITM_TER enables it"),
            ),
            _ if self.has_hooks => {
                empty("this stream has Orbcode's hooks").mended_by(Remedy::Orbcode)
            }
            _ => empty("no thread pointer was written; set its watch up")
                .mended_by(Remedy::WatchThreads),
        }
    }
}

impl Table for Report {
    type Row = Row;

    fn all_rows(&self) -> impl Iterator<Item = Row> + Clone {
        let others = self.other_rows().into_iter().filter(|row| row.own > Some(0));
        self.rows.iter().cloned().chain(others)
    }

    fn row_for(&self, name: &str, labels: &Labels<'_>) -> Option<Row> {
        let other = self.other_rows().into_iter().find(|row| row.name == name);
        let is_known = labels.threads.lists(name) && !self.rows.is_empty();
        let bounds = self.blank_doubts.0.clone().filter(|_| is_known);
        let own = self.cycles.map(|_| 0);
        let share = share(own, self.cycles);
        other.or(bounds.map(|bounds| Row {
            name: name.into(),
            switches: Some(0),
            own,
            total: own,
            share,
            bounds,
            ..Row::default()
        }))
    }
}
