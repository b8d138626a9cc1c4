//! Who calls whom, how often, and for how long.
//!
//! [`Calls`] reads the hooks that `-finstrument-functions` calls, and builds a [`CallTree`]. The
//! tree knows nothing of that wire format, and [instruction trace](crate::instructions) feeds it too.
//!
//! ```
//! use swo_analysis::calls::{Calls, DEFAULT_PORT};
//! use swo_analysis::{Engine, Labels, Settings};
//!
//! let mut engine = Engine::new(Calls::new(DEFAULT_PORT, None), Settings::default());
//! // The function at 0x200 is entered when CYCCNT is 10, and left at 50. It returns to 0x104.
//! for word in [0x4000_000a_u32, 0x104, 0x200, 0x5000_0032, 0x104, 0x200] {
//!     engine.feed(&[0xf3]);
//!     engine.feed(&word.to_le_bytes());
//! }
//! engine.finish();
//! let report = engine.analysis.report(&engine.span(), &Labels::default());
//! assert_eq!((&report.rows[0].name[..], report.rows[0].own), ("0x00000200", Some(40)));
//! ```

mod follower;
mod hooks;
mod pace;
mod report;
mod stacks;
mod summary;
mod tree;

use swo::Packet;

pub(crate) use self::follower::Follower;
pub use self::report::{Branch, Report, Row, Unit};
pub use self::tree::{CallTree, MOST_PATHS};
pub(crate) use self::tree::{Lane, Step};
pub use crate::firmware::CALL_PORT as DEFAULT_PORT;
use crate::firmware::{Kernel, Labels, Symbols};
use crate::ground::{Caveat, Code, Remedy};
use crate::report::About;
use crate::stream::{Analysis, Event, Gap, News, Outside, Span};

/// Sums up the calls that instrumented firmware reports, in orbstat's format.
#[derive(Debug)]
pub struct Calls<'a> {
    follower: Follower<'a>,
    tree: CallTree,
}

impl<'a> Calls<'a> {
    /// Reads the hooks on `port`. With `symbols`, it notices a lost exit at the next call.
    pub fn new(port: u8, symbols: Option<&'a Symbols>) -> Self {
        Self { follower: Follower::new(port, symbols), tree: CallTree::new(Unit::Cycles) }
    }

    /// The calls so far.
    pub fn tree(&self) -> &CallTree {
        &self.tree
    }

    /// The table so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        let Follower { port, pace, stacks, .. } = &self.follower;
        let mut report = self.tree.report(labels);
        let calls: u64 = report.rows.iter().map(|row| row.count).sum();

        report.lost = stacks.lost;
        report.too_deep = stacks.too_deep;
        report.link_share = pace.link_share();
        let kernel = labels
            .symbols
            .filter(|_| span.settings.threads.is_none() && calls > 0)
            .and_then(|it| Kernel::find(it).ok());
        let mixed = kernel.map(|kernel| {
            let message = format!(
                "this is {kernel}, and the calls of all its threads are mixed up; watch its pointer"
            );
            Caveat::new(Code::Timing, message).mended_by(Remedy::WatchThreads)
        });
        let caveats = [mixed].into_iter().chain(report.hook_caveats(*port)).chain(report.limits());
        // The hooks wait for the port, so an overflow costs other packets. Lost calls show.
        let shown = Span { overflows: stacks.lost, ..span.clone() };
        let about = About::of(("this table", calls), &shown, labels, caveats);
        report.with(About { overflows: span.overflows, ..about })
    }

    /// Lets the follower take its turn, and the tree take the steps if they are in the window.
    fn follow(&mut self, is_counted: bool, turn: impl FnOnce(&mut Follower<'a>)) {
        turn(&mut self.follower);
        self.tree.is_counting = is_counted;
        self.follower.drain().for_each(|step| self.tree.take(step));
    }
}

impl Analysis for Calls<'_> {
    fn join_stream(&mut self, before: &Span) {
        self.tree.learned = before.learned.clone();
        self.follower.join_stream(before);
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.follower.wants(packet)
    }

    fn event(&mut self, event: Event) {
        self.follow(true, |follower| follower.event(event));
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        if let News::Switch(switch) = news {
            self.follow(true, |follower| follower.switch(switch));
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.follow(true, |follower| follower.gap(gap));
    }

    fn outside(&mut self, news: Outside) {
        // The time up to the window's end is inside it.
        self.follow(matches!(news, Outside::WindowCloses(_)), |follower| follower.outside(news));
    }
}
