//! `swodec completions` and `swodec man`.

use std::path::PathBuf;

use anyhow::{Context, Result};

use crate::help;
use crate::output::print;

#[derive(clap::Args)]
pub struct Completions {
    /// The shell to complete in
    shell: clap_complete::Shell,
}

#[derive(clap::Args)]
pub struct Man {
    /// Write a page for each command into this folder
    folder: Option<PathBuf>,
}

pub fn completions(args: Completions, cli: clap::Command) -> Result<()> {
    // The generator panics on a write error, so it writes to memory.
    let mut script = Vec::new();
    clap_complete::generate(args.shell, &mut help::described(cli), "swodec", &mut script);
    print(|out| out.write_all(&script))
}

pub fn man(args: Man, cli: clap::Command) -> Result<()> {
    let Some(folder) = args.folder else {
        return print(|out| clap_mangen::Man::new(help::described(cli)).render(out));
    };
    std::fs::create_dir_all(&folder)
        .and_then(|()| clap_mangen::generate_to(help::described(cli), &folder))
        .with_context(|| format!("cannot write man pages to {}", folder.display()))
}
