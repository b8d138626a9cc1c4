//! Prints the ten hottest addresses of a gmon.out: `cargo run --example hottest gmon.out`

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let bytes = std::fs::read(std::env::args_os().nth(1).ok_or("usage: hottest FILE")?)?;
    let mut samples = gmon::File::parse(&bytes)?.profile().samples().to_vec();
    samples.sort_by_key(|&(_, count)| std::cmp::Reverse(count));
    for (address, count) in samples.iter().take(10) {
        println!("{count:10} {address:#010x}");
    }
    Ok(())
}
