//! Files that are complete or absent, and take the place of no input and no other kind of file.

use std::fs::File;
use std::io::{self, BufWriter, IsTerminal, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use same_file::Handle;
use swo_capture::files::{is_device, is_stream, open_as_only_writer};

use super::kind::Kind;
use super::{outlive_reader, print};
use crate::failure::usage;

/// The files that a command reads, and those that it has already claimed for output.
pub struct Inputs {
    paths: Vec<PathBuf>,
    stdin: bool,
    stdout: bool,
    /// `--force` was given.
    pub force: bool,
    pub has_outputs: bool,
}

impl Inputs {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>, stdin: bool, force: bool) -> Self {
        let paths = paths.map(Path::to_owned).collect();
        Self { paths, stdin, stdout: false, force, has_outputs: false }
    }

    /// Adds a file that only this command reads.
    pub fn add(&mut self, input: Option<&Path>) {
        self.paths.extend(input.map(Path::to_owned));
    }

    /// Refuses a second use of stdout.
    pub fn claim_stdout(&mut self) -> Result<()> {
        if std::mem::replace(&mut self.stdout, true) {
            return Err(usage("only one output can go to stdout; give a file's name for `-`"));
        }
        Ok(())
    }

    /// Refuses `output` if it is one of the others under any name.
    pub fn claim(&mut self, output: &Path) -> Result<()> {
        // Opening a FIFO to compare it would block, and a device cannot be replaced anyway.
        let handle = |path: &Path| path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let is_stdin =
            self.stdin && handle(output).is_some_and(|h| Handle::stdin().ok() == Some(h));
        let is_taken = self.paths.iter().any(|other| match (handle(other), handle(output)) {
            (Some(other), Some(output)) => other == output,
            _ => !output.exists() && resolve(other) == resolve(output),
        });
        if is_stdin || is_taken {
            let name = output.display();
            return Err(usage(format!(
                "{name} is also an input or another output; choose another name"
            )));
        }
        self.paths.push(output.to_owned());
        self.has_outputs = true;
        Ok(())
    }
}

/// `path` with links followed, even if the file itself does not exist yet.
fn resolve(path: &Path) -> PathBuf {
    let in_folder = || Some(folder_of(path).canonicalize().ok()?.join(path.file_name()?));
    path.canonicalize().ok().or_else(in_folder).unwrap_or_else(|| path.to_owned())
}

fn folder_of(path: &Path) -> &Path {
    path.parent().filter(|parent| !parent.as_os_str().is_empty()).unwrap_or(Path::new("."))
}

/// Whether `path` is the name that stands for stdin or stdout.
pub fn is_dash(path: &Path) -> bool {
    path == Path::new("-")
}

/// Opens a file to read, or stdin for `-`.
pub fn open_input(path: &Path) -> io::Result<Box<dyn io::Read>> {
    Ok(if is_dash(path) { Box::new(io::stdin()) } else { Box::new(File::open(path)?) })
}

/// How the bytes reach their place.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Way {
    Stdout,
    Stderr,
    /// A device such as `/dev/null`, which gets them as they come.
    Device,
    /// A FIFO, or a file that the shell has opened.
    InPlace,
    Replace,
}

impl Way {
    fn to(path: &Path) -> Self {
        let file = path.is_file().then(|| Handle::from_path(path).ok()).flatten();
        let is_open_as = |stream: io::Result<Handle>| file.is_some() && stream.ok() == file;
        if is_dash(path) || is_open_as(Handle::stdout()) {
            Self::Stdout
        } else if is_open_as(Handle::stderr()) {
            Self::Stderr
        } else if is_device(path) {
            Self::Device
        } else if is_stream(path) || path.is_dir() {
            Self::InPlace
        } else {
            Self::Replace
        }
    }
}

/// Gathers a file's bytes where a killed program leaves nothing behind, until `commit`.
pub struct OutputFile {
    path: PathBuf,
    kind: Kind,
    force: bool,
    way: Way,
    spool: BufWriter<File>,
}

