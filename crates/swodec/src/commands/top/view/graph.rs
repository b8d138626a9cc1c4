//! The graphs of watched values, each with its scale.

use ratatui::style::Stylize;
use ratatui::text::Span;
use swo_analysis::Value;

use crate::commands::top::table::Row;

const BARS: [char; 8] = ['▁', '▂', '▃', '▄', '▅', '▆', '▇', '█'];
const HEADINGS: [&str; 2] = ["least", "greatest"];
const GAP: &str = "  ";
const FEWEST_BARS: usize = 8;

/// The two columns that give the least and the greatest value of each graph.
pub(super) struct Scale {
    column_width: usize,
}

impl Scale {
    pub(super) fn of(rows: &[Row]) -> Self {
        let values = rows.iter().flat_map(|row| &row.history);
        let widths = values.map(|value| value.to_string().len());
        Self { column_width: widths.fold(HEADINGS[1].len(), usize::max) }
    }

    fn width(&self) -> usize {
        2 * self.column_width + 3 * GAP.len()
    }

    /// The room that the scale and the shortest graph take.
    pub(super) fn least_room(&self) -> usize {
        self.width() + FEWEST_BARS
    }

    fn columns(&self, [least, greatest]: [&str; 2]) -> Span<'static> {
        let width = self.column_width;
        format!("{GAP}{least:>width$}{GAP}{greatest:>width$}{GAP}").dim()
    }

    pub(super) fn headings(&self) -> Span<'static> {
        self.columns(HEADINGS)
    }

    /// The scale and the bars of as many of the latest values as fit `room`.
    pub(super) fn graph(&self, history: &[Value], room: usize) -> Vec<Span<'static>> {
        let bars = room.saturating_sub(self.width());
        let values = &history[history.len().saturating_sub(bars)..];
        let by_size = |a: &&Value, b: &&Value| a.as_f64().total_cmp(&b.as_f64());
        let ends = values.iter().min_by(by_size).zip(values.iter().max_by(by_size));
        let Some((least, greatest)) = ends else { return Vec::new() };
        let range = greatest.as_f64() - least.as_f64();
        let bar = |value: &Value| {
            let height = if range > 0.0 { (value.as_f64() - least.as_f64()) / range } else { 0.0 };
            BARS[(height * (BARS.len() - 1) as f64).round() as usize]
        };
        let scale = self.columns([&least.to_string(), &greatest.to_string()]);
        vec![scale, values.iter().map(bar).collect::<String>().green()]
    }
}
