//! What every report says of itself, and the caveats that several reports share.

use serde::{Deserialize, Serialize};

use super::check::Outcome;
use crate::firmware::Labels;
use crate::ground::{Caveat, Code, count, length};
use crate::stream::{DEEPEST_NESTING, Span, Window};

/// What a report rests on, and how far it can be trusted. In JSON these are the report's own fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct About {
    /// Times that the target dropped packets.
    pub overflows: u64,
    /// Places where bytes were lost or changed on the way, or where the target was reset.
    pub losses: u64,
    /// Gaps are so few that the figures are a fair draw, and no caveat puts them all in doubt.
    pub reliable: bool,
    /// All that its reader should be warned of.
    pub caveats: Vec<Caveat>,
    /// The core's clock in Hz.
    pub clock: Option<u64>,
    /// The names of the ELF files.
    pub elf: Vec<String>,
    /// The cycles that were added for each timestamp. `None` if nothing settled that.
    pub timestamp_bias: Option<u32>,
    /// The cycles that a timestamp's tick was taken for.
    pub prescaler: Option<u8>,
    /// How the checks on it came out, for whoever has [judged](crate::budget::Budget::judge) it to
    /// fill in.
    pub checks: Vec<Outcome>,
}

impl About {
    /// For a report on `span`. Its `own` caveats come first, and then those of the stream.
    pub fn new(
        span: &Span,
        labels: &Labels<'_>,
        own: impl IntoIterator<Item = Option<Caveat>>,
    ) -> Self {
        let labels = span.labels(labels);
        let of_messages = labels.defmt.iter().flat_map(|defmt| [defmt.stop(), defmt.losses()]);
        let misfit = labels.misfit().filter(|misfit| !span.caveats.contains(misfit)).cloned();
        let caveats = own.into_iter().chain([misfit]).chain(of_messages).flatten();
        let caveats: Vec<Caveat> = caveats.chain(span.caveats.clone()).collect();
        let elf = labels.fit.map_or_else(|| span.elf.clone(), |fit| fit.file_names);
        let mut about = Self {
            overflows: span.overflows,
            losses: span.losses,
            reliable: false,
            caveats,
            clock: span.settings.clock,
            elf,
            timestamp_bias: span.settings.timestamp_bias,
            prescaler: Some(span.settings.prescaler.unwrap_or(1)),
            checks: Vec::new(),
        };
        about.reliable = !span.has_gaps() && about.spoiler().is_none();
        about
    }

    /// The same for a report that is called `what`, and rests on so many `records`, such as
    /// samples or runs.
    pub(crate) fn of(
        (what, records): (&str, u64),
        span: &Span,
        labels: &Labels<'_>,
        own: impl IntoIterator<Item = Option<Caveat>>,
    ) -> Self {
        let cause = if span.overflows >= span.damaged_places() {
            "the target dropped packets when it was busiest; trace less, or raise the baud rate"
        } else {
            "too many bytes were lost or changed on the way"
        };
        let reliable = span.is_reliable(records);
        // An empty report, noise and a target's upsets have caveats of their own.
        let has_losses = span.overflows > 0 || span.damaged_places() > 0;
        let unreliable = (!reliable && records > 0 && !span.is_noise && has_losses)
            .then(|| Caveat::new(Code::Gaps, format!("{what} is unreliable: {cause}")));
        let about = Self::new(span, labels, own.into_iter().chain([unreliable]));
        Self { reliable: reliable && about.spoiler().is_none(), ..about }
    }

    /// Adds a caveat, if there is one, with what it does to `reliable`.
    pub fn add(&mut self, caveat: Option<Caveat>) {
        self.caveats.extend(caveat);
        self.reliable &= self.spoiler().is_none();
    }

    /// The caveat that puts the whole table in doubt, if there is one.
    pub(crate) fn spoiler(&self) -> Option<&Caveat> {
        self.caveats.iter().find(|caveat| caveat.code.spoils_all())
    }

    pub(crate) fn has(&self, code: Code) -> bool {
        self.caveats.iter().any(|caveat| caveat.code == code)
    }

    /// Whether a figure may lack something.
    pub(crate) fn is_partial(&self) -> bool {
        self.overflows > 0 || self.losses > 0 || self.has(Code::Noise)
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

        impl std::ops::DerefMut for $report {
            fn deref_mut(&mut self) -> &mut Self::Target {
                &mut self.about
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

/// Says that the last run of `name` has not ended, and is already longer than any other.
pub(crate) fn unfinished(name: &str, cycles: u64, span: &Span) -> Caveat {
    let so_far = length(cycles, span.settings.clock);
    let message = format!("{name} was still running at the end, and had been for {so_far}");
    Caveat::new(Code::Unfinished, message)
}

pub(crate) fn too_deep(times: u64) -> Option<Caveat> {
    let message = format!(
        "nesting met the limit of {DEEPEST_NESTING} deep {}; the open runs were given up",
        count(times, "time")
    );
    (times > 0).then(|| Caveat::new(Code::Limit, message))
}
