//! What every report says of itself, and the caveats that several reports share.

use serde::{Deserialize, Serialize};

use crate::firmware::Labels;
use crate::ground::{Caveat, Code, count};
use crate::stream::{DEEPEST_NESTING, Span, Window};

/// What a report rests on, and how far it can be trusted. In JSON these are the report's own fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct About {
    /// Times that the target dropped packets.
    pub overflows: u64,
    /// Places where bytes were lost or changed on the way.
    pub losses: u64,
    /// Gaps are so few that the figures are a fair draw, and no caveat puts them all in doubt.
    pub reliable: bool,
    /// All that its reader should be warned of.
    pub caveats: Vec<Caveat>,
    /// The core's clock in Hz.
    pub clock: Option<u64>,
    /// The names of the ELF files.
    pub elf: Vec<String>,
}

impl About {
    /// For a report on `span`. Its `own` caveats come first, and then those of the stream.
    pub fn new(
        span: &Span,
        labels: &Labels<'_>,
        own: impl IntoIterator<Item = Option<Caveat>>,
    ) -> Self {
        let of_messages = labels.defmt.iter().flat_map(|defmt| [defmt.stop(), defmt.losses()]);
        let caveats = own.into_iter().chain(of_messages).flatten().chain(span.caveats.clone());
        let elf = labels.symbols.and_then(|symbols| symbols.name.clone()).or(span.elf.clone());
        Self {
            overflows: span.overflows,
            losses: span.losses,
            reliable: !span.has_gaps(),
            caveats: caveats.collect(),
            clock: span.settings.clock,
            elf: Vec::from_iter(elf),
        }
    }

    /// The same for a report that is called `what`, and rests on so many `records`, such as samples or runs.
    pub(crate) fn of(
        (what, records): (&str, u64),
        span: &Span,
        labels: &Labels<'_>,
        own: impl IntoIterator<Item = Option<Caveat>>,
    ) -> Self {
        let cause = if span.overflows >= span.losses {
            "the target dropped packets when it was busiest; trace less, or raise the baud rate"
        } else {
            "too many bytes were lost or changed on the way"
        };
        let reliable = span.is_reliable(records);
        // An empty report and noise have caveats of their own.
        let unreliable = (!reliable && records > 0 && !span.is_noise)
            .then(|| Caveat::new(Code::Gaps, format!("{what} is unreliable: {cause}")));
        Self { reliable, ..Self::new(span, labels, own.into_iter().chain([unreliable])) }
    }

    /// Whether a figure may lack something.
    pub(crate) fn is_partial(&self) -> bool {
        self.overflows > 0 || self.losses > 0 || !self.reliable
    }
}

/// Gives a report the fields of its `about`, as JSON does.
macro_rules! has_about {
    ($report:ty) => {
        impl std::ops::Deref for $report {
            type Target = $crate::report::About;

            fn deref(&self) -> &Self::Target {
                &self.about
            }
        }
    };
}
pub(crate) use has_about;

/// A moment that is worth a look.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Highlight {
    /// What happened, and when.
    pub message: String,
    /// The part of the stream that shows it.
    pub window: Window,
}

pub(crate) fn too_deep(times: u64) -> Option<Caveat> {
    let message = format!(
        "nesting met the limit of {DEEPEST_NESTING} deep {}; the open runs were given up",
        count(times, "time")
    );
    (times > 0).then(|| Caveat::new(Code::Limit, message))
}
