//! The story's text.

use swo::ExceptionNumber;
use swo_analysis::events::{Entry, What};
use swo_analysis::{Labels, data};

use crate::commands::data::put_access;
use crate::output::backwards::Backwards;
use crate::output::safe::{printable, without_colours};

const TIME_WIDTH: usize = 12;
const DELTA_WIDTH: usize = 12;
/// Deeper nesting is indented no further.
const DEEPEST: usize = 16;

pub(super) struct StoryLines<'a> {
    labels: &'a Labels<'a>,
    clock: Option<u64>,
    /// Each is worked out when it is first needed.
    handlers: Vec<Option<String>>,
    variables: [String; 4],
    last_time: Option<u64>,
}

impl<'a> StoryLines<'a> {
    pub(super) fn new(labels: &'a Labels<'a>, clock: Option<u64>) -> Self {
        Self {
            labels,
            clock,
            handlers: vec![None; 512],
            variables: [0, 1, 2, 3].map(|at| printable(&labels.variables.name(at)).into()),
            last_time: None,
        }
    }

    /// The time, the time since the last line, and the indentation.
    #[inline(always)]
    fn put_start(&mut self, out: &mut Vec<u8>, entry: &Entry) {
        let mut start = Backwards::new();
        let time = entry.time.filter(|_| !entry.is_open);
        if let Some((now, last)) = time.zip(self.last_time) {
            start.span(now.abs_diff(last), self.clock).text(if now >= last { b"+" } else { b"-" });
        }
        self.last_time = time.or(self.last_time);
        let length = start.pad(DELTA_WIDTH).len();
        match (entry.time, self.clock) {
            (None, _) => start.text(b"-"),
            (Some(cycles), None) => start.whole(cycles),
            (Some(cycles), Some(clock)) => start.text(b" s").fixed(cycles as f64 / clock as f64, 6),
        };
        start.pad(length + TIME_WIDTH).put(out, 2 + 2 * usize::from(entry.depth).min(DEEPEST));
    }

    #[inline(always)]
    fn put_handler(&mut self, out: &mut Vec<u8>, number: ExceptionNumber) {
        let name = self.handlers[usize::from(number.0) % 512]
            .get_or_insert_with(|| printable(&self.labels.exception(number)).into());
        out.extend_from_slice(name.as_bytes());
    }

    pub(super) fn write(&mut self, out: &mut Vec<u8>, entry: &Entry) {
        self.put_start(out, entry);
        match entry.what {
            What::Enter { number, behind, .. } => {
                out.extend_from_slice(b"enter ");
                self.put_handler(out, number);
                if let Some(behind) = behind {
                    out.extend_from_slice(b", behind ");
                    self.put_handler(out, behind);
                }
            }
            What::Exit { number, run, .. } => {
                out.extend_from_slice(b"exit  ");
                self.put_handler(out, number);
                if let Some(run) = run {
                    Backwards::new().text(b")").span(run.total, self.clock).text(b" (").put(out, 0);
                }
            }
            What::Data(access) => {
                let record =
                    data::Record::new(&access, &self.labels.variables, self.labels.symbols);
                out.extend_from_slice(b"data  ");
                put_access(out, &record, &self.variables[usize::from(access.comparator & 3)]);
            }
            What::Text { port, ref bytes, .. } => {
                out.extend_from_slice(b"text  ");
                if let Some(prefix) = self.labels.port_prefix(port) {
                    out.extend(format!("{}: ", printable(&prefix)).bytes());
                }
                if bytes.iter().all(|byte| (b' '..=b'~').contains(byte)) {
                    out.extend_from_slice(bytes);
                } else {
                    // A defmt message may have several lines.
                    out.extend(printable(&without_colours(bytes)).bytes());
                }
            }
            What::Thread { waited, .. } => {
                out.extend(format!("thread {}", printable(&entry.what.name(self.labels))).bytes());
                if let Some(waited) = waited {
                    Backwards::new().span(waited, self.clock).text(b", ready for ").put(out, 0);
                }
            }
            ref what => {
                let kind = format!("{} ", what.kind().name());
                out.extend(format!("{kind:6}{}", printable(&what.name(self.labels))).bytes());
                out.extend_from_slice(match what {
                    What::Tag { entered: false, .. } => b" (resumed)",
                    What::Gap { .. } => b": packets are missing, and later times may be too early",
                    What::Reset => {
                        b": it seems to have been reset by now, and later times may be too early"
                    }
                    _ => b"",
                });
            }
        }
        if entry.is_open {
            out.extend_from_slice(b" (already open)");
        }
        out.push(b'\n');
    }
}
