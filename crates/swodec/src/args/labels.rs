//! Names for tags and watched variables.

use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::calls;
use swo_analysis::data::Variable;
use swo_analysis::job::Job;
use swo_analysis::tags::DEFAULT_PORT;

use super::console::{ConsoleArgs, name_and_type};
use super::lists::check_port;
use super::numbers;
use crate::output::safe::shell_word;

#[derive(clap::Args)]
pub struct TagNamesArg {
    /// Names for tags, as lines of `NUMBER NAME`
    #[arg(long = "names", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

#[derive(clap::Args)]
pub struct VariableArgs {
    /// Name a comparator's variable, and give its type: u8 u16 u32 i8 i16 i32 f32 hex [default: the
    /// variable's in --elf]
    #[arg(long, value_name = "N=NAME[:TYPE]", value_parser = comparator)]
    comparator: Vec<(usize, Variable)>,
}

#[derive(clap::Args)]
pub struct CallPortArg {
    /// The stimulus port that carries calls
    #[arg(long, value_name = "N", value_parser = numbers::byte, default_value_t = calls::DEFAULT_PORT, hide_short_help = true)]
    call_port: u8,
}

impl CallPortArg {
    pub fn add_to(&self, job: &mut Job) -> Result<()> {
        job.labels.call_port = self.call_port;
        check_port(self.call_port, job.settings.port_pages)
    }
}

fn comparator(text: &str) -> Result<(usize, Variable), &'static str> {
    let (number, label) =
        text.split_once('=').ok_or("expected N=NAME[:TYPE], such as 0=speed:f32")?;
    let number = number.trim().parse().ok().filter(|&n| n < 4).ok_or("comparators are 0 to 3")?;
    Ok((number, name_and_type(label)?))
}

impl VariableArgs {
    pub fn add_to(&self, job: &mut Job) {
        job.ignores_data = false;
        for (number, variable) in &self.comparator {
            job.labels.variables.0[*number] = variable.clone();
        }
    }
}

/// What the commands that show everything at once take.
#[derive(clap::Args)]
pub struct LabelArgs {
    #[command(flatten)]
    console: ConsoleArgs,
    /// The stimulus port that carries tags
    #[arg(long, value_name = "N", value_parser = numbers::byte, default_value_t = DEFAULT_PORT)]
    tag_port: u8,
    #[command(flatten)]
    names: TagNamesArg,
    #[command(flatten)]
    variables: VariableArgs,
}

impl LabelArgs {
    /// The flags that another command needs for the same ports and tags.
    pub fn reading_flags(&self) -> Vec<String> {
        let names = self
            .names
            .path
            .iter()
            .map(|it| format!("--names {}", shell_word(&it.to_string_lossy())));
        let port = (self.tag_port != DEFAULT_PORT).then(|| format!("--tag-port {}", self.tag_port));
        self.console.reading_flags().chain(port).chain(names).collect()
    }

    /// The same for the variables, which a recording describes itself.
    pub fn variable_flags(&self) -> impl Iterator<Item = String> {
        self.variables.comparator.iter().filter_map(|(number, variable)| {
            let kind = variable.value_type.map(|it| format!(":{it}")).unwrap_or_default();
            let word = shell_word(&format!("{}{kind}", variable.name.as_ref()?));
            Some(format!("--comparator {number}={word}"))
        })
    }

    /// The port of tags is no part of the console, even with `--port all`.
    pub fn add_to(&self, job: &mut Job) -> Result<()> {
        self.add_with_every_port(job)?;
        job.labels.text_ports.retain(|&port| port != self.tag_port);
        Ok(())
    }

    /// The same for a command that checks the text of each port that is asked for.
    pub fn add_with_every_port(&self, job: &mut Job) -> Result<()> {
        check_port(self.tag_port, job.settings.port_pages)?;
        self.console.add_to(job)?;
        self.variables.add_to(job);
        job.labels.tag_port = self.tag_port;
        job.tag_names.clone_from(&self.names.path);
        Ok(())
    }
}
