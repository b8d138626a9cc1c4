//! How the program came to its first fault.

use serde::{Deserialize, Serialize};
use swo::ExceptionNumber;
use swo_etm::{Flow, Ran, Step};

use super::stack::Stack;
use crate::analyses::exceptions::is_fault;
use crate::firmware::{Labels, Symbols};
use crate::ground::Address;

/// The first fault of an instruction trace. What the trace does not show is `None`.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[non_exhaustive]
pub struct Fault {
    /// The exception's number. A lockup has none.
    pub number: Option<u16>,
    /// Its handler, or `lockup`.
    pub name: String,
    /// Where the core could not go on.
    pub address: Option<u32>,
    /// The last instruction that ran, or the branch that has left the code.
    pub from: Option<u32>,
    /// Its function.
    pub function: Option<String>,
    /// The functions that were open then, the outermost first. Callers from before the trace, or from
    /// before a gap, are missing.
    pub stack: Vec<String>,
    /// All that, but the stack, in a sentence or two.
    pub message: String,
}

/// The program just before it has gone wrong.
#[derive(Clone, Debug)]
struct Scene {
    from: Option<u32>,
    functions: Vec<u32>,
    /// The instruction at `from`, if it has led out of the code.
    leap: Option<Ran>,
}

#[derive(Clone, Debug)]
pub(super) struct Faults<'a> {
    stack: Stack<'a>,
    /// The last instruction since the last gap.
    pub(super) last: Option<u32>,
    /// An interrupt may yet come between such a branch and its fault.
    leap: Option<Scene>,
    first: Option<(Option<u16>, Option<u32>, Scene)>,
}

/// Whether `step` is a fault.
pub(super) fn is_one(step: Step) -> bool {
    match step {
        Step::Enter { number, .. } => is_fault(ExceptionNumber(number)),
        _ => matches!(step, Step::Lockup(_)),
    }
}

impl<'a> Faults<'a> {
    pub(super) fn new(symbols: &'a Symbols) -> Self {
        Self { stack: Stack::new(symbols), last: None, leap: None, first: None }
    }

    #[cold]
    fn scene(&self, leap: Option<Ran>) -> Scene {
        let functions = self.stack.frames.iter().map(|frame| frame.function).collect();
        Scene { from: self.last, functions, leap }
    }

    /// Whether the stack may change if `ran` is taken. Most branches stay in their function.
    #[inline(always)]
    pub(super) fn heeds(&self, ran: &Ran) -> bool {
        match ran.instruction.flow {
            Flow::Next | Flow::IfThen(_) | Flow::Barrier => false,
            Flow::Jump(to) | Flow::ConditionalJump(to) => !self.stack.is_in(to),
            _ => true,
        }
    }

    #[inline(never)]
    pub(super) fn branch(&mut self, ran: Ran, leaves_the_code: bool) {
        self.stack.reach(ran.address);
        if leaves_the_code {
            self.leap = Some(self.scene(Some(ran)));
        }
        self.stack.follow(Step::Ran(ran));
        self.stack.changes.clear();
    }

    /// Takes any step that is no instruction.
    #[inline(never)]
    pub(super) fn step(&mut self, step: Step) {
        if self.first.is_none() && is_one(step) {
            let (number, address) = match step {
                Step::Enter { number, resume, .. } => (Some(number), resume),
                Step::Lockup(address) => (None, Some(address)),
                _ => (None, None),
            };
            let target = |scene: &Scene| scene.leap?.next;
            let explains = |leap: &Scene| {
                address.map_or(leap.from == self.last, |it| Some(it) == target(leap))
            };
            let scene = self.leap.take().filter(explains).unwrap_or_else(|| self.scene(None));
            self.first = Some((number, address.or(target(&scene)), scene));
        }
        if let Step::Gap(_) | Step::Mismatch(_) = step {
            (self.last, self.leap) = (None, None);
        }
        self.stack.follow(step);
        self.stack.changes.clear();
    }

    pub(super) fn report(&self, labels: &Labels<'_>) -> Option<Fault> {
        let (number, address, Scene { from, functions, leap }) = self.first.clone()?;
        let name = number.map_or("lockup".into(), |it| labels.exception(ExceptionNumber(it)));
        let describe = |address: u32| {
            let function = labels.symbols.and_then(|symbols| symbols.function(address.into()));
            let line = labels.symbols.and_then(|symbols| symbols.line(address.into()));
            let line = line.map(|(file, line)| format!(" ({file}:{line})")).unwrap_or_default();
            let inside = function.map(|it| format!(" in {}{line}", it.name())).unwrap_or_default();
            format!("{}{inside}", Address(address.into()))
        };
        let mut message = match number {
            Some(_) => format!("{name} was entered"),
            None => "The core locked up".into(),
        };
        message
            .extend(address.map(|it| format!(", as the core could not go on at {}", describe(it))));
        message += &match (from, leap.map(|ran| ran.instruction.flow)) {
            (None, _) => ". What ran before is not in the trace.".into(),
            (Some(from), None) => format!(". The last instruction was at {}.", describe(from)),
            (Some(from), Some(flow)) => {
                let verb = match flow {
                    Flow::Return => "returned",
                    Flow::Call(_) | Flow::IndirectCall => "made a call",
                    _ => "jumped",
                };
                format!(
                    ". The ELF file has no code there. The instruction at {} {verb} to it.",
                    describe(from)
                )
            }
        };
        let place = |address: u32| labels.place(address.into());
        let stack = functions.into_iter().map(place).collect();
        Some(Fault { number, name, address, from, function: from.map(place), stack, message })
    }
}
