//! A profile as a table or a gmon file.

use std::io::{self, Write};
use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::profile::{Call, Name, RANGE, Report, Row, SECONDS};
use swo_analysis::symbols::Symbols;
use swo_analysis::table::{Extended, Reading, Table, Tabular};

use super::{OutputFile, note, safe, table, units};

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

/// Writes `profile`, and says what the file could not hold.
pub fn write_gmon(profile: &gmon::Profile, mut file: OutputFile) -> Result<()> {
    file.spare_old_if(profile.is_empty())?;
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
pub fn note_what_gprof_needs(symbols: Option<&Symbols>, elf: &[PathBuf]) {
    let Some((symbols, elf)) = symbols.zip(elf.first()) else { return };
    let Some(section) = symbols.text_section_substitute() else { return };
    let rename = safe::shell_word(&format!("{section}=.text"));
    let strip =
        if symbols.has_iar_labels() { " --wildcard --strip-symbol \"[?][?]*\"" } else { "" };
    let original = safe::shell_word(&elf.display().to_string());
    let copy = safe::shell_word(&format!("{}.gprof", elf.display()));
    note(format_args!(
        "gprof needs a .text section, and the ELF file has none; give gprof the copy that this \
         makes: arm-none-eabi-objcopy --rename-section {rename}{strip} {original} {copy}"
    ));
}
