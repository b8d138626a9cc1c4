//! From the bytes of instruction trace to steps.

use swo_etm::{Decoder, Item, Step, Walker};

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
    decoder: Decoder,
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
            decoder: Decoder::new(),
            walker: Walker::new(),
            totals: Totals::default(),
            span: Span::default(),
        }
    }

    /// How much has been seen so far, and how sound it was.
    pub fn totals(&self) -> Followed {
        Followed { totals: self.totals, span: self.span.clone() }
    }

    #[inline(never)]
    fn feed(&mut self, bytes: &[u8]) {
        self.decoder.feed(bytes).for_each(
            #[inline(always)]
            |item| {
                self.totals.damaged_bytes += damaged_bytes(item);
                self.walker.take(item.packet, &mut self.program, visit!(self));
            },
        );
    }

    fn etm_gap(&mut self) {
        self.cut();
        self.walker.gap(visit!(self));
    }

    /// Damage is reported once it ends, so that at the end of the bytes comes only now.
    fn cut(&mut self) {
        if let Some(item) = self.decoder.finish().filter(|&item| damaged_bytes(item) > 0) {
            self.totals.damaged_bytes += item.length;
            self.walker.gap(visit!(self));
        }
    }
}

#[inline(always)]
pub(crate) fn damaged_bytes(item: Item) -> u64 {
    if item.packet.shows_damage() { item.length } else { 0 }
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
            News::Etm(bytes) => self.feed(bytes),
            News::EtmGap => self.etm_gap(),
            News::End(span) => self.span = span.clone(),
            _ => {}
        }
    }

    fn finish(&mut self, _: u64) {
        self.cut();
        self.walker.finish(visit!(self));
        self.observer.finish();
    }
}
