//! Paths of source files, in the style of the machine that compiled them.

use gimli::LineProgramHeader;

use super::units::text;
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
    Some(join(&parts.iter().map(text).collect::<Option<Vec<_>>>()?))
}

const SEPARATORS: [char; 2] = ['/', '\\'];

/// One file must have one path, by whichever way each unit has reached it. So this takes `.` and
/// `..` out, and writes all paths of Windows alike. That system need not be the one that runs this.
fn join(parts: &[String]) -> String {
    let start = parts.iter().rposition(|part| !split_root(part).0.is_empty()).unwrap_or(0);
    let root = parts.get(start).map(|part| split_root(part).0).unwrap_or_default();
    let mut names = Vec::new();
    for name in parts[start..].iter().flat_map(|part| split_root(part).1.split(SEPARATORS)) {
        match name {
            "" | "." => {}
            ".." if names.last().is_some_and(|&last| last != "..") => _ = names.pop(),
            _ => names.push(name),
        }
    }
    let separator = if root.contains([':', '\\']) { "\\" } else { "/" };
    root.to_uppercase().replace(SEPARATORS, separator) + &names.join(separator)
}

/// The drive and the separators that `path` begins with, if it is absolute, and the rest.
fn split_root(path: &str) -> (&str, &str) {
    let after_drive = path.get(1..).and_then(|rest| rest.strip_prefix(':')).unwrap_or(path);
    let rest = after_drive.trim_start_matches(SEPARATORS);
    if rest == after_drive { ("", path) } else { path.split_at(path.len() - rest.len()) }
}

#[cfg(test)]
mod tests {
    #[test]
    fn every_way_to_a_file_gives_one_path() {
        for (parts, path) in [
            ("/p/a|../inc|util.h", "/p/inc/util.h"),
            ("/p/b/deep|./../../inc/|util.h", "/p/inc/util.h"),
            ("/p/build|/p/inc|util.h", "/p/inc/util.h"),
            (".|../../inc|util.h", "../../inc/util.h"),
            ("./a|../inc|util.h", "inc/util.h"),
            (r"C:\p\Debug|../inc|util.h", r"C:\p\inc\util.h"),
            (r"D:\build|c:/p/inc|util.h", r"C:\p\inc\util.h"),
            (r"\\host\p\Debug|..\inc\util.h", r"\\host\p\inc\util.h"),
        ] {
            assert_eq!(super::join(&Vec::from_iter(parts.split('|').map(String::from))), path);
        }
    }
}
