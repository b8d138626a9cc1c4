//! What the screen shows at one moment, as plain text that can cross to its thread.

use std::cmp::Reverse;

use swo_analysis::profile::By;
use swo_analysis::{Engine, Labels};
use swo_capture::Summary;

use super::model::{Analyses, HISTORY, Model, Shown, WIDEST};
use crate::commands::exceptions::summary;
use crate::commands::threads::all_rows;
use crate::output::safe::{printable, without_colours};
use crate::output::units::{self, percent, span, whole_span};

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
    /// Too many packets are missing for the tables to hold.
    pub(super) unreliable: bool,
    /// A fault that the core has taken, in words.
    pub(super) fault: Option<String>,
    pub(super) exceptions: Rows,
    pub(super) threads: Rows,
    pub(super) tags: Rows,
    pub(super) variables: Vec<Variable>,
    pub(super) console: Vec<String>,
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
        let shown = model.shown(engine, choice.recent);
        let (by, hot_title) = match labels.symbols {
            Some(symbols) if choice.by_line && symbols.has_lines() => (By::Line, "Lines"),
            Some(_) => (By::Function, "Functions"),
            None => (By::Address, "Addresses"),
        };
        let report = shown.sums.0.report(&shown.span, labels, by);
        let [_sleep, others @ ..] = report.other_rows();
        let mut hot: Vec<_> = report.rows.iter().take(HISTORY).chain(&others).collect();
        hot.retain(|row| row.samples > 0);
        hot.sort_by_key(|row| Reverse(row.samples));
        let cells = hot.iter().map(|row| {
            let name = row.name.to_string();
            // A pane is too narrow for a file's folders.
            let name =
                if by == By::Line { name.rsplit(['/', '\\']).next().unwrap_or("") } else { &name };
            vec![printable(name).into(), percent(Some(row.share)), row.samples.to_string()]
        });
        let hot = (cells.collect(), report.reliable);
        let tables: [(Rows, bool); 4] =
            [hot, exceptions(&shown, labels), threads(&shown, labels), tags(&shown, labels)];
        let unreliable = tables.iter().any(|(rows, reliable)| !rows.is_empty() && !reliable);
        let [hot, exceptions, threads, tags] = tables.map(|(rows, _)| rows);
        Self {
            choice,
            load: report.load(),
            hot_title,
            hot,
            unreliable,
            fault: fault(&model.shown(engine, false), labels),
            exceptions,
            threads,
            tags,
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

fn exceptions(shown: &Shown<'_>, labels: &Labels<'_>) -> (Rows, bool) {
    let settings = &shown.span.settings;
    let by_host = shown.elapsed.map(|elapsed| elapsed.as_secs_f64());
    let seconds = shown.span.seconds().or(by_host).filter(|&seconds| seconds > 0.0);
    let report = shown.sums.1.report(&shown.span, labels);
    let rows = summary::gravest_first(&report);
    let cells = rows.iter().map(|row| {
        vec![
            printable(&row.name).into(),
            row.count.to_string(),
            seconds.map_or(units::UNKNOWN.into(), |seconds| {
                format!("{:.0}", row.count as f64 / seconds)
            }),
            percent(row.share),
            span(row.mean, settings),
            whole_span(row.max, settings),
        ]
    });
    (cells.collect(), report.reliable)
}

fn fault(shown: &Shown<'_>, labels: &Labels<'_>) -> Option<String> {
    let report = shown.sums.1.report(&shown.span, labels);
    report.faults().next().map(|row| summary::fault(row, &shown.span.settings))
}

fn threads(shown: &Shown<'_>, labels: &Labels<'_>) -> (Rows, bool) {
    let report = shown.sums.3.report(&shown.span, labels);
    let rows = if report.rows.is_empty() { Vec::new() } else { all_rows(&report) };
    let cells = rows.iter().map(|row| {
        vec![
            printable(&row.name).into(),
            percent(row.share),
            row.switches.map_or(units::UNKNOWN.into(), |switches| switches.to_string()),
            whole_span(row.max, &shown.span.settings),
        ]
    });
    (cells.collect(), report.reliable)
}

fn tags(shown: &Shown<'_>, labels: &Labels<'_>) -> (Rows, bool) {
    let mut report = shown.sums.2.report_on(&shown.span, &labels.tag_names);
    report.rows.sort_by_key(|row| Reverse(row.own));
    let cells = report.rows.iter().map(|row| {
        let time = whole_span(row.own, &shown.span.settings);
        vec![printable(&row.name).into(), row.count.to_string(), percent(row.share), time]
    });
    (cells.collect(), report.reliable)
}

fn variables(model: &Model, labels: &Labels<'_>) -> Vec<Variable> {
    let seen = (0..).zip(&model.accesses).filter(|(_, (count, _))| *count > 0);
    let variables = seen.map(|(comparator, (accesses, history))| {
        let values = history.iter().filter_map(|access| labels.variables.value(access));
        let latest = history.iter().rev().find(|access| access.value.is_some());
        let latest = latest.and_then(|access| {
            let label = labels.variables.label(access, labels.symbols);
            label.or_else(|| Some(labels.variables.value(access)?.to_string()))
        });
        Variable {
            name: printable(&labels.variables.name(comparator)).into(),
            latest: printable(latest.as_deref().unwrap_or(units::UNKNOWN)).into(),
            accesses: *accesses,
            values: values.map(|value| value.as_f64()).filter(|value| value.is_finite()).collect(),
        }
    });
    let ports = model.numbers.iter().map(|(&port, (writes, history))| Variable {
        name: printable(&labels.port(port)).into(),
        latest: history.back().map_or(units::UNKNOWN.into(), ToString::to_string),
        accesses: *writes,
        values: history
            .iter()
            .map(|value| value.as_f64())
            .filter(|value| value.is_finite())
            .collect(),
    });
    variables.chain(ports).collect()
}

fn console(model: &Model, labels: &Labels<'_>) -> Vec<String> {
    let whole = model.console.iter().map(|(port, bytes)| (*port, &bytes[..]));
    let lines = whole.chain(model.lines.unfinished().map(|line| (line.port, line.bytes)));
    let shown = lines.map(|(port, bytes)| {
        let text = without_colours(&bytes[..bytes.len().min(WIDEST)]);
        let prefix = labels.port_prefix(port).map(|prefix| format!("{}: ", printable(&prefix)));
        prefix.unwrap_or_default() + &text
    });
    shown.collect()
}