impl OutputFile {
    /// The file of a flag that may have been left out.
    pub fn create_if_named(
        path: &Option<PathBuf>,
        kind: Kind,
        inputs: &mut Inputs,
    ) -> Result<Option<Self>> {
        path.as_deref().map(|path| Self::create(path, kind, inputs)).transpose()
    }

    /// Fails now, not after a long capture, if the file must not or cannot be written.
    pub fn create(path: &Path, kind: Kind, inputs: &mut Inputs) -> Result<Self> {
        if !is_dash(path) {
            inputs.claim(path)?;
        } else if io::stdout().is_terminal() {
            return Err(usage("`-` is stdout, which is a terminal; redirect it, or name a file"));
        } else {
            inputs.claim_stdout()?;
        }
        let way = Way::to(path);
        if way != Way::Stdout {
            outlive_reader();
        }
        let spool = match way {
            Way::InPlace if path.is_dir() => Err(io::ErrorKind::IsADirectory.into()),
            Way::Device => File::options().append(true).open(path),
            Way::Replace => tempfile::tempfile_in(folder_of(&resolve(path))),
            _ => tempfile::tempfile(),
        };
        let spool = BufWriter::new(spool.with_context(|| failure(path))?);
        let file = Self { path: path.into(), kind, force: inputs.force, way, spool };
        file.check_old()?;
        Ok(file)
    }

    /// Whether committing would cost what a file holds.
    fn replaces_something(&self) -> bool {
        self.way == Way::Replace && self.path.metadata().is_ok_and(|old| old.len() > 0)
    }

    fn check_old(&self) -> Result<()> {
        let (name, kind) = (self.path.display(), self.kind);
        if self.way == Way::Replace && self.path.exists() {
            let is_busy = |error: io::Error| error.kind() == io::ErrorKind::ResourceBusy;
            let is_recording = open_as_only_writer(&self.path).is_err_and(is_busy);
            ensure!(!is_recording, "another run is recording to {name}; choose another name");
        }
        if self.replaces_something() && !self.force && !kind.is_that_of(&self.path) {
            bail!(
                "{name} exists, and is not {kind}; choose another name, or replace it with --force"
            );
        }
        Ok(())
    }

    /// Fails if the result `is_empty`, and an earlier one would be lost or be taken for it.
    pub fn spare_old_if(&self, is_empty: bool) -> Result<()> {
        ensure!(
            !is_empty || self.force || !self.replaces_something(),
            "the result is empty, so {} still holds an earlier run's; --force replaces it",
            self.path.display()
        );
        Ok(())
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write(&mut self.spool).with_context(|| failure(&self.path))
    }

    pub fn commit(mut self) -> Result<()> {
        // Another program may have made the file during the capture.
        self.check_old()?;
        let ready = if self.way == Way::Device { self.spool.flush() } else { self.spool.rewind() };
        ready.with_context(|| failure(&self.path))?;
        let spool = self.spool.get_mut();
        let written = match self.way {
            Way::Stdout => return print(|out| io::copy(spool, out).map(drop)),
            Way::Stderr => io::copy(spool, &mut io::stderr()).map(drop),
            Way::Device => Ok(()),
            Way::InPlace => append(spool, &self.path),
            Way::Replace => replace(spool, &resolve(&self.path)),
        };
        written.with_context(|| failure(&self.path))
    }
}

fn append(spool: &mut File, target: &Path) -> io::Result<()> {
    io::copy(spool, &mut File::options().append(true).open(target)?).map(drop)
}

fn replace(spool: &mut File, target: &Path) -> io::Result<()> {
    // Made like any new file, so that it gets the usual permissions.
    let mut whole = tempfile::Builder::new().make_in(folder_of(target), |p| File::create_new(p))?;
    if let Ok(old) = target.metadata() {
        whole.as_file().set_permissions(old.permissions())?;
    }
    io::copy(spool, whole.as_file_mut())?;
    whole.as_file().sync_all()?;
    whole.persist(target).map(drop).map_err(|error| error.error)
}

fn failure(path: &Path) -> String {
    format!("cannot write {} (check the folder and its free space)", path.display())
}
