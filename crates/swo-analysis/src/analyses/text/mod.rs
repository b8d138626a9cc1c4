//! The printf console: what firmware writes to stimulus ports.
//!
//! A [`Console`] yields [`Fragment`]s as they come. [`Lines`] joins them into lines, and [`Endings`]
//! looks for a text in them. Bytes stay bytes, so a UTF-8 character may straddle packets.

mod fragment;
mod guess;
mod lines;
mod report;
mod until;

use std::io::Write;

use swo::{Packet, Size};

pub use self::fragment::{Fragment, Record};
use self::guess::Guess;
pub use self::lines::{LONGEST_LINE, Lines};
use self::report::Activity;
pub use self::until::Endings;
pub(crate) use self::until::Until;
use crate::firmware::Labels;
use crate::firmware::defmt::{self, Beginning, Message};
use crate::ground::ValueType;

use crate::stream::{Analysis, Event, Gap, Needs, News, Outside, Span, Time};

/// Gathers the text of chosen ports.
///
/// It is a literal reading: a character next to damage is kept, as a reader can judge it best.
#[derive(Clone, Debug, Default)]
pub struct Console {
    /// By number. Empty if none is listened to.
    ports: Vec<Port>,
    activity: Activity,
    /// A message begins at some time, and inside the window or not.
    defmt: Option<defmt::Stream<(Option<Time>, bool)>>,
    /// Only until it shows whether port 0 carries those messages.
    guess: Option<Guess>,
    is_untimed: bool,
    has_window: bool,
    bytes: Vec<u8>,
    starts: Vec<Start>,
    /// The port whose untimed text can simply be appended.
    open_port: Option<u8>,
    /// Packets have been lost since the last text.
    follows_loss: bool,
    /// Whether any text has come, and whether damage came before it. That may be the junk at the
    /// start.
    has_text: bool,
    has_early_damage: bool,
    is_old: bool,
}

#[derive(Clone, Copy, Debug, Default)]
struct Port {
    is_chosen: bool,
    has_written: bool,
    /// The type of its numbers, if it carries those.
    numbers: Option<ValueType>,
    /// Whether the text that has been drained ends in mid-line.
    is_mid_line: bool,
    /// With a window and in mid-line: whether that line began in the window.
    is_line_kept: Option<bool>,
}

/// Where a fragment begins in the console's bytes.
#[derive(Clone, Debug, Default)]
struct Start {
    at: usize,
    port: u8,
    time: Option<Time>,
    message: Option<Box<Message>>,
    is_cut: bool,
    follows_loss: bool,
}

impl Console {
    /// Listens to `ports`. With `numbers`, each write is one number on a line of its own.
    pub fn new(ports: impl IntoIterator<Item = u8>, numbers: Option<ValueType>) -> Self {
        let mut all = vec![Port { numbers, ..Port::default() }; 256];
        ports.into_iter().for_each(|port| all[usize::from(port)].is_chosen = true);
        Self { ports: all, ..Self::default() }
    }

    /// Listens to the text ports of `labels`, and reads each as they say: as text, as numbers, or
    /// as defmt messages.
    pub fn with_labels(labels: &Labels<'_>) -> Self {
        let mut console = Self::new(labels.text_ports.iter().copied(), None);
        for (number, port) in (0..=u8::MAX).zip(&mut console.ports) {
            port.numbers = labels.port_type(number);
        }
        let defmt = labels.defmt.clone().filter(|_| labels.text_ports.contains(&defmt::PORT));
        console.guess = (defmt.is_some() && labels.is_defmt_guessed).then(Guess::default);
        console.defmt = defmt.map(defmt::Stream::new);
        console
    }

    /// Leaves the times out. Text then waits for nothing, and is several times faster. This does
    /// nothing to a console for defmt, which must wait to learn of damage.
    #[must_use]
    pub fn untimed(mut self) -> Self {
        self.is_untimed = self.defmt.is_none();
        self
    }

