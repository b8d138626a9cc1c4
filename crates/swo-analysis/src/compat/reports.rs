//! Results that are asked for without the stream's [`Span`]. They cannot vouch for the stream, so
//! `reliable` is false in them, and they have no shares of its length.

use crate::analysis::Analysis;
use crate::data::{self, Data};
use crate::exceptions::{self, Exceptions};
use crate::labels::Labels;
use crate::settings::Settings;
use crate::span::Span;
use crate::symbols::Symbols;
use crate::tags::{self, Names, Tags};
use crate::timeline::{self, Timeline};

impl Exceptions {
    /// The rows of [`Exceptions::report`], without their shares.
    pub fn rows(&self, symbols: Option<&Symbols>) -> Vec<exceptions::Row> {
        self.report(&Span::default(), &Labels::of(symbols)).rows
    }

    /// The field of that name in [`Exceptions::report`].
    pub fn too_deep(&self) -> u64 {
        self.report(&Span::default(), &Labels::default()).too_deep
    }
}

impl Tags {
    /// [`Tags::report_on`], without its verdict on the stream.
    pub fn report(&self, names: &Names) -> tags::Report {
        tags::Report { reliable: false, ..self.report_on(&Span::default(), names) }
    }
}

impl Data {
    /// [`Data::report`], without its verdict on the stream.
    pub fn tally(&self) -> data::Report {
        data::Report { reliable: false, ..self.report(&Span::default()) }
    }
}

impl<'a> Timeline<'a> {
    /// [`Timeline::with_labels`], for a [`Timed`](crate::Timed), which does not pass settings on.
    pub fn new(labels: Labels<'a>, settings: Settings) -> Self {
        let mut timeline = Self::with_labels(labels);
        timeline.join_stream(&Span { settings, ..Span::default() });
        timeline
    }

    /// [`Timeline::report`], without its verdict on the stream.
    pub fn tally(&self) -> timeline::Report {
        timeline::Report { reliable: false, ..self.report(&Span::default()) }
    }
}
