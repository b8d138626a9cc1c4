//! A gap reaches every reader, and old output is not taken for new.

use std::fs::File;
use std::io::{BufRead, BufReader, Read, Write};
use std::net::TcpStream;
use std::process::Child;

use crate::live::{end, expect, listen, signal, wait_for_recording, wait_until};
use crate::support::*;

/// SysTick is entered before the gap, and left after it.
const BEFORE: &str = "0e0f10 10 0e0f20 20 0e0f10 30";
const AFTER: &str = "0e0f20 10 0e0f10 20 0e0f20 30";
const CHECK: &str = "exceptions --assert SysTick.max<1000";

fn next_note(child: &mut Child) -> String {
    let mut line = String::new();
    BufReader::with_capacity(1, child.stderr.as_mut().unwrap()).read_line(&mut line).unwrap();
    line
}

#[test]
fn a_client_that_is_swodec_learns_of_a_gap_and_another_gets_plain_bytes() {
    let folder = Folder::new();
    let (mut server, listener, mut source) =
        listen(&folder, "doctor --reconnect --share 0 --duration 60s");
    let note = next_note(&mut server);
    let address = note.trim().rsplit(' ').next().unwrap();
    let mut plain = TcpStream::connect(address).unwrap();
    let client = folder.command(SWODEC, &format!("{CHECK} --record r --tcp {address}")).spawn();
    // The client has joined once a byte reaches it.
    let mut sent = Vec::new();
    wait_until(|| {
        source.write_all(&[0x10]).unwrap();
        sent.push(0x10);
        folder.path("r").metadata().is_ok_and(|file| file.len() > 0)
    });
    source.write_all(&hex(BEFORE)).unwrap();
    drop(source);
    let mut source = listener.accept().unwrap().0;
    source.write_all(&hex(AFTER)).unwrap();
    sent.extend(hex(BEFORE).into_iter().chain(hex(AFTER)));
    let mut received = vec![0; sent.len()];
    plain.read_exact(&mut received).unwrap();
    assert_eq!(received, sent);
    signal(&server, "INT");
    end(server);
    end(client.unwrap()).says(1, "1 gap where the source restarted");
    folder.swodec(&format!("{CHECK} r")).says(1, "1 gap where the source restarted");
}

#[test]
fn a_recording_that_is_followed_has_its_gaps() {
    let folder = Folder::new();
    let (recorder, listener, mut source) = listen(&folder, "doctor --reconnect --record r");
    let follow = "text --follow r --until AB --from-start --duration 30s";
    let mut follower = folder.command(SWODEC, follow).spawn().unwrap();
    source.write_all(&console(0, "A")).unwrap();
    expect(&mut follower, "A");
    drop(source);
    let mut source = listener.accept().unwrap().0;
    source.write_all(&console(0, "B AB")).unwrap();
    let outcome = end(follower);
    outcome.says(0, "1 gap where the source restarted");
    assert_eq!(outcome.text(), "\nB AB");
    signal(&recorder, "INT");
    end(recorder);
}

#[test]
fn what_a_followed_file_held_at_the_start_ends_no_test() {
    let folder = Folder::new();
    let follow = "text --follow f --until PASS --fail-on FAIL --duration 30s";
    for (old, new, code) in [("PASS\n", "FAIL\n", 1), ("PASS\n", "PASS\n", 0), ("PA", "SS FAIL", 1)]
    {
        folder.write("f", console(0, old));
        let mut child = folder.command(SWODEC, follow).spawn().unwrap();
        expect(&mut child, old);
        let mut file = File::options().append(true).open(folder.path("f")).unwrap();
        file.write_all(&console(0, new)).unwrap();
        assert_eq!(end(child).code, code, "{old}");
    }
    folder.write("f", console(0, "PASS\n"));
    folder.swodec(&format!("{follow} --from-start")).text();
}

#[cfg(target_os = "linux")]
#[test]
fn a_followed_fifo_gives_each_writers_run_with_a_gap_between() {
    let folder = Folder::new();
    folder.tool("mkfifo", "f").text();
    let follow = "text --follow f --until two --duration 30s";
    let mut child = folder.command(SWODEC, follow).spawn().unwrap();
    folder.write("f", console(0, "one\n"));
    expect(&mut child, "one\n");
    // A FIFO tells of a writer's end only while it has no other.
    let open_files = || std::fs::read_dir(format!("/proc/{}/fd", child.id())).unwrap().flatten();
    wait_until(|| !open_files().any(|it| it.path().read_link().is_ok_and(|it| it.ends_with("f"))));
    folder.write("f", console(0, "two"));
    let outcome = end(child);
    outcome.says(0, "1 gap where the source restarted");
    assert_eq!(outcome.text(), "two");
}

#[test]
fn two_runs_cannot_share_a_recording_or_a_folder() {
    let folder = Folder::new();
    let (first, _, mut source) = listen(&folder, "text --record r --split logs");
    source.write_all(&console(0, "one\n")).unwrap();
    wait_for_recording(&folder, 8);
    for second in ["text --record r", "text --split logs", "profile --gmon r"] {
        folder.swodec(&format!("{second} --force demo.bin")).says(1, "another run");
    }
    drop(source);
    end(first).text();
    assert_eq!(read(folder.path("r")), console(0, "one\n"));
    assert_eq!(read(folder.path("logs/port0.txt")), b"one\n");
}

#[test]
fn a_recording_that_ends_before_its_source_says_so() {
    let folder = Folder::new();
    folder.write("long", read("testdata/demo.bin").repeat(400));
    folder.swodec("exceptions --to 100000 --record r long").says(0, "r holds only the start");
    let mut child = folder.command(SWODEC, "long --record r --force").spawn().unwrap();
    drop(child.stdout.take());
    assert!(end(child).stderr.contains("r holds only the start"));
}

#[test]
fn orbuculums_slow_frames_are_known_from_the_first() {
    let folder = Folder::new();
    let (mut child, _, mut socket) = listen(&folder, "text --duration 30s");
    for line in ["tick 0\n", "tick 1\n", "tick 2\n", "tick 3\n"] {
        let mut body = [vec![1], console(0, line)].concat();
        body.push(body.iter().fold(0, |sum: u8, &byte| sum.wrapping_sub(byte)));
        socket.write_all(&[&[body.len() as u8 + 1], &body[..], &[0]].concat()).unwrap();
        expect(&mut child, line);
    }
    drop(socket);
    assert!(!end(child).stderr.contains("damage"));
}

#[cfg(target_os = "linux")]
#[test]
#[ignore = "needs iproute2, and the right to make a network namespace"]
fn a_host_that_vanishes_is_noticed() {
    let script = r"
import os, socket, subprocess, sys
os.system('ip link set lo up')
server = socket.create_server(('127.0.0.1', 3443))
reader = subprocess.Popen([sys.argv[1], 'text', '--tcp', '127.0.0.1:3443', '--duration', '50s'], stdout=subprocess.PIPE)
link, _ = server.accept()
link.send(b'\x01A')
assert reader.stdout.read(1) == b'A'
os.system('ip link set lo down')
sys.exit(reader.wait())";
    let folder = Folder::new();
    let mut python = folder.command("unshare", "--map-root-user --net python3 -c");
    let output = python.args([script, SWODEC]).output();
    Outcome::from(output.unwrap()).says(1, "timed out");
}
