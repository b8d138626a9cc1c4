//! A profile as a table, folded stacks, a flame graph or a gmon file.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use inferno::flamegraph::color::{Color, PaletteMap};
use swo_analysis::profile::{Call, Name, RANGE, Report, Row, SECONDS, Stack};
use swo_analysis::symbols::Symbols;
use swo_analysis::table::{Extended, Reading, Table, Tabular};

use super::{OutputFile, note, safe, table, units};

/// Stacks beyond these are narrower than a tenth of a pixel.
const MOST_FLAMES: usize = 12_000;
const TOO_NARROW: &str = "[too narrow to draw]";

/// A row's name, and for an address also where that is.
fn describe(row: &Row, symbols: Option<&Symbols>) -> String {
    let (Name::Address(address), Some(symbols)) = (&row.name, symbols) else {
        return row.name.to_string();
    };
    let function = symbols.function(*address).map_or("", |function| function.name());
    let line =
        symbols.line(*address).map_or(String::new(), |(file, line)| format!("  {file}:{line}"));
    format!("{}  {function}{line}", row.name)
}

pub fn write_table(
    out: &mut dyn Write,
    report: &Report,
    symbols: Option<&Symbols>,
    limit: usize,
) -> io::Result<()> {
    let (shown, hidden) = report.rows.split_at(limit.min(report.rows.len()));
    let more = format!("[{} more; --limit 0 shows all]", hidden.len());
    let more = report.row(more.as_str(), hidden.iter().map(|row| row.samples).sum());
    let more = (!hidden.is_empty()).then_some(more);
    let others = report.other_rows().into_iter().filter(|row| row.samples > 0);
    let rows = report.all_rows().take(shown.len()).chain(more).chain(others);
    let share = Row::column("share").unwrap_or(&SECONDS);
    let is_marked = |row: Extended<Row>| !matches!(row.reading(share), Some(Reading::Exactly(_)));
    let range = rows.clone().any(is_marked).then_some(&RANGE);
    let columns = Row::COLUMNS.iter().chain(report.rate.map(|_| &SECONDS)).chain(range);
    table::write(out, columns, rows, |row, column| match column.key {
        "name" => describe(row, symbols),
        "range" => row.bounds().get("share").map_or(String::new(), |it| {
            format!("{:.1}-{}", 100.0 * it.low, units::percent(Some(it.high)))
        }),
        "seconds" if report.lost != Some(0) => format!("≥{}", table::figure(row, column, None)),
        _ => table::figure(row, column, None),
    })?;
    let at = match report.rate.zip(report.seconds(report.samples)) {
        Some((rate, seconds)) => {
            format!(" at {} Hz, {}", (rate * 1e3).round() / 1e3, units::seconds(seconds))
        }
        None => ", rate unknown".into(),
    };
    let lost =
        report.lost.filter(|&lost| lost > 0).map(|lost| format!("; about {lost} more were lost"));
    writeln!(out, "\n{}{at}{}", units::count(report.samples, "sample"), lost.unwrap_or_default())
}

pub fn write_csv(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let mut csv = table::Csv::of::<Row>();
    csv.keys.push(SECONDS.key);
    csv.write(out, report.all_rows())
}

pub fn write_arcs(out: &mut dyn Write, arcs: &[Call], limit: usize) -> io::Result<()> {
    let cells =
        |arc: &Call| vec![arc.count.to_string(), format!("{} -> {}", arc.caller, arc.callee)];
    table::align(out, &["calls", "arc"], arcs.iter().take(limit).map(cells))
}

pub fn write_folded(out: &mut dyn Write, mut all: impl Iterator<Item = Stack>) -> io::Result<()> {
    all.try_for_each(|stack| writeln!(out, "{}", folded(&stack)))
}

fn folded(stack: &Stack) -> String {
    let frames = stack.frames.iter().map(|frame| safe::frame(frame));
    format!("{} {}", frames.collect::<Vec<_>>().join(";"), stack.samples)
}

pub fn write_flame_graph(
    stacks: impl Iterator<Item = Stack>,
    (title, unit): (&str, &str),
    mut file: OutputFile,
) -> Result<()> {
    let mut lines = Vec::new();
    let mut slivers = 0;
    for stack in stacks {
        let is_summary = stack.frames.iter().all(|frame| frame.starts_with('['));
        if lines.len() < MOST_FLAMES || is_summary {
            lines.push(folded(&stack));
        } else {
            slivers += stack.samples;
        }
    }
    lines.extend((slivers > 0).then(|| format!("{TOO_NARROW} {slivers}")));
    if lines.is_empty() {
        note("no flame graph was written, as there is nothing to draw");
        return Ok(());
    }
    // Code is drawn in warm colours, so what is no code must not be.
    let mut palette = PaletteMap::default();
    palette.insert("[sleep]", Color::new(150, 190, 230));
    for name in ["[outside]", "[suspect]", TOO_NARROW] {
        palette.insert(name, Color::new(190, 190, 190));
    }
    let mut options = inferno::flamegraph::Options::default();
    options.title = title.into();
    options.count_name = unit.into();
    options.deterministic = true;
    options.palette_map = Some(&mut palette);
    file.write(|out| {
        inferno::flamegraph::from_lines(&mut options, lines.iter().map(|l| &l[..]), out)
    })?;
    file.commit()
}

/// Writes `profile`, and says what the file could not hold.
pub fn write_gmon(profile: &gmon::Profile, mut file: OutputFile) -> Result<()> {
    let written = profile.write()?;
    file.write(|out| out.write_all(&written.bytes))?;
    file.commit()?;
    let lost = written.left_out + written.unaddressable;
    if lost > 0 {
        let samples = units::count(lost, "isolated sample");
        note(format_args!("the gmon file leaves out {samples}, to stay small enough for gprof"));
    }
    Ok(())
}

/// gprof refuses an ELF file without a `.text` section, as Keil, IAR and Zephyr write them.
pub fn note_what_gprof_needs(symbols: Option<&Symbols>, elf: Option<&Path>) {
    let Some((symbols, elf)) = symbols.zip(elf) else { return };
    let Some(section) = symbols.text_section_substitute() else { return };
    let rename = safe::shell_word(&format!("{section}=.text"));
    let strip = if symbols.has_iar_labels() { " --wildcard --strip-symbol '[?][?]*'" } else { "" };
    let original = safe::shell_word(&elf.display().to_string());
    let copy = safe::shell_word(&format!("{}.gprof", elf.display()));
    note(format_args!(
        "gprof needs a .text section, and the ELF file has none; give gprof the copy that this \
         makes: arm-none-eabi-objcopy --rename-section {rename}{strip} {original} {copy}"
    ));
}
