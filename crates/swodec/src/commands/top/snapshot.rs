//! What the screen shows at one moment, as plain text that can cross to its thread.

use std::cmp::Reverse;

use swo_analysis::profile::By;
use swo_analysis::timeline::Labels;
use swo_capture::Summary;

use super::model::{HISTORY, Model, Sums, WIDEST};
use crate::output::safe::{printable, without_colours};
use crate::output::units::{self, percent, share, span, whole_span};

/// What the user has chosen to see.
#[derive(Clone, Copy, Default, PartialEq, Eq, Debug)]
pub(super) struct Choice {
    pub(super) recent: bool,
    pub(super) by_line: bool,
}

/// Rows of cells. The first cell is a name; the others are numbers.
pub(super) type Rows = Vec<Vec<String>>;

pub(super) struct Variable {
    pub(super) name: String,
    pub(super) latest: String,
    pub(super) accesses: u64,
    pub(super) values: Vec<f64>,
}

#[derive(Default)]
pub(super) struct Snapshot {
    pub(super) choice: Choice,
    /// The share of samples in which the core was awake.
    pub(super) load: Option<f64>,
    /// What the hottest rows stand for.
    pub(super) hot_title: &'static str,
    pub(super) hot: Rows,
    pub(super) exceptions: Rows,
    pub(super) tags: Rows,
    pub(super) variables: Vec<Variable>,
    pub(super) console: Vec<String>,
    pub(super) link: String,
    pub(super) trouble: Option<String>,
    pub(super) message: String,
}

impl Snapshot {
    pub(super) fn take(model: &Model, labels: &Labels<'_>, choice: Choice) -> Self {
        let sums = model.sums(choice.recent);
        let (by, hot_title) = match labels.symbols {
            Some(symbols) if choice.by_line && symbols.has_lines() => (By::Line, "Lines"),
            Some(_) => (By::Function, "Functions"),
            None => (By::Address, "Addresses"),
        };
        let report = sums.analyses.0.report(by, labels.symbols);
        let named = report.rows.iter().take(HISTORY).map(|row| {
            let name = row.name.to_string();
            // A pane is too narrow for a file's folders.
            let name =
                if by == By::Line { name.rsplit(['/', '\\']).next().unwrap_or("") } else { &name };
            (printable(name).into(), row.samples)
        });
        let others = [("[outside]".into(), report.outside), ("[suspect]".into(), report.suspect)];
        let mut hot: Vec<(String, u64)> = named.chain(others).filter(|row| row.1 > 0).collect();
        hot.sort_by_key(|row| Reverse(row.1));
        let cells = |(name, n): (String, u64)| {
            vec![name, percent(share(Some(n), Some(report.samples))), n.to_string()]
        };
        Self {
            choice,
            load: share(
                Some(report.samples - report.sleep - report.suspect),
                Some(report.samples - report.suspect),
            ),
            hot_title,
            hot: hot.into_iter().map(cells).collect(),
            exceptions: exceptions(model, sums, labels),
            tags: tags(model, sums, labels),
            variables: variables(model, labels),
            console: console(model, labels),
            ..Self::default()
        }
    }

    pub(super) fn describe_link(&mut self, summary: &Summary, baud: Option<u32>, reading: bool) {
        let rate =
            summary.elapsed.map(|elapsed| summary.bytes as f64 / elapsed.as_secs_f64().max(1e-3));
        let parts = [
            Some(units::count(summary.bytes, "byte")),
            summary.framing.map(|framing| framing.to_string()),
            rate.map(|rate| format!("{:.1} kB/s", rate / 1e3)),
            rate.zip(baud)
                .map(|(rate, baud)| percent(Some(10.0 * rate / f64::from(baud))) + " of the link"),
            (!reading).then(|| "input ended".into()),
        ];
        self.link = parts.into_iter().flatten().collect::<Vec<_>>().join(", ");
    }
}

fn exceptions(model: &Model, sums: &Sums, labels: &Labels<'_>) -> Rows {
    let (timed, settings) = (&sums.analyses.1, &model.settings);
    let cycles = timed.timing().cycles();
    let seconds = cycles.and_then(|cycles| settings.seconds(cycles));
    let seconds =
        seconds.or(sums.elapsed.map(|elapsed| elapsed.as_secs_f64())).filter(|&s| s > 0.0);
    let mut rows = timed.analysis.0.rows(labels.symbols);
    rows.sort_by_key(|row| Reverse((row.own, row.count)));
    let cells = rows.iter().map(|row| {
        vec![
            printable(&row.name).into(),
            row.count.to_string(),
            seconds.map_or(units::UNKNOWN.into(), |seconds| {
                format!("{:.0}", row.count as f64 / seconds)
            }),
            percent(share(row.own, cycles)),
            span(row.mean, settings),
            whole_span(row.max, settings),
        ]
    });
    cells.collect()
}

fn tags(model: &Model, sums: &Sums, labels: &Labels<'_>) -> Rows {
    let mut report = sums.analyses.1.analysis.1.report(&labels.tag_names);
    report.rows.sort_by_key(|row| Reverse(row.own));
    let whole = Some(report.known.saturating_add(report.unknown));
    let cells = report.rows.iter().map(|row| {
        let time = whole_span(row.own, &model.settings);
        vec![
            printable(&row.name).into(),
            row.count.to_string(),
            percent(share(row.own, whole)),
            time,
        ]
    });
    cells.collect()
}

fn variables(model: &Model, labels: &Labels<'_>) -> Vec<Variable> {
    let seen = (0..).zip(&model.accesses).filter(|(_, (count, _))| *count > 0);
    let variables = seen.map(|(comparator, (accesses, history))| {
        let values = history.iter().filter_map(|access| labels.variables.value(access));
        Variable {
            name: printable(&labels.variables.name(comparator)).into(),
            latest: values.clone().next_back().map_or(units::UNKNOWN.into(), |v| v.to_string()),
            accesses: *accesses,
            values: values.map(|value| value.as_f64()).filter(|value| value.is_finite()).collect(),
        }
    });
    variables.collect()
}

fn console(model: &Model, labels: &Labels<'_>) -> Vec<String> {
    let whole = model.console.iter().map(|(port, bytes)| (*port, &bytes[..]));
    let lines = whole.chain(model.lines.unfinished().map(|line| (line.port, line.bytes)));
    let shown = lines.map(|(port, bytes)| {
        let text = without_colours(&bytes[..bytes.len().min(WIDEST)]);
        if labels.text_ports.len() > 1 { format!("{port}: {text}") } else { text }
    });
    shown.collect()
}
