//! Charts in SVG: a grid of panels, each with its own axes.

use anyhow::Result;
use plotters::coord::Shift;
use plotters::prelude::*;
use swo_analysis::data::Column;
use swo_analysis::exceptions::Bin;

use super::{OutputFile, safe};

const WIDTH: u32 = 1100;
const PANEL_HEIGHT: u32 = 280;
const INK: RGBColor = RGBColor(31, 104, 170);
const GAP: RGBColor = RGBColor(214, 69, 55);
const FONT: &str = "sans-serif";

pub type Panel<'a> = DrawingArea<SVGBackend<'a>, Shift>;

/// Lets `draw` fill a grid of panels, row by row.
pub fn write(
    mut file: OutputFile,
    (rows, columns): (usize, usize),
    draw: impl FnOnce(&[Panel<'_>]) -> Result<()>,
) -> Result<()> {
    let mut svg = String::new();
    {
        let size = (WIDTH, PANEL_HEIGHT * rows as u32);
        let page = SVGBackend::with_string(&mut svg, size).into_drawing_area();
        page.fill(&WHITE)?;
        draw(&page.split_evenly((rows, columns)))?;
        page.present()?;
    }
    file.write(|out| out.write_all(svg.as_bytes()))?;
    file.commit()
}

/// The unit that suits times up to `cycles`, and how many cycles it has.
fn time_unit(cycles: u64, clock: Option<u64>) -> (&'static str, f64) {
    let Some(clock) = clock else { return ("cycles", 1.0) };
    let units = [("s", 1.0), ("ms", 1e-3), ("us", 1e-6)].map(|(name, s)| (name, s * clock as f64));
    units
        .into_iter()
        .find(|&(_, size)| cycles as f64 >= size)
        .unwrap_or(("ns", 1e-9 * clock as f64))
}

/// An axis label with no digits that only rounding has made.
fn tick(value: &f64) -> String {
    let rounded: f64 = format!("{value:.9e}").parse().unwrap_or(*value);
    let is_plain = rounded.abs() < 1e12 && (rounded.abs() > 1e-6 || rounded == 0.0);
    if is_plain { (rounded + 0.0).to_string() } else { format!("{rounded:e}") }
}

fn chart<'a, 'b>(panel: &'a Panel<'b>, title: &str) -> ChartBuilder<'a, 'static, SVGBackend<'b>> {
    let mut builder = ChartBuilder::on(panel);
    builder.caption(safe::printable(title), (FONT, 19)).margin(12).margin_right(30);
    builder.x_label_area_size(44).y_label_area_size(84);
    builder
}

/// The counts are on a logarithmic axis, because the rare run is the one that matters.
pub fn histogram(panel: &Panel<'_>, title: &str, bins: &[Bin], clock: Option<u64>) -> Result<()> {
    const FLOOR: f64 = 0.5;
    let Some((first, last)) = bins.first().zip(bins.last()) else { return Ok(()) };
    let (unit, size) = time_unit(last.to, clock);
    let x = |cycles: u64| cycles as f64 / size;
    let margin =
        (x(last.to) - x(first.from)).max(1.0 / size) * if bins.len() < 8 { 2.0 } else { 0.02 };
    // An axis of under two decades would get labels that overlap.
    let most = bins.iter().map(|bin| bin.count).max().unwrap_or(1).max(51) as f64;
    let mut chart = chart(panel, title).build_cartesian_2d(
        x(first.from) - margin..x(last.to) + margin,
        (FLOOR..2.0 * most).log_scale(),
    )?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(unit).y_desc("runs").label_style((FONT, 15)).light_line_style(TRANSPARENT);
    mesh.x_labels(6).x_label_formatter(&tick).y_label_formatter(&tick).draw()?;
    let bar = |bin: &Bin| [(x(bin.from), FLOOR), (x(bin.to), bin.count as f64)];
    let filled = bins.iter().filter(|bin| bin.count > 0);
    chart.draw_series(filled.map(|bin| Rectangle::new(bar(bin), INK.filled())))?;
    Ok(())
}

/// A variable keeps its value until the next access, so it is drawn in steps. A gap breaks the line.
pub fn curve(
    panel: &Panel<'_>,
    name: &str,
    columns: &[Column],
    (start, end): (u64, u64),
    clock: Option<u64>,
) -> Result<()> {
    let (unit, size) = time_unit(end, clock);
    let x = |cycles: u64| cycles as f64 / size;
    let least = columns.iter().map(|column| column.min).fold(f64::INFINITY, f64::min);
    let most = columns.iter().map(|column| column.max).fold(f64::NEG_INFINITY, f64::max);
    let margin = 0.05 * if most > least { most - least } else { most.abs().max(1.0) };
    let (bottom, top) = (least - margin, most + margin);
    let has_gaps = columns.iter().skip(1).any(|column| column.follows_gap);
    let title =
        if has_gaps { format!("{name} (red: accesses may be missing)") } else { name.into() };
    let mut chart = chart(panel, &title).build_cartesian_2d(x(start)..x(end), bottom..top)?;
    let mut mesh = chart.configure_mesh();
    mesh.x_desc(format!("time ({unit})")).y_desc("value").label_style((FONT, 15));
    mesh.light_line_style(TRANSPARENT).y_labels(6);
    mesh.x_label_formatter(&tick).y_label_formatter(&tick).draw()?;

    let gaps = columns.windows(2).filter(|pair| pair[1].follows_gap);
    let band = |pair: &[Column]| [(x(pair[0].time), bottom), (x(pair[1].time), top)];
    chart.draw_series(gaps.map(|pair| Rectangle::new(band(pair), GAP.mix(0.2).filled())))?;
    for stretch in columns.chunk_by(|_, next| !next.follows_gap) {
        let mut points = Vec::new();
        let mut held = None;
        for column in stretch {
            let values = held.into_iter().chain([column.min, column.max, column.last]);
            points.extend(values.map(|value| (x(column.time), value)));
            held = Some(column.last);
        }
        points.dedup();
        let lone = points.first().filter(|_| points.len() == 1);
        chart.draw_series(lone.map(|&point| Circle::new(point, 2, INK.filled())))?;
        chart.draw_series([PathElement::new(points, INK)])?;
    }
    Ok(())
}