    /// Hands over the text that has come since the last call.
    pub fn drain(&mut self, mut visit: impl FnMut(Fragment<'_>)) {
        let ends = self.starts.iter().skip(1).map(|start| start.at).chain([self.bytes.len()]);
        for (&Start { at, port, time, ref message, is_cut, follows_loss }, end) in
            self.starts.iter().zip(ends)
        {
            if message.is_some() && self.is_distrusted() {
                continue;
            }
            let (bytes, message) = (&self.bytes[at..end], message.as_deref());
            let fragment = Fragment { port, time, bytes, message, is_cut, follows_loss };
            if let Some(port) = self.ports.get_mut(usize::from(port)).filter(|_| !self.is_untimed) {
                self.activity.count_lines(fragment, &mut port.is_mid_line);
            }
            visit(fragment);
        }
        self.bytes.clear();
        self.starts.clear();
        self.open_port = None;
    }

    /// Whether defmt messages are left out, as their table is that of another program.
    pub(crate) fn is_distrusted(&self) -> bool {
        self.defmt.as_ref().is_some_and(|stream| stream.defmt.is_distrusted())
    }

    /// Whether `port` has begun a defmt message in the window.
    pub(crate) fn is_in_message(&self, port: u8) -> bool {
        let start = self.defmt.as_ref().and_then(defmt::Stream::start);
        let first_held = self.guess.as_ref().and_then(|guess| guess.writes.first());
        let is_inside =
            start.map(|(_, is_inside)| is_inside).or(first_held.map(|&(_, is_inside)| is_inside));
        port == defmt::PORT && is_inside == Some(true)
    }

    /// Reads the writes that have waited for the guess.
    fn end_guess(&mut self, is_defmt: bool) {
        let Some(guess) = self.guess.take_if(|guess| !guess.writes.is_empty()) else { return };
        self.defmt.take_if(|_| !is_defmt);
        guess.writes.iter().for_each(|(event, is_inside)| self.write_by_line(event, *is_inside));
    }

    /// Begins a fragment.
    fn begin(&mut self, port: u8, time: Option<Time>) -> &mut Start {
        let follows_loss = std::mem::take(&mut self.follows_loss);
        self.has_text = true;
        self.open_port = None;
        let index = self.starts.len();
        self.starts.push(Start {
            at: self.bytes.len(),
            port,
            time,
            follows_loss,
            ..Start::default()
        });
        &mut self.starts[index]
    }

    #[cold]
    fn lose_packets(&mut self, is_overflow: bool) {
        self.follows_loss |= is_overflow || self.has_text;
        self.has_early_damage |= !self.follows_loss;
        self.open_port = None;
    }

    #[inline(always)]
    fn literal(&mut self, packet: Packet) {
        match packet {
            Packet::Instrumentation { .. } => self.write_untimed(packet),
            Packet::Overflow => self.lose_packets(true),
            _ if packet.shows_damage() => self.lose_packets(false),
            _ => {}
        }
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
        let Some(state) = self.ports.get_mut(usize::from(port)) else { return };
        state.has_written = true;
        let Port { is_chosen: true, numbers, .. } = *state else { return };
        let goes_on = |last: &Start| (last.port, last.time) == (port, time) && !last.is_cut;
        if self.follows_loss || !self.starts.last().is_some_and(goes_on) {
            self.begin(port, time);
        }
        match numbers {
            // Writing to a `Vec` cannot fail.
            Some(numbers) => _ = writeln!(self.bytes, "{}", numbers.read(value, size)),
            None => {
                self.append(size, value);
                self.open_port = time.is_none().then_some(port);
            }
        }
    }

    fn write_message(&mut self, time: Option<Time>, message: Message) {
        let line = format!("{message}\n");
        self.begin(defmt::PORT, time).message = Some(message.into());
        self.bytes.extend(line.bytes());
    }

    /// Takes a write to a line that is open, if it cannot end that line. Then nothing need be drained.
    pub(crate) fn extends_line(&mut self, packet: Packet) -> bool {
        let Packet::Instrumentation { port, value, .. } = packet else { return false };
        let is_text = self.defmt.is_none() || port != defmt::PORT;
        let extends = is_text && self.bytes.len() < 256 && !value.to_le_bytes().contains(&b'\n');
        if extends {
            self.write_untimed(packet);
        }
        extends
    }

    /// Keeps the whole of each line that begins in the window, and nothing of the others.
    pub(crate) fn write_by_line(&mut self, event: &Event, is_inside: bool) {
        let Packet::Instrumentation { port, size, value } = event.packet else { return };
        let Some(state) = self.ports.get_mut(usize::from(port)) else { return };
        if let Some(guess) = self.guess.as_mut().filter(|_| port == defmt::PORT) {
            return guess
                .is_defmt(event, is_inside)
                .into_iter()
                .for_each(|is_defmt| self.end_guess(is_defmt));
        }
        if let Some(stream) = self.defmt.as_mut().filter(|_| port == defmt::PORT) {
            state.has_written = true;
            let messages = stream.write(size, value, event.suspect, (event.time, is_inside));
            let kept = messages.into_iter().filter(|&((_, is_inside), _)| is_inside);
            return kept.for_each(|((time, _), message)| self.write_message(time, message));
        }
        if !self.has_window || !state.is_chosen || state.numbers.is_some() {
            if is_inside {
                self.write(port, size, value, event.time);
            }
            return;
        }
        for byte in value.to_le_bytes().into_iter().filter(|&byte| byte != 0) {
            let line = &mut self.ports[usize::from(port)].is_line_kept;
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
            Packet::Instrumentation { port, size, value } if Some(port) == self.open_port => {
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
        if self.is_untimed { Needs::PACKETS } else { Needs::TIME }
    }

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::Literal(item) if self.is_untimed => self.literal(item.packet),
            News::LiteralBytes([_, ..]) => self.activity.has_bytes = true,
            News::SourceGap => self.begin(0, None).is_cut = true,
            News::IsOld(is_old) => {
                self.end_guess(false);
                self.is_old = is_old;
            }
            News::Second => {
                self.activity.seconds += 1;
                self.end_guess(false);
            }
            _ => {}
        }
    }

    #[inline(always)]
    fn wants(&self, packet: &Packet) -> bool {
        !self.is_untimed && matches!(packet, Packet::Instrumentation { .. })
    }

    fn event(&mut self, event: Event) {
        self.write_by_line(&event, true);
    }

    fn join_stream(&mut self, before: &Span) {
        self.has_window = before.settings.window.is_some();
        self.is_untimed &= !self.has_window;
        if let Some(stream) = &mut self.defmt {
            stream.begin(&before.defmt_beginning, (None, false));
        }
        // All that came before the part has been read as messages.
        self.guess.take_if(|_| matches!(before.defmt_beginning, Beginning::After { .. }));
    }

    fn outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.write_by_line(&event, false),
            Outside::Gap(gap) if self.awaits_more() => self.gap(gap),
            Outside::Gap(gap) => self.defmt.iter_mut().for_each(|stream| stream.gap(gap.overflow)),
            _ => {}
        }
    }

    fn awaits_more(&self) -> bool {
        self.is_in_message(defmt::PORT)
            || self.ports.iter().any(|port| port.is_line_kept == Some(true))
    }

    fn gap(&mut self, gap: Gap) {
        self.defmt.iter_mut().for_each(|stream| stream.gap(gap.overflow));
        self.lose_packets(gap.overflow);
    }

    fn finish(&mut self, _: u64) {
        self.end_guess(false);
    }
}
