//! What a program must know to write files beside a capture without harm.

use std::fs::{File, TryLockError};
use std::io::{self, Read};
use std::path::{Path, PathBuf};

/// Whether `path` is a device, such as `/dev/null` or `NUL`.
pub fn is_device(path: &Path) -> bool {
    #[cfg(unix)]
    {
        use std::os::unix::fs::FileTypeExt;
        path.metadata().is_ok_and(|metadata| metadata.file_type().is_char_device())
    }
    #[cfg(not(unix))]
    std::path::absolute(path).is_ok_and(|path| path.to_string_lossy().starts_with(r"\\.\"))
}

/// Whether `path` is a device, a FIFO or a file that the shell has opened already. Writing to it
/// replaces nothing.
pub fn is_stream(path: &Path) -> bool {
    let names = ["/dev/stdout", "/dev/stderr", "/dev/fd", "/proc/self/fd"];
    is_device(path)
        || path.exists() && !path.is_file() && !path.is_dir()
        || names.iter().any(|name| path.starts_with(name))
}

/// Opens or makes a file to write, with what it holds. Others can read it, but until it is closed
/// they cannot open it in this way.
///
/// # Errors
/// [`io::ErrorKind::ResourceBusy`] if another writer has it, or what the system says.
pub fn open_as_only_writer(path: &Path) -> io::Result<File> {
    let mut options = File::options();
    options.write(true).create(true).truncate(false);
    #[cfg(windows)]
    {
        // A lock would keep readers out as well.
        const SHARE_READ_AND_DELETE: u32 = 0x5;
        const SHARING_VIOLATION: i32 = 32;
        std::os::windows::fs::OpenOptionsExt::share_mode(&mut options, SHARE_READ_AND_DELETE);
        options.open(path).map_err(|error| match error.raw_os_error() {
            Some(SHARING_VIOLATION) => io::ErrorKind::ResourceBusy.into(),
            _ => error,
        })
    }
    #[cfg(not(windows))]
    locked(options.open(path)?)
}

/// Claims a folder until the result is dropped.
///
/// # Errors
/// As for [`open_as_only_writer`].
pub fn claim_folder(folder: &Path) -> io::Result<File> {
    // Windows cannot lock a folder.
    if cfg!(windows) {
        return open_as_only_writer(&folder.join(".swodec-lock"));
    }
    locked(File::open(folder)?)
}

fn locked(file: File) -> io::Result<File> {
    match file.try_lock() {
        Err(TryLockError::WouldBlock) => Err(io::ErrorKind::ResourceBusy.into()),
        // Some network file systems have no locks, and are still worth writing to.
        Ok(()) | Err(TryLockError::Error(_)) => Ok(file),
    }
}

/// The file that describes `recording`.
pub fn info_path(recording: &Path) -> PathBuf {
    beside(recording, ".info")
}

/// The file with the checkpoints of `recording`.
pub fn index_path(recording: &Path) -> PathBuf {
    with_ending(&real(recording), ".index")
}

/// A recording is replaced by one that was written under its name with one of these endings.
const SUCCESSORS: [&str; 2] = [".swodec-next-0", ".swodec-next-1"];

fn real(path: &Path) -> PathBuf {
    path.canonicalize().unwrap_or_else(|_| path.into())
}

pub(crate) fn with_ending(path: &Path, ending: &str) -> PathBuf {
    let mut name = path.as_os_str().to_owned();
    name.push(ending);
    name.into()
}

/// The names under which the successors of `recording` are written.
pub fn successors(recording: &Path) -> [PathBuf; 2] {
    SUCCESSORS.map(|ending| with_ending(&real(recording), ending))
}

/// The file of the same name with `ending` added, beside the real one if `recording` is a link.
///
/// Several files cannot be renamed in one step. So if a successor has been renamed and its file of
/// this kind has not, that one counts.
pub(crate) fn beside(recording: &Path, ending: &str) -> PathBuf {
    let renamed = successors(recording).into_iter().filter(|successor| !successor.exists());
    let left_behind = renamed.map(|it| with_ending(&it, ending)).find(|it| it.exists());
    left_behind.unwrap_or_else(|| with_ending(&real(recording), ending))
}

/// Gives the files that a successor has left behind their own names.
pub(crate) fn finish_succession(recording: &Path) -> io::Result<()> {
    for ending in [".gaps", ".info"] {
        let (now, own) = (beside(recording, ending), with_ending(&real(recording), ending));
        if now != own {
            std::fs::rename(now, own)?;
        }
    }
    Ok(())
}

/// What the file with a recording's checkpoints begins with.
pub const INDEX_MARK: &str = "swodec index";

fn begins_with(path: &Path, mark: &str) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path).and_then(|it| it.take(64).read_to_end(&mut start)).is_ok();
    is_read && String::from_utf8_lossy(&start).contains(mark)
}

/// Whether the file at `path` begins as the description of a recording does.
pub(crate) fn is_info(path: &Path) -> bool {
    begins_with(path, "\"swodec_info\"")
}

pub(crate) fn is_index(path: &Path) -> bool {
    begins_with(path, INDEX_MARK)
}
