//! What it takes to be an analysis.

use swo::{Item, Packet};

use super::event::{Event, Gap, Switch, Time};
use super::span::Span;

bitflags::bitflags! {
    /// What an analysis needs. An [`Engine`](crate::Engine) works out no more than is asked for.
    #[derive(Clone, Copy, Debug, PartialEq, Eq)]
    pub struct Needs: u8 {
        /// The packets as the bytes have them, as [`News::Literal`], with no wait.
        const PACKETS = 1;
        /// Events with all their context but their time. They wait a few bytes, for signs of damage.
        const TRUST = 1 << 1 | Self::PACKETS.bits();
        /// Events with their time. They wait for their timestamp too.
        const TIME = 1 << 2 | Self::TRUST.bits();
        /// Instruction trace, as [`News::Etm`].
        const ETM = 1 << 3;
        /// The kernel's threads, if the stream shows any.
        const THREADS = 1 << 4 | Self::TRUST.bits();
    }
}

/// What only some analyses have a use for.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub enum News<'a> {
    /// Another thread runs from here on, or it is no longer known which does.
    Switch(Switch),
    /// A believed timestamp has moved the clock. The events that it stamps have come already.
    ClockMoved(Time),
    /// An item as soon as it is decoded, and so ahead of its event. Nothing has been judged.
    Literal(Item),
    /// The bytes of the stream, after the items that end in them.
    LiteralBytes(&'a [u8]),
    /// A live stream has paused, and every event so far has been passed on.
    Pause,
    /// Another second of a live stream has passed, busy or silent.
    Second,
    /// The version of the instruction trace that follows. Without this, it is ETMv3.
    EtmVersion(swo_etm::Version),
    /// The next bytes of instruction trace.
    Etm(&'a [u8]),
    /// The source may have lost bytes of that trace here.
    EtmGap,
    /// The source has lost bytes. Every event before them has been passed on.
    SourceGap,
    /// Whether what follows was in a followed file before this run. Every event before it has been
    /// passed on.
    IsOld(bool),
    /// The stream has ended, and this was all of it. [`Analysis::finish`] follows.
    End(&'a Span),
}

/// What an analysis is told of a stream beyond its [window](crate::Window), so that it knows
/// what was open.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Outside {
    /// A wanted packet before or after the window.
    Event(Event),
    /// A gap there.
    Gap(Gap),
    /// A change of thread there.
    Switch(Switch),
    /// The window begins, at this time.
    WindowOpens(Time),
    /// The window ends, at this time.
    WindowCloses(Time),
}

/// Something that an [`Engine`](crate::Engine) feeds.
///
/// Analyses combine. A tuple, `Vec`, `Option`, `Box` or `&mut` of analyses is an analysis, and all
/// of its parts share one context.
///
/// ```
/// use swo::Packet;
/// use swo_analysis::{Analysis, Engine, Event, Gap, Settings};
///
/// /// Counts the writes to stimulus ports that handlers make.
/// struct PrintsInHandlers(u64);
///
/// impl Analysis for PrintsInHandlers {
///     fn wants(&self, packet: &Packet) -> bool {
///         matches!(packet, Packet::Instrumentation { .. })
///     }
///
///     fn event(&mut self, event: Event) {
///         let in_handler = event.exception.is_some_and(|number| number.0 > 0);
///         self.0 += u64::from(in_handler && !event.suspect);
///     }
///
///     fn gap(&mut self, _: Gap) {}
/// }
///
/// let mut engine = Engine::new(PrintsInHandlers(0), Settings::default());
/// engine.feed(&[0x01, b'a']); // A write in thread mode.
/// engine.feed(&[0x0e, 0x0f, 0x10]); // SysTick is entered.
/// engine.feed(&[0x01, b'b']);
/// engine.finish();
/// assert_eq!(engine.analysis.0, 1);
/// ```
pub trait Analysis {
    /// Whether to be given this packet as an event.
    ///
    /// Local timestamps, overflows and damage are never events: they are the context.
    fn wants(&self, packet: &Packet) -> bool;

    /// The next wanted packet.
    fn event(&mut self, event: Event);

    /// Packets are missing here, so no duration across this point is known.
    fn gap(&mut self, gap: Gap);

    /// What the engine must work out. The answer must not change while a stream is read.
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::TIME
    }

    /// Comes before all else. `before` is the part of the stream that this analysis will not see,
    /// which is usually none, and it carries the settings. It comes again, before the first event,
    /// once the start of the stream has added to those.
    fn join_stream(&mut self, _before: &Span) {}

    /// Everything else that happens. This is compiled into the decoder's loop, so keep it short.
    #[inline(always)]
    fn news(&mut self, _news: News<'_>) {}

    /// With a [window](crate::Settings::window), events, gaps and switches are those in it, and
    /// this gets the rest.
    #[inline(always)]
    fn outside(&mut self, _news: Outside) {}

    /// Whether something that began in the window has not ended. Reading goes on for its sake.
    fn awaits_more(&self) -> bool {
        false
    }

    /// The stream has ended, at the time `cycles` or at the end of the window.
    fn finish(&mut self, _cycles: u64) {}
}
