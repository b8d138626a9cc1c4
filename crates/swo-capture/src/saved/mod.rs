//! Turns a capture as people save it (a hex dump, an analyser's CSV, a PuTTY log) back into bytes.

mod annotation;
mod columns;
mod dump;
mod hex;
mod prices;
mod recognise;
mod refuse;
mod row;
mod table;
mod text;

use self::prices::HEAD;
use self::recognise::Verdict;
use self::text::Text;
use crate::error::Error;
use crate::hint::Remedy;
use crate::notice::Notice;
use crate::options::Form;
use crate::piece::{Age, Gap, Piece, Sink};

const PUTTY: &[u8] = b"=~=~=~=~=~=~=~=~=~=~=~= PuTTY log ";
const PUTTY_LINE: usize = 128;

pub(crate) struct Saved {
    forced: Option<Form>,
    allows_text: bool,
    /// The start of the input. While it is kept, the reading is provisional.
    head: Option<Vec<u8>>,
    reading: Option<Reading>,
}

enum Reading {
    Binary,
    Text(Box<Text>),
}

impl Reading {
    fn description(&self) -> Option<&'static str> {
        match self {
            Self::Binary => None,
            Self::Text(text) => Some(text.description()),
        }
    }

    fn feed(&mut self, bytes: &[u8], sink: Sink<'_>) -> Result<(), Error> {
        match self {
            Self::Binary => sink(Piece::Bytes(bytes)),
            Self::Text(text) => text.feed(bytes, false, sink)?,
        }
        Ok(())
    }
}

/// Why the start of a stream is judged now.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum Occasion {
    Tick,
    Pause,
    /// Enough has come.
    Full,
    /// Nothing more will come.
    End,
}

impl Saved {
    pub(crate) fn new(forced: Option<Form>, allows_text: bool) -> Self {
        let is_binary = forced == Some(Form::Binary);
        let head = (!is_binary).then(Vec::new);
        Self { forced, allows_text, head, reading: is_binary.then_some(Reading::Binary) }
    }

    /// Whether the bytes go through as they are, and will go on to.
    pub(crate) fn is_binary(&self) -> bool {
        self.head.is_none() && matches!(self.reading, Some(Reading::Binary))
    }

    pub(crate) fn accept(&mut self, piece: Piece<'_>, sink: Sink<'_>) -> Result<(), Error> {
        match piece {
            Piece::Bytes(bytes) => return self.feed(bytes, sink),
            Piece::Tick | Piece::Pause | Piece::Age(Age::New) => {
                let occasion = if piece == Piece::Tick { Occasion::Tick } else { Occasion::Pause };
                self.judge(occasion, sink)?;
                if let Some(Reading::Text(text)) = &mut self.reading {
                    text.release(sink)?;
                }
                // Read again in another form, old bytes would come as new ones.
                if piece == Piece::Age(Age::New) && self.reading.is_some() {
                    self.head = None;
                }
            }
            Piece::Gap(gap) => {
                // Only a link has other gaps, and a file that was cut back starts anew.
                let form = (gap != Gap::Restart).then_some(Form::Binary);
                self.finish(sink)?;
                *self = Self::new(self.forced.or(form), self.allows_text);
            }
            _ => {}
        }
        sink(piece);
        Ok(())
    }

    pub(crate) fn finish(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        self.judge(Occasion::End, sink)?;
        match &mut self.reading {
            Some(Reading::Text(text)) => text.feed(&[], true, sink),
            _ => Ok(()),
        }
    }

    fn feed(&mut self, mut bytes: &[u8], sink: Sink<'_>) -> Result<(), Error> {
        while let Some(head) = self.head.as_mut().filter(|_| !bytes.is_empty()) {
            let (now, later) = bytes.split_at(bytes.len().min(HEAD - head.len()));
            bytes = later;
            head.extend_from_slice(now);
            match &mut self.reading {
                Some(reading) => reading.feed(now, sink)?,
                None => drop_putty_header(head, sink),
            }
            if head.len() == HEAD {
                self.judge(Occasion::Full, sink)?;
            }
        }
        let reading = self.reading.as_mut().filter(|_| !bytes.is_empty());
        reading.map_or(Ok(()), |reading| reading.feed(bytes, sink))
    }

