//! Looking for a project file that was not named. It can choose the source and write to the target,
//! so one that a stranger may have left is not used.

use std::path::{Path, PathBuf};

use crate::output::note;

pub const FILE_NAME: &str = "swodec.toml";
/// One of these is in the top folder of a repository.
const REPOSITORY_MARKS: [&str; 4] = [".git", ".hg", ".jj", ".svn"];

/// The nearest one, by a path that is short enough to print.
pub(super) fn nearest() -> Option<PathBuf> {
    let here = std::env::current_dir().ok()?;
    let holds = |folder: &Path, name| folder.join(name).exists();
    let is_last =
        |folder| REPOSITORY_MARKS.iter().chain([&FILE_NAME]).any(|name| holds(folder, name));
    let levels = here.ancestors().position(is_last)?;
    let path: PathBuf = std::iter::repeat_n("..", levels).chain([FILE_NAME]).collect();
    if path.is_file() && !is_ours(&path) {
        note(format_args!(
            "{} may be another user's, so it is used only with --config",
            path.display()
        ));
        return None;
    }
    path.is_file().then_some(path)
}

/// Whether `file`, and a link in its place, belong to this user or the current folder's owner.
#[cfg(unix)]
fn is_ours(file: &Path) -> bool {
    use std::os::unix::fs::MetadataExt;
    let owner = |metadata: std::io::Result<std::fs::Metadata>| metadata.ok().map(|it| it.uid());
    let trusted = [Some(rustix::process::geteuid().as_raw()), owner(Path::new(".").metadata())];
    [file.metadata(), file.symlink_metadata()].into_iter().all(|it| trusted.contains(&owner(it)))
}

/// Windows tells a file's owner only to `unsafe` code. So it must be in the current folder, the
/// repository or the user's home.
#[cfg(not(unix))]
fn is_ours(file: &Path) -> bool {
    let Ok(file) = file.canonicalize() else { return false };
    let holds_it = |folder: &Path| folder.canonicalize().is_ok_and(|it| file.starts_with(it));
    let here = std::env::current_dir().unwrap_or_default();
    let is_top = |folder: &&Path| REPOSITORY_MARKS.iter().any(|mark| folder.join(mark).exists());
    let repository = here.ancestors().find(is_top).unwrap_or(&here);
    holds_it(repository) || std::env::home_dir().is_some_and(|home| holds_it(&home))
}
