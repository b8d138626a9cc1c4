//! The libraries' messages, with the flag or command that carries out each remedy.

use std::fmt::Display;

use swo_analysis::caveat::{Caveat, Code, Remedy};
use swo_capture::{Hint, Notice, setup};

pub fn notice(notice: &Notice) -> String {
    match notice {
        Notice::SourceIdIgnored { .. } => {
            "the stream has no frames, so --source-id has no effect".into()
        }
        _ => {
            let time = notice.time().map(humantime::format_rfc3339_seconds);
            with_hint(notice, notice.hint()) + &time.map_or(String::new(), |t| format!(" (at {t})"))
        }
    }
}

pub fn caveat(caveat: &Caveat) -> String {
    use Remedy::*;
    let ending = match &caveat.remedy {
        Some(SetUp) => " `swodec setup` prints the register writes that switch trace on.",
        Some(Timestamps) if caveat.code == Code::NoTimestamps => {
            " --trace exc,timestamps does that."
        }
        Some(Timestamps) => ", as --trace timestamps does",
        Some(Chip) => " with --chip.",
        Some(LongerInterval) => " --interval sets the sampling interval.",
        Some(Interval(cycles)) => &format!(" --interval {cycles} sets that interval."),
        Some(Rates) => " Check --clock, --baud and --prescaler.",
        Some(TimestampBias) => " Leave --timestamp-bias out.",
        Some(TrustElf) => " If it is the right file, give --trust-elf.",
        Some(Doctor) => "; `swodec doctor` says more",
        Some(Trace(kind)) => &format!(", as --trace {kind} does"),
        Some(Watch) => ", as --watch does",
        Some(WatchThreads) => {
            ", as --trace threads does, or give --threads the comparator that has it"
        }
        Some(Threads) => "; is --threads the right comparator?",
        Some(Orbcode) => "; give --threads orbcode",
        Some(Clock) => "; give --clock",
        Some(KnownInterval) => "; give --interval",
        Some(Window) => ", before --from",
        Some(Elf) => " (--elf)",
        Some(Dumps) => "; check the address after the @ of --ram",
        Some(VariableType) => "; --comparator can give it a type",
        Some(Ports(ports)) => {
            let list: Vec<_> = ports.iter().map(u8::to_string).collect();
            &format!("; try --port {}", list.join(","))
        }
        Some(TagPort) => ", and check --tag-port",
        Some(CallPort) => ", and check --call-port; for instruction trace, give --etm",
        Some(Etm) => {
            "; --trace etm switches it on, and if it is there, add --framing tpiu --source-id 2"
        }
        Some(SourceId) => ", and check --source-id",
        Some(Defmt) => "; if the port carries plain text, leave out --defmt",
        Some(AllEvents) => "; `--show \"~\"` shows every kind",
        _ => "",
    };
    format!("{caveat}{ending}")
}

/// The sentence that begins with `start`, and goes on to say how to get timestamps.
pub fn needs_time(start: &str) -> String {
    caveat(&Caveat::no_timestamps(start))
}

/// The line has the cause already, so the error's source must not be added to it.
pub fn capture_error(error: &swo_capture::Error) -> String {
    with_hint(error, error.hint())
}

pub fn setup_error(error: &setup::Error) -> String {
    with_hint(error, error.hint())
}

/// Any error with its causes, in one line.
pub fn failure(error: &anyhow::Error) -> String {
    let mut parts = Vec::new();
    for cause in error.chain() {
        if let Some(error) = cause.downcast_ref() {
            parts.push(capture_error(error));
            break;
        }
        parts.push(cause.downcast_ref().map_or_else(|| cause.to_string(), setup_error));
    }
    parts.join(": ")
}

fn with_hint(message: impl Display, hint: Option<Hint>) -> String {
    format!("{message}{}", hint.map_or("", ending))
}

/// A message ends with its remedy in words, and this continues that sentence.
fn ending(hint: Hint) -> &'static str {
    match hint {
        Hint::Reconnect => " with --reconnect",
        Hint::Overwrite => " with --force",
        Hint::SourceId => " (choose with --source-id)",
        Hint::Record => " with --record",
        Hint::Firmware => " with --elf",
        Hint::Gmon => " with `swodec gmon inspect`",
        Hint::ListSerialPorts => "; `swodec probes` lists the serial ports",
        Hint::ListProbes => "; `swodec probes` lists the values for --probe",
        Hint::UdevRules => " (`swodec probes --udev` prints the rules)",
        Hint::Tcp => " with --tcp",
        Hint::Uart => " with --uart",
        Hint::Baud => " with --baud",
        Hint::BaudOrSetUp => " (--baud or --trace auto)",
        Hint::Dtr => " with --dtr",
        Hint::TraceClock => " with --trace-clock",
        Hint::Speed => " with --speed",
        Hint::Manchester => " (--manchester)",
        Hint::Chip => " with --chip",
        Hint::NoChip => " (--chip)",
        Hint::ChipOrCore => " (--chip, or `swodec setup --core`)",
        Hint::TraceLess => " of --trace",
        Hint::WatchLess => " --watch",
        Hint::Pcsr => ", with `swodec profile --probe auto --pcsr`",
        Hint::SetupScript => " (`swodec setup` prints the register writes)",
        Hint::SetupProbeOrScript => " with --trace auto",
        Hint::ListenOnly => {
            ": apply the output of `swodec setup`, and leave out --trace, --watch, --pcsr and --reset"
        }
        Hint::Binary => " with --input-format bin",
        Hint::Raw => " with --framing raw",
        _ => "",
    }
}

#[cfg(test)]
mod tests {
    use std::io;

    use swo::framing::Framing;

    use super::*;

    #[test]
    fn a_notice_names_the_flag_only_when_there_is_a_choice() {
        let chosen =
            |others| notice(&Notice::SourceChosen { framing: Framing::Tpiu, source_id: 1, others });
        assert_eq!(chosen(vec![]), "TPIU frames: reading source ID 1; no other ID seen");
        assert_eq!(
            chosen(vec![2]),
            "TPIU frames: reading source ID 1; also seen: ID 2 (choose with --source-id)"
        );
    }

    #[test]
    fn a_failure_keeps_its_context_and_says_its_cause_once() {
        let error =
            swo_capture::Error::Record { path: "r".into(), cause: io::Error::other("full") };
        assert_eq!(
            failure(&anyhow::Error::from(error).context("first")),
            "first: cannot record to r: full; check the folder and its free space"
        );
    }

    #[test]
    fn a_setup_error_names_its_flag_however_it_arrives() {
        let error = setup::Error::TooManyWatches(4);
        let line = "at most 4 variables can be watched on this core; drop one --watch";
        assert_eq!(failure(&error.clone().into()), line);
        assert_eq!(failure(&swo_capture::Error::from(error).into()), line);
    }
}
