//! What a stream has lost, in words.

use super::context::integrity::Integrity;
use super::gate::PATIENCE;
use super::span::Span;
use crate::ground::{Caveat, Code, Remedy, count, counts, point};

/// What the source of a stream has told of itself.
#[derive(Clone, Debug, Default)]
pub(super) struct SourceTrouble {
    /// Each cause of its gaps: how many, of what, and the rest of the phrase.
    pub(super) gaps: Vec<(u64, &'static str, &'static str)>,
    pub(super) ends_in_noise: bool,
}

/// Says that reading ended early: because the source did, or as the wait for a window's last run
/// was too long.
pub(super) fn early_end(is_cut_short: bool, has_given_up: bool) -> impl Iterator<Item = Caveat> {
    let cut = "the run was cut short: the source ended or was stopped before its time was up";
    let limit = format!(
        "reading stopped {} MiB after the window, though something that began in it had not ended",
        PATIENCE >> 20
    );
    let cut = is_cut_short.then(|| Caveat::new(Code::CutShort, cut));
    cut.into_iter().chain(has_given_up.then(|| Caveat::new(Code::Limit, limit)))
}

/// Everything that went wrong with a whole stream, in one phrase.
pub(super) fn of_stream(integrity: &Integrity, source: &SourceTrouble) -> Option<Caveat> {
    let noise = |message| Some(Caveat::new(Code::Noise, message));
    if integrity.is_idle() {
        return noise("this stream is not ITM but an idle pin");
    } else if integrity.is_noise() {
        return noise("this stream is mostly not ITM, so do not trust the result");
    } else if source.ends_in_noise {
        return noise("the frames give way to noise that is not ITM");
    }
    let is_at_edges = integrity.damaged_places + integrity.gaps == 0;
    let place = if is_at_edges { " at the start or end" } else { "" };
    let own =
        [(integrity.overflows, "overflow", ""), (integrity.damaged_bytes, "damaged byte", place)];
    let parts = own.iter().chain(&source.gaps).filter(|(number, ..)| *number > 0);
    let parts = parts.map(|&(number, noun, rest)| count(number, noun) + rest);
    parts.reduce(|a, b| a + ", " + &b).map(|message| Caveat::new(Code::Gaps, message))
}

/// What is wrong with `span`, which is a window or else the whole stream that has `lost` this.
pub(super) fn caveats(span: &Span, lost: Option<Caveat>) -> impl Iterator<Item = Caveat> + use<> {
    let empty_window = span.settings.window.and_then(|window| match span.cycles() {
        None => Some(Caveat::no_timestamps("a window needs time, and this stream has none;")),
        Some(_) if span.end.cycles >= window.from => None,
        Some(_) => {
            let end = point(span.end.cycles, span.settings.clock);
            let message = format!("the window is empty: the stream ends at {end}");
            Some(Caveat::new(Code::Empty, message).mended_by(Remedy::Window))
        }
    });
    let doubt =
        span.thread_doubt.map(|it| Caveat::new(Code::NotThreads, it).mended_by(Remedy::Threads));
    let lost = if span.settings.window.is_some() && !span.is_noise {
        let in_window =
            counts([(span.overflows, "overflow"), (span.damaged_places(), "damaged place")]);
        in_window.map(|counts| Caveat::new(Code::Gaps, counts + " in the window"))
    } else {
        lost
    };
    [empty_window, doubt, lost.map(|caveat| caveat.mended_by(Remedy::Doctor))].into_iter().flatten()
}
