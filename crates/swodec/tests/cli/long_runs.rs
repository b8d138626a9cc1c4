//! Runs that outlive their terminal, their source or their reader's patience.

use std::io::{Read, Write};
use std::net::TcpListener;
use std::thread::sleep;
use std::time::Duration;

use crate::live::{end, listen, signal, wait_for_recording};
use crate::support::*;

#[cfg(target_os = "linux")]
#[test]
fn a_hangup_that_was_ignored_stays_ignored() {
    let folder = Folder::new();
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    let call = format!("{SWODEC} text --record r --tcp {}", listener.local_addr().unwrap());
    let child = folder.command("nohup", &call).spawn().unwrap();
    let mut socket = listener.accept().unwrap().0;
    signal(&child, "HUP");
    socket.write_all(&console(0, "alive")).unwrap();
    wait_for_recording(&folder, 10);
    let status = std::fs::read_to_string(format!("/proc/{}/status", child.id())).unwrap();
    let ignored = status.lines().find_map(|line| line.strip_prefix("SigIgn:\t")).unwrap();
    assert_eq!(u64::from_str_radix(ignored, 16).unwrap() & 1, 1, "bit 0 stands for SIGHUP");
    signal(&child, "TERM");
    assert_eq!(end(child).text(), "alive");
}

#[test]
fn a_slow_output_loses_its_backlog_at_the_deadline_and_the_recording_does_not() {
    let (folder, stream) = (Folder::new(), hex("0341424344").repeat(1_000_000));
    let (mut child, _, mut socket) = listen(&folder, "--dump-inst --record r --duration 2s");
    socket.write_all(&stream).unwrap();
    // At this pace the whole output would take 40 s.
    let mut printed = 0;
    while let count @ 1.. = child.stdout.as_mut().unwrap().read(&mut [0; 1000]).unwrap() {
        printed += count;
        sleep(Duration::from_millis(10));
    }
    let outcome = end(child);
    outcome.says(0, " bytes dropped");
    let count = outcome.stderr.split(" bytes dropped").next().unwrap().rsplit(' ').next().unwrap();
    assert_eq!((stream.len() - count.parse::<usize>().unwrap()) / 5, printed / 4);
    assert!(read(folder.path("r")) == stream);
}

#[test]
fn a_reconnect_is_dated_and_ends_the_line_and_the_match() {
    let folder = Folder::new();
    let (child, listener, mut socket) =
        listen(&folder, "text --reconnect --until AB --duration 30s");
    socket.write_all(b"\x01A\x03cut").unwrap();
    drop(socket);
    listener.accept().unwrap().0.write_all(&console(0, "B AB")).unwrap();
    let outcome = end(child);
    assert_eq!(outcome.text(), "A\nB AB");
    let notes: Vec<_> = outcome.stderr.lines().collect();
    assert!(notes[0].contains("waiting to reconnect") && notes[0].ends_with("Z)"), "{notes:?}");
    assert!(notes[1].contains("came back after") && notes[1].ends_with("Z)"), "{notes:?}");
    outcome.says(0, "1 gap where the source restarted");
}

#[test]
fn a_dead_server_is_not_said_to_be_there() {
    let folder = Folder::new();
    let (child, listener, socket) = listen(&folder, "text --reconnect --duration 3s");
    drop((listener, socket));
    let said = end(child).stderr;
    assert!(said.contains("waiting to reconnect") && !said.contains("is there"), "{said}");
}

#[test]
fn a_note_begins_a_line_of_its_own_where_it_shares_the_output() {
    let folder = Folder::new();
    folder.write("t", [console(0, "no newline"), hex("70")].concat());
    let mut shell = folder.command("sh", "-c");
    let both: Outcome = shell.args(["$0 text t 2>&1", SWODEC]).output().unwrap().into();
    assert!(both.text().starts_with("no newline\nswodec: 1 overflow"), "{}", both.text());
    let apart = folder.swodec("text t");
    assert!(apart.text() == "no newline" && apart.stderr.starts_with("swodec: "));
}

#[test]
fn a_replay_times_nothing_across_a_reconnect() {
    // SysTick runs for 10 cycles, and is then entered. It is left only after the gap.
    let before = hex("0e0f10c064 0e0f20c00a 0e0030c001 0e0f10c064");
    let after = hex("0e0f20c07f 0e0030c001");
    let folder = Folder::new();
    let (child, listener, mut socket) =
        listen(&folder, "exceptions --format json --reconnect --record r");
    socket.write_all(&before).unwrap();
    drop(socket);
    let mut socket = listener.accept().unwrap().0;
    socket.write_all(&after).unwrap();
    wait_for_recording(&folder, before.len() + after.len());
    signal(&child, "INT");
    let live = end(child).json();
    assert_eq!(live["rows"][0]["max"], 10);
    assert_eq!(read(folder.path("r")), [before, after].concat());
    assert_eq!(folder.swodec("exceptions --format json r --record copy").json(), live);
    assert_eq!(folder.swodec("exceptions --format json copy").json(), live);

    // Without its list, it reads as any other capture.
    std::fs::remove_file(folder.path("copy.gaps")).unwrap();
    assert_eq!(folder.swodec("exceptions --format json copy").json()["rows"][0]["max"], 127);

    folder.write("r", read("testdata/demo.bin"));
    folder.swodec("exceptions r").says(1, "r.info: this describes another recording");
    std::fs::remove_file(folder.path("r.info")).unwrap();
    let other = folder.swodec("exceptions --format json r");
    other.says(0, "r.gaps is damaged or does not fit this recording");
    assert_eq!(other.json()["caveats"][0]["code"], "source");
    let totals = |report: serde_json::Value| columns(&report["rows"], &["count", "total"]);
    assert_eq!(
        totals(other.json()),
        totals(folder.swodec("exceptions --format json demo.bin").json())
    );
    folder.swodec("exceptions r --assert SysTick.max<9999").says(1, "a gap could hide");
    folder.swodec("text demo.bin --record r --force").text();
    assert!(!folder.path("r.gaps").exists());
}
