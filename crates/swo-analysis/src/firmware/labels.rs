//! What things are called. Every table, graph and timeline asks here, so that they agree.

use std::collections::BTreeMap;

use swo::{ExceptionNumber, Sample};

use super::defmt::Defmt;
use super::svd::Interrupts;
use super::symbols::Symbols;
use super::tag_names;
use super::thread_names::{self, Learned};
use super::variables::{Variable, Variables};
use crate::ground::{Address, Value, ValueType};

/// The stimulus port that `swo_tag.h` uses unless told otherwise.
pub const TAG_PORT: u8 = 24;
/// The port that the hooks of `swo_calls.h` write to unless told otherwise.
pub const CALL_PORT: u8 = 30;

/// What to call things. Start from [`Labels::default`] or [`Labels::of`], and set fields.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Labels<'a> {
    /// Names handlers and functions.
    pub symbols: Option<&'a Symbols>,
    /// The ports that carry console text.
    pub text_ports: Vec<u8>,
    /// Names some of those ports, and types those that carry numbers.
    pub ports: BTreeMap<u8, Variable>,
    /// Decodes [port 0](crate::defmt::PORT), if the firmware logs with defmt.
    pub defmt: Option<Defmt>,
    /// The port that carries tags.
    pub tag_port: u8,
    /// Names tags.
    pub tag_names: tag_names::Names,
    /// Names and types watched variables.
    pub variables: Variables,
    /// Names the interrupts that `symbols` does not.
    pub interrupts: Interrupts,
    /// Names threads.
    pub threads: thread_names::Names,
    /// The port that carries calls.
    pub call_port: u8,
}

impl Default for Labels<'_> {
    fn default() -> Self {
        Self {
            symbols: None,
            text_ports: vec![0],
            ports: BTreeMap::new(),
            defmt: None,
            tag_port: TAG_PORT,
            tag_names: tag_names::Names::default(),
            variables: Variables::default(),
            interrupts: Interrupts::default(),
            threads: thread_names::Names::default(),
            call_port: CALL_PORT,
        }
    }
}

impl<'a> Labels<'a> {
    /// The names that an ELF file gives. It takes `&symbols` or an `Option` of that.
    pub fn of(symbols: impl Into<Option<&'a Symbols>>) -> Self {
        Self { symbols: symbols.into(), ..Self::default() }
    }

    /// The handler's name from the vector table, or else the SVD file's or the architecture's name.
    pub fn exception(&self, number: ExceptionNumber) -> String {
        let handler = self.symbols.and_then(|symbols| symbols.handler(number.0));
        handler.or(self.interrupts.name(number)).map_or_else(|| number.to_string(), String::from)
    }

    /// The function that holds `address`, or else the address itself.
    pub fn place(&self, address: u64) -> String {
        let function = self.symbols.and_then(|symbols| symbols.function(address));
        function.map_or_else(|| Address(address).to_string(), |function| function.name().into())
    }

    /// The [place](Labels::place) of a PC sample, or else `sleep` or `prohibited`.
    pub fn sample(&self, sample: Sample) -> String {
        self.with_sample(sample, str::to_owned)
    }

    /// Lends that name to `read`, which spares millions of samples a `String` each.
    #[inline]
    pub(crate) fn with_sample<R>(&self, sample: Sample, read: impl FnOnce(&str) -> R) -> R {
        let Sample::Pc(pc) = sample else {
            return read(if sample == Sample::Sleep { "sleep" } else { "prohibited" });
        };
        if let Some(function) = self.symbols.and_then(|symbols| symbols.function(pc.into())) {
            return read(function.name());
        }
        let mut text = *b"0x00000000";
        // The four bytes fill the eight digits.
        _ = hex::encode_to_slice(pc.to_be_bytes(), &mut text[2..]);
        read(std::str::from_utf8(&text).unwrap_or_default())
    }

    /// The thread whose control block is at `address`; see [`thread_names::Names`].
    pub fn thread(&self, address: u32) -> String {
        self.threads.name(address, self.threads.learned.name(address), self.symbols)
    }

    /// The same labels, with the names that a stream has given its threads.
    pub(crate) fn with(&self, learned: &Learned) -> Self {
        let mut labels = self.clone();
        labels.threads.learned = learned.clone();
        labels
    }

    /// A stimulus port's name, or else `port N`.
    pub fn port(&self, port: u8) -> String {
        self.port_name(port).map_or_else(|| format!("port {port}"), String::from)
    }

    /// The name that a stimulus port has been given.
    pub fn port_name(&self, port: u8) -> Option<&str> {
        self.ports.get(&port)?.name.as_deref()
    }

    /// The type of the numbers that a stimulus port carries. `None` if it carries text.
    pub fn port_type(&self, port: u8) -> Option<ValueType> {
        self.ports.get(&port)?.value_type
    }

    /// The number that a console line stands for, if its port carries numbers.
    pub fn port_value(&self, port: u8, line: &[u8]) -> Option<Value> {
        self.port_type(port)?;
        Value::from_text(std::str::from_utf8(line).ok()?)
    }

    /// What stands before a port's lines: its name, or else its number if there are several ports.
    pub fn port_prefix(&self, port: u8) -> Option<String> {
        let number = || (self.text_ports.len() > 1).then(|| port.to_string());
        self.port_name(port).map(String::from).or_else(number)
    }
}
