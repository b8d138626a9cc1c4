//! From what was seen to causes and remedies.

use swo::{Kind, Sample};

use super::flood::Sender;
use super::patterns;
use super::report::Link;
use crate::analyses::instructions::Losses;
use crate::ground::{Caveat, Code, Remedy, count};
use crate::stream::Span;
use crate::stream::context::integrity::Integrity;

/// A link must seem this full before the rates are doubted, as bytes can wait in the target.
const OVERFULL: f64 = 1.25;
/// Fewer timestamps than this may not span the stream.
const ENOUGH_TIMESTAMPS: u64 = 100;
/// `70` is also a common payload byte, so one of this many damaged places may show as an overflow.
const PLACES_PER_FALSE_OVERFLOW: u64 = 8;

/// What the doctor has seen.
pub(super) struct Evidence<'a> {
    pub(super) span: &'a Span,
    pub(super) integrity: &'a Integrity,
    pub(super) link: &'a Link,
    /// The first bytes of the stream.
    pub(super) start: &'a [u8],
    /// By kind.
    pub(super) packets: [u64; Kind::ALL.len()],
    pub(super) culprit: Option<(Sender, f64)>,
    /// The cycles between PC samples.
    pub(super) interval: Option<f64>,
    pub(super) elf_mismatch: Option<Caveat>,
    /// The share of the link's capacity that was used.
    pub(super) link_use: Option<f64>,
    /// Resets, and changes of the set-up.
    pub(super) upsets: Vec<Caveat>,
    pub(super) etm_losses: Losses,
}

fn percent(part: u64, whole: u64) -> String {
    format!("{:.0} %", 100.0 * part as f64 / whole.max(1) as f64)
}

