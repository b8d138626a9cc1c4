//! Lists the packets of a capture in any saved form and framing:
//! `cargo run --example unwrap testdata/demo.bin`

use std::error::Error;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: unwrap FILE")?;
    let mut packets = swo_capture::packets(path)?;
    for item in &mut packets {
        println!("{}", item?);
    }
    for notice in packets.notices() {
        eprintln!("{notice}");
    }
    Ok(())
}
