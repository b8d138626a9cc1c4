//! `--trace threads`, and names that are read while the target runs.

use serde_json::json;

use super::*;

/// The debug register that halts the core.
const DHCSR: &str = "e000edf0";

#[test]
#[ignore = "needs umockdev and arm-none-eabi-gcc"]
fn one_flag_watches_the_kernel_and_the_probe_reads_the_names() {
    let folder = Folder::new();
    let source = "struct { int before[13]; char pcTaskName[16]; } *pxCurrentTCB = (void *)4;";
    folder.compile(source, "-g");
    let elf = folder.path("a.elf");
    let flags = "--probe auto --clock 72M --baud 2M --trace threads,text --duration 1s";
    for model in DEBUG_PROBES.into_iter().chain(["stlink-v3 --sleeps"]) {
        let arguments = format!("threads {flags} --format json --elf {}", elf.display());
        let run = run(&format!("{model} --kernel"), &arguments);
        let rows = &run.outcome.json()["rows"];
        assert_eq!(columns(rows, &["name", "switches"]), json!([["radio", 3], ["sensor", 2]]));
        assert!(run.writes().iter().all(|write| !write.starts_with(DHCSR)));
    }
}

#[test]
#[ignore = "needs umockdev and arm-none-eabi-gcc"]
fn a_recording_keeps_the_clock_and_the_names_that_the_probe_has_read() {
    let folder = Folder::new();
    folder.compile(
        "struct { int before[13]; char pcTaskName[16]; } *pxCurrentTCB = (void *)4;",
        "-g",
    );
    let arguments =
        "threads --probe auto --trace auto,text --elf a.elf --duration 2s --record a.bin";
    run_in(&folder, "dap --kernel --stamps --mhz 48", arguments).outcome.text();
    let report = folder.swodec("threads --format json a.bin").json();
    // Each line, and so each switch, comes a millisecond after the last.
    let rows = columns(&report["rows"], &["name", "self"]);
    assert_eq!(
        (&report["clock"], rows),
        (&json!(48_000_000), json!([["radio", 96_000], ["sensor", 96_000]]))
    );
}

#[test]
#[ignore = "needs umockdev and arm-none-eabi-gcc"]
fn the_probe_reads_the_first_thread_and_each_priority_and_stack() {
    let folder = Folder::new();
    let members = "int before[11]; unsigned uxPriority; int *pxStack; char pcTaskName[16];";
    folder.compile(&format!("struct {{ {members} }} *pxCurrentTCB = (void *)4;"), "-g");
    let desk = format!("dap --kernel --stamps --mhz 48 --first-task {}", 0x2000_0100);
    let arguments =
        "threads --probe auto --trace auto,text --elf a.elf --duration 2s --format json";
    // The pretend kernel switches only if comparator 0 has its pointer.
    let still = run_in(&folder, &desk, &format!("{arguments} --watch 0x20000800")).outcome.json();
    assert_eq!(columns(&still["rows"], &["name", "share"]), json!([["sensor", 1.0]]));
    let live = run_in(&folder, &desk, &format!("{arguments} --record a.bin")).outcome.json();
    for report in [live, folder.swodec("threads --format json a.bin").json()] {
        // The first switch came so soon that the read may have come after it.
        assert_eq!(report["unknown"], 48_000);
        for (name, priority) in [("sensor", 6), ("radio", 5)] {
            let row = row(&report, name);
            assert_eq!((&row["priority"], &row["stack_free"]), (&json!(priority), &json!(400)));
        }
    }
}
