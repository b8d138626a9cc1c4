//! Writes the generated benchmark streams to a folder:
//! `cargo run --release --example write_workloads DIR [MIB]`

use std::error::Error;
use std::fs;
use std::path::PathBuf;

use workloads::{Workload, framed};

fn main() -> Result<(), Box<dyn Error>> {
    let mut arguments = std::env::args().skip(1);
    let folder = PathBuf::from(arguments.next().ok_or("usage: write_workloads DIR [MIB]")?);
    let mebibytes: usize = arguments.next().map_or(Ok(32), |text| text.parse())?;
    fs::create_dir_all(&folder)?;
    for workload in Workload::ALL {
        let stream = workload.generate(mebibytes << 20);
        if workload == Workload::Rtos {
            fs::write(folder.join("rtos-tpiu.bin"), framed(1, &stream))?;
        }
        fs::write(folder.join(workload.name() + ".bin"), stream)?;
    }
    Ok(())
}
