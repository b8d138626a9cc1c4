//! Sums the accesses up, by writer and by variable.

use swo::Packet;

use super::ranges::{Ranges, VariableReport};
use super::writers::{WriterReport, Writers};
use super::{Access, Curves, Data};
use crate::firmware::{Labels, Variables};
use crate::report::About;
use crate::stream::{Analysis, Event, Gap, News, Outside, Span};

/// Counts who writes to each watched variable, and keeps the range of its values.
#[derive(Debug)]
pub struct Tally {
    data: Data,
    variables: Variables,
    writers: Writers,
    ranges: Ranges,
}

impl Tally {
    /// Reads values as the types of `variables`.
    pub fn new(variables: Variables) -> Self {
        Self {
            data: Data::new(),
            variables,
            writers: Writers::default(),
            ranges: Ranges::default(),
        }
    }

    /// Also keeps the values over time.
    #[must_use]
    pub fn with_curves(mut self) -> Self {
        self.data.curves = Some(Curves::new(self.variables.clone()));
        self
    }

    /// Those values, if they are kept.
    pub fn curves(&self) -> Option<&Curves> {
        self.data.curves.as_ref()
    }

    /// What both tables rest on, and whether accesses may be missing.
    fn about(&self, span: &Span, labels: &Labels<'_>) -> (About, bool) {
        let counts = self.data.counts();
        let about = About::of(("this table", counts.accesses), span, labels, [self.data.lack()]);
        (about, span.has_gaps() || counts.dropped > 0)
    }

    /// The table of writers so far.
    pub fn by_writer(&self, span: &Span, labels: &Labels<'_>) -> WriterReport {
        let (about, is_partial) = self.about(span, labels);
        self.writers.report(about, is_partial, span, &span.labels(labels))
    }

    /// The table of variables so far.
    pub fn by_variable(&self, span: &Span, labels: &Labels<'_>) -> VariableReport {
        let (about, is_partial) = self.about(span, labels);
        self.ranges.report(about, is_partial, labels)
    }

    fn count(&mut self, work: impl FnOnce(&mut Data)) {
        self.data.ready.clear();
        work(&mut self.data);
        for access in &self.data.ready {
            self.writers.add(access, &self.variables);
            self.ranges.add(access, &self.variables);
        }
    }

    /// Takes the accesses that the last call has completed.
    pub(crate) fn drain(&mut self) -> impl Iterator<Item = Access> + '_ {
        self.data.drain()
    }
}

impl Analysis for Tally {
    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.data.wants(packet)
    }

    fn event(&mut self, event: Event) {
        self.count(|data| data.event(event));
    }

    fn gap(&mut self, gap: Gap) {
        self.count(|data| data.gap(gap));
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        if let News::Second = news {
            self.count(Data::second_passed);
        }
    }

    fn outside(&mut self, news: Outside) {
        self.count(|data| data.outside(news));
    }

    fn awaits_more(&self) -> bool {
        self.data.awaits_more()
    }

    fn finish(&mut self, cycles: u64) {
        self.count(|data| data.finish(cycles));
    }
}
