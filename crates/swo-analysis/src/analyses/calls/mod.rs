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
pub(crate) use self::summary::Unknowns;
pub use self::tree::{CallTree, MOST_PATHS};
pub(crate) use self::tree::{Lane, Step};
pub use crate::firmware::CALL_PORT as DEFAULT_PORT;
use crate::firmware::{Kernel, Labels, Symbols};
use crate::ground::{Caveat, Code, Remedy, count};
use crate::report::{About, unfinished};
use crate::stream::{Analysis, Event, Gap, Needs, News, Outside, Span, is_fair_draw};

/// Sums up the calls that instrumented firmware reports, in orbstat's format.
#[derive(Debug)]
pub struct Calls<'a> {
    follower: Follower<'a>,
    tree: CallTree,
    /// Nothing after the window bears on it.
    is_past_window: bool,
    /// Such a gap may have hidden the entries of calls that go on in the window.
    has_gap_before_window: bool,
}

impl<'a> Calls<'a> {
    /// Reads the hooks on `port`. With `symbols`, it notices a lost exit at the next call.
    pub fn new(port: u8, symbols: Option<&'a Symbols>) -> Self {
        Self {
            follower: Follower::new(port, symbols),
            tree: CallTree::new(Unit::Cycles),
            is_past_window: false,
            has_gap_before_window: false,
        }
    }

    /// The calls so far.
    pub fn tree(&self) -> &CallTree {
        &self.tree
    }

    /// The table so far.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> Report {
        let labels = &span.labels(labels);
        let Follower { port, pace, stacks, .. } = &self.follower;
        let has_no_threads = span.settings.threads.is_none() && self.tree.is_timed;
        let kernel = labels.symbols.filter(|_| has_no_threads).and_then(|it| Kernel::find(it).ok());
        let since_last_hook =
            self.follower.time.map_or(0, |last| last.until(span.last_moment()).least);
        let hung = stacks.running_lane().filter(|_| since_last_hook > pace.longest);
        let first = self.follower.first.map_or(0, |first| first.cycles + first.unsure);
        let unknowns = Unknowns {
            is_partial: span.has_gaps()
                || self.has_gap_before_window
                || stacks.lost > 0
                || stacks.too_deep > 0,
            lead: span.settings.window.map_or(first, |window| window.overlap(0, first)),
            unplaced: self.follower.unplaced,
            has_mixed_threads: kernel.is_some(),
            hung,
        };
        let mut report = self.tree.report(&unknowns, labels);
        let calls: u64 = report.rows.iter().map(|row| row.count).sum();
        report.lost = stacks.lost;
        report.too_deep = stacks.too_deep;
        report.link_share = pace.link_share();

        let mixed = kernel.map(|kernel| {
            let message = format!(
                "this is {kernel}, and the calls of all its threads are mixed up; watch its pointer"
            );
            Caveat::new(Code::Timing, message).mended_by(Remedy::WatchThreads)
        });
        let wrapped = (pace.unbounded > 0).then(|| {
            let times = count(pace.unbounded, "time");
            Caveat::no_timestamps(&format!("the hooks' clock may have wrapped unseen, {times};"))
        });
        let hung = hung.and_then(|lane| self.tree.innermost(lane, labels));
        let hung = hung.map(|name| unfinished(&name, since_last_hook, span));
        let caveats = [mixed, wrapped, hung]
            .into_iter()
            .chain(report.hook_caveats(*port))
            .chain(report.limits());
        // Hooks wait for the port, so an overflow counts only if hooks are seen to be missing.
        let lost = stacks.lost.saturating_sub(span.upset_gaps);
        let shown = Span { overflows: if span.overflows > 0 { lost } else { 0 }, ..span.clone() };
        let mut about = About::of(("this table", calls), &shown, labels, caveats);
        about.reliable &= is_fair_draw(calls, lost);
        Report { about: About { overflows: span.overflows, ..about }, ..report }
    }

    /// The calls that are open have gone on until the end.
    fn end(&mut self, span: &Span) {
        if span.settings.window.is_none_or(|window| window.contains(span.end.cycles))
            && self.follower.time.is_some_and(|last| last.cycles < span.end.cycles)
        {
            self.follow(true, |follower| follower.spend_until(span.end));
        }
    }

    /// Lets the follower take its turn, and the tree take the steps if they are in the window.
    fn follow(&mut self, is_counted: bool, turn: impl FnOnce(&mut Follower<'a>)) {
        turn(&mut self.follower);
        self.tree.is_counting = is_counted;
        self.follower.drain().for_each(|step| self.tree.take(step));
    }
}

impl Analysis for Calls<'_> {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME | Needs::THREADS
    }

    fn join_stream(&mut self, before: &Span) {
        self.tree.start = before.clone();
        self.follower.join_stream(before);
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.follower.wants(packet)
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        if !self.follower.skip(&event) {
            self.follow(true, |follower| follower.event(event));
        }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Switch(switch) => self.follow(true, |follower| follower.switch(switch)),
            News::End(span) => self.end(span),
            _ => {}
        }
    }

    fn gap(&mut self, gap: Gap) {
        self.tree.gap();
        self.follow(true, |follower| follower.gap(gap));
    }

    fn outside(&mut self, news: Outside) {
        if matches!(news, Outside::Gap(gap) if gap.cycles > 0) && !self.is_past_window {
            self.tree.gap();
            self.has_gap_before_window = true;
        }
        if !self.is_past_window {
            // The time up to the window's end is inside it.
            self.is_past_window = matches!(news, Outside::WindowCloses(_));
            self.follow(self.is_past_window, |follower| follower.outside(news));
        }
    }
}
