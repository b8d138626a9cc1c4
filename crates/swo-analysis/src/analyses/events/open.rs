//! What was already open when a window began.

use swo::{Action, ExceptionNumber, Packet, Size};

use super::entry::{Entry, What};
use crate::firmware::Learned;
use crate::stream::{Outside, Span, Switch, TagLanes, Time};

#[derive(Debug)]
pub(super) struct Open {
    tag_port: u8,
    switch: Switch,
    /// Each with the time of its entry. `None` if tags are kept by threads that are not followed.
    tags: Option<TagLanes<Option<Time>>>,
    handlers: Vec<(ExceptionNumber, Option<Time>)>,
}

impl Open {
    pub(super) fn new(tag_port: u8, before: &Span) -> Self {
        let has_threads = before.settings.threads.is_some();
        let tags =
            (has_threads || before.likely_threads.is_none()).then(|| TagLanes::new(has_threads));
        Self { tag_port, switch: Switch::default(), tags, handlers: Vec::new() }
    }

    /// Takes what has happened before the window.
    pub(super) fn take(&mut self, news: Outside) {
        match news {
            Outside::Switch(switch) => self.switch = switch,
            Outside::Gap(_) => {
                self.handlers.clear();
                self.tags.iter_mut().for_each(TagLanes::clear);
            }
            Outside::Event(event) => match (event.packet, &mut self.tags) {
                (Packet::Exception { number, action }, _) => {
                    let transition = event.transition.unwrap_or_default();
                    self.handlers.truncate(transition.kept.into());
                    if transition.depth > transition.kept {
                        self.handlers
                            .push((number, event.time.filter(|_| action == Action::Enter)));
                    }
                }
                (Packet::Instrumentation { port, size: Size::Byte, value }, Some(tags))
                    if port == self.tag_port && !event.suspect =>
                {
                    tags.change(value as u8, event.thread, event.time);
                }
                _ => {}
            },
            _ => {}
        }
    }

    /// The thread, its tags and the handlers, each from the outermost in.
    pub(super) fn entries(&self, learned: &Learned) -> Vec<Entry> {
        let entry = |time: Option<Time>, depth, what| Entry {
            time: time.map(|it| it.cycles),
            depth,
            what,
            is_open: true,
        };
        let thread = self.switch.to.map(|thread| {
            let what = What::Thread {
                address: thread.address,
                name: learned.name(thread.address),
                waited: None,
            };
            entry(self.switch.time.filter(|_| !self.switch.is_found), 0, what)
        });
        let tags = self.tags.iter().flat_map(|tags| tags.of(self.switch.to));
        let tags =
            tags.map(|&(tag, time)| entry(time, 0, What::Tag { tag: tag as u8, entered: true }));
        let handlers = (0..).zip(&self.handlers);
        let handlers = handlers.map(|(depth, &(number, time))| {
            entry(time, depth, What::Enter { number, behind: None })
        });
        thread.into_iter().chain(tags).chain(handlers).collect()
    }
}