impl Evidence<'_> {
    /// Most likely cause first.
    pub(super) fn findings(&self) -> Vec<Caveat> {
        // Noise decodes as overflows and exceptions too, and those mean nothing.
        if let Some(turn) = self.turned() {
            return [Some(turn), self.damage()].into_iter().flatten().collect();
        }
        // Instruction trace is sound trace too.
        if self.link.foreign_sources.is_some() && self.link.etm.is_some() {
            let findings =
                [self.probe_overrun(), self.etm_overflow(), self.damage().or(self.etm_damage())];
            return findings.into_iter().flatten().collect();
        }
        if let Some(cause) = self.nothing_sent().or_else(|| self.not_trace()) {
            return vec![cause];
        }
        let findings = [
            self.falls_idle(),
            self.probe_overrun(),
            self.overflow(),
            self.etm_overflow(),
            self.damage().or(self.etm_damage()),
            self.elf_mismatch.clone(),
            self.no_timestamps(),
            self.short_timestamps(),
            self.wrong_rate(),
        ];
        let findings: Vec<_> =
            self.upsets.iter().cloned().chain(findings.into_iter().flatten()).collect();
        if findings.is_empty() { self.too_little().into_iter().collect() } else { findings }
    }

    /// A stream with no finding must have shown that it is sound.
    fn too_little(&self) -> Option<Caveat> {
        let Integrity { bytes, damaged_bytes, .. } = self.integrity;
        let message = format!(
            "No sound trace was seen: {damaged_bytes} of the {bytes} bytes are no packet, and the \
             rest are too few to judge. Capture for longer, and check the baud rate and the wire."
        );
        (!self.integrity.has_sound_trace()).then(|| Caveat::new(Code::NotItm, message))
    }

    fn turned(&self) -> Option<Caveat> {
        let end_of_frames = self.link.ends_in_noise.then_some(self.integrity.bytes);
        let message = if let Some(offset) = end_of_frames.or(patterns::turns_bad(self.integrity)) {
            format!(
                "The trace is sound up to offset {offset}, and noise from there on. Most likely \
                 the firmware changed its clock, and the baud rate with it. Set trace up after \
                 that change, for the final clock."
            )
        } else {
            let offset = patterns::turns_good(self.integrity)?;
            format!(
                "The stream is noise up to offset {offset}, and sound trace from there on. Most \
                 likely the chip boots on another clock. Start the capture later, or ignore that \
                 part."
            )
        };
        Some(Caveat::new(Code::NotItm, message))
    }

    /// The target sends no ITM bytes at all.
    fn nothing_sent(&self) -> Option<Caveat> {
        let integrity = self.integrity;
        let is_blank = integrity.damaged_bytes == integrity.bytes
            && self.start.iter().all(|byte| [0, 0xff].contains(byte));
        let foreign_sources = self.link.foreign_sources.as_ref().filter(|_| self.link.bytes > 0);
        let finding = if let Some(sources) = foreign_sources {
            let ids = sources.iter().take(8).map(u8::to_string).collect::<Vec<_>>().join(", ");
            let held = match &ids[..] {
                "" => "only padding".into(),
                _ => format!("what source ID {ids} holds is not known"),
            };
            Caveat::new(Code::NotItm, format!("The frames are sound but hold no ITM: {held}."))
        } else if integrity.bytes == 0 && self.link.only_listens {
            let message = "No byte arrived. The probe only listens, and a chip sends no trace until \
                           it has been set up. First have the probe do that";
            return Some(
                Caveat::new(Code::NoData, message).mended_by(Remedy::Trace("auto".into())),
            );
        } else if integrity.bytes == 0 && self.link.has_set_up {
            let message = "No byte arrived, though the probe has set the target up. Check that the \
                           core runs, and that its SWO pin is wired to the probe. If the chip's \
                           family was not found, name it";
            return Some(Caveat::new(Code::NoData, message).mended_by(Remedy::Chip));
        } else if integrity.bytes == 0 {
            Caveat::new(
                Code::NoData,
                "No byte arrived. Check that the target runs, that its SWO pin is wired and \
                 enabled, and that the debug connection is SWD, not JTAG.",
            )
        } else if integrity.is_idle() || is_blank {
            Caveat::new(
                Code::NoData,
                "The bytes are runs of 00 or FF: the pin is idle, unpowered or stuck. Check the \
                 target's power, the wire, and that the pin is in its SWO function.",
            )
        } else {
            return None;
        };
        Some(finding.mended_by(Remedy::SetUp))
    }

    /// Bytes come, but they are something else.
    fn not_trace(&self) -> Option<Caveat> {
        let integrity = self.integrity;
        // A console on ports 4 to 15 is printable too, but it decodes.
        if patterns::BYTES_PER_FLAW * integrity.map.noise >= integrity.bytes
            && patterns::is_text(self.start)
        {
            return Some(Caveat::new(
                Code::PlainText,
                "This is plain text, as from a UART console, not ITM packets. Read it with a \
                 terminal, or move the wire to the SWO pin. If a debugger has already decoded the \
                 trace, ask it for the raw bytes.",
            ));
        }
        let advice = if patterns::has_bit_runs(self.start) {
            "Its bits come in runs, so the receiver is too fast: try a lower baud rate, such as a \
             half or a quarter of this one."
        } else {
            "Most likely the baud rate is wrong: it is the trace clock divided by TPIU_ACPR + 1, \
             so check the clock that the chip really runs at. Then check for Manchester mode, and \
             the wire."
        };
        let share = percent(integrity.damaged_bytes, integrity.bytes);
        let message = format!("This is not ITM: {share} of the bytes are no packet. {advice}");
        integrity.is_noise().then(|| Caveat::new(Code::NotItm, message))
    }

    fn falls_idle(&self) -> Option<Caveat> {
        let offset = patterns::falls_idle(self.integrity)?;
        let message = format!(
            "From offset {offset} on there are only runs of 00 or FF: the pin fell idle. Check \
             whether the target lost power, was reset, or went into a sleep mode that stops its \
             debug clock."
        );
        Some(Caveat::new(Code::NoData, message))
    }

    fn probe_overrun(&self) -> Option<Caveat> {
        let evidence = match self.link.probe_overruns {
            0 => format!(
                "most damage lies just after a multiple of {} bytes",
                patterns::probe_block(self.integrity)?
            ),
            count => format!("it reported {count} overruns"),
        };
        let message = format!(
            "The probe loses data, not the target: {evidence}. Send less or lower the baud rate, \
             poll the probe more often, or use a faster one."
        );
        Some(Caveat::new(Code::ProbeOverrun, message))
    }

    fn overflow(&self) -> Option<Caveat> {
        let overflows = self.integrity.overflows;
        if overflows <= self.integrity.damaged_places / PLACES_PER_FALSE_OVERFLOW {
            return None;
        }
        let times = if overflows == 1 { "once".into() } else { format!("{overflows} times") };
        let mut message = format!("The target dropped packets {times} because the link was full. ");
        let mut remedy = None;
        if let Some((sender, share)) = self.culprit {
            let (name, advice);
            (name, advice, remedy) = self.send_less(sender);
            let share = 100.0 * share;
            message += &format!("What fills it then is mostly {name} ({share:.0} %): {advice}");
        } else {
            message += "Trace less";
        }
        message += &self.faster_link();
        Some(Caveat { remedy, ..Caveat::new(Code::Overflow, message) })
    }

    /// What `sender` is called, and how to make it send less.
    fn send_less(&self, sender: Sender) -> (&'static str, String, Option<Remedy>) {
        let (name, advice) = match sender {
            Sender::Samples => {
                let (advice, remedy) = self.sample_less();
                return ("PC samples", advice, remedy);
            }
            Sender::Stimulus => ("stimulus writes", "print less, or four bytes to a write"),
            Sender::Exceptions => ("exception events", "leave exception trace off"),
            Sender::Data => (
                "the data watch",
                "watch a variable that is written less often, or its writes only",
            ),
            Sender::Counters => ("counter events", "enable fewer counters"),
        };
        (name, advice.into(), None)
    }

    /// An interval is named only if it is known to be longer than the one in use.
    fn sample_less(&self) -> (String, Option<Remedy>) {
        let Some(current) = self.interval else {
            let floor =
                self.link.fitting_interval.map(|fits| format!(", to at least {fits} cycles"));
            let advice = format!("lengthen the sampling interval{}", floor.unwrap_or_default());
            return (advice, Some(Remedy::LongerInterval));
        };
        let wanted = (2.0 * current).max(self.link.fitting_interval.unwrap_or(0).into());
        let enough = Sample::interval_from(wanted.ceil() as u32);
        let slowest = Sample::intervals().next_back().filter(|&last| f64::from(last) > current);
        match enough.or(slowest) {
            Some(cycles) => {
                (format!("sample every {cycles} cycles"), Some(Remedy::Interval(cycles)))
            }
            None => ("leave PC sampling off, as it cannot be slower".into(), None),
        }
    }

    /// The end of the sentence of advice. No pin is faster than the core's clock.
    fn faster_link(&self) -> String {
        match self.link.baud.map(|baud| 2 * u64::from(baud)) {
            Some(double) if self.span.settings.clock.is_some_and(|hz| double > hz) => ".".into(),
            Some(double) => format!(", or double the baud rate (to {double})."),
            None => ", or double the baud rate.".into(),
        }
    }

    fn damage(&self) -> Option<Caveat> {
        let integrity = self.integrity;
        // Where the pin fell idle, that is the finding.
        let is_place = |offset| integrity.map.places.last().is_some_and(|place| place.0 == offset);
        let idle_end = patterns::falls_idle(integrity).is_some_and(is_place);
        let places = integrity.damaged_places + integrity.gaps - u64::from(idle_end);
        if let Some(offset) = integrity.map.cut_packet.filter(|_| places == 1) {
            let message = format!(
                "A packet was cut just before offset {offset}, so the letter p there looks like \
                 an overflow. That happens when a bootloader jumps, or firmware sets the pin up \
                 again, while a packet is on its way. Wait for BUSY in ITM_TCR to clear first."
            );
            return Some(Caveat::new(Code::Damage, message));
        }
        let first = integrity.map.places.first();
        let first = first.map_or(String::new(), |(at, _)| format!(", first at offset {at}"));
        let message = format!(
            "Bytes were lost or changed on the way in {places} {}{first}. Decoding recovers, and \
             nothing is timed across such a place. If there are many, lower the baud rate or \
             shorten the wire.",
            if places == 1 { "place" } else { "places" },
        );
        (places > 0).then(|| Caveat::new(Code::Damage, message))
    }

    fn etm_damage(&self) -> Option<Caveat> {
        let message = format!(
            "Bytes of the instruction trace were lost or changed on the way, which has cost {} of \
             them. Lower the baud rate, or shorten the wire.",
            self.etm_losses.damaged_bytes
        );
        (self.etm_losses.damaged_bytes > 0).then(|| Caveat::new(Code::Damage, message))
    }

    fn etm_overflow(&self) -> Option<Caveat> {
        let message = format!(
            "The ETM dropped instruction trace {} because the link was full. Trace a smaller part \
             of the program, let the ETM stall the core, or raise the baud rate.",
            count(self.etm_losses.overflows, "time")
        );
        (self.etm_losses.overflows > 0).then(|| Caveat::new(Code::Overflow, message))
    }

    fn no_timestamps(&self) -> Option<Caveat> {
        let count = |kind: Kind| self.packets[kind as usize];
        // Damage reads as the odd timestamp or exception.
        let false_ones = self.integrity.damaged_places + self.integrity.gaps;
        let lacking = count(Kind::Exception) > false_ones && self.span.timestamps <= false_ones;
        let message = "Exceptions are traced without timestamps, so they can be counted but not \
                       timed. Set TSENA (bit 1) in ITM_TCR.";
        lacking.then(|| Caveat::new(Code::NoTimestamps, message).mended_by(Remedy::Timestamps))
    }

    fn short_timestamps(&self) -> Option<Caveat> {
        let message = "This chip loses a cycle at each timestamp: its periodic events are regular \
                       only if one is added. Without that, times are a little short, and most of \
                       the jitter is not the chip's.";
        let finding = Caveat::new(Code::ShortTimestamps, message).mended_by(Remedy::TimestampBias);
        self.span.short_timestamps.then_some(finding)
    }

    fn wrong_rate(&self) -> Option<Caveat> {
        let times = self.link_use.filter(|&share| share > OVERFULL)?;
        // The host's clock says nothing of the target's, and a gap takes time away.
        let is_timed_by_target = self.link.seconds.is_none();
        let is_all_timed = self.span.timestamps >= ENOUGH_TIMESTAMPS && !self.span.has_gaps();
        let message = format!(
            "The stream holds {times:.1} times as many bytes as the pin can send in that time. So \
             the clock or the baud rate that was given is wrong, or the target divides its \
             timestamp clock."
        );
        let finding = Caveat::new(Code::WrongRate, message).mended_by(Remedy::Rates);
        (is_timed_by_target && is_all_timed).then_some(finding)
    }
}
