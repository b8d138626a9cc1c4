//! Which ports carry the console, and what each of them carries.

use std::collections::BTreeSet;

use anyhow::Result;
use swo_analysis::data::Variable;
use swo_analysis::symbols::Symbols;
use swo_analysis::{Labels, defmt};

use super::labels::name_and_type;
use super::lists::Ports;
use crate::exit::usage;
use crate::output::note;
use crate::session::Session;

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
        Ok(Self { ports: Ports::parse(&plain.join(","))?, labelled })
    }
}

impl ConsoleArgs {
    pub fn has_ports(&self) -> bool {
        !self.port.is_empty()
    }

    /// The session's labels, with those of the console.
    pub fn labels<'a>(&self, session: &'a Session<'_>) -> Result<Labels<'a>> {
        let port_pages = session.settings.port_pages;
        let mut labels = session.labels();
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
        let is_text = ports.contains(&defmt::PORT) && labels.port_type(defmt::PORT).is_none();
        if self.defmt && !is_text {
            return Err(usage("--defmt reads port 0, so --port cannot give that a type"));
        } else if self.defmt {
            labels.defmt = Some(session.load_defmt()?);
        } else if is_text && labels.symbols.is_some_and(Symbols::has_defmt) {
            note("this firmware logs with defmt; give --defmt to read its messages");
        }
        labels.text_ports = ports.into_iter().collect();
        Ok(labels)
    }
}
