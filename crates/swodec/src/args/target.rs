//! Facts about the target, and what it should be set up to send.

use std::path::PathBuf;

use anyhow::Result;
use swo_analysis::job::{Job, SetUp, Trace};
use swo_analysis::threads::Kernel;
use swo_capture::setup::Chip;

use super::lists::items;
use super::{numbers, words};
use crate::failure::usage;
use crate::output::safe::shell_word;

#[derive(clap::Args)]
#[command(next_help_heading = "Target")]
pub struct TargetArgs {
    /// The firmware, for names and lines; repeat it for a bootloader or another image
    #[arg(long, value_name = "FILE")]
    pub elf: Vec<PathBuf>,
    /// Use the names of --elf even if it does not seem to be the traced program
    #[arg(long)]
    trust_elf: bool,
    /// The kernel, such as freertos or threadx [default: the one in --elf]
    #[arg(long, value_name = "NAME")]
    kernel: Option<Kernel>,
    /// The core's clock, such as 72M [a probe that sets the target up measures it]
    #[arg(long, value_name = "HZ", value_parser = numbers::whole_rate)]
    pub clock: Option<u32>,
    /// The SWO pin's rate, such as 2M [a probe that sets the target up chooses it]
    #[arg(long, value_name = "RATE", value_parser = numbers::whole_rate)]
    pub baud: Option<u32>,
    /// Cycles in a timestamp tick: 1, 4, 16 or 64 [default: what the stream shows, or else 1]
    #[arg(long, value_name = "N", value_parser = numbers::prescaler)]
    prescaler: Option<u8>,
    /// Cycles to add for each local timestamp; real chips lose 1 [default: what the stream shows]
    #[arg(long, value_name = "N")]
    timestamp_bias: Option<u32>,
    /// Cycles between PC samples [set-up default: one that leaves the link half free]
    #[arg(long, value_name = "CYCLES", value_parser = clap::value_parser!(u32).range(1..))]
    pub interval: Option<u32>,
    /// Let extension packets select pages of 32 stimulus ports
    #[arg(long)]
    pub port_pages: bool,

    /// Set the target up to send these: text pc exc timestamps counters threads etm, or auto for
    /// what the command needs
    #[arg(long, value_name = "LIST", value_parser = Traced::parse, help_heading = SETUP)]
    trace: Vec<Traced>,
    /// Set the target up to send a variable's writes (w), reads (r) or both (rw); up to four.
    /// It may be a part, as in motor.phases[0].current or motor+4, a whole object, or ADDRESS..END.
    /// With :value, no PC is sent
    #[allow(rustdoc::broken_intra_doc_links, reason = "this is help text")]
    #[arg(long, value_name = "VARIABLE|ADDRESS[:r|w|rw][:value]", help_heading = SETUP)]
    watch: Vec<String>,
    /// Set the target up to send this thread's state, which tells blocked from preempted; or with N=,
    /// say that comparator N has it. NAME may be an address; may be repeated
    #[arg(long, value_name = "[N=]NAME", value_parser = thread_state, help_heading = SETUP)]
    thread_state: Vec<(Option<usize>, String)>,
    /// With --trace etm: begin to trace each time that this function or address is reached
    #[arg(long, value_name = "FUNCTION|ADDRESS", help_heading = SETUP)]
    etm_from: Option<String>,
    /// Stop tracing there. The function of --etm-from stands for its return
    #[arg(long, value_name = "FUNCTION|ADDRESS", requires = "etm_from", help_heading = SETUP)]
    etm_to: Option<String>,
    /// The chip, such as stm32f407, for its vendor's trace registers [default: what a probe finds]
    #[arg(long, help_heading = SETUP)]
    pub chip: Option<Chip>,
    /// Manchester coding instead of UART
    #[arg(long, help_heading = SETUP)]
    pub manchester: bool,
    /// The clock that SWO is divided from, where it is not the core's
    #[arg(long, value_name = "HZ", value_parser = numbers::whole_rate, help_heading = SETUP)]
    pub trace_clock: Option<u32>,
}

const SETUP: &str = "Target set-up";

#[derive(Clone, Default)]
struct Traced {
    kinds: Vec<Trace>,
    is_auto: bool,
}

impl Traced {
    fn parse(text: &str) -> Result<Self, String> {
        let (is_inverted, items) = items(text);
        let mut traced = Self::default();
        for item in items {
            match &item[..] {
                "auto" => traced.is_auto = true,
                word => traced.kinds.extend(words::traces(word)?),
            }
        }
        if is_inverted || traced.kinds.is_empty() && !traced.is_auto {
            return Err("name what to send, as in text,pc, or give auto".into());
        }
        Ok(traced)
    }
}

