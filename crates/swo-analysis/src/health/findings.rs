//! From what was seen to causes and remedies.

use serde::Serialize;
use swo::Kind;

use super::{Health, Link, patterns};
use crate::Integrity;
use crate::symbols::Symbols;

/// ROM code, a bootloader or a radio stack can put this many samples outside the right ELF.
const OUTSIDE_PERCENT: usize = 30;

/// The kind of a [`Finding`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Code {
    /// No bytes, or an idle pin.
    NoData,
    /// Noise, a wrong baud rate, or frames without ITM.
    NotItm,
    /// A UART console.
    PlainText,
    /// The target dropped packets.
    Overflow,
    /// Bytes were lost or changed on the way.
    Damage,
    /// The probe's buffer overran.
    ProbeOverrun,
    /// Exceptions are traced, but cannot be timed.
    NoTimestamps,
    /// The PC samples do not fit the ELF file.
    ElfMismatch,
}

impl Code {
    /// A name that scripts can rely on.
    pub const fn name(self) -> &'static str {
        match self {
            Self::NoData => "no-data",
            Self::NotItm => "not-itm",
            Self::PlainText => "plain-text",
            Self::Overflow => "overflow",
            Self::Damage => "damage",
            Self::ProbeOverrun => "probe-overrun",
            Self::NoTimestamps => "no-timestamps",
            Self::ElfMismatch => "elf-mismatch",
        }
    }
}

impl Serialize for Code {
    fn serialize<S: serde::Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.name())
    }
}

/// One thing that is wrong.
#[derive(Clone, Debug, PartialEq, Eq, Serialize)]
#[non_exhaustive]
pub struct Finding {
    /// Its kind.
    pub code: Code,
    /// What was seen, and what to try.
    pub message: String,
}

fn finding(code: Code, message: impl Into<String>) -> Option<Finding> {
    Some(Finding { code, message: message.into() })
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.0} %", 100.0 * part as f64 / whole.max(1) as f64)
}

pub(super) fn all(
    health: &Health,
    integrity: &Integrity,
    link: &Link,
    symbols: Option<&Symbols>,
) -> Vec<Finding> {
    // Noise decodes as overflows and exceptions too, and those mean nothing.
    if let Some(turn) = turned(integrity, link) {
        return [Some(turn), damage(integrity)].into_iter().flatten().collect();
    }
    if let Some(cause) = no_trace(health, integrity, link) {
        return vec![cause];
    }
    let findings = [
        falls_idle(integrity),
        probe_overrun(integrity, link),
        overflow(health, integrity, link),
        damage(integrity),
        symbols.and_then(|symbols| elf_mismatch(health, symbols)),
        no_timestamps(health, integrity),
    ];
    findings.into_iter().flatten().collect()
}

fn turned(integrity: &Integrity, link: &Link) -> Option<Finding> {
    let end_of_frames = link.ends_in_noise.then_some(integrity.bytes);
    let message = if let Some(offset) = end_of_frames.or(patterns::turns_bad(integrity)) {
        format!(
            "The trace is sound up to offset {offset}, and noise from there on. Most likely the \
             firmware changed its clock, and the baud rate with it. Set trace up after that \
             change, for the final clock."
        )
    } else {
        let offset = patterns::turns_good(integrity)?;
        format!(
            "The stream is noise up to offset {offset}, and sound trace from there on. Most likely \
             the chip boots on another clock. Start the capture later, or ignore that part."
        )
    };
    finding(Code::NotItm, message)
}

fn no_trace(health: &Health, integrity: &Integrity, link: &Link) -> Option<Finding> {
    const ENABLE: &str = "`swodec setup` prints the register writes that switch trace on.";
    if let Some(sources) = link.foreign_sources.as_ref().filter(|_| link.bytes > 0) {
        let ids = sources.iter().take(8).map(u8::to_string).collect::<Vec<_>>().join(", ");
        let held = match &ids[..] {
            "" => "only padding".into(),
            _ => format!("source ID {ids}, perhaps ETM, which is not decoded here"),
        };
        let message = format!("The frames are sound but hold no ITM: {held}. {ENABLE}");
        return finding(Code::NotItm, message);
    }
    if integrity.bytes == 0 {
        let message = "No byte arrived. Check that the target runs, that its SWO pin is wired and \
                       enabled, and that the debug connection is SWD, not JTAG.";
        return finding(Code::NoData, format!("{message} {ENABLE}"));
    }
    let is_blank = integrity.damaged_bytes == integrity.bytes
        && health.start.iter().all(|byte| [0, 0xff].contains(byte));
    if integrity.is_idle() || is_blank {
        let message = "The bytes are runs of 00 or FF: the pin is idle, unpowered or stuck. Check \
                       the target's power, the wire, and that the pin is in its SWO function.";
        return finding(Code::NoData, format!("{message} {ENABLE}"));
    }
    // A console on ports 4 to 15 is printable too, but it decodes.
    if 50 * integrity.map.noise >= integrity.bytes && patterns::is_text(&health.start) {
        let message = "This is plain text, as from a UART console, not ITM packets. Read it with a \
                       terminal, or move the wire to the SWO pin. If a debugger has already \
                       decoded the trace, ask it for the raw bytes.";
        return finding(Code::PlainText, message);
    }
    let advice = if patterns::has_bit_runs(&health.start) {
        "Its bits come in runs, so the receiver is too fast: try a lower baud rate, such as a half \
         or a quarter of this one."
    } else {
        "Most likely the baud rate is wrong: it is the trace clock divided by TPIU_ACPR + 1, so \
         check the clock that the chip really runs at. Then check for Manchester mode, and the wire."
    };
    let share = percent(integrity.damaged_bytes, integrity.bytes);
    let message = format!("This is not ITM: {share} of the bytes are no packet. {advice}");
    finding(Code::NotItm, message).filter(|_| integrity.is_noise())
}

