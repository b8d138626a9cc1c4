//! A profile as a table, folded stacks, a flame graph or a gmon file.

use std::io::{self, Write};
use std::path::Path;

use anyhow::Result;
use inferno::flamegraph::color::{Color, PaletteMap};
use serde::Serialize;
use swo_analysis::profile::{Name, Report, Row, Stack};
use swo_analysis::symbols::Symbols;

use super::{OutputFile, note, safe, table, units};

/// Stacks beyond these are narrower than a tenth of a pixel.
const MOST_FLAMES: usize = 12_000;
const TOO_NARROW: &str = "[too narrow to draw]";

/// The samples that no row holds, as rows.
fn other_rows(report: &Report) -> impl Iterator<Item = Row> + Clone {
    report.other_rows().into_iter().filter(|row| row.samples > 0)
}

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
    let more = report.row(&more, hidden.iter().map(|row| row.samples).sum());
    let more = (!hidden.is_empty()).then_some(more);
    let rows = shown.iter().cloned().chain(more).chain(other_rows(report)).map(|row| {
        let numbers = [units::percent(Some(row.share)), row.samples.to_string()];
        let seconds = report.seconds(row.samples).map(|seconds| format!("{seconds:.6}"));
        numbers.into_iter().chain(seconds).chain([describe(&row, symbols)]).collect()
    });
    let headings: &[&str] = match report.rate {
        Some(_) => &["share", "samples", "seconds", "name"],
        None => &["share", "samples", "name"],
    };
    table::text(out, headings, rows)?;
    let at = match report.rate.zip(report.seconds(report.samples)) {
        Some((rate, seconds)) => {
            format!(" at {} Hz, {}", (rate * 1e3).round() / 1e3, units::seconds(seconds))
        }
        None => ", rate unknown".into(),
    };
    writeln!(out, "\n{}{at}", units::count(report.samples, "sample"))
}

#[derive(Serialize)]
struct CsvRow {
    #[serde(flatten)]
    row: Row,
    seconds: Option<f64>,
}

pub fn write_csv(out: &mut dyn Write, report: &Report) -> io::Result<()> {
    let rows = report.rows.iter().cloned().chain(other_rows(report));
    let rows = rows.map(|row| CsvRow { seconds: report.seconds(row.samples), row });
    table::Csv::new(&["name", "samples", "share", "seconds"]).write(out, rows)
}

pub fn folded(stack: &Stack) -> String {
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
