//! From the bytes of instruction trace to steps.

use swo_etm::{Step, Walker, v4};

use super::packets::Packets;
use super::program::Program;
use super::report::{Followed, Totals};
use crate::firmware::Symbols;
use crate::stream::{Analysis, Event, Gap, Needs, News, Span};

/// Something that a [`Tracer`] feeds. A pair or an `Option` of observers is one too.
pub trait Observer {
    /// The next step of the program.
    fn step(&mut self, step: Step);

    /// The trace has ended.
    fn finish(&mut self) {}
}

impl<O: Observer> Observer for Option<O> {
    #[inline(always)]
    fn step(&mut self, step: Step) {
        if let Some(observer) = self {
            observer.step(step);
        }
    }

    fn finish(&mut self) {
        self.iter_mut().for_each(O::finish);
    }
}

impl<A: Observer, B: Observer> Observer for (A, B) {
    #[inline(always)]
    fn step(&mut self, step: Step) {
        self.0.step(step);
        self.1.step(step);
    }

    fn finish(&mut self) {
        self.0.finish();
        self.1.finish();
    }
}

/// Decodes instruction trace, and follows it through a program. It takes nothing from the ITM, and
/// knows of no time and so of no window.
#[derive(Debug)]
pub struct Tracer<'a, O> {
    /// What is being fed.
    pub observer: O,
    program: Program<'a>,
    packets: Packets,
    has_conditionals: bool,
    walker: Walker,
    totals: Totals,
    span: Span,
}

/// Shows a step to the totals and to the observer.
macro_rules! visit {
    ($tracer:ident) => {
        &mut pass_to(&mut $tracer.totals, &mut $tracer.observer)
    };
}

#[inline(always)]
fn pass_to(totals: &mut Totals, observer: &mut impl Observer) -> impl FnMut(Step) {
    #[inline(always)]
    |step| {
        totals.count(step);
        observer.step(step);
    }
}

impl<'a, O: Observer> Tracer<'a, O> {
    /// `symbols` must be those of the very build that was traced.
    pub fn new(symbols: &'a Symbols, observer: O) -> Self {
        let program = Program::new(symbols);
        Self {
            observer,
            program,
            packets: Packets::default(),
            has_conditionals: false,
            walker: Walker::new(),
            totals: Totals::default(),
            span: Span::default(),
        }
    }

    /// How much has been seen so far, and how sound it was.
    pub fn totals(&self) -> Followed {
        let Self { totals, has_conditionals, .. } = *self;
        Followed {
            totals,
            has_conditionals,
            version: Some(self.packets.version()),
            span: self.span.clone(),
        }
    }

    #[inline(never)]
    fn feed(&mut self, bytes: &[u8]) {
        let Packets::V3(decoder) = &mut self.packets else { return };
        decoder.feed(bytes).for_each(
            #[inline(always)]
            |item| {
                self.totals.damaged_bytes += item.damaged_bytes();
                self.walker.take(item.packet, &mut self.program, visit!(self));
            },
        );
    }

    #[inline(never)]
    fn feed_v4(&mut self, bytes: &[u8]) {
        let Packets::V4(decoder) = &mut self.packets else { return };
        for item in decoder.get_or_insert_with(|| v4::Decoder::suited_to(bytes)).feed(bytes) {
            self.totals.damaged_bytes += item.damaged_bytes();
            self.has_conditionals |=
                matches!(item.packet, v4::Packet::TraceInfo { has_conditionals: true, .. });
            self.walker.take_v4(item.packet, &mut self.program, visit!(self));
        }
    }

    fn etm_gap(&mut self) {
        self.cut();
        self.lose_track();
    }

    fn lose_track(&mut self) {
        match self.packets {
            Packets::V3(_) => self.walker.gap(visit!(self)),
            Packets::V4(_) => self.walker.gap_v4(&mut self.program, visit!(self)),
        }
    }

    /// Damage is reported once it ends, so that at the end of the bytes comes only now.
    fn cut(&mut self) {
        if let damaged @ 1.. = self.packets.finish() {
            self.totals.damaged_bytes += damaged;
            self.lose_track();
        }
    }
}

impl<O: Observer> Analysis for Tracer<'_, O> {
    #[inline(always)]
    fn needs(&self) -> Needs {
        Needs::ETM
    }

    fn join_stream(&mut self, before: &Span) {
        self.span = before.clone();
    }

    fn wants(&self, _: &swo::Packet) -> bool {
        false
    }

    fn event(&mut self, _: Event) {}

    fn gap(&mut self, _: Gap) {}

    #[inline(always)]
    fn news(&mut self, news: News<'_>) {
        match news {
            News::EtmVersion(version) => self.packets = Packets::of(version),
            News::Etm(bytes) if matches!(self.packets, Packets::V3(_)) => self.feed(bytes),
            News::Etm(bytes) => self.feed_v4(bytes),
            News::EtmGap => self.etm_gap(),
            News::End(span) => self.span = span.clone(),
            _ => {}
        }
    }

    fn finish(&mut self, _: u64) {
        self.cut();
        match self.packets {
            Packets::V3(_) => self.walker.finish(visit!(self)),
            Packets::V4(_) => self.walker.finish_v4(&mut self.program, visit!(self)),
        }
        self.observer.finish();
    }
}
