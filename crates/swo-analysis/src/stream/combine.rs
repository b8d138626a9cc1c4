//! Whatever holds analyses is an analysis.

use swo::Packet;

use super::analysis::{Analysis, Needs, News, Outside};
use super::event::{Event, Gap};
use super::span::Span;

/// Passes every call on to the parts of `$holder`, which `$parts` and `$parts_mut` list.
macro_rules! pass_on {
    (<$($generic:ident $(: ?$sized:ident)?),*> $holder:ty, $this:ident, $parts:expr, $parts_mut:expr) => {
        impl<$($generic: Analysis $(+ ?$sized)?),*> Analysis for $holder {
            #[inline(always)]
            fn wants(&$this, packet: &Packet) -> bool {
                // `Iterator::any` would not always be inlined.
                for part in $parts {
                    if part.wants(packet) {
                        return true;
                    }
                }
                false
            }

            #[inline(always)]
            fn needs(&$this) -> Needs {
                $parts.into_iter().map(|part| part.needs()).collect()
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

            #[inline(always)]
            fn news(&mut $this, news: News<'_>) {
                for part in $parts_mut {
                    part.news(news);
                }
            }

            fn finish(&mut $this, cycles: u64) {
                $parts_mut.into_iter().for_each(|part| part.finish(cycles));
            }

            fn join_stream(&mut $this, before: &Span) {
                $parts_mut.into_iter().for_each(|part| part.join_stream(before));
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
