//! Reads bytes through a whole capture, in chunks of one size.

use std::io::{self, Cursor, Read};

use swo_capture::{Capture, Input, Options, Piece};

struct Trickle(Cursor<Vec<u8>>, usize);

impl Read for Trickle {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        let length = buffer.len().min(self.1);
        self.0.read(&mut buffer[..length])
    }
}

/// The start of the ITM stream, its length and the places of its gaps; `None` if it was refused.
pub fn read(bytes: &[u8], size: usize, options: Options) -> Option<(Vec<u8>, usize, Vec<usize>)> {
    let reader = Box::new(Trickle(Cursor::new(bytes.to_vec()), size));
    let mut capture = Capture::new(Input::Reader(reader), options).unwrap();
    let (mut start, mut length, mut gaps) = (Vec::new(), 0, Vec::new());
    let mut has_framing = false;
    let mut visit = |piece: Piece<'_>| match piece {
        Piece::Framing(_) => has_framing = true,
        Piece::Bytes(bytes) => {
            assert!(has_framing, "bytes came before their framing");
            start.extend(bytes.iter().take((1 << 16) - start.len()));
            length += bytes.len();
        }
        Piece::Gap(_) => gaps.push(length),
        _ => {}
    };
    while capture.read(&mut visit).ok()? {}
    Some((start, length, gaps))
}
