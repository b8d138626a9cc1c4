//! Which ports carry the console, and what each of them carries.

use std::collections::BTreeSet;

use anyhow::Result;
use swo_analysis::data::Variable;
use swo_analysis::defmt;
use swo_analysis::job::Job;

use super::lists::Ports;
use crate::failure::usage;
use crate::output::safe::shell_word;

#[derive(clap::Args)]
pub struct ConsoleArgs {
    /// The ports to show, such as 0, 1-4 or all. 1=volts:f32 also names a port, and reads each
    /// write as a u8, u16, u32, i8, i16, i32, f32 or hex; may be repeated [default: 0]
    #[arg(long, value_name = "LIST", value_parser = PortList::parse)]
    port: Vec<PortList>,
    /// Decode port 0 as defmt messages, with the table in --elf
    #[arg(long)]
    defmt: bool,
}

/// The value of one `--port`.
#[derive(Clone)]
struct PortList {
    text: String,
    ports: Ports,
    labelled: Vec<(Ports, Variable)>,
}

impl PortList {
    fn parse(text: &str) -> Result<Self, String> {
        let mut plain = Vec::new();
        let mut labelled = Vec::new();
        for item in text.split(',') {
            let (ports, label) = item.split_once('=').unwrap_or((item, ""));
            if ports.contains(':') {
                return Err("a type follows a name, as in 1=volts:f32".into());
            }
            plain.push(ports);
            if !label.is_empty() {
                labelled.push((Ports::parse(ports)?, name_and_type(label)?));
            }
        }
        Ok(Self { text: text.into(), ports: Ports::parse(&plain.join(","))?, labelled })
    }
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

impl ConsoleArgs {
    pub fn has_ports(&self) -> bool {
        !self.port.is_empty()
    }

    pub fn reading_flags(&self) -> impl Iterator<Item = String> {
        let ports = self.port.iter().map(|list| format!("--port {}", shell_word(&list.text)));
        ports.chain(self.defmt.then(|| "--defmt".into()))
    }

    pub fn add_to(&self, job: &mut Job) -> Result<()> {
        let port_pages = job.settings.port_pages;
        let labels = &mut job.labels;
        let mut ports = BTreeSet::new();
        for list in &self.port {
            ports.extend(list.ports.resolve(port_pages)?);
            for (some, label) in &list.labelled {
                labels.ports.extend(
                    some.resolve(port_pages)?.into_iter().map(|port| (port, label.clone())),
                );
            }
        }
        if self.defmt || !self.has_ports() {
            ports.insert(defmt::PORT);
        }
        if self.defmt && labels.port_type(defmt::PORT).is_some() {
            return Err(usage("--defmt reads port 0, so --port cannot give that a type"));
        }
        labels.text_ports = ports.into_iter().collect();
        job.defmt = self.defmt;
        Ok(())
    }
}
