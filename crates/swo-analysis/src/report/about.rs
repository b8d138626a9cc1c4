//! What every report says of itself, and the caveats that several reports share.

use serde::{Deserialize, Serialize};

use crate::firmware::labels::Labels;
use crate::ground::caveat::{Caveat, Code};
use crate::ground::words::count;
use crate::stream::nesting::DEEPEST_NESTING;
use crate::stream::settings::Window;
use crate::stream::span::Span;

/// What a report rests on, and how far it can be trusted. In JSON these are the report's own fields.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(default)]
#[non_exhaustive]
pub struct About {
    /// All that its reader should be warned of.
    pub caveats: Vec<Caveat>,
    /// The core's clock in Hz.
    pub clock: Option<u64>,
    /// The names of the ELF files.
    pub elf: Vec<String>,
}

impl About {
    /// For a report on `span`. Its `own` caveats come first, and then those of the stream.
    pub fn new(span: &Span, labels: &Labels<'_>, own: impl IntoIterator<Item = Caveat>) -> Self {
        let of_messages = labels.defmt.iter().flat_map(|defmt| [defmt.stop(), defmt.losses()]);
        let caveats = own.into_iter().chain(of_messages.flatten()).chain(span.caveats.clone());
        let elf = labels.symbols.and_then(|symbols| symbols.name.clone()).or(span.elf.clone());
        Self { caveats: caveats.collect(), clock: span.settings.clock, elf: Vec::from_iter(elf) }
    }
}

/// A moment that is worth a look.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Highlight {
    /// What happened, and when.
    pub message: String,
    /// The part of the stream that shows it.
    pub window: Window,
}

/// Says why a report, which is called `what`, is unreliable with so few `records`, if it is.
pub(crate) fn unreliable(what: &str, span: &Span, records: u64) -> Option<Caveat> {
    // An empty report and noise have caveats of their own.
    if span.is_reliable(records) || records == 0 || span.is_noise {
        return None;
    }
    let cause = if span.overflows >= span.losses {
        "the target dropped packets when it was busiest; trace less, or raise the baud rate"
    } else {
        "too many bytes were lost or changed on the way"
    };
    Some(Caveat::new(Code::Gaps, format!("{what} is unreliable: {cause}")))
}

pub(crate) fn too_deep(times: u64) -> Option<Caveat> {
    let message = format!(
        "nesting met the limit of {DEEPEST_NESTING} deep {}; the open runs were given up",
        count(times, "time")
    );
    (times > 0).then(|| Caveat::new(Code::Limit, message))
}