    /// Reads the input from its start, unless it is being read in the best way already.
    fn judge(&mut self, occasion: Occasion, sink: Sink<'_>) -> Result<(), Error> {
        let Some(head) = &self.head else { return Ok(()) };
        if self.forced.is_none() {
            refuse::by_signature(head)?;
        }
        let is_final = occasion >= Occasion::Full;
        let is_cut = head.is_empty()
            || occasion == Occasion::Tick && refuse::may_become_signature(head)
            || head.len() < PUTTY_LINE && without_bom(head).starts_with(&PUTTY[..2]);
        if is_cut && !is_final {
            return Ok(());
        }
        let mut reading = match recognise::judge(head, self.forced, occasion == Occasion::End) {
            Verdict::Form(layout) if is_final || layout.is_sure() => {
                Reading::Text(Box::new(Text::new(layout)))
            }
            Verdict::Binary if occasion > Occasion::Tick || !is_one_word(head) => Reading::Binary,
            // It may be a title, with a capture to come.
            _ if !is_final => return Ok(()),
            Verdict::OtherText(error) if !self.allows_text => return Err(error),
            Verdict::Unusable(error) => return Err(error),
            _ => Reading::Binary,
        };
        if self.reading.as_ref().map(Reading::description) != Some(reading.description()) {
            if self.reading.is_some() {
                sink(Piece::Notice(&Notice::FormChanged));
            }
            if let (Some(description), None) = (reading.description(), self.forced) {
                sink(Piece::Notice(&Notice::FormRecognised { description }));
            }
            reading.feed(head, sink)?;
            self.reading = Some(reading);
        } else if let (Some(Reading::Text(ours)), Reading::Text(new)) = (&mut self.reading, reading)
        {
            ours.learn_from(&new);
        }
        if is_final {
            self.head = None;
        }
        Ok(())
    }
}

/// A writer may be in the middle of a word, which alone says little.
fn is_one_word(head: &[u8]) -> bool {
    head.len() < 8 && head.iter().all(u8::is_ascii_graphic)
}

fn without_bom(head: &[u8]) -> &[u8] {
    head.strip_prefix("\u{feff}".as_bytes()).unwrap_or(head)
}

/// The length of the line that PuTTY puts before a log, if `head` starts with a whole one.
fn putty_header(head: &[u8]) -> Option<usize> {
    let line = head.iter().take(PUTTY_LINE).position(|&byte| byte == b'\n')? + 1;
    without_bom(head).starts_with(PUTTY).then_some(line)
}

fn drop_putty_header(head: &mut Vec<u8>, sink: Sink<'_>) {
    if putty_header(head).is_some() {
        sink(Piece::Notice(&Notice::FormRecognised { description: "a PuTTY log" }));
    }
    while let Some(length) = putty_header(head) {
        head.drain(..length);
    }
}

/// The bytes that `file` stands for, if it is a text form or a PuTTY log; otherwise `file` itself.
///
/// This serves small files of any kind, such as a gmon.out dumped over a console. Streams go
/// through a [`Capture`](crate::Capture).
///
/// # Errors
/// [`Error::BadInput`] if a row in the middle is bad, if the form has lost data, or past `limit`
/// bytes.
pub fn read_saved(file: Vec<u8>, limit: usize) -> Result<Vec<u8>, Error> {
    let head = &file[..file.len().min(HEAD)];
    if recognise::is_surely_binary(head) && putty_header(head).is_none() {
        return Ok(file);
    }
    let mut bytes = Vec::new();
    let mut last_note = String::new();
    let mut hole: Option<String> = None;
    let mut fault = None;
    let mut gather = |piece: Piece<'_>| match piece {
        Piece::Bytes(_) if fault.is_some() => {}
        Piece::Bytes(run) if bytes.len() + run.len() > limit => {
            fault = Some(format!("the dump stands for more than {} MiB", limit >> 20));
        }
        // Rubbish after the last row, such as a prompt, shifts nothing.
        Piece::Bytes(_) if hole.is_some() => fault = hole.take(),
        Piece::Bytes(run) => bytes.extend_from_slice(run),
        Piece::Notice(notice) => last_note = notice.to_string(),
        Piece::Gap(_) if hole.is_none() => hole = Some(last_note.clone()),
        _ => {}
    };
    let mut saved = Saved::new(None, true);
    for chunk in file.chunks(HEAD) {
        saved.accept(Piece::Bytes(chunk), &mut gather)?;
    }
    saved.finish(&mut gather)?;
    fault
        .map_or(Ok(bytes), |cause| Err(Error::bad_input(cause, Remedy::new("dump the file again"))))
}
