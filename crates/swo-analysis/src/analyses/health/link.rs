//! What a capture says of its link.

use swo::framing::Framing;
use swo_capture::Summary;
use swo_capture::setup::Setup;

use super::report::Link;
use crate::stream::Span;

impl Link {
    /// What a capture's `summary` says of the link, whose rate is `baud`.
    pub fn of(summary: &Summary, baud: Option<u32>, span: &Span) -> Self {
        let has_itm = summary.source_id.is_some_and(|id| summary.sources.contains_key(&id));
        let is_foreign = summary.framing != Some(Framing::Raw) && !has_itm;
        Self {
            bytes: summary.bytes,
            baud,
            seconds: summary.elapsed.map(|elapsed| elapsed.as_secs_f64()),
            framing: summary.framing,
            source_id: summary.source_id,
            sources: summary.sources.clone(),
            foreign_sources: is_foreign.then(|| summary.sources.keys().copied().collect()),
            etm: summary.etm,
            ends_in_noise: summary.ends_in_noise,
            probe_overruns: summary.probe_overruns,
            only_listens: false,
            has_set_up: false,
            fitting_interval: baud.and_then(|baud| fitting_interval(baud, span)),
        }
    }
}

fn fitting_interval(baud: u32, span: &Span) -> Option<u32> {
    let mut setup = Setup::new(span.settings.clock?.try_into().ok()?, baud);
    setup.pc = true;
    setup.timestamps = span.timestamps > 0;
    setup.sampling_interval().ok()?
}
