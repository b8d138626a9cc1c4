//! Every analysis in one pass, with what stands out in their reports.
//!
//! ```
//! use swo_analysis::health::Link;
//! use swo_analysis::overview::{Checks, Overview};
//! use swo_analysis::text::Endings;
//! use swo_analysis::{Engine, Labels, Settings};
//!
//! let labels = Labels::default();
//! let checks = Checks::new(&["exceptions:SysTick.count == 0".parse()?], None)?;
//! let mut engine = Engine::new(Overview::new(&labels, Endings::new(None, &[])), Settings::default());
//! engine.feed(&[0x0e, 0x0f, 0x10, 0x10, 0x0e, 0x0f, 0x20, 0x50]); // SysTick runs for 5 cycles.
//! engine.finish();
//! let report = Overview::report(&engine, &Link::default(), &labels, &checks);
//! assert_eq!(report.findings[0].message, "'exceptions:SysTick.count == 0' fails: it is 1");
//! # Ok::<(), Box<dyn std::error::Error>>(())
//! ```

mod checks;
mod film;
mod findings;
mod report;
mod transcript;

use swo::Packet;

pub use self::checks::Checks;
use self::film::Film;
pub use self::film::{Group, Histogram, Timeline, Track};
pub use self::findings::{Finding, Gravity};
pub use self::report::Report;
pub use self::transcript::Text;
use self::transcript::Transcript;
use crate::analyses::calls::Calls;
use crate::analyses::counters::Wraps;
use crate::analyses::data::Tally;
use crate::analyses::exceptions::Exceptions;
use crate::analyses::health::{Doctor, Link};
use crate::analyses::instructions::{Counts, Tracer, why_untraced};
use crate::analyses::profile::{By, Profiler};
use crate::analyses::tags::Tags;
use crate::analyses::text::Endings;
use crate::analyses::threads::Threads;
use crate::firmware::Labels;
use crate::stream::{Analysis, Engine, Event, Gap, Needs, News, Outside, Span};

/// A profile of so many addresses fits in 64 MiB beside the other analyses.
const MOST_ADDRESSES: usize = 100_000;

/// All analyses at once.
pub struct Overview<'a> {
    /// For a flame graph of the samples.
    pub profiler: Profiler,
    /// For one of the calls.
    pub calls: Calls<'a>,
    doctor: Doctor,
    exceptions: Exceptions,
    threads: Threads,
    tags: Tags,
    data: Tally,
    counters: Wraps,
    /// Only with an ELF file.
    instructions: Option<Tracer<'a, Counts<'a>>>,
    transcript: Transcript<'a>,
    film: Film,
}

/// Runs `$work` for each analysis. Unlike a tuple of them, it makes no call through a pointer.
macro_rules! each {
    ($overview:expr, |$part:ident| $work:expr) => {
        each!($overview, $part, $work; profiler calls doctor exceptions threads tags data counters instructions transcript film)
    };
    ($overview:expr, $part:ident, $work:expr; $($field:ident)*) => {{
        let Overview { $($field),* } = $overview;
        [$({ let $part = $field; $work }),*]
    }};
}

impl<'a> Overview<'a> {
    /// Reads the ports and the variables that `labels` name. `endings` are the checks on the console.
    pub fn new(labels: &Labels<'a>, endings: Endings) -> Self {
        Self {
            profiler: Profiler::with_room_for(MOST_ADDRESSES),
            calls: Calls::new(labels.call_port, labels.symbols),
            doctor: Doctor::new(),
            exceptions: Exceptions::new(),
            threads: Threads::new(),
            tags: Tags::new(labels.tag_port),
            data: Tally::new(labels.variables.clone()),
            counters: Wraps::new(),
            instructions: labels.symbols.map(|it| Tracer::new(it, Counts::new(it))),
            transcript: Transcript::new(labels, endings),
            film: Film::new(labels),
        }
    }

    /// Whether the console has had a text that ends the test.
    pub fn has_ended(&self) -> bool {
        self.transcript.endings.has_ended()
    }

