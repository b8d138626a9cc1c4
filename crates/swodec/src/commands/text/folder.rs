//! The folder of `--split`, with a file for each port.

use std::collections::BTreeMap;
use std::fs::{self, File};
use std::io::ErrorKind;
use std::path::{Path, PathBuf};

use anyhow::{Context, Result, bail, ensure};
use swo_analysis::Labels;
use swo_capture::files::claim_folder;

use crate::args::TableFormat;
use crate::output::{Inputs, outlive_reader};

pub(super) struct Folder {
    /// Keeps other runs out.
    _claim: File,
    /// The files of the ports that have been silent so far.
    pub(super) unopened: BTreeMap<u8, PathBuf>,
    /// The files of an earlier run, which stay until the source has given a byte.
    pub(super) old: Vec<PathBuf>,
}

impl Folder {
    /// Names each port's file. It fails now, not in the night, if one cannot be had.
    pub(super) fn claim(
        folder: &Path,
        labels: &Labels<'_>,
        format: TableFormat,
        inputs: &mut Inputs,
    ) -> Result<Self> {
        let can_write = fs::create_dir_all(folder).and_then(|()| tempfile::tempfile_in(folder));
        let name = folder.display();
        let claim = match can_write.and_then(|_| claim_folder(folder)) {
            Err(error) if error.kind() == ErrorKind::ResourceBusy => {
                bail!("another run is writing into {name}; choose another folder, or end that run")
            }
            claim => {
                claim.with_context(|| format!("--split cannot write into {name}; check it"))?
            }
        };
        let mut unopened = BTreeMap::new();
        for &port in &labels.text_ports {
            let path = folder.join(file_name(port, labels.port_name(port), format));
            inputs.claim(&path)?;
            let name = path.display();
            ensure!(
                inputs.force || !path.exists(),
                "{name} exists; choose another folder, or give --force"
            );
            unopened.insert(port, path);
        }
        outlive_reader();
        let old = unopened.values().filter(|path| path.is_file()).cloned().collect();
        Ok(Self { _claim: claim, unopened, old })
    }

    /// A port that is silent this time must not keep the text of an earlier run.
    pub(super) fn remove_old(&mut self) -> Result<()> {
        self.old.drain(..).try_for_each(|old| {
            fs::remove_file(&old).with_context(|| format!("cannot replace {}", old.display()))
        })
    }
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
