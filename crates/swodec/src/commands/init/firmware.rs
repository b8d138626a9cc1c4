//! Finding the ELF files that a project has built.

use std::cmp::Reverse;
use std::fs::File;
use std::io::Read;
use std::path::{Path, PathBuf};

use walkdir::{DirEntry, WalkDir};

/// Deep enough for `apps/blinky/build/blinky/zephyr/zephyr.elf`.
const DEEPEST: usize = 6;
/// A folder with more is no single project, and the search ends there.
const MOST_ENTRIES: usize = 500_000;

/// How the folders of cargo, CMake, west, PlatformIO and STM32CubeIDE begin, in lower case.
const BUILD_FOLDERS: [&str; 8] =
    ["target", "build", "_build", "cmake-build", ".pio", "debug", "release", "out"];
/// These hold only parts, copies and trials of the compiler.
const SKIPPED_FOLDERS: [&str; 5] = ["deps", "incremental", "CMakeFiles", "libdeps", "node_modules"];
/// Zephyr links several times before the last, under such names.
const EARLY_LINKS: &str = "zephyr_pre";
const EXTENSIONS: [&str; 3] = ["elf", "axf", "out"];

fn is_worth_entering(entry: &DirEntry) -> bool {
    let name = entry.file_name().to_string_lossy();
    let is_hidden = name.starts_with('.') && name != ".pio";
    entry.depth() == 0 || !is_hidden && !SKIPPED_FOLDERS.contains(&&*name)
}

fn is_build_folder(folder: &Path) -> bool {
    let name = folder.file_name().unwrap_or_default().to_string_lossy().to_lowercase();
    BUILD_FOLDERS.iter().any(|start| name.starts_with(start))
        || folder.join("CMakeCache.txt").exists()
}

/// Cargo keeps a copy of each example with 16 hex digits after its name.
fn is_final_name(path: &Path) -> bool {
    let name = path.file_name().unwrap_or_default().to_string_lossy();
    let is_hash = |end: &str| end.len() == 16 && end.bytes().all(|digit| digit.is_ascii_hexdigit());
    path.extension().is_none_or(|it| EXTENSIONS.iter().any(|known| it.eq_ignore_ascii_case(known)))
        && !name.starts_with(EARLY_LINKS)
        && !name.rsplit_once('-').is_some_and(|(_, end)| is_hash(end))
}

/// Whether its header says: 32 bits, executable, Arm.
fn is_arm_program(path: &Path) -> bool {
    let mut header = [0; 20];
    File::open(path).and_then(|mut file| file.read_exact(&mut header)).is_ok()
        && header.starts_with(b"\x7fELF\x01")
        && header.ends_with(&[2, 0, 40, 0])
}

/// The programs in the current folder and its build folders, the likeliest first.
///
/// That is the one built last, but an application goes before its bootloader.
pub(super) fn find() -> Vec<PathBuf> {
    let walk = WalkDir::new(".").max_depth(DEEPEST).into_iter().filter_entry(is_worth_entering);
    let files = walk.take(MOST_ENTRIES).flatten().filter(|entry| entry.file_type().is_file());
    let is_built = |entry: &DirEntry| {
        entry.depth() == 1 || entry.path().ancestors().skip(1).any(is_build_folder)
    };
    let programs =
        files.filter(|it| is_final_name(it.path()) && is_built(it) && is_arm_program(it.path()));
    let mut found: Vec<PathBuf> =
        programs.map(|it| it.path().components().skip(1).collect()).collect();
    found.sort_by_cached_key(|path| {
        let is_bootloader = path.iter().any(|part| part == "mcuboot");
        (is_bootloader, Reverse(path.metadata().and_then(|it| it.modified()).ok()), path.clone())
    });
    found
}
