//! What the screen shows at one moment, as plain text that can cross to its thread.

use swo_analysis::health::Link;
use swo_analysis::profile::By;
use swo_analysis::{Engine, Labels};

use super::model::{Analyses, Model, WIDEST};
use super::panes::Pane;
use super::reports;
use super::table::Table;
use crate::output::hints;
use crate::output::safe::{printable, without_colours};
use crate::output::units::{self, percent};

/// What the user has chosen to see.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(super) struct Choice {
    pub(super) recent: bool,
    pub(super) by_line: bool,
}

#[derive(Default)]
pub(super) struct Snapshot {
    pub(super) choice: Choice,
    /// The share of samples in which the core was awake.
    pub(super) load: Option<f64>,
    /// The functions, lines or addresses with the most samples.
    pub(super) hot: Table,
    /// A fault that the core has taken, in words.
    pub(super) fault: Option<String>,
    pub(super) exceptions: Table,
    pub(super) threads: Table,
    pub(super) tags: Table,
    pub(super) watched: Table,
    pub(super) console: Vec<String>,
    /// How many lines came before those of `console`.
    pub(super) forgotten_lines: usize,
    pub(super) link: String,
    pub(super) trouble: Option<String>,
    pub(super) message: String,
}

impl Snapshot {
    pub(super) fn take(
        model: &Model,
        engine: &Engine<Analyses>,
        labels: &Labels<'_>,
        choice: Choice,
    ) -> Self {
        let [shown, whole] = [choice.recent, false].map(|recent| model.shown(engine, recent));
        let labels = &whole.sums.0.labels(labels);
        let by = match labels.symbols {
            Some(symbols) if choice.by_line && symbols.has_lines() => By::Line,
            Some(_) => By::Function,
            None => By::Address,
        };
        let profile = shown.sums.0.report(&shown.span, labels, by);
        Self {
            choice,
            load: profile.load(),
            hot: reports::hot(&profile, by),
            fault: whole.sums.1.report(&whole.span, labels).faults().next(),
            exceptions: reports::exceptions(&shown, labels),
            threads: reports::threads(&shown, labels),
            tags: reports::tags(&shown, labels),
            watched: reports::watched(model, labels),
            console: console(model, labels),
            forgotten_lines: model.console.forgotten,
            message: labels.misfit().map(hints::caveat).unwrap_or_default(),
            ..Self::default()
        }
    }

    /// Every pane but the console is a table.
    pub(super) fn table(&self, pane: Pane) -> Option<&Table> {
        match pane {
            Pane::Hot => Some(&self.hot),
            Pane::Tags => Some(&self.tags),
            Pane::Threads => Some(&self.threads),
            Pane::Exceptions => Some(&self.exceptions),
            Pane::Watched => Some(&self.watched),
            Pane::Console => None,
        }
    }

    pub(super) fn rows(&self, pane: Pane) -> usize {
        self.table(pane).map_or(self.console.len(), |table| table.rows.len())
    }

    pub(super) fn is_unreliable(&self) -> bool {
        Pane::ALL.into_iter().filter_map(|pane| self.table(pane)).any(|table| table.unreliable)
    }

    pub(super) fn describe_link(&mut self, link: &Link, reading: bool) {
        let seconds = link.seconds.filter(|&seconds| seconds > 0.0);
        let share = seconds.and_then(|seconds| link.use_over(seconds));
        let parts = [
            Some(units::count(link.bytes, "byte")),
            link.framing.map(|framing| framing.to_string()),
            seconds.map(|seconds| format!("{:.1} kB/s", link.bytes as f64 / seconds / 1e3)),
            share.map(|_| percent(share) + " of the link"),
            (!reading).then(|| "input ended".into()),
        ];
        self.link = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    }
}

fn console(model: &Model, labels: &Labels<'_>) -> Vec<String> {
    let whole = model.console.lines.iter().map(|(port, bytes)| (*port, &bytes[..]));
    let lines = whole.chain(model.lines.unfinished().map(|line| (line.port, line.bytes)));
    let shown = lines.map(|(port, bytes)| {
        let text = without_colours(&bytes[..bytes.len().min(WIDEST)]);
        let prefix = labels.port_prefix(port).map(|prefix| format!("{}: ", printable(&prefix)));
        prefix.unwrap_or_default() + &text
    });
    shown.collect()
}
