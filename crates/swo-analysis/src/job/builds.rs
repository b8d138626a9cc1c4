//! Follows firmware that is rebuilt while its trace is being read.
//!
//! A new ELF file does not say that the chip runs it yet. So the build before is kept, and PC samples
//! that fit only one of the two say which is on the chip.

use std::ops::ControlFlow;
use std::rc::Rc;
use std::time::SystemTime;

use swo::framing::Framing;
use swo::{Decoder, Packet, Sample};
use swo_capture::{Capture, Piece};

use super::{Job, Target};
use crate::firmware::Variable;
use crate::firmware::defmt::Edition;
use crate::firmware::shift::Starts;
use crate::ground::{Address, Caveat, Code};
use crate::stream::{Analysis, Engine};

/// This many samples in a row that fit only one build show it to be on the chip.
const TELLING_SAMPLES: u32 = 8;
/// Such samples that are further apart than this may be damage.
const LONGEST_LULL: u32 = 1000;

/// When the names of a new build take over.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Takeover {
    /// At once, for what is printed as it comes. They give way again if the chip still runs the old.
    AtOnce,
    /// Once the stream shows that build, for sums, which must then begin again.
    OnProof,
    /// Never, for an analysis that cannot change its program.
    Never,
}

#[derive(Debug)]
struct Build {
    target: Rc<Target>,
    messages: Option<Edition>,
    starts: Starts,
    /// Builds count from 0.
    number: u64,
    /// It is the first, or the stream has shown it.
    has_run: bool,
}

impl Build {
    /// Whether an instruction begins at `pc`. `None` if that is in no function.
    fn fits(&mut self, pc: u32) -> Option<bool> {
        let owner = self.target.symbols.as_ref()?.owner(pc.into())?;
        Some(!self.starts.misses(owner, pc))
    }
}

/// The builds of a job's firmware. Read a live source through [`Builds::step`].
#[derive(Debug)]
pub struct Builds {
    job: Job,
    takeover: Takeover,
    /// When each ELF file was written, and its size.
    stamps: Vec<Option<(SystemTime, u64)>>,
    /// Why the files cannot be used. A linker may still be writing them, so this waits a second or two.
    failure: Option<(String, bool)>,
    in_force: Build,
    other: Option<Build>,
    decoder: Decoder,
    /// How many bytes the decoder has been given.
    weighed: u64,
    /// Whether the last samples that told the builds apart were for the other, and how many were.
    streak: (bool, u32),
    lull: u32,
    has_trace: bool,
    /// The verdict on the ELF file a second ago.
    did_fit: bool,
    framing: Option<Framing>,
    /// How often the names have changed since that was last asked.
    turns: u32,
    news: Vec<String>,
}

fn stamps(job: &Job) -> Vec<Option<(SystemTime, u64)>> {
    let stamp = |file: std::fs::Metadata| Some((file.modified().ok()?, file.len()));
    job.elf.iter().map(|path| path.metadata().ok().and_then(stamp)).collect()
}

impl Builds {
    /// `target` is what `job` has just been resolved to.
    pub fn new(job: Job, target: Rc<Target>, takeover: Takeover) -> Self {
        let messages = target.labels.defmt.as_ref().map(|defmt| defmt.edition());
        Self {
            stamps: stamps(&job),
            job,
            takeover,
            failure: None,
            in_force: Build {
                target,
                messages,
                starts: Starts::default(),
                number: 0,
                has_run: true,
            },
            other: None,
            decoder: Decoder::new(),
            weighed: 0,
            streak: (false, 0),
            lull: 0,
            has_trace: false,
            did_fit: true,
            framing: None,
            turns: 0,
            news: Vec::new(),
        }
    }

    /// The build whose names are in force, if the names have changed since the last call.
    pub fn take_turn(&mut self) -> Option<Rc<Target>> {
        (std::mem::take(&mut self.turns) > 0).then(|| self.in_force.target.clone())
    }

