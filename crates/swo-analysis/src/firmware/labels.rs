//! What things are called. Every table, graph and timeline asks here, so that they agree.

use std::collections::BTreeMap;

use swo::{ExceptionNumber, Sample};

use super::defmt::Defmt;
use super::fit::{self, EXCEPTION_NUMBERS, ElfMismatch};
use super::learned::Learned;
use super::svd::Interrupts;
use super::symbols::Symbols;
use super::tag_names;
use super::thread_names;
use super::variables::{Variable, Variables};
use crate::ground::{Address, Caveat, Value, ValueType};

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
    /// Port 0 may carry plain text, although there is a table for `defmt`.
    pub(crate) is_defmt_guessed: bool,
    /// What a stream has said of the ELF file, once one has been asked.
    pub(crate) fit: Option<Fit>,
}

/// The verdict on an ELF file.
#[derive(Clone, Debug)]
pub(crate) struct Fit {
    pub(crate) file_names: Vec<String>,
    pub(crate) mismatch: Option<ElfMismatch>,
    pub(crate) caveat: Option<Caveat>,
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
            is_defmt_guessed: false,
            fit: None,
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

    /// The exception that has this number, or this name from the architecture, the ELF or the SVD
    /// file.
    pub(crate) fn exception_called(&self, name: &str) -> Option<ExceptionNumber> {
        let is_called = |&number: &ExceptionNumber| {
            let standard = number.to_string();
            let handler = self.symbols.and_then(|symbols| symbols.handler(number.0));
            // A handler that the firmware leaves to the default one has no name of its own in the
            // table.
            let names = [
                handler,
                self.interrupts.name(number),
                Some(&standard),
                Some(&format!("{standard}_Handler")),
            ];
            names.contains(&Some(name)) || name.parse() == Ok(number.0)
        };
        (1..EXCEPTION_NUMBERS).map(ExceptionNumber).find(is_called)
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

    /// The same labels, without the ELF file's names if `judge` finds that it is another program's.
    /// The first verdict stands.
    pub(crate) fn judged(
        self,
        judge: impl FnOnce(&Symbols) -> Option<ElfMismatch>,
        is_trusting: bool,
    ) -> Self {
        let Some(symbols) = self.symbols.filter(|_| self.fit.is_none()) else { return self };
        let mismatch = judge(symbols);
        let reason =
            fit::wrong_processor(symbols).map(String::from).or(mismatch.map(|it| it.to_string()));
        self.with_verdict(reason, mismatch, is_trusting)
    }

    /// The same, where `reason` is what speaks against the ELF file, if anything does.
    pub(crate) fn with_verdict(
        mut self,
        reason: Option<String>,
        mismatch: Option<ElfMismatch>,
        is_trusting: bool,
    ) -> Self {
        let Some(symbols) = self.symbols else { return self };
        let is_distrusted = reason.is_some() && !is_trusting;
        // Time in ROM or in a radio stack says nothing against the table of messages.
        let is_other_build = mismatch.is_some_and(|mismatch| mismatch.has_moved_code);
        self.defmt.iter().for_each(|defmt| defmt.set_distrusted(is_distrusted && is_other_build));
        if is_distrusted {
            self.symbols = None;
            self.variables.0.iter_mut().for_each(|variable| variable.meaning = None);
        }
        let caveat = reason.map(|reason| fit::misfit(reason, is_trusting));
        Self { fit: Some(Fit { file_names: symbols.file_names(), mismatch, caveat }), ..self }
    }

    /// Why the ELF file does not seem to be the traced program, if these are [a
    /// stream's](crate::Span::labels) labels.
    pub fn misfit(&self) -> Option<&Caveat> {
        self.fit.as_ref()?.caveat.as_ref()
    }

    /// What the one function of the ELF file that has this name, or this alias, is called in a
    /// table.
    pub(crate) fn function_called(&self, name: &str) -> Option<(u64, String)> {
        let [function] = self.symbols?.functions(name)[..] else { return None };
        Some((function.address, function.name().into()))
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
