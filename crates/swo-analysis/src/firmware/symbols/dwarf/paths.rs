//! Paths of source files, in the style of the machine that compiled them.

use gimli::{LineProgramHeader, Reader as _};

use super::{Reader, UnitRef};

/// Joins the unit's directory, the file's directory and the file's name.
pub(super) fn of_file(
    unit: UnitRef<'_>,
    header: &LineProgramHeader<Reader>,
    number: u64,
) -> Option<String> {
    let file = header.file(number)?;
    let mut parts = Vec::from_iter(unit.comp_dir.clone());
    // Directory 0 is the unit's own.
    if let Some(directory) = file.directory(header).filter(|_| file.directory_index() != 0) {
        parts.push(unit.attr_string(directory).ok()?);
    }
    parts.push(unit.attr_string(file.path_name()).ok()?);
    let mut path = String::new();
    for part in parts {
        push(&mut path, &part.to_string_lossy().ok()?);
    }
    Some(path)
}

fn push(path: &mut String, part: &str) {
    if has_root(part, "/") || has_root(part, "\\") {
        path.clear();
    }
    let separator = if has_root(path, "\\") { '\\' } else { '/' };
    if !path.is_empty() && !path.ends_with(separator) {
        path.push(separator);
    }
    path.push_str(part);
}

/// Whether `path` begins with `separator`, or with a drive and then `separator`.
fn has_root(path: &str, separator: &str) -> bool {
    let after_drive = path.get(1..).and_then(|rest| rest.strip_prefix(':'));
    after_drive.unwrap_or(path).starts_with(separator)
}
