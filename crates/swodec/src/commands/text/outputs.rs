//! Where console text goes: to stdout, and with `--split` to a file for each port.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::{self, IsTerminal, Write};
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use swo_analysis::text::Fragment;
use swo_analysis::{About, Labels};

use super::layout::{Layout, Style};
use crate::args::TableFormat;
use crate::output::{Inputs, print_and_clear, safe};

/// Names each port's file. It fails now, not in the night, if one cannot be had.
pub(super) fn claim_files(
    folder: &Path,
    labels: &Labels<'_>,
    format: TableFormat,
    may_replace: bool,
    inputs: &mut Inputs,
) -> Result<BTreeMap<u8, PathBuf>> {
    let can_write = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
    can_write
        .with_context(|| format!("--split cannot write into {}; check it", folder.display()))?;
    let mut paths = BTreeMap::new();
    for &port in &labels.text_ports {
        let path = folder.join(file_name(port, labels.port_name(port), format));
        inputs.claim(&path)?;
        let name = path.display();
        ensure!(
            may_replace || !path.exists(),
            "{name} exists; choose another folder, or give --force"
        );
        paths.insert(port, path);
    }
    // A port that is silent this time must not keep the text of an earlier run.
    for old in paths.values().filter(|path| path.is_file()) {
        fs::remove_file(old).with_context(|| format!("cannot replace {}", old.display()))?;
    }
    Ok(paths)
}

fn file_name(port: u8, name: Option<&str>, format: TableFormat) -> String {
    let name = name.map(|name| format!("-{}", name.replace(|c: char| !c.is_alphanumeric(), "_")));
    let extension = match format {
        TableFormat::Text => "txt",
        TableFormat::Json => "json",
        TableFormat::Csv => "csv",
    };
    format!("port{port}{}.{extension}", name.unwrap_or_default())
}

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
    /// Keeps the text harmless, if stdout is a terminal.
    terminal: Option<(encoding_rs::Decoder, safe::Terminal)>,
    /// The files of the ports that have been silent so far.
    unopened: BTreeMap<u8, PathBuf>,
    files: BTreeMap<u8, PortFile<'a>>,
}

impl<'a> Outputs<'a> {
    pub(super) fn new(style: Style<'a>, paths: BTreeMap<u8, PathBuf>) -> Self {
        let is_terminal = io::stdout().is_terminal();
        let in_colour =
            is_terminal && std::env::var_os("NO_COLOR").is_none_or(|value| value.is_empty());
        let decoder = encoding_rs::UTF_8.new_decoder_without_bom_handling();
        Self {
            style,
            stdout: Layout::new(style, None, in_colour),
            terminal: is_terminal.then(|| (decoder, safe::Terminal::default())),
            unopened: paths,
            files: BTreeMap::new(),
        }
    }

    pub(super) fn push(&mut self, fragment: Fragment<'_>) {
        self.stdout.push(fragment);
        if fragment.is_cut {
            return self.files.values_mut().for_each(|file| file.layout.push(fragment));
        }
        let port = fragment.port;
        if let Some(path) = self.unopened.remove(&port) {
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
    pub(super) fn finish(mut self, about: &mut About) -> Result<()> {
        about.caveats.extend(self.stdout.caveat());
        self.stdout.finish(about);
        self.files.values_mut().for_each(|file| file.layout.finish(about));
        self.write(true)
    }

    fn write(&mut self, is_last: bool) -> Result<()> {
        self.files.values_mut().try_for_each(PortFile::flush)?;
        let out = &mut self.stdout.out;
        if let Some((decoder, terminal)) = &mut self.terminal {
            let mut text =
                String::with_capacity(decoder.max_utf8_buffer_length(out.len()).unwrap_or(0));

            let _ = decoder.decode_to_string(out, &mut text, is_last);
            *out = terminal.show(&text, is_last).into();
        }
        print_and_clear(out)
    }
}
