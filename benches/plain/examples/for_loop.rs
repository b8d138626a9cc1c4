//! Sums a file's packets with a `for` loop.

mod shared;

fn main() -> std::io::Result<()> {
    let mut sum = 0;
    for item in shared::reader()? {
        sum += shared::weight(item?.packet);
    }
    println!("{sum}");
    Ok(())
}
