//! The calls whose notes and errors are plain text, as thin wrappers of the typed ones.

use crate::capture::Capture;
use crate::error::Error;
use crate::options::Options;
use crate::piece::Piece;
use crate::saved;
use crate::source::Input;

impl Capture {
    /// Like [`Capture::new`], which keeps more of an error and is the call to prefer.
    ///
    /// # Errors
    /// The same, but as [`Error::Source`] and [`Error::Probe`], which hold only text.
    pub fn open(input: Input, options: Options) -> Result<Self, Error> {
        Self::new(input, options).map_err(as_text)
    }

    /// Like [`Capture::read`], which tells more and is the call to prefer.
    ///
    /// Each notice comes as a [`Piece::Note`]. [`Piece::Framing`] and [`Piece::Second`] never come.
    ///
    /// # Errors
    /// The same, but as [`Error::Source`], [`Error::Unusable`] and [`Error::Probe`], which hold
    /// only text.
    pub fn step(&mut self, visit: &mut dyn FnMut(Piece<'_>)) -> Result<bool, Error> {
        let more = self.read(&mut |piece| match piece {
            Piece::Bytes(_) | Piece::Gap(_) | Piece::Tick | Piece::Pause => visit(piece),
            Piece::Notice(notice) => visit(Piece::Note(&notice.to_string())),
            _ => {}
        });
        more.map_err(as_text)
    }
}

/// The bytes that `file` stands for, if it is a text form or a PuTTY log; otherwise `file` itself.
///
/// This serves small files of any kind, such as a gmon.out dumped over a console. Streams go
/// through [`Capture::new`] and [`Capture::read`].
///
/// # Errors
/// [`Error::Unusable`] if a row in the middle is bad, if the form has lost data, or past `limit`
/// bytes.
pub fn read_saved(file: Vec<u8>, limit: usize) -> Result<Vec<u8>, Error> {
    saved::restore_file(file, limit).map_err(as_text)
}

/// Programs that use the calls above match on these variants.
fn as_text(error: Error) -> Error {
    match error {
        Error::Io { place, cause, remedy, .. } => Error::Source { place, cause, remedy },
        Error::BadInput { cause, remedy, .. } => Error::Unusable { cause, remedy },
        Error::Unsupported { reason, .. } => Error::Probe(reason),
        other => other,
    }
}
