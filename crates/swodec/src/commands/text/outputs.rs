//! Where console text goes: to stdout, and with `--split` to a file for each port.

use std::collections::BTreeMap;
use std::fs::File;
use std::io::Write;
use std::path::PathBuf;

use anyhow::{Context, Result};
use swo_analysis::About;
use swo_analysis::text::Fragment;

use super::folder::Folder;
use super::layout::{Layout, Style};
use crate::output::{TargetText, note};

/// It grows as text arrives, so that a killed program leaves all that it had printed.
struct PortFile<'a> {
    layout: Layout<'a>,
    path: PathBuf,
    file: Option<File>,
}

impl PortFile<'_> {
    fn flush(&mut self) -> Result<()> {
        let mut write = || {
            let file = self.file.take().map_or_else(|| File::create(&self.path), Ok)?;
            self.file.insert(file).write_all(&std::mem::take(&mut self.layout.out))
        };
        write()
            .with_context(|| format!("cannot write {} (check the free space)", self.path.display()))
    }
}

pub(super) struct Outputs<'a> {
    style: Style<'a>,
    stdout: Layout<'a>,
    printer: TargetText,
    folder: Option<Folder>,
    files: BTreeMap<u8, PortFile<'a>>,
}

impl<'a> Outputs<'a> {
    pub(super) fn new(style: Style<'a>, folder: Option<Folder>) -> Self {
        let printer = TargetText::new();
        let wants_colour = std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let stdout = Layout::new(style, None, printer.is_on_terminal() && wants_colour);
        Self { style, stdout, printer, folder, files: BTreeMap::new() }
    }

    pub(super) fn push(&mut self, fragment: Fragment<'_>) {
        self.stdout.push(fragment);
        if fragment.is_cut {
            return self.files.values_mut().for_each(|file| file.layout.push(fragment));
        }
        let port = fragment.port;
        if let Some(path) = self.folder.as_mut().and_then(|folder| folder.unopened.remove(&port)) {
            let layout = Layout::new(self.style, Some(port), false);
            self.files.insert(port, PortFile { layout, path, file: None });
        }
        if let Some(file) = self.files.get_mut(&port) {
            file.layout.push(fragment);
        }
    }

    pub(super) fn flush(&mut self) -> Result<()> {
        self.write(false)
    }

    /// Adds to `about` what only the layout knows.
    pub(super) fn finish(mut self, about: &mut About, has_bytes: bool) -> Result<()> {
        match self.folder.as_mut().filter(|folder| !folder.old.is_empty()) {
            Some(folder) if has_bytes => folder.remove_old()?,
            Some(_) => note("no byte came, so the files of --split are still an earlier run's"),
            None => {}
        }
        about.caveats.extend(self.stdout.caveat());
        self.stdout.finish(about);
        self.files.values_mut().for_each(|file| file.layout.finish(about));
        self.write(true)
    }

    fn write(&mut self, is_last: bool) -> Result<()> {
        let folder = self.folder.as_mut().filter(|_| !self.files.is_empty());
        let written = folder.map_or(Ok(()), Folder::remove_old);
        let written = written.and_then(|()| self.files.values_mut().try_for_each(PortFile::flush));
        let printed = self.printer.print_and_clear(&mut self.stdout.out, is_last);
        written.and(printed)
    }
}
