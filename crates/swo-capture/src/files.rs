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

/// The file of the same name with `ending` added, beside the real one if `recording` is a link.
pub(crate) fn beside(recording: &Path, ending: &str) -> PathBuf {
    let mut name = recording.canonicalize().unwrap_or_else(|_| recording.into()).into_os_string();
    name.push(ending);
    name.into()
}

/// Whether the file at `path` begins as the description of a recording does.
pub(crate) fn is_info(path: &Path) -> bool {
    let mut start = Vec::new();
    let is_read = path.is_file()
        && File::open(path).and_then(|it| it.take(64).read_to_end(&mut start)).is_ok();
    is_read && String::from_utf8_lossy(&start).contains("\"swodec_info\"")
}
