//! The printf console: what firmware writes to stimulus ports.
//!
//! A [`Console`] yields [`Fragment`]s as they come. [`Lines`] joins them into lines, and [`Endings`]
//! looks for a text in them. Bytes stay bytes, so a UTF-8 character may straddle packets.

mod fragment;
mod lines;
mod report;
mod until;

use std::io::Write;

use swo::{Packet, Size};

pub use self::fragment::{Fragment, Record};
pub use self::lines::{LONGEST_LINE, Lines};
use self::report::Activity;
pub use self::until::Endings;
use crate::firmware::Labels;
use crate::firmware::defmt::{self, Message};
use crate::ground::{Caveat, ValueType};
use crate::report::About;
use crate::stream::{Analysis, Event, Gap, Needs, News, Outside, Span, Time};

/// Gathers the text of chosen ports.
///
/// It is a literal reading: a character next to damage is kept, as a reader can judge it best.
#[derive(Clone, Debug)]
pub struct Console {
    activity: Activity,
    /// For each port that carries numbers, their type.
    numbers: Box<[Option<ValueType>; 256]>,
    /// A message begins at some time, and inside the window or not.
    defmt: Option<defmt::Stream<(Option<Time>, bool)>>,
    is_timed: bool,

    bytes: Vec<u8>,
    starts: Vec<Start>,
    /// The port whose untimed text can simply be appended, or a number that is no port.
    open_port: u16,
    /// With a window: for each port that is in mid-line, whether that line began in it.
    is_line_kept: Option<Box<[Option<bool>; 256]>>,
}

/// Where a fragment begins in the console's bytes.
#[derive(Clone, Debug)]
struct Start {
    at: usize,
    port: u8,
    time: Option<Time>,
    message: Option<Box<Message>>,
}

const NO_PORT: u16 = u16::MAX;

impl Default for Console {
    /// Listens to no port.
    fn default() -> Self {
        Self::new([], None)
    }
}

impl Console {
    /// Listens to `ports`. With `numbers`, each write is one number on a line of its own.
    pub fn new(ports: impl IntoIterator<Item = u8>, numbers: Option<ValueType>) -> Self {
        let mut chosen = [false; 256];
        ports.into_iter().for_each(|port| chosen[usize::from(port)] = true);
        Self {
            activity: Activity::new(chosen),
            numbers: Box::new([numbers; 256]),
            defmt: None,
            is_timed: true,

            bytes: Vec::new(),
            starts: Vec::new(),
            open_port: NO_PORT,
            is_line_kept: None,
        }
    }

    /// Listens to the text ports of `labels`, and reads each as they say: as text, as numbers, or
    /// as defmt messages.
    pub fn with_labels(labels: &Labels<'_>) -> Self {
        let mut console = Self::new(labels.text_ports.iter().copied(), None);
        *console.numbers = std::array::from_fn(|port| labels.port_type(port as u8));
        let defmt =
            labels.defmt.clone().filter(|_| console.activity.is_chosen[usize::from(defmt::PORT)]);
        console.defmt = defmt.map(defmt::Stream::new);
        console
    }

    /// Leaves the times out. Text then waits for nothing, and is several times faster. This does
    /// nothing to a console for defmt, which must wait to learn of damage.
    #[must_use]
    pub fn untimed(mut self) -> Self {
        self.is_timed = self.defmt.is_some();
        self
    }

