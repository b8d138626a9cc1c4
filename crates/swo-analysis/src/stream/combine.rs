//! Whatever holds analyses is an analysis.

use swo::{Item, Packet};

use super::analysis::{Analysis, Needs, Outside};
use super::event::{Event, Gap, Time};
use super::span::Span;
use super::thread::Switch;

/// Passes every call on to the parts of `$holder`, which `$parts` and `$parts_mut` list.
macro_rules! pass_on {
    (<$($generic:ident $(: ?$sized:ident)?),*> $holder:ty, $this:ident, $parts:expr, $parts_mut:expr) => {
        impl<$($generic: Analysis $(+ ?$sized)?),*> Analysis for $holder {
            #[inline(always)]
            fn wants(&$this, packet: &Packet) -> bool {
                $parts.into_iter().any(|part| part.wants(packet))
            }

            #[inline(always)]
            fn needs(&$this) -> Needs {
                $parts.into_iter().map(|part| part.needs()).max().unwrap_or(Needs::Packets)
            }

            #[inline(always)]
            fn event(&mut $this, event: Event) {
                for part in $parts_mut {
                    if part.wants(&event.packet) {
                        part.event(event);
                    }
                }
            }

            fn outside(&mut $this, news: Outside) {
                for part in $parts_mut {
                    if !matches!(news, Outside::Event(event) if !part.wants(&event.packet)) {
                        part.outside(news);
                    }
                }
            }

            fn awaits_more(&$this) -> bool {
                $parts.into_iter().any(|part| part.awaits_more())
            }

            fn gap(&mut $this, gap: Gap) {
                $parts_mut.into_iter().for_each(|part| part.gap(gap));
            }

            fn switch(&mut $this, switch: Switch) {
                $parts_mut.into_iter().for_each(|part| part.switch(switch));
            }

            fn tick(&mut $this) {
                $parts_mut.into_iter().for_each(|part| part.tick());
            }

            fn pause(&mut $this) {
                $parts_mut.into_iter().for_each(|part| part.pause());
            }

            fn finish(&mut $this, cycles: u64) {
                $parts_mut.into_iter().for_each(|part| part.finish(cycles));
            }

            fn join_stream(&mut $this, before: &Span) {
                $parts_mut.into_iter().for_each(|part| part.join_stream(before));
            }

            #[inline(always)]
            fn clock_moved(&mut $this, now: Time) {
                $parts_mut.into_iter().for_each(|part| part.clock_moved(now));
            }

            fn second_passed(&mut $this) {
                $parts_mut.into_iter().for_each(|part| part.second_passed());
            }

            #[inline(always)]
            fn literal(&mut $this, item: Item) {
                $parts_mut.into_iter().for_each(|part| part.literal(item));
            }

            fn wants_etm(&$this) -> bool {
                $parts.into_iter().any(|part| part.wants_etm())
            }

            fn etm_bytes(&mut $this, bytes: &[u8]) {
                $parts_mut.into_iter().for_each(|part| part.etm_bytes(bytes));
            }

            fn etm_gap(&mut $this) {
                $parts_mut.into_iter().for_each(|part| part.etm_gap());
            }

            fn literal_bytes(&mut $this, bytes: &[u8]) {
                $parts_mut.into_iter().for_each(|part| part.literal_bytes(bytes));
            }
        }
    };
}

macro_rules! pass_on_in_tuple {
    ($($generic:ident $index:tt),*) => {
        pass_on!(
            <$($generic),*> ($($generic,)*),
            self,
            [$(&self.$index as &dyn Analysis),*],
            [$(&mut self.$index as &mut dyn Analysis),*]
        );
    };
}

pass_on!(<A: ?Sized> &mut A, self, [&**self], [&mut **self]);
pass_on!(<A: ?Sized> Box<A>, self, [&**self], [&mut **self]);
pass_on!(<A> Option<A>, self, self.iter(), self.iter_mut());
pass_on!(<A> Vec<A>, self, self.iter(), self.iter_mut());
pass_on_in_tuple!(A 0, B 1);
pass_on_in_tuple!(A 0, B 1, C 2);
pass_on_in_tuple!(A 0, B 1, C 2, D 3);
pass_on_in_tuple!(A 0, B 1, C 2, D 3, E 4);
