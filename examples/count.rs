//! Streams a raw ITM file through the parser, and prints the packet count and a checksum of every
//! field: `cargo run --release --example count testdata/demo.bin`

use std::error::Error;
use std::fs::File;

fn main() -> Result<(), Box<dyn Error>> {
    let path = std::env::args_os().nth(1).ok_or("usage: count FILE")?;
    let (mut packets, mut checksum) = (0u64, 0u64);
    swo::Reader::new(File::open(path)?).visit(|item| {
        packets += 1;
        checksum = checksum.rotate_left(5).wrapping_add(workloads::digest(item.packet));
    })?;
    println!("{packets}\n{checksum}");
    Ok(())
}