    /// Hands over the text that has come since the last call.
    pub fn drain(&mut self, mut visit: impl FnMut(Fragment<'_>)) {
        let ends = self.starts.iter().skip(1).map(|start| start.at).chain([self.bytes.len()]);
        for (&Start { at, port, time, ref message }, end) in self.starts.iter().zip(ends) {
            let fragment =
                Fragment { port, time, bytes: &self.bytes[at..end], message: message.as_deref() };
            if self.is_timed {
                self.activity.count_lines(fragment);
            }
            visit(fragment);
        }
        self.bytes.clear();
        self.starts.clear();
        self.open_port = NO_PORT;
    }

    /// What to know of the text that has been drained.
    pub fn report(&self, span: &Span, labels: &Labels<'_>) -> About {
        self.activity.report(span, labels)
    }

    /// What the reader of a live stream should not have to wait for until its end.
    pub fn early_caveat(&self) -> Option<Caveat> {
        self.activity.early_caveat()
    }

    /// Whether `port` has begun a defmt message in the window.
    pub(crate) fn is_in_message(&self, port: u8) -> bool {
        let start = self.defmt.as_ref().and_then(defmt::Stream::start);
        port == defmt::PORT && start.is_some_and(|(_, is_inside)| is_inside)
    }

    #[inline(always)]
    fn append(&mut self, size: Size, value: u32) {
        if size == Size::Byte && value != 0 {
            self.bytes.push(value as u8);
        } else {
            self.bytes.extend(value.to_le_bytes().into_iter().filter(|&byte| byte != 0));
        }
    }

    fn write(&mut self, port: u8, size: Size, value: u32, time: Option<Time>) {
        self.activity.has_written[usize::from(port)] = true;
        if !self.activity.is_chosen[usize::from(port)] {
            return;
        }
        if self.starts.last().is_none_or(|last| (last.port, last.time) != (port, time)) {
            self.starts.push(Start { at: self.bytes.len(), port, time, message: None });
            self.open_port = NO_PORT;
        }
        match self.numbers[usize::from(port)] {
            // Writing to a `Vec` cannot fail.
            Some(numbers) => _ = writeln!(self.bytes, "{}", numbers.read(value, size)),
            None => {
                self.append(size, value);
                self.open_port = if time.is_none() { port.into() } else { NO_PORT };
            }
        }
    }

    fn write_message(&mut self, time: Option<Time>, message: Message) {
        let at = self.bytes.len();
        _ = writeln!(self.bytes, "{message}");
        self.starts.push(Start { at, port: defmt::PORT, time, message: Some(message.into()) });
    }

    /// Keeps the whole of each line that begins in the window, and nothing of the others.
    pub(crate) fn write_by_line(&mut self, event: &Event, is_inside: bool) {
        let Packet::Instrumentation { port, size, value } = event.packet else { return };
        if let Some(stream) = self.defmt.as_mut().filter(|_| port == defmt::PORT) {
            self.activity.has_written[usize::from(port)] = true;
            let messages = stream.write(size, value, event.suspect, (event.time, is_inside));
            let kept = messages.into_iter().filter(|&((_, is_inside), _)| is_inside);
            return kept.for_each(|((time, _), message)| self.write_message(time, message));
        }
        let is_text =
            self.activity.is_chosen[usize::from(port)] && self.numbers[usize::from(port)].is_none();
        if self.is_line_kept.is_none() || !is_text {
            if is_inside {
                self.write(port, size, value, event.time);
            }
            return;
        }
        for byte in value.to_le_bytes().into_iter().filter(|&byte| byte != 0) {
            let Some(lines) = &mut self.is_line_kept else { return };
            let line = &mut lines[usize::from(port)];
            let is_kept = line.unwrap_or(is_inside);
            *line = (byte != b'\n').then_some(is_kept);
            if is_kept {
                self.write(port, Size::Byte, byte.into(), event.time);
            }
        }
    }

    #[inline(always)]
    fn write_untimed(&mut self, packet: Packet) {
        match packet {
            Packet::Instrumentation { port, size, value } if u16::from(port) == self.open_port => {
                self.append(size, value);
            }
            Packet::Instrumentation { port, size, value } => self.write(port, size, value, None),
            _ => {}
        }
    }
}

impl Analysis for Console {
    #[inline(always)]
    fn needs(&self) -> Needs {
        if self.is_timed { Needs::TIME } else { Needs::PACKETS }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Literal(item) if !self.is_timed => self.write_untimed(item.packet),
            News::LiteralBytes([_, ..]) => self.activity.has_bytes = true,
            News::Second => self.activity.seconds += 1,
            _ => {}
        }
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        self.is_timed && matches!(packet, Packet::Instrumentation { .. })
    }

    fn event(&mut self, event: Event) {
        self.write_by_line(&event, true);
    }

    fn join_stream(&mut self, before: &Span) {
        if before.settings.window.is_some() {
            self.is_timed = true;
            self.is_line_kept = Some(Box::new([None; 256]));
        }
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.write_by_line(&event, false),
            Outside::Gap(gap) => self.gap(gap),
            _ => {}
        }
    }

    fn awaits_more(&self) -> bool {
        self.is_in_message(defmt::PORT)
            || self.is_line_kept.as_ref().is_some_and(|lines| lines.contains(&Some(true)))
    }

    fn gap(&mut self, gap: Gap) {
        self.defmt.iter_mut().for_each(|stream| stream.gap(gap.overflow));
    }
}
