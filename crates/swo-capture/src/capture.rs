//! The one pipeline: source, saved form, framing.

use std::path::Path;

use serde::{Deserialize, Serialize};
use swo::framing::Framing;

use crate::error::Error;
use crate::options::{Form, Options};
use crate::piece::Piece;
use crate::saved::Saved;
use crate::source::{FilePlace, Input, Source};
use crate::summary::Summary;
use crate::unframe::{Bookmark, EtmSource, Unframer};

/// A place in a binary file, from which a [`Capture`] can go on.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Place {
    file: FilePlace,
    /// How the frames go on there.
    pub frames: Bookmark,
}

impl Place {
    /// How many bytes of the file come before it.
    pub fn offset(&self) -> u64 {
        self.file.position.offset
    }
}

/// An open input, on its way to becoming an ITM stream.
pub struct Capture {
    source: Source,
    saved: Saved,
    unframer: Unframer,
    etm_source_id: Option<u8>,
    summary: Summary,
    ended: bool,
    reads_a_pin: bool,
}

impl Capture {
    /// Opens `input`. Anything but a regular file starts being read at once, on its own thread.
    ///
    /// # Errors
    /// If the source or the recording cannot be opened.
    pub fn new(input: Input, options: Options) -> Result<Self, Error> {
        let reads_a_pin = input.is_a_pin();
        let source = Source::open(input, &options)?;
        Ok(Self { reads_a_pin, ..Self::from_source(source, &options) })
    }

    pub(crate) fn from_source(source: Source, options: &Options) -> Self {
        let is_binary = source.is_link() || options.part.is_some();
        let form = options.form.or(is_binary.then_some(Form::Binary));
        let fresh = || Unframer::new(source.framing().or(options.framing), options.source_id, None);
        let mut unframer = options.part.as_ref().map_or_else(fresh, Unframer::resume);
        if options.etm {
            unframer.look_for_etm(EtmSource::new(options.etm_source_id));
        }
        Self {
            saved: Saved::new(form, options.allow_text),
            unframer,
            source,
            etm_source_id: options.etm_source_id,
            summary: Summary::default(),
            ended: false,
            reads_a_pin: false,
        }
    }

    /// Switches [`Options::etm`] on. This does nothing once bytes have been read.
    pub fn look_for_etm(&mut self) {
        if self.summary.bytes_read == 0 {
            self.unframer.look_for_etm(EtmSource::new(self.etm_source_id));
        }
    }

    /// Takes its unframer out. From here on, it gives the bytes with their frames.
    pub fn take_unframer(&mut self) -> Unframer {
        std::mem::replace(&mut self.unframer, Unframer::new(Some(Framing::Raw), None, None))
    }

    /// The path of a regular file that is only read, and not recorded.
    pub fn path(&self) -> Option<&Path> {
        self.source.file()?.path()
    }

    /// Whether a regular file has more bytes now. If a file that grows is read only then, reading
    /// never ends.
    pub fn has_more(&mut self) -> bool {
        self.source.file_mut().is_some_and(|file| file.has_more())
    }

    /// How far it has read, if another capture of the same file could [go on](Capture::seek) there.
    pub fn place(&self) -> Option<Place> {
        let file = self.source.file().filter(|_| self.saved.is_binary())?.place()?;
        Some(Place { file, frames: self.unframer.bookmark() })
    }

    /// Skips ahead to `place`, and returns whether it could. It cannot if the file or its list of
    /// gaps has changed there, or if `frames` read it in another way. Those are its own, unless they
    /// have been [taken](Capture::take_unframer).
    pub fn seek(&mut self, place: &Place, frames: Option<&Unframer>) -> bool {
        let is_alike = place.frames.reads_like(&frames.unwrap_or(&self.unframer).bookmark());
        let file = self.source.file_mut().filter(|_| is_alike && self.saved.is_binary());
        let Some(skipped) = file.and_then(|file| file.seek(&place.file)) else { return false };
        self.summary.bytes += skipped;
        self.summary.bytes_read += skipped;
        if frames.is_none() {
            self.unframer = Unframer::resume(&place.frames);
        }
        true
    }

    /// The size of a regular file. Other inputs have none.
    pub fn length(&self) -> Option<u64> {
        self.source.length()
    }

    /// Whether the source is a UART or a probe, which has a real chip at its other end.
    pub fn reads_a_pin(&self) -> bool {
        self.reads_a_pin
    }

    /// Waits briefly for input, and passes what it yields to `visit`. Returns `false` at the end.
    ///
    /// # Errors
    /// If the source fails or the input is no capture. Everything read before has been passed on.
    pub fn read(&mut self, visit: &mut dyn FnMut(Piece<'_>)) -> Result<bool, Error> {
        if self.ended {
            return Ok(false);
        }
        let Self { source, saved, unframer, summary, ended, .. } = self;
        let mut bytes = 0;
        let mut bytes_read = 0;
        let mut counted = |piece: Piece<'_>| {
            if let Piece::Gap(gap) = piece {
                summary.count(gap);
            }
            visit(piece);
        };
        let mut framed = |piece: Piece<'_>| {
            if let Piece::Bytes(chunk) = piece {
                bytes += chunk.len() as u64;
            }
            unframer.accept(piece, &mut counted);
        };
        let mut refusal = Ok(());
        let more = source.read(&mut |piece| {
            if let Piece::Bytes(chunk) = piece {
                bytes_read += chunk.len() as u64;
            }
            if refusal.is_ok() {
                refusal = saved.accept(piece, &mut framed);
            }
        });
        *ended = refusal.is_err() || !matches!(more, Ok(true));
        if *ended {
            refusal = refusal.and_then(|()| saved.finish(&mut framed));
            unframer.finish(&mut counted);
        }
        summary.bytes += bytes;
        summary.bytes_read += bytes_read;
        summary.elapsed = source.elapsed();
        summary.is_cut_short = *ended && source.is_cut_short();
        refusal.and(more)
    }

    /// Whether [`Capture::read`] has come to the end of the input.
    pub fn has_ended(&self) -> bool {
        self.ended
    }

    /// What has been seen so far.
    pub fn summary(&self) -> Summary {
        let mut summary = self.summary.clone();
        self.unframer.describe(&mut summary);
        summary
    }
}
