//! Adds to a job's labels what its files say.

use std::fs::File;
use std::path::Path;
use std::str::FromStr;

use super::Job;
use super::error::{Cause, Error, Part};
use super::set_up::{SetUp, is_address};
use crate::firmware::defmt::{self, Defmt};
use crate::firmware::memory::Dump;
use crate::firmware::thread_names::Names;
use crate::firmware::{Kernel, Labels, Symbols, Variable, Variables};
use crate::ground::{Caveat, Code, Remedy, read_at_most, read_text};

const LARGEST_NAMES_MIB: u64 = 1;
const LARGEST_SVD_MIB: u64 = 128;
const LARGEST_DUMP_MIB: u64 = 64;

type Failure = Box<dyn std::error::Error + Send + Sync>;

fn read<T>(part: Part, path: &Path, work: impl FnOnce() -> Result<T, Failure>) -> Result<T, Error> {
    work().map_err(|error| part.fails_at(path.display(), Cause::File(error)))
}

fn parse<T: FromStr<Err: Into<Failure>>>(
    part: Part,
    path: &Path,
    mebibytes: u64,
) -> Result<T, Error> {
    read(part, path, || {
        let text = read_text(File::open(path)?, mebibytes, "is it the right file?")?;
        text.parse::<T>().map_err(Into::into)
    })
}

#[cfg(feature = "defmt")]
fn read_defmt(elf: &Path) -> Result<Defmt, Failure> {
    Ok(Defmt::parse(&std::fs::read(elf)?, &std::env::current_dir().unwrap_or_default())?)
}

#[cfg(not(feature = "defmt"))]
fn read_defmt(_: &Path) -> Result<Defmt, Failure> {
    Err("this program was built without defmt; build it with that feature".into())
}

/// The ELF file, and what has to be said of the names so far.
pub(super) struct Naming<'a> {
    pub(super) job: &'a Job,
    pub(super) symbols: Option<&'a Symbols>,
    pub(super) caveats: &'a mut Vec<Caveat>,
}

impl Naming<'_> {
    /// All names but those of threads.
    pub(super) fn labels(&mut self) -> Result<Labels<'static>, Error> {
        let job = self.job;
        let mut labels = job.labels.clone();
        if let Some(path) = &job.svd {
            labels.interrupts = parse(Part::Svd, path, LARGEST_SVD_MIB)?;
            if labels.interrupts.is_empty() {
                self.warn(format!("the SVD file {} names no interrupts", path.display()));
            }
        }
        if let Some(path) = &job.tag_names {
            labels.tag_names = parse(Part::TagNames, path, LARGEST_NAMES_MIB)?;
        }
        let is_text =
            labels.text_ports.contains(&defmt::PORT) && labels.port_type(defmt::PORT).is_none();
        if job.defmt {
            let elf = job.elf.as_ref().ok_or(Part::Defmt.fails(Cause::NeedsElf))?;
            labels.defmt = Some(read(Part::Defmt, elf, || read_defmt(elf))?);
        } else if is_text && self.symbols.is_some_and(Symbols::has_defmt) {
            let caveat = Caveat::new(Code::Names, "this firmware logs with defmt");
            self.caveats.push(caveat.mended_by(Remedy::Defmt(true)));
        }
        if !job.ignores_data {
            self.type_variables(&mut labels.variables);
        }
        Ok(labels)
    }

    fn warn(&mut self, message: String) {
        self.caveats.push(Caveat::new(Code::Names, message));
    }

    /// A watch names its comparator, and the ELF file types it, unless the job does.
    fn type_variables(&mut self, variables: &mut Variables) {
        let mut watches = self.job.set_up.iter().flat_map(SetUp::watched_names);
        for variable in &mut variables.0 {
            let watched = watches.next();
            let path = watched.or(variable.name.as_deref()).filter(|path| !is_address(path));
            if let Some((path, symbols)) = path.zip(self.symbols)
                && variable.value_type.is_none()
            {
                let typed = self.find_type(path, symbols);
                variable.value_type = typed.value_type;
                variable.meaning = typed.meaning;
            }
            variable.name = variable.name.take().or(watched.map(String::from));
        }
    }

    fn find_type(&mut self, path: &str, symbols: &Symbols) -> Variable {
        let cause = match symbols.locate(path) {
            Ok(found) if found.variable.value_type.is_some() => return found.variable,
            Ok(_) => "the ELF does not type it as a number of up to 4 bytes".into(),
            Err(error) => error.to_string(),
        };
        let caveat = Caveat::new(Code::Names, format!("{path} is shown as unsigned: {cause}"));
        self.caveats.push(caveat.mended_by(Remedy::VariableType));
        Variable::default()
    }

    /// Adds the job's list and dumps, and where in memory `kernel` keeps a thread's name.
    pub(super) fn threads(
        &mut self,
        names: &mut Names,
        kernel: Option<Kernel>,
    ) -> Result<(), Error> {
        let job = self.job;
        if let Some(path) = &job.thread_names {
            *names = parse(Part::ThreadNames, path, LARGEST_NAMES_MIB)?;
        }
        for (path, address) in &job.dumps {
            let advice = "dump only the RAM that holds the threads";
            let dump = || Ok(read_at_most(File::open(path)?, LARGEST_DUMP_MIB, advice)?);
            names.dumps.push(Dump::new(*address, read(Part::Dumps, path, dump)?));
        }
        let Some(kernel) = kernel.filter(|_| job.has_probe || !job.dumps.is_empty()) else {
            return if job.dumps.is_empty() {
                Ok(())
            } else {
                Err(Part::Dumps.fails(Cause::NeedsKernel))
            };
        };
        let field = kernel.name_field(self.symbols);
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
        names.field = field.map(|(field, _)| field);
        Ok(())
    }
}
