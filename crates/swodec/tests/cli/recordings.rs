//! Recordings that describe themselves.

use std::io::Write;
use std::net::TcpListener;

use crate::live::wait_until;
use crate::support::*;

const FLAGS: &str = "--elf demo.elf --clock 72M --comparator 0=speed";

/// A folder in which the demo has been recorded to `runs/a.bin`.
fn recorded() -> Folder {
    let folder = Folder::new();
    std::fs::create_dir(folder.path("runs")).unwrap();
    folder.swodec(&format!("data {FLAGS} --record runs/a.bin demo.bin")).text();
    folder
}

fn first_name(outcome: &Outcome) -> String {
    outcome.json()["rows"][0]["name"].as_str().unwrap().into()
}

#[test]
fn a_recording_needs_no_flag_also_after_a_move_and_a_copy() {
    let folder = recorded();
    assert_eq!(read(folder.path("runs/a.bin")), read("testdata/demo.bin"));
    let text = String::from_utf8(read(folder.path("runs/a.bin.info"))).unwrap();
    assert!(text.contains(r#""path": "../demo.elf""#), "{text}");
    let moved = Folder::new();
    std::fs::rename(folder.path("runs"), moved.path("runs")).unwrap();
    moved.swodec("text runs/a.bin --record b.bin").text();
    for command in ["data", "events"] {
        let expected = Folder::new().swodec(&format!("{command} {FLAGS} demo.bin"));
        assert!(expected.text().contains("speed") && expected.text().contains("0.0"));
        assert_eq!(moved.swodec(&format!("{command} runs/a.bin")).text(), expected.text());
        assert_eq!(moved.swodec(&format!("{command} b.bin")).text(), expected.text());
    }
    assert_eq!(moved.swodec("data --no-info b.bin").text(), moved.swodec("data demo.bin").text());
}

#[test]
fn it_beats_the_project_file_and_a_flag_beats_it() {
    let folder = recorded();
    folder.write("tasks.elf", read("testdata/tasks.elf"));
    folder.write("swodec.toml", "clock = '8M'\nelf = 'tasks.elf'\nwatch = ['other']");
    let report = folder.swodec("profile --format json runs/a.bin");
    assert_eq!((&report.json()["clock"], &*first_name(&report)), (&72_000_000.into(), "crc32"));
    assert!(folder.swodec("data runs/a.bin").text().contains("speed"));
    assert_eq!(
        folder.swodec("profile --format json --clock 9M runs/a.bin").json()["clock"],
        9_000_000
    );
    assert!(folder.swodec("data --comparator 0=rpm:u8 runs/a.bin").text().contains("rpm"));
}

#[test]
fn an_elf_file_that_has_changed_or_gone_is_not_used_in_silence() {
    let folder = recorded();
    let profile = |flags| folder.swodec(&format!("profile --format json runs/a.bin {flags}"));
    let mut rebuilt = read("testdata/demo.elf");
    // A byte of the header's padding, so that the file still fits the trace.
    rebuilt[15] ^= 1;
    folder.write("demo.elf", rebuilt);
    profile("").says(0, "has changed since this was recorded, so it names nothing");
    assert!(
        first_name(&profile("")).starts_with("0x")
            && caveat_codes(&profile("").json()).contains(&"names")
    );
    assert_eq!(profile("--assert crc32.share<50%").code, 1);
    for flags in ["--trust-elf", "--elf demo.elf"] {
        profile(flags).says(0, "its names may be wrong");
        assert_eq!(first_name(&profile(flags)), "crc32");
    }
    std::fs::remove_file(folder.path("demo.elf")).unwrap();
    profile("").says(0, "is not there");
    folder.write("kept.elf", read("testdata/demo.elf"));
    folder.write("swodec.toml", "elf = 'kept.elf'");
    assert_eq!(first_name(&profile("")), "crc32");
}

#[test]
fn a_damaged_or_foreign_description_is_an_error_that_names_it() {
    let folder = recorded();
    let sound = String::from_utf8(read(folder.path("runs/a.bin.info"))).unwrap();
    let mut wrong: Vec<String> =
        (0..sound.len() - 2).step_by(97).map(|end| sound[..end].into()).collect();
    for (old, new) in [
        (r#""swodec_info": 1"#, r#""swodec_info": 2"#),
        ("72000000", "0"),
        ("72000000", r#""fast""#),
        (r#""prescaler": null"#, r#""prescaler": 3"#),
        (r#""kernel": null"#, r#""kernel": "none""#),
    ] {
        assert!(sound.contains(old));
        wrong.push(sound.replace(old, new));
    }
    for text in wrong.iter().map(String::as_str).chain(["{}", "[1]"]) {
        folder.write("runs/a.bin.info", text);
        folder.swodec("text runs/a.bin").says(1, "a.bin.info: ");
    }
    folder.swodec("text --no-info runs/a.bin").text();

    // As an editor on Windows saves it.
    folder.write("runs/a.bin.info", format!("\u{feff}{}", sound.replace('\n', "\r\n")));
    folder.swodec("text runs/a.bin").text();
    folder.write("runs/a.bin", read("testdata/tasks.bin"));
    folder.swodec("text runs/a.bin").says(1, "describes another recording");
}

#[test]
fn a_description_goes_with_its_recording_and_replaces_nothing_else() {
    let folder = recorded();
    folder.swodec("text --record runs/a.bin --force etm.bin").text();
    assert!(folder.swodec("profile --format json runs/a.bin").json()["clock"].is_null());
    folder.swodec("profile --gmon runs/a.bin.info --force runs/a.bin").says(2, "also an input");
    folder.write("b.bin.info", "my notes");
    folder.swodec("text --record b.bin demo.bin").says(1, "b.bin.info exists");
    assert_eq!(read(folder.path("b.bin.info")), b"my notes");
}

#[test]
fn a_run_that_is_killed_has_described_its_recording() {
    let folder = Folder::new();
    let server = TcpListener::bind("127.0.0.1:0").unwrap();
    let arguments =
        format!("profile --tcp {} --clock 72M --record a.bin", server.local_addr().unwrap());
    let mut child = folder.command(SWODEC, &arguments).spawn().unwrap();
    let (mut link, _) = server.accept().unwrap();
    link.write_all(&samples([0x100; 10])).unwrap();
    wait_until(|| folder.path("a.bin.info").exists());
    link.write_all(&samples([0x100; 10])).unwrap();
    child.kill().and_then(|()| child.wait()).unwrap();
    assert_eq!(folder.swodec("profile --format json a.bin").json()["clock"], 72_000_000);
    let info: serde_json::Value = serde_json::from_slice(&read(folder.path("a.bin.info"))).unwrap();
    assert!(info["started"].as_str().unwrap().ends_with('Z'));
}
