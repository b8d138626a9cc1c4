//! Names for tags and watched variables.

use std::fs::File;
use std::io::Read;
use std::path::PathBuf;

use anyhow::{Context, Result, ensure};
use swo_analysis::Labels;
use swo_analysis::data::{Variable, Variables};
use swo_analysis::symbols::Symbols;
use swo_analysis::tags::{DEFAULT_PORT, Names};

use super::lists::{Ports, check_port};
use super::{TargetArgs, numbers};

const LARGEST_NAMES_FILE: u64 = 1 << 20;

#[derive(clap::Args)]
pub struct TagNamesArg {
    /// Names for tags, as lines of `NUMBER NAME`
    #[arg(long = "names", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

impl TagNamesArg {
    pub fn load(&self) -> Result<Names> {
        let Some(path) = &self.path else { return Ok(Names::default()) };
        let load = || {
            let mut bytes = Vec::new();
            let length = File::open(path)?.take(LARGEST_NAMES_FILE + 1).read_to_end(&mut bytes)?;
            ensure!(length as u64 <= LARGEST_NAMES_FILE, "over 1 MiB, so no list of 128 names");
            Ok(encoding_rs::UTF_8.decode(&bytes).0.parse()?)
        };
        load().with_context(|| format!("--names {}", path.display()))
    }
}

#[derive(clap::Args)]
pub struct VariableArgs {
    /// Name a comparator's variable, and give its type: u8 u16 u32 i8 i16 i32 f32 hex
    #[arg(long, value_name = "N=NAME[:TYPE]", value_parser = comparator)]
    comparator: Vec<(usize, Variable)>,
}

fn comparator(text: &str) -> Result<(usize, Variable), &'static str> {
    let (number, label) =
        text.split_once('=').ok_or("expected N=NAME[:TYPE], such as 0=speed:f32")?;
    let number = number.trim().parse().ok().filter(|&n| n < 4).ok_or("comparators are 0 to 3")?;
    let (name, value_type) = match label.rsplit_once(':').filter(|(name, _)| !name.ends_with(':')) {
        Some((name, value_type)) => (name, Some(value_type.parse()?)),
        None => (label, None),
    };
    let name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    let mut variable = Variable::default();
    variable.name = name;
    variable.value_type = value_type;
    Ok((number, variable))
}

impl VariableArgs {
    /// A `--watch` names its comparator unless `--comparator` does.
    pub fn variables(&self, target: &TargetArgs) -> Variables {
        let mut variables = Variables::default();
        for (number, variable) in &self.comparator {
            variables.0[*number] = variable.clone();
        }
        for (variable, name) in variables.0.iter_mut().zip(target.watched_names()) {
            variable.name.get_or_insert_with(|| name.into());
        }
        variables
    }
}

/// What the commands that show everything at once take.
#[derive(clap::Args)]
pub struct LabelArgs {
    /// The ports that carry console text
    #[arg(long, value_name = "LIST", value_parser = Ports::parse, default_value = "0")]
    port: Ports,
    /// The port that carries tags
    #[arg(long, value_name = "N", value_parser = numbers::byte, default_value_t = DEFAULT_PORT)]
    tag_port: u8,
    #[command(flatten)]
    pub names: TagNamesArg,
    #[command(flatten)]
    variables: VariableArgs,
}

impl LabelArgs {
    pub fn labels<'a>(
        &self,
        target: &TargetArgs,
        symbols: Option<&'a Symbols>,
    ) -> Result<Labels<'a>> {
        check_port(self.tag_port, target.port_pages)?;
        let mut labels = Labels::default();
        labels.symbols = symbols;
        labels.text_ports = self.port.resolve(target.port_pages)?;
        labels.tag_port = self.tag_port;
        labels.tag_names = self.names.load()?;
        labels.variables = self.variables.variables(target);
        Ok(labels)
    }
}