fn thread_state(text: &str) -> Result<(Option<usize>, String), &'static str> {
    match text.split_once('=').map(|(number, name)| (number.trim().parse(), name.trim())) {
        Some((Ok(number @ 0..4), name)) if !name.is_empty() => Ok((Some(number), name.into())),
        None if !text.trim().is_empty() => Ok((None, text.trim().into())),
        _ => Err(
            "expected a thread's name or address, after N= if comparator N has its state already",
        ),
    }
}

impl TargetArgs {
    /// The threads whose states are still to be set up.
    fn states_to_watch(&self) -> impl Iterator<Item = String> {
        self.thread_state
            .iter()
            .filter(|(number, _)| number.is_none())
            .map(|(_, name)| name.clone())
    }

    /// A job with no set-up, which shows neither console nor data.
    pub fn job(&self) -> Job {
        let mut job = Job::default();
        job.elf.clone_from(&self.elf);
        job.kernel = self.kernel;
        job.baud = self.baud;
        for (number, name) in &self.thread_state {
            number.iter().for_each(|&number| job.thread_states[number] = Some(name.clone()));
        }
        job.ignores_data = true;
        job.labels.text_ports.clear();
        job.settings.clock = self.clock.map(u64::from);
        job.settings.prescaler = self.prescaler;
        job.settings.timestamp_bias = self.timestamp_bias;
        job.settings.trusts_elf = self.trust_elf;
        job.settings.interval = self.interval;
        job.settings.port_pages = self.port_pages;
        job
    }

    /// The flags that another command needs for the same names and times.
    pub fn reading_flags(&self, clock: Option<u64>) -> impl Iterator<Item = String> {
        let files =
            self.elf.iter().map(|elf| format!("--elf {}", shell_word(&elf.to_string_lossy())));
        let flags = [
            self.kernel.map(|kernel| format!("--kernel {}", kernel.key())),
            clock.map(|hertz| match hertz % 1_000_000 {
                0 => format!("--clock {}M", hertz / 1_000_000),
                _ => format!("--clock {hertz}"),
            }),
            self.prescaler.map(|cycles| format!("--prescaler {cycles}")),
            self.timestamp_bias.map(|cycles| format!("--timestamp-bias {cycles}")),
            self.interval.map(|cycles| format!("--interval {cycles}")),
            self.trust_elf.then(|| "--trust-elf".into()),
            self.port_pages.then(|| "--port-pages".into()),
        ];
        files.chain(flags.into_iter().flatten())
    }

    /// Whether anything is to be written to the target.
    pub fn wants_setup(&self) -> bool {
        !self.trace.is_empty()
            || !self.watch.is_empty()
            || self.etm_from.is_some()
            || self.states_to_watch().count() > 0
    }

    /// What the set-up flags say. `needs` are the kinds that `auto` stands for, the most needed first.
    pub fn set_up(&self, needs: &[Trace]) -> SetUp {
        let mut set_up = SetUp::default();
        set_up.link.prescaler = self.prescaler.unwrap_or(1);
        set_up.link.interval = self.interval;
        set_up.link.manchester = self.manchester;
        set_up.link.chip = self.chip;
        set_up.link.trace_clock = self.trace_clock;
        self.trace.iter().flat_map(|it| &it.kinds).for_each(|&kind| set_up.add(kind));
        if self.is_auto() {
            set_up.wishes = needs.into();
        }
        set_up.watches.clone_from(&self.watch);
        set_up.thread_states = self.states_to_watch().collect();
        if !set_up.thread_states.is_empty() {
            [Trace::Threads, Trace::Timestamps].into_iter().for_each(|kind| set_up.add(kind));
        }
        set_up.etm_from.clone_from(&self.etm_from);
        set_up.etm_to.clone_from(&self.etm_to);
        set_up
    }

    fn is_auto(&self) -> bool {
        self.trace.iter().any(|it| it.is_auto)
    }

    /// Refuses a flag for a kind of trace that `set_up` is sure to leave off.
    pub fn check(&self, set_up: &SetUp) -> Result<()> {
        let lacks = |kind| !self.is_auto() && !set_up.has(kind);
        if self.interval.is_some() && lacks(Trace::Pc) {
            return Err(usage("--interval is for PC samples; add pc to --trace"));
        }
        if self.etm_from.is_some() && lacks(Trace::Etm) {
            return Err(usage("--etm-from is for instruction trace; add etm to --trace"));
        }
        Ok(())
    }
}
