//! Sums a file's packets with `Reader::visit`.

mod shared;

fn main() -> std::io::Result<()> {
    let mut sum = 0;
    shared::reader()?.visit(|item| sum += shared::weight(item.packet))?;
    println!("{sum}");
    Ok(())
}
