//! The edges of a window: what is open there is drawn from the edge, or up to it.

use swo::{Packet, Size};

use super::Timeline;
use super::writer::{Mark, Track};
use crate::stream::{Analysis, Event, Outside};

impl Timeline<'_> {
    pub(super) fn follow_outside(&mut self, news: Outside) {
        match news {
            Outside::Event(event) => self.follow_event(event),
            Outside::Switch(switch) => self.switch(switch),
            Outside::Gap(gap) => {
                self.threads.follower.gap(gap);
                self.draw_calls(None);
                self.hidden_handlers.clear();
                self.tags.open.clear();
                self.console.gap(gap);
                self.data.outside(news);
            }
            Outside::WindowOpens(cycles) => self.begin_open_slices(cycles),
            Outside::WindowCloses(cycles) => {
                self.end_all_slices(Some(cycles));
                self.draw_thread_edge(cycles, false);
                self.is_in_window = false;
            }
        }
        self.draw_accesses();
    }

    fn follow_event(&mut self, event: Event) {
        self.follow_calls(event);
        match event.packet {
            _ if event.junk => {}
            Packet::Exception { .. } => event.follow_nesting(&mut self.hidden_handlers),
            Packet::Instrumentation { port, size, value } if port == self.labels.tag_port => {
                if size == Size::Byte {
                    self.tags.apply(self.tags.on_tag(value as u8), ());
                }
            }
            Packet::Instrumentation { .. } if !self.console.wants(&event.packet) => {}
            Packet::Instrumentation { .. } => {
                self.console.outside(Outside::Event(event));
                self.draw_text(false);
            }
            _ => self.data.outside(Outside::Event(event)),
        }
    }

    fn begin_open_slices(&mut self, cycles: u64) {
        self.is_in_window = true;
        self.drawn_until = Some(cycles);
        self.window_start = cycles;
        self.draw_thread_edge(cycles, true);
        for number in std::mem::take(&mut self.hidden_handlers) {
            self.begin_handler_slice(number, cycles);
        }
        for (tag, ()) in self.tags.open.clone() {
            self.mark(Track::Tags, cycles, Mark::Begin(&self.labels.tag_names.name(tag as u8)));
        }
    }
}