fn falls_idle(integrity: &Integrity) -> Option<Finding> {
    let offset = patterns::falls_idle(integrity)?;
    let message = format!(
        "From offset {offset} on there are only runs of 00 or FF: the pin fell idle. Check whether \
         the target lost power, was reset, or went into a sleep mode that stops its debug clock."
    );
    finding(Code::NoData, message)
}

fn probe_overrun(integrity: &Integrity, link: &Link) -> Option<Finding> {
    let evidence = match link.probe_overruns {
        0 => format!(
            "most damage lies just after a multiple of {} bytes",
            patterns::probe_block(integrity)?
        ),
        count => format!("it reported {count} overruns"),
    };
    let remedy =
        "Send less or lower the baud rate, poll the probe more often, or use a faster one.";
    finding(
        Code::ProbeOverrun,
        format!("The probe loses data, not the target: {evidence}. {remedy}"),
    )
}

fn overflow(health: &Health, integrity: &Integrity, link: &Link) -> Option<Finding> {
    // `70` is also a common payload byte, so each damaged place may show a false overflow.
    if integrity.overflows <= integrity.damaged_places / 8 {
        return None;
    }
    let slower = match link.fitting_interval {
        Some(interval) => format!("sample every {interval} cycles (--interval {interval})"),
        None => "double the sampling interval (--interval, up to 16384)".into(),
    };
    let data = [Kind::DataValue, Kind::DataPc, Kind::DataAddress, Kind::DataMatch];
    let sources: [(&[Kind], &str, &str); 5] = [
        (&[Kind::PcSample], "PC samples", &slower),
        (&[Kind::Instrumentation], "stimulus writes", "print less, or four bytes to a write"),
        (&[Kind::Exception], "exception events", "leave exception trace off"),
        (&data, "watched accesses", "watch writes only, or a quieter variable"),
        (&[Kind::EventCounter], "counter events", "enable fewer counters"),
    ];
    let bytes =
        |kinds: &[Kind]| kinds.iter().map(|&kind| health.kinds[kind as usize].1).sum::<u64>();
    let busiest = sources.into_iter().rev().max_by_key(|(kinds, ..)| bytes(kinds));
    let advice = match busiest.filter(|(kinds, ..)| bytes(kinds) > 0) {
        Some((kinds, source, remedy)) => {
            format!(
                "The largest source is {source} ({}): {remedy}",
                percent(bytes(kinds), integrity.bytes)
            )
        }
        None => "Trace less".into(),
    };
    let faster = link.baud.map_or(String::new(), |baud| format!(" (to {})", 2 * u64::from(baud)));
    let times = if integrity.overflows == 1 {
        "once".into()
    } else {
        format!("{} times", integrity.overflows)
    };
    let message = format!(
        "The target dropped packets {times} because the link was full. {advice}, or double the baud rate{faster}."
    );
    finding(Code::Overflow, message)
}

fn damage(integrity: &Integrity) -> Option<Finding> {
    // Where the pin fell idle, that is the finding.
    let is_place = |offset| integrity.map.places.last().is_some_and(|place| place.0 == offset);
    let idle_end = patterns::falls_idle(integrity).is_some_and(is_place);
    let places = integrity.damaged_places + integrity.gaps - u64::from(idle_end);
    let first = integrity.map.places.first();
    let first = first.map_or(String::new(), |(offset, _)| format!(", first at offset {offset}"));
    let message = format!(
        "Bytes were lost or changed on the way in {places} {}{first}. Decoding recovers, and \
         nothing is timed across such a place. If there are many, lower the baud rate or shorten \
         the wire.",
        if places == 1 { "place" } else { "places" },
    );
    finding(Code::Damage, message).filter(|_| places > 0)
}

fn elf_mismatch(health: &Health, symbols: &Symbols) -> Option<Finding> {
    let outside = health.pcs.iter().filter(|&&pc| symbols.function(pc.into()).is_none()).count();
    let message = format!(
        "{} of the PC samples are in no function of the ELF file. Check that it is the build that \
         is on the chip. If it is, that time goes to ROM, a bootloader or another image.",
        percent(outside as u64, health.pcs.len() as u64),
    );
    finding(Code::ElfMismatch, message)
        .filter(|_| 100 * outside > OUTSIDE_PERCENT * health.pcs.len())
}

fn no_timestamps(health: &Health, integrity: &Integrity) -> Option<Finding> {
    let count = |kind: Kind| health.kinds[kind as usize].0;
    // Damage reads as the odd timestamp or exception.
    let false_ones = integrity.damaged_places + integrity.gaps;
    let message = "Exceptions are traced without timestamps, so they can be counted but not timed. \
                   Set TSENA (bit 1) in ITM_TCR, as --trace exc,timestamps does.";
    let lacking = count(Kind::Exception) > false_ones && count(Kind::LocalTimestamp) <= false_ones;
    finding(Code::NoTimestamps, message).filter(|_| lacking)
}
