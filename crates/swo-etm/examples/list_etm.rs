//! Lists the packets of an ETM stream that has been taken out of its frames:
//! `cargo run --example list_etm < etm.bin`

use std::io::{self, Read, Write};

fn main() -> io::Result<()> {
    let mut bytes = Vec::new();
    io::stdin().read_to_end(&mut bytes)?;
    let mut out = io::BufWriter::new(io::stdout().lock());
    swo_etm::decode(&bytes).try_for_each(|item| writeln!(out, "{:8} {}", item.offset, item.packet))
}
