//! Lists the packets of a capture in any saved form and framing:
//! `cargo run --example unwrap testdata/demo.bin`

use std::error::Error;

use swo_capture::{Capture, Input, Options, Piece};

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: unwrap FILE")?;
    let mut capture = Capture::open(Input::File(path.into()), Options::default())?;
    let mut decoder = swo::Decoder::new();
    let print = |item| println!("{item}");
    while capture.step(&mut |piece| match piece {
        Piece::Bytes(bytes) => decoder.feed(bytes).for_each(print),
        Piece::Gap(_) => decoder.finish().into_iter().for_each(print),
        Piece::Note(note) => eprintln!("{note}"),
        _ => {}
    })? {}
    decoder.finish().into_iter().for_each(print);
    Ok(())
}
