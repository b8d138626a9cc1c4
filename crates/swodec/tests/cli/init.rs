//! `swodec init`, with no probe.

use std::fs::File;
use std::time::{Duration, SystemTime};

use crate::support::*;

/// A project with a copy of the demo's ELF file at each path, the oldest first.
fn built(paths: &[&str]) -> Folder {
    let folder = Folder::new();
    std::fs::remove_file(folder.path("demo.elf")).unwrap();
    for (age, path) in (0..).zip(paths) {
        std::fs::create_dir_all(folder.path(path).parent().unwrap()).unwrap();
        folder.write(path, read("testdata/demo.elf"));
        let time = SystemTime::UNIX_EPOCH + Duration::from_secs(1_000_000_000 + age);
        File::options().write(true).open(folder.path(path)).unwrap().set_modified(time).unwrap();
    }
    folder
}

/// No probe has these IDs, so that one on this computer is left alone.
fn init(folder: &Folder, flags: &str) -> Outcome {
    folder.swodec(&format!("init --probe 0000:0000 {flags}"))
}

fn elf_keys(folder: &Folder) -> Vec<String> {
    let text = std::fs::read_to_string(folder.path("swodec.toml")).unwrap();
    text.lines().filter(|line| line.contains("elf = ")).map(String::from).collect()
}

#[test]
fn the_one_program_of_each_build_tool_is_found_among_its_by_products() {
    for paths in [
        &[
            "target/thumbv7em-none-eabihf/debug/blinky",
            "target/thumbv7em-none-eabihf/debug/deps/blinky-0123456789abcdef",
        ][..],
        &[
            "target/thumbv7m-none-eabi/release/examples/uart",
            "target/thumbv7m-none-eabi/release/examples/uart-0123456789abcdef",
        ],
        &["cmake-build-debug/app.elf", "cmake-build-debug/CMakeFiles/3.25/CompilerIdC/a.out"],
        &["build/zephyr/zephyr.elf", "build/zephyr/zephyr_pre0.elf"],
        &[".pio/build/nucleo_f401re/firmware.elf", "vendor/tests/sample.elf"],
        &["Debug/Motor \"v2\".elf"],
    ] {
        let folder = built(paths);
        folder.write("host-tool", &read(SWODEC)[..64]);
        init(&folder, "").says(0, "wrote swodec.toml");
        assert_eq!(elf_keys(&folder), [format!("elf = {:?}", paths[0])]);
        assert_eq!(
            folder.swodec("profile --format json demo.bin").json()["rows"][0]["name"],
            "crc32"
        );
    }
}

#[test]
fn of_several_programs_the_newest_application_is_taken_and_all_are_named() {
    let paths = ["Release/a.elf", "build/app/zephyr/zephyr.elf", "build/mcuboot/zephyr/zephyr.elf"];
    let folder = built(&paths);
    let outcome = init(&folder, "");
    paths.iter().for_each(|path| outcome.says(0, path));
    let [old, app, boot] = paths.map(|path| format!("elf = {path:?}"));
    assert_eq!(elf_keys(&folder), [app, format!("# {old}"), format!("# {boot}")]);
}

#[test]
fn a_file_is_replaced_only_by_force_even_if_it_is_broken() {
    let folder = built(&[]);
    folder.write("swodec.toml", "clock = ");
    init(&folder, "").says(1, "--force");
    assert_eq!(read(folder.path("swodec.toml")), b"clock = ");
    init(&folder, "--force --elf tags.txt").says(1, "not an ELF file");
    assert_eq!(read(folder.path("swodec.toml")), b"clock = ");
    init(&folder, "--force").says(0, "found no ELF file");
    assert_eq!(folder.swodec("text demo.bin").stdout, Folder::new().swodec("text demo.bin").stdout);
}