    /// Takes what the user should be told of the builds.
    pub fn drain_news(&mut self) -> impl Iterator<Item = String> + '_ {
        self.news.drain(..)
    }

    /// As [`Engine::step`]. When the names change, `turn` is called before the next bytes are read,
    /// and may replace the engine. `visit` then gets no analysis to drain until that
    /// [turn is taken](Builds::take_turn).
    ///
    /// # Errors
    /// As for [`Engine::read`].
    pub fn step<A: Analysis>(
        &mut self,
        engine: &mut Engine<A>,
        capture: &mut Capture,
        mut turn: impl FnMut(&mut Engine<A>, &Rc<Target>),
        mut visit: impl FnMut(Option<&mut A>, Piece<'_>) -> ControlFlow<()>,
    ) -> Result<bool, swo_capture::Error> {
        self.has_trace = capture.summary().bytes_read > 0;
        engine.step_by(capture, |engine, piece| {
            let turns = self.turns;
            let rest = self.look(engine, piece);
            if self.turns != turns {
                turn(engine, &self.in_force.target);
                self.framing.into_iter().for_each(|framing| engine.set_framing(framing));
            }
            engine.accept(rest);
            visit((self.turns == 0).then_some(&mut engine.analysis), piece)
        })
    }

    /// Returns what of `piece` is to be read.
    fn look<'p, A: Analysis>(&mut self, engine: &mut Engine<A>, piece: Piece<'p>) -> Piece<'p> {
        let stamps = stamps(&self.job);
        if stamps != self.stamps {
            self.stamps = stamps;
            self.failure = None;
            match self.job.resolve() {
                Ok(target) => self.add(target, engine),
                Err(error) => self.failure = Some((error.to_string(), false)),
            }
        }
        match piece {
            Piece::Bytes(bytes) => {
                let start = self.weigh(bytes);
                // New sums must not begin with the last samples of the build before.
                if self.follow_samples(engine) && self.takeover == Takeover::OnProof {
                    return Piece::Bytes(&bytes[start..]);
                }
            }
            Piece::Framing(framing) => self.framing = Some(framing),
            Piece::Second => {
                // A slow stream may take a while to show that the file is of another build.
                engine.update_program();
                let fits = self.fits(engine);
                let has_changed = std::mem::replace(&mut self.did_fit, fits) != fits;
                self.turns += u32::from(self.takeover == Takeover::AtOnce && has_changed);
                let lasting = self.failure.take_if(|(_, is_old)| std::mem::replace(is_old, true));
                let told = |(error, _)| {
                    format!("the ELF file has changed, but the old names stay: {error}")
                };
                self.news.extend(lasting.map(told));
            }
            _ => {}
        }
        piece
    }

    fn add<A: Analysis>(&mut self, mut target: Target, engine: &mut Engine<A>) {
        let messages = target.labels.defmt.as_ref().map(|defmt| defmt.edition());
        self.news.extend(target.succeed(&self.in_force.target));
        let number = 1 + self.in_force.number.max(self.other.as_ref().map_or(0, |it| it.number));
        let build = Build {
            target: target.into(),
            messages,
            starts: Starts::default(),
            number,
            has_run: false,
        };
        let is_now = match self.takeover {
            Takeover::AtOnce => true,
            Takeover::OnProof => !self.has_trace,
            Takeover::Never => false,
        };
        // A build that has never been seen on the chip is of no more use.
        if let Some(other) = self.other.take().filter(|_| is_now && !self.in_force.has_run) {
            self.in_force = other;
        }
        self.other = Some(build);
        self.streak = (false, 0);
        if is_now {
            // What has spoken against the old file may speak against the new one too.
            if self.fits(engine) {
                engine.forget_program();
            }
            self.turn("the ELF file was rebuilt; its new names are used from here on");
        } else {
            let message =
                "the ELF file was rebuilt during the run; the names are those of the build before";
            engine.warn_once(Caveat::new(Code::Names, message));
        }
    }

    fn fits<A: Analysis>(&self, engine: &Engine<A>) -> bool {
        engine.span().labels(&self.in_force.target.labels()).misfit().is_none()
    }

    fn turn(&mut self, why: &str) {
        self.other.iter_mut().for_each(|other| std::mem::swap(other, &mut self.in_force));
        let Build { target, messages, .. } = &self.in_force;
        if let Some((defmt, messages)) = target.labels.defmt.as_ref().zip(messages.as_ref()) {
            defmt.set_edition(messages);
        }
        self.turns += 1;
        self.news.push(why.into());
    }

    /// Adds the samples in `bytes` to the streak, and returns where in them that begins.
    fn weigh(&mut self, bytes: &[u8]) -> usize {
        let Some(other) = self.other.as_mut().filter(|_| self.takeover != Takeover::Never) else {
            return 0;
        };
        let (first, mut start) = (self.weighed, 0);
        self.weighed += bytes.len() as u64;
        for item in self.decoder.feed(bytes) {
            let Packet::PcSample(Sample::Pc(pc)) = item.packet else { continue };
            self.lull = self.lull.saturating_add(1);
            match [self.in_force.fits(pc), other.fits(pc)] {
                [Some(true), Some(true)] | [None, None] => {}
                [_, of_other @ Some(true)] | [Some(true), of_other] => {
                    let is_other = of_other == Some(true);
                    let goes_on =
                        std::mem::take(&mut self.lull) <= LONGEST_LULL && self.streak.0 == is_other;
                    self.streak =
                        (is_other, if goes_on { self.streak.1.saturating_add(1) } else { 1 });
                    if self.streak.1 == 1 {
                        start = item.offset.saturating_sub(first) as usize;
                    }
                }
                _ => self.streak.1 = 0,
            }
        }
        start
    }

    /// Acts on a streak that is long enough, and returns whether it has brought the other build in.
    fn follow_samples<A: Analysis>(&mut self, engine: &mut Engine<A>) -> bool {
        let (Some(other), (is_other, TELLING_SAMPLES..)) = (&self.other, self.streak) else {
            return false;
        };
        if is_other {
            let why = match (other.number > self.in_force.number, self.takeover) {
                (true, Takeover::OnProof) => {
                    "the chip now runs the rebuilt ELF file, so the sums begin again"
                }
                (true, _) => {
                    "the chip now runs the rebuilt ELF file; its names are used from here on"
                }
                (false, _) => {
                    "the chip runs the build before; its names are used until that changes"
                }
            };
            self.turn(why);
            self.streak.0 = false;
        }
        if !std::mem::replace(&mut self.in_force.has_run, true) || is_other {
            engine.forget_program();
            self.turns += u32::from(self.takeover == Takeover::AtOnce);
        }
        is_other
    }
}

impl Target {
    /// Takes over what the source of an `earlier` build is tied to. The comparators stay where they
    /// are, so this returns a note for each variable that has moved away from its own.
    fn succeed(&mut self, earlier: &Self) -> Vec<String> {
        self.memory.clone_from(&earlier.memory);
        self.origin = None;
        self.states = earlier.states.clone();
        self.prescaler = earlier.prescaler.clone();
        self.labels.defmt.clone_from(&earlier.labels.defmt);
        let built = std::mem::replace(&mut self.setup, earlier.setup.clone());
        let Some((built, set)) = built.zip(earlier.setup.as_ref()) else { return Vec::new() };
        let watches = built.watches.iter().zip(&set.watches).zip(&mut self.labels.variables.0);
        let moved = watches.filter(|((built, set), _)| built.address != set.address);
        let unname = |((_, set), variable): ((_, &swo_capture::setup::Watch), &mut Variable)| {
            let name = Some(Address(set.address.into()).to_string());
            let was = std::mem::replace(variable, Variable { name, ..Variable::default() });
            let what = was.name.unwrap_or("the thread pointer".into());
            format!("{what} has moved in the new build; start again to watch it there")
        };
        moved.map(unname).collect()
    }
}
