//! Files that are complete or absent, and never take an input's place.

use std::fs::File;
use std::io::{self, BufWriter, Seek, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result};
use same_file::Handle;

use crate::exit::usage;

/// The files that a command reads, and those that it has already claimed for output.
pub struct Inputs {
    paths: Vec<PathBuf>,
    stdin: bool,
}

impl Inputs {
    pub fn new<'a>(paths: impl Iterator<Item = &'a Path>, stdin: bool) -> Self {
        Self { paths: paths.map(Path::to_owned).collect(), stdin }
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

/// Gathers a file's bytes where a killed program leaves nothing behind, until `commit`.
pub struct OutputFile {
    path: PathBuf,
    spool: BufWriter<File>,
}

impl OutputFile {
    /// Fails now, not after a long capture, if the folder cannot be written.
    pub fn create(path: &Path, inputs: &mut Inputs) -> Result<Self> {
        inputs.claim(path)?;
        let spool = if path.is_dir() {
            Err(io::ErrorKind::IsADirectory.into())
        } else if is_special(path) {
            tempfile::tempfile()
        } else {
            tempfile::tempfile_in(folder_of(&resolve(path)))
        };
        Ok(Self { spool: BufWriter::new(spool.with_context(|| failure(path))?), path: path.into() })
    }

    pub fn write(&mut self, write: impl FnOnce(&mut dyn Write) -> io::Result<()>) -> Result<()> {
        write(&mut self.spool).with_context(|| failure(&self.path))
    }

    pub fn commit(mut self) -> Result<()> {
        self.publish().with_context(|| failure(&self.path))
    }

    fn publish(&mut self) -> io::Result<()> {
        self.spool.rewind()?;
        if is_special(&self.path) {
            return io::copy(self.spool.get_mut(), &mut File::create(&self.path)?).map(drop);
        }
        let target = resolve(&self.path);
        // Made like any new file, so that it gets the usual permissions.
        let mut whole =
            tempfile::Builder::new().make_in(folder_of(&target), |p| File::create_new(p))?;
        io::copy(self.spool.get_mut(), whole.as_file_mut())?;
        whole.as_file().sync_all()?;
        whole.persist(target).map(drop).map_err(|error| error.error)
    }
}

/// A device or a pipe, which is written to and not replaced.
fn is_special(path: &Path) -> bool {
    path.exists() && !path.is_file()
}

fn failure(path: &Path) -> String {
    format!("cannot write {} (check the folder and its free space)", path.display())
}
