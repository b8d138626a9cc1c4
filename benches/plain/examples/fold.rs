//! Sums a file's packets with `fold`.

mod shared;

fn main() -> std::io::Result<()> {
    let add = |sum, item: std::io::Result<swo::Item>| {
        sum + shared::weight(item.expect("a readable file").packet)
    };
    let sum: u64 = shared::reader()?.fold(0, add);
    println!("{sum}");
    Ok(())
}
