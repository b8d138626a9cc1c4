//! Lists the packets of a raw ITM stream: `cargo run --example list < testdata/demo.bin`

fn main() -> std::io::Result<()> {
    for item in swo::Reader::new(std::io::stdin()) {
        println!("{}", item?);
    }
    Ok(())
}
