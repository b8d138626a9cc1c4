//! Reads a job's files, and finds what it names.

use std::fs::File;
use std::path::Path;
use std::str::FromStr;

use swo::Size;

use super::error::{Cause, Error, Part};
use super::set_up::{self, SetUp, is_address};
use super::{Job, Target};
use crate::firmware::defmt::{self, Defmt};
use crate::firmware::fit;
use crate::firmware::memory::Dump;
use crate::firmware::svd::Interrupts;
use crate::firmware::symbols::Image;
use crate::firmware::{Kernel, Source, Symbols, Variable};
use crate::ground::files::{read_at_most, read_text};
use crate::ground::{Caveat, Code, Remedy};

const LARGEST_NAMES_MIB: u64 = 1;
const LARGEST_DUMP_MIB: u64 = 64;

/// A clock or a baud rate below these has most likely lost its `M`.
const SLOWEST_CLOCK: u64 = 1000;
const SLOWEST_BAUD: u64 = 50;

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn read<T>(part: Part, path: &Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Error> {
    work().map_err(|error| part.fails_at(path.display(), Cause::File(error)))
}

fn parse<T: FromStr<Err: Into<Failure>>>(part: Part, path: &Path) -> Result<T, Error> {
    let text = || read_text(File::open(path)?, LARGEST_NAMES_MIB, "is it the right file?");
    read(part, path, || text()?.parse::<T>().map_err(Into::into))
}

#[cfg(feature = "defmt")]
fn read_defmt(elf: &Path) -> Result<Defmt, Failure> {
    Ok(Defmt::parse(&std::fs::read(elf)?, &std::env::current_dir().unwrap_or_default())?)
}

#[cfg(not(feature = "defmt"))]
fn read_defmt(_: &Path) -> Result<Defmt, Failure> {
    Err("this program was built without defmt; build it with that feature".into())
}

fn path_of(image: &Image) -> &Path {
    image.path.as_deref().unwrap_or(Path::new(""))
}

/// What the ELF files will not be able to name.
fn lacks_of(symbols: &Symbols) -> impl Iterator<Item = Caveat> {
    let debug_faults = symbols.images.iter().filter_map(|image| {
        Some(format!("{} {}", path_of(image).display(), image.debug_fault.as_ref()?))
    });
    let dispute = symbols.first_dispute().map(|(address, images)| {
        let [one, other] = images.map(|image| path_of(image).display());
        format!(
            "{one} and {other} put different code at the same addresses, first at {address:#010x}; \
             those get no name"
        )
    });
    debug_faults.chain(dispute).map(|message| Caveat::new(Code::Names, message))
}

/// The ELF file that has the table of messages. A message does not say which image has sent it.
fn logging_file(symbols: &Symbols) -> Result<&Path, Failure> {
    let mut logging = symbols.images.iter().filter(|image| image.has_defmt);
    match (logging.next().or(symbols.images.first()), logging.next()) {
        (Some(image), None) => Ok(path_of(image)),
        _ => {
            Err("several ELF files have a table of messages; give only the one that sends them"
                .into())
        }
    }
}

impl Job {
    /// Reads the job's files, and finds what it names.
    ///
    /// # Errors
    /// If a file cannot be used, a name is not found, or the target cannot be set up so.
    pub fn resolve(&self) -> Result<Target, Error> {
        let symbols = self.open_elf()?;
        let mut caveats = [self.caveats.clone(), self.unlikely_rates()].concat();
        let wrong_processor = symbols.as_ref().and_then(fit::wrong_processor);
        caveats.extend(wrong_processor.map(|reason| fit::misfit(reason, self.settings.trusts_elf)));
        caveats.extend(symbols.iter().flat_map(lacks_of));
        let mut settings = self.settings;
        let set_up = self.set_up_to_write(None)?;
        let watched = self.set_up.as_ref().and_then(SetUp::thread_comparator);
        settings.threads = settings.threads.or(watched.map(Source::Pointer));

        let labels = self.labels.clone();
        let mut target = Target {
            settings,
            baud: self.baud,
            symbols,
            setup: None,
            states: Default::default(),
            first_thread: std::sync::Arc::new(
                self.first_thread.map(Into::into).unwrap_or_default(),
            ),
            caveats,
            labels,
            kernel: self.kernel,
            is_real_chip: self.is_real_chip,
            has_probe: self.has_probe,
            origin: self.origin.clone(),
            memory: None,
            prescaler: Default::default(),
        };
        // Looking for a kernel reads the debug information, which most jobs have no use for.
        let has_names = self.thread_names.is_some() || !self.dumps.is_empty() || self.has_states();
        if settings.threads.is_some() || settings.expects_threads || has_names {
            let kernel = self.kernel.or_else(|| Kernel::find(target.symbols.as_ref()?).ok());
            if let (Some(Source::Pointer(comparator)), Some(kernel)) = (settings.threads, kernel) {
                target.settings.threads = Some(kernel.source(comparator));
            }
            target.kernel = kernel;
            target.add_threads(self, kernel)?;
            target.add_states(self)?;
        }
        if let Some(set_up) = set_up {
            let setup = set_up.resolve(
                self.kernel,
                target.symbols.as_ref(),
                target.state_watches(&set_up)?,
            )?;
            target.settings.interval = setup.sampling_interval().ok().flatten();
            target.settings.prescaler = Some(setup.prescaler);
            target.caveats.extend(set_up::caveats(&setup, set_up.likely_core()));
            target.setup = Some(setup);
        }
        target.add_names(self)?;
        Ok(target)
    }

    pub(super) fn open_elf(&self) -> Result<Option<Symbols>, Error> {
        let symbols = (!self.elf.is_empty()).then(|| Symbols::open_all(&self.elf)).transpose();
        symbols.map_err(|error| Part::Elf.fails(Cause::File(error.into())))
    }

    fn unlikely_rates(&self) -> Vec<Caveat> {
        let link = self.set_up.as_ref().map(|set_up| &set_up.link);
        let rates = [
            ("clock", self.settings.clock, SLOWEST_CLOCK),
            ("trace clock", link.and_then(|link| link.trace_clock).map(u64::from), SLOWEST_CLOCK),
            ("baud rate", self.baud.map(u64::from), SLOWEST_BAUD),
        ];
        let question = |(name, rate, least): (&str, Option<u64>, u64)| {
            let rate = rate.filter(|&rate| rate < least)?;
            let message = format!("the {name} is {rate} Hz; did you mean {rate}M?");
            Some(Caveat::new(Code::Setup, message))
        };
        rates.into_iter().filter_map(question).collect()
    }
}

impl Target {
    /// Adds all names but those of threads.
    fn add_names(&mut self, job: &Job) -> Result<(), Error> {
        if let Some(path) = &job.svd {
            self.labels.interrupts =
                read(Part::Svd, path, || Ok(Interrupts::read(File::open(path)?)?))?;
            if self.labels.interrupts.is_empty() {
                self.warn(format!("the SVD file {} names no interrupts", path.display()));
            }
        }
        if let Some(path) = &job.tag_names {
            self.labels.tag_names = parse(Part::TagNames, path)?;
        }
        let is_text = self.labels.text_ports.contains(&defmt::PORT)
            && self.labels.port_type(defmt::PORT).is_none();
        if job.defmt {
            let symbols = self.symbols.as_ref().ok_or(Part::Defmt.fails(Cause::NeedsElf))?;
            let elf = logging_file(symbols).map_err(|it| Part::Defmt.fails(Cause::File(it)))?;
            self.labels.defmt = Some(read(Part::Defmt, elf, || read_defmt(elf))?);
        } else if let Some(symbols) = self.symbols.as_ref().filter(|it| is_text && it.has_defmt()) {
            self.labels.is_defmt_guessed = true;
            match logging_file(symbols).and_then(read_defmt) {
                Ok(defmt) => self.labels.defmt = Some(defmt),
                Err(cause) => self.warn(format!(
                    "this firmware logs with defmt, and its messages cannot be read: {cause}"
                )),
            }
        }
        if !job.ignores_data {
            self.type_variables(job);
        }
        Ok(())
    }

    fn warn(&mut self, message: String) {
        self.caveats.push(Caveat::new(Code::Names, message));
    }

    /// A watch names its comparator, and the ELF file types it, unless the job does.
    fn type_variables(&mut self, job: &Job) {
        let mut watches = job.set_up.iter().flat_map(SetUp::watched_names);
        // An earlier set-up may have been another, so a stated name then says what is watched.
        let is_certain = self.setup.is_some();
        for variable in &mut self.labels.variables.0 {
            let stated = variable.name.clone();
            let watched = watches.next().filter(|_| is_certain || stated.is_none());
            let path = watched.map(String::from).or(stated.clone());
            variable.name = stated.or(path.clone());
            variable.size = path.as_deref().and_then(|path| set_up::addresses(path).ok()?.1);
            let path = path.filter(|path| !is_address(path));
            let Some((path, symbols)) = path.zip(self.symbols.as_ref()) else { continue };
            let found = symbols.locate(&path).map(|found| found.variable);
            variable.size = found.as_ref().ok().and_then(|found| found.size);
            let cause = match found {
                _ if variable.value_type.is_some() => continue,
                Ok(typed) if typed.value_type.is_some() => {
                    *variable = Variable { name: variable.name.take(), ..typed };
                    continue;
                }
                Ok(_) if variable.size > Some(Size::Word.bytes() as u64) => {
                    let message =
                        format!("{path} is wider than any access, so each is shown as partial");
                    self.caveats.push(Caveat::new(Code::Names, message));
                    continue;
                }
                Ok(_) => "the ELF does not type it as a number of up to 4 bytes".into(),
                Err(error) => error.to_string(),
            };
            let caveat = Caveat::new(Code::Names, format!("{path} is shown as unsigned: {cause}"));
            self.caveats.push(caveat.mended_by(Remedy::VariableType));
        }
    }

    /// Adds the job's list and dumps, and where in memory `kernel` keeps a thread's name.
    fn add_threads(&mut self, job: &Job, kernel: Option<Kernel>) -> Result<(), Error> {
        if let Some(path) = &job.thread_names {
            self.labels.threads = parse(Part::ThreadNames, path)?;
            self.labels.threads.recorded.clone_from(&job.labels.threads.recorded);
            self.labels.threads.recorded_vitals.clone_from(&job.labels.threads.recorded_vitals);
        }
        for (path, address) in &job.dumps {
            let advice = "dump only the RAM that holds the threads";
            let dump = || Ok(read_at_most(File::open(path)?, LARGEST_DUMP_MIB, advice)?);
            self.labels.threads.dumps.push(Dump::new(*address, read(Part::Dumps, path, dump)?));
        }
        let kernel = match kernel {
            None if !job.dumps.is_empty() => return Err(Part::Dumps.fails(Cause::NeedsKernel)),
            Some(kernel) if job.has_probe || !job.dumps.is_empty() => kernel,
            _ => return Ok(()),
        };
        let field = kernel.name_field(self.symbols.as_ref());
        match field {
            Some((_, true)) => {}
            Some((_, false)) => self.warn(format!(
                "no debug information says where threads keep their names, so they are read from \
                 where {kernel} usually has them"
            )),
            None => self.warn(format!(
                "no name can be read from memory: the ELF file shows no name in a thread of \
                 {kernel}; build with -g, and with the kernel's thread names switched on"
            )),
        }
        self.labels.threads.field = field.map(|(field, _)| field);
        let layout = kernel.layout(self.symbols.as_ref());
        if layout.is_guessed && layout.priority.is_some() && field.is_none() {
            self.warn(format!("priorities are read from where {kernel} usually has them"));
        }
        self.labels.threads.layout = Some(layout);
        self.memory = job.has_probe.then(Default::default);
        Ok(())
    }
}
