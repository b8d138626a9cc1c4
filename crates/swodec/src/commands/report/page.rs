//! The page. Its template, its style and its scripts are in the crate's folder `page`.

use std::io::{self, Write};

use askama::Template;
use swo_analysis::overview::{Histogram, Overview, Report, Timeline};
use swo_analysis::table::Unit;
use swo_analysis::{Engine, Labels};

use super::flame::{self, Flame};
use super::privacy::Privacy;
use super::sheet::{self, Sheet};
use super::summary::Summary;
use crate::output::safe::{printable, without_colours};
use crate::output::units;

const MOST_ROWS: usize = 300;
const MOST_CHANGES: usize = 1000;
/// So many rows of a table get histograms.
const MOST_PLOTTED: usize = 8;

const STYLE: &str = include_str!("../../../page/style.css");
const SCRIPTS: [&str; 2] =
    [include_str!("../../../page/timeline.js"), include_str!("../../../page/tables.js")];

struct Plot {
    title: String,
    /// The least and the greatest time.
    ends: [String; 2],
    /// The height of each bar from 0 to 100, and what it stands for.
    bars: Vec<(u8, String)>,
}

struct Section {
    sheet: Sheet,
    plots: Vec<Plot>,
    flames: Vec<Flame>,
}

impl Section {
    fn depth(&self) -> usize {
        self.flames.last().map_or(0, |flame| flame.depth + 1)
    }
}

struct Line {
    /// In cycles, and in words.
    time: Option<(u64, String)>,
    text: String,
}

#[derive(Template)]
#[template(path = "report.html")]
struct Page<'a> {
    summary: &'a Summary,
    report: &'a Report,
    timeline: &'a Timeline,
    timeline_json: String,
    sections: Vec<Section>,
    absent: Vec<Sheet>,
    lines: Vec<Line>,
    text_caveats: Vec<String>,
    stream_caveats: Vec<String>,
}

/// The bars are on a logarithmic scale, so that a single outlier shows.
fn plot(name: &str, Histogram { title, bins, .. }: &Histogram, clock: Option<u64>) -> Plot {
    let most = bins.iter().map(|bin| bin.count).max().unwrap_or(1);
    let height = |count: u64| (100.0 * (count as f64).ln_1p() / (most as f64).ln_1p()).ceil() as u8;
    let time = |cycles| units::length(cycles, clock);
    let ends = [bins.first().map(|bin| bin.from), bins.last().map(|bin| bin.to - 1)];
    let bars = bins.iter().map(|bin| {
        (height(bin.count), format!("{} from {}", units::count(bin.count, "time"), time(bin.from)))
    });
    Plot {
        title: format!("{name}: {title}"),
        ends: ends.map(|it| time(it.unwrap_or(0))),
        bars: bars.collect(),
    }
}

fn plots(sheet: &Sheet, timeline: &Timeline, clock: Option<u64>) -> Vec<Plot> {
    let tracks = sheet.rows.iter().filter_map(|row| {
        let name = &row.first()?.text;
        timeline.tracks.iter().find(|it| Some(it.group) == sheet.group && it.name == *name)
    });
    let spread = tracks.take(MOST_PLOTTED).flat_map(|track| {
        // Times that are all the same are in the table.
        let histograms = track.histograms.iter().filter(|it| it.bins.len() > 1);
        histograms.map(|histogram| plot(&track.name, histogram, clock))
    });
    spread.collect()
}

fn lines(report: &Report, labels: &Labels<'_>) -> Vec<Line> {
    let clock = report.doctor.clock;
    let lines = report.text.lines.iter().map(|line| {
        let port = labels.port_prefix(line.port).map(|name| format!("{name}: "));
        let level = line.message.as_ref().and_then(|it| it.level).map(|level| format!("{level} "));
        let text: String = [port, level, Some(without_colours(line.text.as_bytes()))]
            .into_iter()
            .flatten()
            .collect();
        let time = line.time.map(|time| (time, units::moment(Some(time), clock).trim().into()));
        Line { time, text: printable(&text).into() }
    });
    lines.collect()
}

pub(super) fn write(
    out: &mut dyn Write,
    report: &Report,
    (summary, privacy): (&Summary, &Privacy),
    engine: &Engine<Overview<'_>>,
    labels: &Labels<'_>,
) -> io::Result<()> {
    let (overview, span) = (&engine.analysis, engine.span());
    let (named, clock) = (span.labels(labels), span.settings.clock);
    let mut timeline = overview.timeline(&span, labels);
    let names = timeline.tracks.iter_mut().map(|track| &mut track.name);
    for text in names.chain(&mut timeline.notes) {
        *text = printable(&without_colours(text.as_bytes())).into();
    }
    let sheets = sheet::all(report, MOST_ROWS).into_iter();
    let (present, absent): (Vec<_>, _) = sheets.partition(|sheet| !sheet.rows.is_empty());
    let sections = present.into_iter().map(|mut sheet| {
        sheet.caveats.iter_mut().for_each(|text| *text = privacy.text(text));
        let flames = match sheet.id {
            "profile" => flame::boxes(overview.profiler.stacks(&overview.profiler.labels(labels))),
            "calls" => flame::boxes(overview.calls.tree().stacks(&named)),
            _ => Vec::new(),
        };
        Section { plots: plots(&sheet, &timeline, clock), flames, sheet }
    });
    let of_text = report.text.caveats.iter().filter(|it| !report.doctor.caveats.contains(it));
    let page = Page {
        summary,
        report,
        timeline_json: serde_json::to_string(&timeline)?,
        sections: sections.collect(),
        timeline: &timeline,
        absent,
        stream_caveats: report
            .doctor
            .caveats
            .iter()
            .map(|it| privacy.text(&printable(&it.message)))
            .collect(),
        lines: if span.is_noise { Vec::new() } else { lines(report, labels) },
        text_caveats: of_text.map(|it| privacy.text(&printable(&it.message))).collect(),
    };
    page.write_into(out)
}
