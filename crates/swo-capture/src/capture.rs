//! The one pipeline: source, saved form, framing.

use crate::error::Error;
use crate::options::{Form, Options};
use crate::piece::Piece;
use crate::saved::Saved;
use crate::source::{Input, Source};
use crate::summary::Summary;
use crate::unframe::{EtmSource, Unframer};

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
        let form = options.form.or(source.is_link().then_some(Form::Binary));
        Self {
            saved: Saved::new(form, options.allow_text),
            unframer: Unframer::new(
                source.framing().or(options.framing),
                options.source_id,
                options.etm.then(|| EtmSource::new(options.etm_source_id)),
            ),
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