    /// Every report on what `engine` has read from `link`, with the outcomes of `checks`.
    pub fn report(
        engine: &Engine<Self>,
        link: &Link,
        labels: &Labels<'_>,
        checks: &Checks,
    ) -> Report {
        let (all, span) = (&engine.analysis, &engine.span());
        let has_etm = why_untraced(link.etm).is_none() && span.settings.window.is_none();
        let instructions = all.instructions.as_ref().filter(|_| has_etm).map(|tracer| {
            let followed = tracer.totals();
            tracer.observer.report(followed.clone(), &followed.labels(labels), By::Function)
        });
        let by = if labels.symbols.is_some() { By::Function } else { By::Address };
        // The other tables judge the ELF file by the stream's start alone, so they may not know yet.
        let by_all_samples = all.profiler.labels(labels);
        let labels = if by_all_samples.misfit().is_some() { &by_all_samples } else { labels };
        let named = &span.labels(labels);
        let mut report = Report {
            swodec_report: report::VERSION,
            findings: Vec::new(),
            checks: Vec::new(),
            changes: None,
            doctor: all.doctor.report(span, engine.integrity(), link, labels),
            profile: all.profiler.report(span, &by_all_samples, by),
            exceptions: all.exceptions.report(span, labels),
            threads: all.threads.report(span, labels),
            tags: all.tags.report(span, labels),
            calls: all.calls.report(span, named),
            data: all.data.by_variable(span, labels),
            writers: all.data.by_writer(span, labels),
            counters: all.counters.report(span),
            instructions,
            text: all.transcript.report(span, labels),
        };
        let judged = checks.judge(&mut report, named);
        report.findings = findings::of(&report, &judged);
        report.checks = judged.into_iter().map(|(outcome, _)| outcome).collect();
        report
    }

    /// What happened when. It has no tracks if the stream has no timestamps.
    pub fn timeline(&self, span: &Span, labels: &Labels<'_>) -> Timeline {
        self.film.develop(span, &span.labels(labels))
    }

    #[inline(always)]
    fn pass_lines_on(&mut self) {
        self.transcript.drain(|line| self.film.line(line));
    }

    fn pass_accesses_on(&mut self) {
        self.data.drain().for_each(|access| self.film.access(&access));
    }

    /// Gives the film what other analyses have put together from several packets.
    fn pass_all_on(&mut self) {
        self.pass_lines_on();
        self.pass_accesses_on();
    }
}

impl Analysis for Overview<'_> {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME | Needs::THREADS | Needs::ETM
    }

    #[inline(always)]
    fn wants(&self, _: &Packet) -> bool {
        true
    }

    #[inline(always)]
    fn event(&mut self, event: Event) {
        each!(&mut *self, |part| if part.wants(&event.packet) {
            part.event(event);
        });
        if let Packet::Instrumentation { .. } = event.packet {
            if self.transcript.may_have_line {
                self.pass_lines_on();
            }
        } else if self.data.wants(&event.packet) {
            self.pass_accesses_on();
        }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        each!(&mut *self, |part| part.news(news));
        if let News::SourceGap | News::Second | News::IsOld(_) = news {
            self.pass_all_on();
        }
    }

    fn gap(&mut self, gap: Gap) {
        each!(&mut *self, |part| part.gap(gap));
        self.pass_accesses_on();
    }

    fn outside(&mut self, news: Outside) {
        each!(&mut *self, |part| match news {
            Outside::Event(event) if !part.wants(&event.packet) => {}
            _ => part.outside(news),
        });
        self.pass_all_on();
    }

    fn join_stream(&mut self, before: &Span) {
        each!(self, |part| part.join_stream(before));
    }

    fn awaits_more(&self) -> bool {
        each!(self, |part| part.awaits_more()).contains(&true)
    }

    fn finish(&mut self, cycles: u64) {
        each!(&mut *self, |part| part.finish(cycles));
        self.pass_all_on();
    }
}
