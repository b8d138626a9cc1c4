//! Turns a capture as people save it (a hex dump, an analyser's CSV, a PuTTY log) back into bytes.

mod dump;
mod hex;
mod recognise;
mod row;
mod table;
mod text;

use self::recognise::{HEAD, Patience, Verdict};
use self::text::Text;
use crate::error::Error;
use crate::hint::Remedy;
use crate::options::Form;
use crate::piece::{Piece, Sink};

pub(crate) struct Saved {
    forced: Option<Form>,
    state: State,
}

enum State {
    /// The start is held until it shows what it is.
    Recognising(Vec<u8>),
    Binary,
    Text(Box<Text>),
}

impl Saved {
    pub(crate) fn new(forced: Option<Form>) -> Self {
        let binary = forced == Some(Form::Binary);
        Self { forced, state: if binary { State::Binary } else { State::Recognising(Vec::new()) } }
    }

    pub(crate) fn accept(&mut self, piece: Piece<'_>, sink: Sink<'_>) -> Result<(), Error> {
        match (&mut self.state, piece) {
            (State::Recognising(head), Piece::Bytes(bytes)) => {
                head.extend_from_slice(bytes);
                return self.recognise(Patience::Wait, sink);
            }
            (State::Text(text), Piece::Bytes(bytes)) => return text.feed(bytes, false, sink),
            (_, Piece::Tick | Piece::Pause) => {
                self.recognise(
                    if piece == Piece::Tick { Patience::IfClear } else { Patience::Paused },
                    sink,
                )?;
                if let State::Text(text) = &mut self.state {
                    text.release(sink)?;
                }
            }
            (_, Piece::Gap(_)) => {
                // The file was cut back, so it starts anew.
                self.finish(sink)?;
                *self = Self::new(self.forced);
            }
            _ => {}
        }
        sink(piece);
        Ok(())
    }

    pub(crate) fn finish(&mut self, sink: Sink<'_>) -> Result<(), Error> {
        self.recognise(Patience::Ended, sink)?;
        match &mut self.state {
            State::Text(text) => text.feed(&[], true, sink),
            _ => Ok(()),
        }
    }

    fn recognise(&mut self, patience: Patience, sink: Sink<'_>) -> Result<(), Error> {
        let State::Recognising(head) = &mut self.state else { return Ok(()) };
        while let Some(length) = recognise::putty_header(head) {
            head.drain(..length);
        }
        let patience = if head.len() >= HEAD { Patience::Full } else { patience };
        let state = match recognise::judge(&head[..head.len().min(HEAD)], self.forced, patience)? {
            Verdict::Undecided => return Ok(()),
            Verdict::Binary => State::Binary,
            Verdict::Text(layout) => State::Text(Box::new(Text::new(layout))),
        };
        let head = std::mem::take(head);
        self.state = state;
        self.accept(Piece::Bytes(&head), sink)
    }
}

/// The bytes that a whole small `file` stands for. A gap is an error here.
pub(crate) fn restore_file(file: Vec<u8>, limit: usize) -> Result<Vec<u8>, Error> {
    if !recognise::may_be_saved(&file[..file.len().min(HEAD)]) {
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
    let mut saved = Saved::new(None);
    for chunk in file.chunks(HEAD) {
        saved.accept(Piece::Bytes(chunk), &mut gather)?;
    }
    saved.finish(&mut gather)?;
    fault
        .map_or(Ok(bytes), |cause| Err(Error::bad_input(cause, Remedy::new("dump the file again"))))
}
