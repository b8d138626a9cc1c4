//! Names for tags and watched variables.

use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::Labels;
use swo_analysis::data::{Variable, Variables};
use swo_analysis::symbols::Symbols;
use swo_analysis::tags::{DEFAULT_PORT, Names};

use super::console::ConsoleArgs;
use super::lists::check_port;
use super::watch::is_address;
use super::{numbers, text_file};
use crate::output::note;
use crate::session::Session;

pub(super) const LARGEST_NAMES_MIB: u64 = 1;

#[derive(clap::Args)]
pub struct TagNamesArg {
    /// Names for tags, as lines of `NUMBER NAME`
    #[arg(long = "names", value_name = "FILE")]
    pub path: Option<PathBuf>,
}

impl TagNamesArg {
    pub fn load(&self) -> Result<Names> {
        text_file::parse("--names", self.path.as_deref(), LARGEST_NAMES_MIB)
    }
}

#[derive(clap::Args)]
pub struct VariableArgs {
    /// Name a comparator's variable, and give its type: u8 u16 u32 i8 i16 i32 f32 hex [default: the
    /// variable's in --elf]
    #[arg(long, value_name = "N=NAME[:TYPE]", value_parser = comparator)]
    comparator: Vec<(usize, Variable)>,
}

fn comparator(text: &str) -> Result<(usize, Variable), &'static str> {
    let (number, label) =
        text.split_once('=').ok_or("expected N=NAME[:TYPE], such as 0=speed:f32")?;
    let number = number.trim().parse().ok().filter(|&n| n < 4).ok_or("comparators are 0 to 3")?;
    Ok((number, name_and_type(label)?))
}

/// `NAME[:TYPE]`. The name may be a path of Rust or C++.
pub(super) fn name_and_type(label: &str) -> Result<Variable, &'static str> {
    let (name, value_type) = match label.rsplit_once(':').filter(|(name, _)| !name.ends_with(':')) {
        Some((name, value_type)) => (name, Some(value_type.parse()?)),
        None => (label, None),
    };
    let mut variable = Variable::default();
    variable.name = Some(name.trim().to_owned()).filter(|name| !name.is_empty());
    variable.value_type = value_type;
    Ok(variable)
}

fn find_type(path: &str, symbols: &Symbols) -> Variable {
    let cause = match symbols.locate(path) {
        Ok(found) if found.variable.value_type.is_some() => return found.variable,
        Ok(_) => "the ELF does not type it as a number of up to 4 bytes".into(),
        Err(error) => error.to_string(),
    };
    note(format_args!("{path} is shown as unsigned, unless --comparator gives a type: {cause}"));
    Variable::default()
}

impl VariableArgs {
    /// A `--watch` names its comparator, and the ELF file types it, unless `--comparator` does.
    pub fn variables(&self, session: &Session<'_>) -> Variables {
        let mut variables = Variables::default();
        for (number, variable) in &self.comparator {
            variables.0[*number] = variable.clone();
        }
        let mut watched = session.args.target.watched_names();
        for variable in &mut variables.0 {
            let watched = watched.next();
            let path = watched.or(variable.name.as_deref()).filter(|path| !is_address(path));
            if let Some((path, symbols)) = path.zip(session.symbols.as_ref())
                && variable.value_type.is_none()
            {
                let typed = find_type(path, symbols);
                variable.value_type = typed.value_type;
                variable.meaning = typed.meaning;
            }
            variable.name = variable.name.take().or(watched.map(String::from));
        }
        variables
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
    pub names: TagNamesArg,
    #[command(flatten)]
    variables: VariableArgs,
}

impl LabelArgs {
    pub fn labels<'a>(&self, session: &'a Session<'_>) -> Result<Labels<'a>> {
        check_port(self.tag_port, session.settings.port_pages)?;
        let mut labels = self.console.labels(session)?;
        labels.text_ports.retain(|&port| port != self.tag_port);
        labels.tag_port = self.tag_port;
        labels.tag_names = self.names.load()?;
        labels.variables = self.variables.variables(session);
        Ok(labels)
    }
}
