//! An ELF file that is rebuilt during a live run.

use std::io::{BufRead, BufReader, Write};

use serde_json::json;

use crate::live::{end, expect, listen, wait_for_recording};
use crate::support::*;

/// Builds `a.elf` with a function of this name at 0x100. Of the addresses 0x102 and 0x104, an
/// instruction begins only at `probe`.
fn build(folder: &Folder, name: &str, probe: u32) {
    let code = if probe == 0x102 { "nop.n; nop.w" } else { "nop.w; nop.n" };
    let source = format!(
        "__attribute__((naked)) void {name}(void) {{ __asm(\".syntax unified; {code}\"); }}"
    );
    folder.compile(&source, "");
}

#[test]
#[cfg(feature = "defmt")]
fn messages_have_the_texts_of_the_new_build() {
    use crate::defmt_elf::{elf, entry};
    let folder = Folder::new();
    let table = |text| {
        let settings = [(8, "_defmt_encoding_ = rzcobs".into()), (9, "_defmt_version_ = 4".into())];
        elf(&[&[(2, entry("println", text))][..], &settings].concat(), &[])
    };
    folder.write("a.elf", table("old"));
    let (mut child, _, mut socket) = listen(&folder, "text --defmt --elf a.elf --duration 30s");
    // The second file is one that the linker has not finished.
    for (file, text) in [
        (None, "old\n"),
        (Some(table("x")[..99].into()), "old\n"),
        (Some(table("newer")), "newer\n"),
    ] {
        file.into_iter().for_each(|bytes: Vec<u8>| folder.write("a.elf", bytes));
        socket.write_all(&hex("0102 017e 0100")).unwrap();
        expect(&mut child, text);
    }
    drop(socket);
    end(child).says(0, "the ELF file was rebuilt");
}

#[test]
#[ignore = "needs the Arm compiler"]
fn names_are_those_of_the_build_that_the_chip_runs() {
    let folder = Folder::new();
    build(&folder, "old", 0x102);
    let (mut child, _, mut socket) =
        listen(&folder, "events --show sample --elf a.elf --duration 30s");
    let mut shows = |pc, name| {
        socket.write_all(&samples([pc; 10])).unwrap();
        expect(&mut child, &format!("           -              sample {name}\n").repeat(10));
    };
    shows(0x102, "old");
    build(&folder, "new", 0x104);
    shows(0x102, "old");
    shows(0x104, "new");
    drop(socket);
    end(child).says(0, "the chip now runs the rebuilt ELF file");
}

#[test]
#[ignore = "needs the Arm compiler"]
fn sums_begin_again_only_once_the_chip_runs_the_new_build() {
    for (later, rows) in [(0x102, json!([["old", 50]])), (0x104, json!([["new", 30]]))] {
        let folder = Folder::new();
        build(&folder, "old", 0x102);
        let (child, _, mut socket) =
            listen(&folder, "profile --elf a.elf --format json --record r");
        socket.write_all(&samples([0x102; 20])).unwrap();
        wait_for_recording(&folder, 100);
        build(&folder, "new", 0x104);
        socket.write_all(&samples([later; 30])).unwrap();
        drop(socket);
        let outcome = end(child);
        outcome.says(0, "rebuilt");
        assert_eq!(columns(&outcome.json()["rows"], &["name", "samples"]), rows);
    }
}

/// Builds `a.elf` with eight wide instructions from 0x100 on. Returns samples between those.
fn build_stale(folder: &Folder) -> Vec<u8> {
    let code = r#"__asm(".syntax unified; .rept 8; nop.w; .endr");"#;
    folder.compile(&format!("__attribute__((naked)) void old(void) {{ {code} }}"), "");
    samples([0x102, 0x106, 0x10a].repeat(20).into_iter().chain([0x10e]))
}

#[test]
#[ignore = "needs the Arm compiler"]
fn a_live_story_stops_using_a_file_that_later_samples_give_away() {
    let folder = Folder::new();
    let later = build_stale(&folder);
    let (mut child, _, mut socket) =
        listen(&folder, "events --show sample --elf a.elf --duration 30s");
    socket.write_all(&samples([0x100])).unwrap();
    expect(&mut child, "           -              sample old\n");
    socket.write_all(&later).unwrap();
    let mut note = String::new();
    BufReader::new(child.stderr.as_mut().unwrap()).read_line(&mut note).unwrap();
    assert!(note.contains("where no instruction of the ELF file begins"), "{note}");
    socket.write_all(&samples([0x100])).unwrap();
    drop(socket);
    assert!(end(child).text().ends_with("sample 0x00000100\n"));
}

#[test]
#[cfg(feature = "defmt")]
#[ignore = "needs the Arm compiler"]
fn the_messages_of_another_build_are_left_out() {
    let folder = Folder::new();
    let stream = [build_stale(&folder), hex("0102 017e 0100")].concat();
    folder.write("table", [0; 16]);
    let mut objcopy = folder.command("arm-none-eabi-objcopy", "a.elf --add-section .defmt=table");
    let message = crate::defmt_elf::entry("println", "PASS");
    // objcopy takes a name up to its first `=`, so that is put in afterwards.
    let names = [(2, &message[..]), (8, "_defmt_encoding_ = rzcobs"), (9, "_defmt_version_ = 4")];
    for (address, name) in names {
        objcopy.arg(format!("--add-symbol={}=.defmt:{address}", name.replace(" = ", " ~ ")));
    }
    Outcome::from(objcopy.output().unwrap()).text();
    let mut elf = read(folder.path("a.elf"));
    let marks = Vec::from_iter((0..elf.len()).filter(|&at| elf[at..].starts_with(b"_ ~ ")));
    marks.into_iter().for_each(|at| elf[at + 2] = b'=');
    folder.write("a.elf", elf);
    let run = |command: &str| folder.swodec_on(&format!("{command} --defmt --elf a.elf"), &stream);
    assert_eq!(run("text --trust-elf").text(), "PASS\n");
    assert_eq!([run("text").text(), run("events").text()], ["", ""]);
    run("text --fail-on FAIL").says(1, "cannot be proven");
}
